package command

import (
	"strings"
	"unicode"
)

// questionMarks has the semicolon too, which is Greek's.
const questionMarks = "?？﹖︖¿؟⸮‽⁇⁈⁉❓❔՞፧᥅⳺⳻꘏꛷𑅃𞥟;\u037e"

// separates is wider than any host's idea of white space, so that no host finds a command where we saw none.
func separates(r rune) bool {
	return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf)
}

// punctuates reports whether r closes a sentence or clause in some script.
func punctuates(r rune) bool {
	return unicode.In(r, unicode.Terminal_Punctuation, unicode.Variation_Selector) || strings.ContainsRune("…՜~～❗❕"+questionMarks, r)
}

// bareWords splits text into words, without case, width or the punctuation round each.
func bareWords(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(strings.Map(toASCII, text)), separates) {
		if word = strings.TrimRightFunc(strings.TrimLeft(word, "!¡¿"), punctuates); word != "" {
			words = append(words, word)
		}
	}
	return words
}

// toASCII maps full-width forms and the digits of other scripts.
func toASCII(r rune) rune {
	switch {
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case unicode.IsDigit(r):
		// Unicode keeps digits in runs from zero to nine, some of them adjacent.
		first := r
		for unicode.IsDigit(first - 1) {
			first--
		}
		return '0' + (r-first)%10
	}
	return r
}

func isDigits(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }
