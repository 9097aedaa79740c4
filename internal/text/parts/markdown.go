package parts

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Only these forms are certain. One star or underscore is as often a product, a
// glob or a name, one # a comment, a backslash a shell's, and a bullet a sign.
var (
	bold     = regexp.MustCompile(`(\*{2,3})([^\s*/.](?:[^*]*[^\s*/])?)(\*{2,3})`)
	heading  = regexp.MustCompile(`^#{2,6} +([^#=/a-z][^#=/]*)$`)
	rule     = regexp.MustCompile(`^-{3,} *$`)
	ruler    = regexp.MustCompile(`^[ |]*:?-+:? *(?:\| *:?-+:? *)+[ |]*$`)
	link     = regexp.MustCompile(`!?\[([^\[\]]*)\]\(((?:https?://|mailto:|tel:|geo:)(?:[^\s()\[\x00]|\([^\s()\x00]*\))+)\)`)
	autolink = regexp.MustCompile(`<(https?://[^\s<>]+)>`)
)

// withoutMarkdown removes bold, links' brackets, headings' marks, rules and tables' padding.
func withoutMarkdown(text string, hasCode bool) string {
	source := strings.Split(text, "\n")
	lines := slices.Clone(source)
	for i, line := range lines {
		if !bareCommand.MatchString(line) {
			lines[i] = withoutBold(withoutLinks(line))
		}
	}
	isMarkdown := hasCode || !slices.Equal(lines, source)
	blank := func(i int) bool { return i < 0 || i >= len(source) || strings.TrimSpace(source[i]) == "" }
	columns, introduced := 0, false // what follows a colon may be quoted from a file
	for i, line := range lines {
		title := heading.FindStringSubmatch(line)
		switch {
		case blank(i):
			columns = 0
			continue
		case columns == 0 && isRuler(line) && !blank(i-1) && len(cells(line)) == len(cells(lines[i-1])):
			columns = len(cells(line))
			lines[i-1], lines[i] = strings.Join(cells(lines[i-1]), "|"), ""
		case columns > 0 && len(cells(line)) == columns:
			lines[i] = strings.Join(cells(line), "|")
		case rule.MatchString(line) && blank(i-1) && blank(i+1) && !introduced:
			lines[i] = ""
		case title != nil && (isMarkdown || blank(i+1)) && i+1 < len(lines) && !introduced:
			lines[i] = title[1]
		}
		introduced = strings.HasSuffix(strings.TrimSpace(line), ":") || introduced && !blank(i+1)
	}
	return strings.Join(lines, "\n")
}

// isRuler leaves a row such as "--|--", which may stand for missing values.
func isRuler(line string) bool {
	return ruler.MatchString(line) && (strings.Contains(line, "---") || strings.Contains(line, ":"))
}

func cells(row string) []string {
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(row), "|"), "|"), "|")
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells
}

// withoutBold takes stars for markup only at the edges of words, so that x**2
// and **/*.md stay. In scripts without spaces any place outside a formula is an edge.
func withoutBold(line string) string {
	formula := strings.ContainsAny(line, "=＝")
	isEdge := func(r rune, punctuation string) bool {
		if isAlphanumeric(r) {
			return !formula && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Lm)
		}
		return r >= utf8.RuneSelf || unicode.IsSpace(r) || strings.ContainsRune(punctuation, r)
	}
	return replaceMatches(bold, line, func(before string, groups []string, after string) string {
		last, inside, next := lastRune(before), groups[2], firstRune(after)
		switch {
		case groups[1] != groups[3], !isEdge(last, "([|"), !isEdge(firstRune(strings.TrimLeft(after, ")].,;:!?%")), "|"),
			!strings.ContainsFunc(inside, isAlphanumeric) && !strings.Contains(inside, placeholder),
			unicode.IsDigit(lastRune(strings.TrimRight(before, " "))) && unicode.IsDigit(firstRune(inside)), // a power
			unicode.IsLetter(last) && unicode.IsLetter(next) && strings.ContainsAny(inside, "+,，、。"):        // two powers
			return groups[0]
		}
		return inside
	})
}

// withoutLinks writes "label (url)", or the URL alone where the label only repeats it.
func withoutLinks(line string) string {
	line = replaceMatches(link, line, func(before string, groups []string, _ string) string {
		label, url := groups[1], groups[2]
		if groups[0][0] == '!' && !unicode.IsSpace(lastRune(before)) { // it ends a sentence, and starts no image
			label = "!" + label
		}
		if _, address, _ := strings.Cut(url, "://"); label == "" || label == url || label == strings.TrimSuffix(address, "/") {
			return url
		}
		if isAlphanumeric(firstRune(label)) && unicode.IsDigit(lastRune(before)) || unicode.IsDigit(firstRune(label)) && !unicode.IsSpace(lastRune(before)) {
			label = " " + label // a footnote's number must not join the figure before it
		}
		return label + " (" + url + ")"
	})
	return autolink.ReplaceAllString(line, "$1")
}
