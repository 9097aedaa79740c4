package parts

import (
	"html"
	"regexp"
	"strings"
	"unicode"
)

// formatting gives the plain form of each tag that a model uses for looks alone.
// An item gets a bullet, since a hyphen could read as a minus.
var formatting = map[string]string{
	"b": "", "strong": "", "i": "", "em": "", "u": "", "code": "`", "li": "\n• ", "br": "\n",
	"p": "\n", "ul": "\n", "h1": "\n", "h2": "\n", "h3": "\n", "h4": "\n", "details": "\n", "summary": "\n",
}

var (
	aboutMarkup  = regexp.MustCompile(`(?i)html|xml|markup|\b(?:tags?|elements?|entit(?:y|ies)|wrap|bold|italics?|escaped?|line break|web page)\b|标签|タグ|태그|тег|etiqueta|balise`)
	scripted     = regexp.MustCompile(`<sup>([-+\w]+)</sup>|<sub>(\w+)</sub>`)
	entity       = regexp.MustCompile(`&#?[[:alnum:]]+;`)
	entityInUnit = regexp.MustCompile(`\d ?(?:&(?:nbsp|thinsp|deg|micro|times|ndash);)+`)
)

// withoutHTML removes tags only if all of them are formatting, and nothing
// suggests that they are what the answer is about.
func withoutHTML(text string) string {
	if !strings.ContainsAny(text, "<&") || aboutMarkup.MatchString(text) {
		return text
	}
	certain, open := true, map[string]int{}
	plain := replaceMatches(scripted, text, func(_ string, groups []string, _ string) string {
		if groups[1] != "" {
			return "^" + operand(groups[1])
		}
		return "_" + operand(groups[2])
	})
	plain = replaceMatches(inlineHTML, plain, func(before string, groups []string, after string) string {
		name := strings.ToLower(strings.Trim(groups[0], "</ >"))
		form, known := formatting[name]
		switch {
		case groups[0][1] == '/':
			open[name]--
			form = strings.TrimSuffix(form, "• ")
		case name != "br":
			open[name]++
		}
		mentioned := groups[0][1] != '/' && lastRune(before) == ' ' && strings.ContainsRune(" .,", firstRune(after))
		joinsDigits := form == "" && unicode.IsDigit(lastRune(before)) && unicode.IsDigit(firstRune(after))
		certain = certain && known && open[name] >= 0 && !mentioned && !joinsDigits
		rest, _, _ := strings.Cut(after, "\n")
		if name == "br" && strings.Contains(before[strings.LastIndexByte(before, '\n')+1:]+rest, "|") {
			return "; " // a table's row stays one line
		}
		return form
	})
	for _, unclosed := range open {
		certain = certain && unclosed == 0
	}
	if !certain || plain == text {
		return entityInUnit.ReplaceAllStringFunc(text, html.UnescapeString)
	}
	return entity.ReplaceAllStringFunc(plain, func(written string) string {
		if r := []rune(html.UnescapeString(written)); len(r) == 1 && unicode.IsGraphic(r[0]) && r[0] != unicode.ReplacementChar {
			return string(r)
		}
		return written
	})
}
