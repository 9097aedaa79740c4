package radio

import (
	"strings"
	"unicode"
)

// Printable keeps text from the air on one line, in its order, and out of a
// terminal's controls. What has no shape of its own becomes U+FFFD.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return ' '
		case unicode.IsGraphic(r), unicode.Is(unicode.Join_Control, r): // Persian and emoji need the joiners.
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
