package parts

import (
	"strings"
	"unicode/utf8"
)

// The signs that Verbatim puts for white space. The fonts of radios have them.
const (
	LineSign  = "¶"
	SpaceSign = "·"
	TabSign   = "»"
	// LineCost is what a line break takes, with the end of one code span and the start of the next.
	LineCost = len(LineSign + "`\n`")
	// PieceCost is what a piece loses to its backticks and to the place of its cut.
	PieceCost = 2 + utf8.UTFMax
)

// Verbatim cuts text into pieces of at most room bytes that show all of it.
// Each line is a code span, and a piece that does not end with LineSign runs on
// into the next. It cuts between lines or words if that takes no more pieces.
// It is not ok for a text that has one of the signs, or that a phone would change.
func Verbatim(text string, room int) (pieces []string, ok bool) {
	if strings.ContainsAny(text, "`"+LineSign+SpaceSign+TabSign) {
		return nil, false
	}
	if pieces = cutVerbatim(text, room, ""); pieces == nil {
		return nil, false
	}
	for _, after := range []string{"\n ", "\n"} {
		if tidy := cutVerbatim(text, room, after); len(tidy) == len(pieces) {
			pieces = tidy
		}
	}
	return pieces, true
}

// cutVerbatim cuts after one of those characters, or with none anywhere. It returns nil if it cannot.
func cutVerbatim(text string, room int, after string) (pieces []string) {
	for text != "" {
		mayCut := func(at int) bool {
			if at < len(text) && (!utf8.RuneStart(text[at]) || after != "" && !strings.Contains(after, text[at-1:at])) {
				return false
			}
			piece := spanLines(text[:at])
			return len(piece) <= room && activeMarks(piece) == ""
		}
		at := min(len(text), room)
		for at > 0 && !mayCut(at) {
			at--
		}
		if at <= 0 {
			return nil
		}
		pieces, text = append(pieces, spanLines(text[:at])), text[at:]
	}
	return pieces
}

// spanLines signs the spaces at either end of a span, which a phone may trim and nobody can count.
func spanLines(text string) string {
	var spans []string
	for line := range strings.Lines(text) {
		indented := strings.TrimLeft(line, " ")
		body := strings.TrimRight(indented, " ")
		spans = append(spans, "`"+strings.Repeat(SpaceSign, len(line)-len(indented))+
			whiteSigns.Replace(body)+strings.Repeat(SpaceSign, len(indented)-len(body))+"`")
	}
	return strings.Join(spans, "\n")
}

var whiteSigns = strings.NewReplacer("\n", LineSign, "\t", TabSign)

// LiteralAfter is Literal for a text that follows a piece, and may have code spans of its own.
func LiteralAfter(piece, text string) (shown string, ok bool) {
	if activeMarks(piece+" "+text) == "" {
		return text, true
	}
	shown, ok = inCodeSpan(text)
	return shown, ok && activeMarks(piece+" "+shown) == ""
}
