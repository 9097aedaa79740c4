package parts

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// placeholder stands for a literal while markup is removed around it. No reply
// has one of its own, since control characters have gone by then.
const placeholder = "\x00"

// literal is text in which nothing is markup: code, or a quoted string.
type literal struct {
	bare string
	// marked is code in the backticks that keep a phone from changing it, and otherwise empty.
	marked string
}

// literals are in the order of their placeholders.
type literals []literal

var (
	fenceLine = regexp.MustCompile("^([ \t]*)(```+|~~~+)[ \t]*([^`]*?)[ \t]*$")
	language  = regexp.MustCompile(`^([A-Za-z][\w+#-]*)?$`)
	// A code span, a quoted string, a citation or marked words, whichever starts first.
	inlineLiteral = regexp.MustCompile("(```.+?```|``.+?``|`[^`]+`)" + `|(\B"[^"]*"|\B'[^']*'\B)| ?(?:` + citation + `)|\[cite_start\]|` +
		`<(?:cite index="[\d,:-]+"|\|begin_of_box\|)>([^\s<][^<]*)<(?:/cite|\|end_of_box\|)>`)
	// An option, an SQL keyword, or a line that neither starts nor ends as a sentence does.
	bareCommand = regexp.MustCompile(`[a-z] --?[A-Za-z]|\bkill -|\b(?:SELECT|FROM|INTO|UPDATE|TABLE) |^\s*(?:[-*] |\d+\. )?(?:\$ |[a-z./~][\w./-]* |\w+=|(?:[\d*/,-]+ ){5})(?:.*(?:[^.!?:]| \.+))?$`)
)

// citation matches the marks by which each family points at a source that the reader does not have.
const citation = `【[^【】†]*†[^【】]*】|\x{e200}(?:file)?cite\x{e202}[^\x{e200}\x{e201}]*\x{e201}|(?:file)?cite(?:turn\d+[a-z]+\d+)+|` +
	`:?contentReference\[oaicite:\d+\]\{index=\d+\}|\[cite: ?\d[\d, -]*\]|` +
	`<grok:render [^<>]*>(?:\s*<argument [^<>]*>[^<>]*</argument>)*\s*</grok:render>`

// hold puts a placeholder for each literal, and drops fences and citations.
func (l *literals) hold(text string) string {
	lines := strings.Split(text, "\n")
	var out []string
	for len(lines) > 0 {
		line := lines[0]
		lines = lines[1:]
		opening := fenceLine.FindStringSubmatch(line)
		if opening == nil {
			out = append(out, l.holdInline(line))
			continue
		}
		indent, fence, info := opening[1], opening[2], opening[3]
		end := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == fence })
		if end < 0 { // the rest may be code or not
			*l = append(*l, literal{bare: strings.Join(append([]string{line}, lines...), "\n")})
			return strings.Join(append(out, placeholder), "\n")
		}
		if end == 0 || !language.MatchString(info) {
			out = append(out, l.holdCodeLine(info))
		}
		for _, line := range lines[:end] {
			out = append(out, l.holdCodeLine(strings.TrimPrefix(line, indent)))
		}
		lines = lines[end+1:]
	}
	return strings.Join(out, "\n")
}

// holdCodeLine marks each line of a block by itself, since a phone joins the lines of one span.
func (l *literals) holdCodeLine(line string) string {
	code := strings.TrimLeft(line, " \t")
	marked, ok := inCodeSpan(code)
	if marked = line[:len(line)-len(code)] + marked; !ok && code != "" {
		fence := "```"
		if strings.Contains(code, fence) {
			fence += "`"
		}
		marked = fence + "\n" + line + "\n" + fence
	}
	*l = append(*l, literal{line, marked})
	return placeholder
}

func (l *literals) holdInline(line string) string {
	// In a command, backticks are the shell's.
	prose := replaceSpans(line, codeSpans(line), func(string) string { return placeholder })
	_, clause, _ := strings.Cut(prose, ": ")
	inCommand := prose != line && (bareCommand.MatchString(prose) || bareCommand.MatchString(clause))
	return replaceMatches(inlineLiteral, line, func(before string, groups []string, after string) string {
		code := strings.Trim(groups[1], "`")
		switch {
		case groups[1] == "" && groups[2] == "":
			return l.holdInline(groups[3])
		case code == "" || inCommand || !standsApart(lastRune(before), code, firstRune(after)):
			*l = append(*l, literal{bare: groups[0]})
		default:
			*l = append(*l, literal{code, groups[0]})
		}
		return placeholder
	})
}

// standsApart reports whether a reader can tell where code starts and ends without its backticks.
func standsApart(before rune, code string, after rune) bool {
	last := lastRune(code)
	return (before >= utf8.RuneSelf || strings.ContainsRune(" \t\n(*|", before)) &&
		(after >= utf8.RuneSelf || strings.ContainsRune(" \t\n)*|", after) || strings.ContainsRune(".,;:!?", after) && isAlphanumeric(last)) &&
		!strings.ContainsRune(" .,;:!?", last) && code[0] != ' ' && !strings.Contains(code, "`") && strings.ContainsFunc(code, isAlphanumeric)
}

func isAlphanumeric(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.M) }

func (l literals) hasCode() bool {
	return slices.ContainsFunc(l, func(held literal) bool { return held.marked != "" })
}

// restore puts the literals back. Code keeps its backticks if a phone would
// change it, by itself or together with the text around it.
func (l literals) restore(text string) string {
	between := strings.Split(text, placeholder)
	join := func(marks string) string {
		var out strings.Builder
		for i, held := range l {
			shown := held.bare
			if held.marked != "" && (strings.ContainsAny(shown, marks) || !RendersAsItself(shown+"\n")) {
				shown = held.marked
			}
			out.WriteString(between[i] + shown)
		}
		return out.String() + between[len(l)]
	}
	return strings.TrimLeft(join(activeMarks(join(""))), "\n")
}
