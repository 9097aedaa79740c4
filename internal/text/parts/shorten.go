package parts

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// shorten gives typography its plain form where the meaning is the same. In a
// table's row it also closes up the cells.
func shorten(prose string, inRow bool) string {
	out := make([]byte, 0, len(prose))
	// In a path or a pattern a backslash is itself.
	escapes := !hasLiteralBackslash(prose)
	for prose != "" {
		r, size := utf8.DecodeRuneInString(prose)
		written := prose[:size]
		prose = prose[size:]
		switch r {
		case '\\':
			if escapes && prose != "" {
				written, prose = prose[:1], prose[1:]
			}
		case '|':
			if inRow {
				out, prose = bytes.TrimRight(out, " "), strings.TrimLeftFunc(prose, unicode.IsSpace)
			}
		case '‘', '’':
			written = "'"
		case '“', '”', '„':
			written = `"`
		case '‐', '‑', '‒', '−', '•':
			written = "-"
		case '–', '—', '―':
			written, prose = dash(out, r, prose)
		case '─', '━', '═':
			written, prose = "-", strings.TrimLeft(prose, written)
		case '…':
			written, prose = "...", strings.TrimLeft(prose, written)
		case '→':
			written = "->"
		case '\u00ad', '\u200b', '\u2060', '\ufeff': // hints for a typesetter
			written = ""
		default:
			if unicode.IsSpace(r) {
				written = " "
			}
		}
		if bytes.HasSuffix(out, []byte(" ")) {
			written = strings.TrimPrefix(written, " ")
		}
		out = append(out, written...)
	}
	return string(out)
}

// dash is the plain form of a dash, and the text after it.
func dash(before []byte, r rune, after string) (written, rest string) {
	next, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(after, unicode.IsSpace))
	last, _ := utf8.DecodeLastRune(bytes.TrimRight(before, " "))
	switch {
	case r == '–' && (!unicode.IsDigit(next) || unicode.IsDigit(last) || !strings.HasPrefix(after, " ")):
		return "-", after
	case unicode.IsDigit(next): // a hyphen here would read as a minus
		return string(r), after
	}
	return " - ", strings.TrimLeft(after, string(r))
}

// hasLiteralBackslash reports whether any backslash does more than escape Markdown.
func hasLiteralBackslash(prose string) bool {
	for {
		before, after, found := strings.Cut(prose, `\`)
		if !found {
			return false
		}
		if after == "" || !strings.Contains("*_#`|~[]", after[:1]) || strings.HasSuffix(before, ":") {
			return true
		}
		prose = after
	}
}
