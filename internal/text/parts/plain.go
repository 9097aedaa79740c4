package parts

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// keptBytes is ten times what the largest answer carries, so hours of /more.
	keptBytes   = 16 << 10
	notKeptNote = "\n[The rest was too long to keep.]"
)

// Plain turns a model's Markdown into short plain text, without its reasoning.
// Code, URLs, arithmetic and list numbers are unchanged. Of a longer text the
// first 16 KiB are kept, and a note says so.
func Plain(markdown string) string {
	source, whole := readable(strings.TrimLeft(withoutReasoning(markdown), "\ufeff\r\n"))
	text := render(source)
	if text == "" {
		text = strings.TrimSpace(string(source)) // all markup, such as "***", is still an answer
	}
	if !whole {
		text = strings.TrimPrefix(text+notKeptNote, "\n")
	}
	return text
}

// readable copies the start of text as valid UTF-8 with no control characters
// but tab and line feed, and reports whether that was all of it.
func readable(text string) (kept []byte, whole bool) {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	kept = make([]byte, 0, min(len(text), keptBytes)+utf8.UTFMax)
	for text != "" && len(kept) < keptBytes {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError:
			kept = append(kept, '?')
		case strings.HasPrefix(text, "\x1b["):
			size = escapeBytes(text)
		case strings.HasPrefix(text, "\r\n"):
		case r == '\t':
			kept = append(kept, '\t')
		case r >= '\n' && r <= '\r', r == '\u0085', r == '\u2028', r == '\u2029':
			kept = append(kept, '\n')
		case unicode.IsControl(r), r == '\u202d', r == '\u202e': // the last two reverse what follows
		default:
			kept = append(kept, text[:size]...)
		}
		text = text[size:]
	}
	if text == "" {
		return kept, true
	}
	// Half a number or URL would mislead.
	const longestWord = 512
	for end := len(kept) - 1; end > len(kept)-longestWord; end-- {
		if kept[end] == ' ' || kept[end] == '\n' {
			return kept[:end], false
		}
	}
	return kept, false
}

// escapeBytes measures the terminal sequence, such as a colour, that starts text.
func escapeBytes(text string) int {
	tail := strings.TrimLeft(text[len("\x1b["):], "0123456789;:?")
	if tail == "" || tail[0] < '@' || tail[0] > '~' {
		return 1
	}
	return len(text) - len(tail) + 1
}
