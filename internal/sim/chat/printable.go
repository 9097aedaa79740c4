package chat

import (
	"strings"
	"unicode"
)

// Printable makes text from the air safe for a terminal: controls become
// U+FFFD, and later lines are indented so that none passes for a new message.
func Printable(text string) string {
	text = strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
	return strings.ReplaceAll(text, "\n", "\n    ")
}
