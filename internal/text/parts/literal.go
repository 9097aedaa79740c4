package parts

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The Meshtastic apps render inline Markdown in what they receive, and take its
// marks out; a radio's own screen shows every byte. This file says what is safe
// on both. Where the apps differ, it counts what either would change.

// Literal gives one line in a form that shows every character: the text itself
// or else a code span. It is not ok if neither does.
func Literal(text string) (shown string, ok bool) {
	if RendersAsItself(text) {
		return text, true
	}
	return inCodeSpan(text)
}

// LiteralCommand is Literal for a command and its reason, whose marks could
// pair up. They are to share a line, in that order, with white space around
// each and no other Markdown. Backticks around a command are always ours, since
// a command with a pair of its own is not ok. A reason may have code spans.
func LiteralCommand(command, reason string) (shownCommand, shownReason string, ok bool) {
	if strings.Contains(command, "`") {
		return command, reason, RendersAsItself(command + " " + reason)
	}
	commandSpan, commandOK := inCodeSpan(command)
	reasonSpan, reasonOK := inCodeSpan(reason)
	for _, form := range []struct {
		command, reason string
		ok              bool
	}{
		{command, reason, true},
		{commandSpan, reason, commandOK},
		{command, reasonSpan, reasonOK},
		{commandSpan, reasonSpan, commandOK && reasonOK},
	} {
		if form.ok && activeMarks(form.command+" "+form.reason) == "" {
			return form.command, form.reason, true
		}
	}
	return command, reason, false
}

// RendersAsItself reports whether a phone shows every character of text.
func RendersAsItself(text string) bool {
	return len(codeSpans(text)) == 0 && activeMarks(text) == ""
}

// inCodeSpan is not ok where Android would drop a character even there.
func inCodeSpan(text string) (span string, ok bool) {
	if text == "" || strings.ContainsAny(text, "`\n") || lostBacktick.MatchString(text+"`") {
		return text, false
	}
	return "`" + text + "`", true
}

var (
	// An escape, an entity, a link, or an address in angle brackets.
	inlineSyntax = regexp.MustCompile(`\\[[:punct:]\n]|&#?[[:alnum:]]+;|(?s:\[.*\]\()|<[^\s<>]+[:@][^\s<>]*>`)
	inlineHTML   = regexp.MustCompile(`</?[A-Za-z][\w-]*(\s+[A-Za-z_:][\w.:-]*(\s*=\s*([^\s"'=<>\x60]+|'[^']*'|"[^"]*"))?)*\s*/?>|<[!?][^>]*>`)
	// Android's parser does not end a span after a backslash, or an address in an open angle bracket.
	lostBacktick = regexp.MustCompile(`(?:\\|<(?:\w+://|www\.)[^>]*)\x60`)
)

// activeMarks lists the kinds of mark that a phone would act on, code spans aside.
func activeMarks(text string) (marks string) {
	outside := replaceSpans(text, codeSpans(text), func(string) string { return "`" })
	for _, mark := range []string{"*", "_", "~"} {
		if pairsUp(outside, mark) {
			marks += mark
		}
	}
	// A tag can swallow one end of a code span.
	hasBacktick := func(tag string) bool { return strings.Contains(tag, "`") }
	if inlineHTML.MatchString(outside) || slices.ContainsFunc(inlineHTML.FindAllString(text, -1), hasBacktick) ||
		inlineSyntax.MatchString(outside) || lostBacktick.MatchString(text) {
		marks += `\&[]<>`
	}
	return marks
}

// pairsUp reports whether a run of mark that can open emphasis comes before one
// that can close it.
func pairsUp(text, mark string) bool {
	opened := false
	for at := 0; ; {
		skipped := strings.Index(text[at:], mark)
		if skipped < 0 {
			return false
		}
		before := lastRune(text[:at+skipped])
		at = len(text) - len(strings.TrimLeft(text[at+skipped:], mark))
		after := firstRune(text[at:])
		if opened && flanks(mark, after, before) {
			return true
		}
		opened = opened || flanks(mark, before, after)
	}
}

// flanks is CommonMark's rule for a mark between the emphasised text and what is
// outside it. Versions differ on whether a symbol such as ° is punctuation.
func flanks(mark string, outside, inside rune) bool {
	inWord := unicode.In(outside, unicode.L, unicode.N, unicode.M)
	punctuation := unicode.IsPunct(inside) || inside < utf8.RuneSelf && unicode.IsSymbol(inside)
	return !unicode.IsSpace(inside) && (!inWord || mark != "_" && !punctuation)
}

// span is a range of bytes in a text.
type span struct{ start, end int }

// codeSpans finds each run of backticks with the next run of the same length.
func codeSpans(text string) (spans []span) {
	var runs []span
	for at := 0; strings.Contains(text[at:], "`"); {
		start := at + strings.Index(text[at:], "`")
		at = len(text) - len(strings.TrimLeft(text[start:], "`"))
		runs = append(runs, span{start, at})
	}
	closers, nearest := make([]int, len(runs)), map[int]int{}
	for i := len(runs) - 1; i >= 0; i-- {
		size := runs[i].end - runs[i].start
		closers[i], nearest[size] = nearest[size], i
	}
	for i := 0; i < len(runs); i++ {
		if closers[i] > 0 {
			spans = append(spans, span{runs[i].start, runs[closers[i]].end})
			i = closers[i]
		}
	}
	return spans
}

func replaceSpans(text string, spans []span, replace func(string) string) string {
	var out strings.Builder
	at := 0
	for _, s := range spans {
		out.WriteString(text[at:s.start])
		out.WriteString(replace(text[s.start:s.end]))
		at = s.end
	}
	return out.String() + text[at:]
}

// firstRune and lastRune take either end of a text for a line break.
func firstRune(text string) rune {
	if text == "" {
		return '\n'
	}
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	if text == "" {
		return '\n'
	}
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}
