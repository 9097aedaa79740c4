package parts

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// keptBytes is ten times what the largest answer carries, so hours of /more.
	keptBytes   = 16 << 10
	notKeptNote = "\n[The rest was too long to keep.]"
)

// Plain takes a model's reasoning and markup out of its reply, but only what is
// certain to be that: in doubt the text stays as written. Of a longer text the
// first 16 KiB are kept, and a note says so.
func Plain(reply string) string {
	source, whole := readable(withoutReasoning(strings.TrimPrefix(reply, "\ufeff")))
	text := withoutMarkup(string(source))
	if text == "" {
		text = strings.TrimSpace(string(source)) // all markup, such as "---", is still an answer
	}
	if !whole {
		text = strings.TrimPrefix(text+notKeptNote, "\n")
	}
	return text
}

// withoutMarkup also drops blank lines outside code, and spaces at a line's end.
func withoutMarkup(text string) string {
	var held literals
	text = held.hold(text)
	text = withoutMarkdown(withoutTeX(text), held.hasCode())
	var lines []string
	for line := range strings.Lines(withoutHTML(text)) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.TrimRightFunc(held.restore(strings.Join(lines, "\n")), unicode.IsSpace)
}

// replaceMatches gives each match's groups to replace, with the text on either side.
func replaceMatches(pattern *regexp.Regexp, text string, replace func(before string, groups []string, after string) string) string {
	var out strings.Builder
	at := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		groups := make([]string, len(match)/2)
		for i := range groups {
			groups[i] = text[max(0, match[2*i]):max(0, match[2*i+1])]
		}
		out.WriteString(text[at:match[0]])
		out.WriteString(replace(text[:match[0]], groups, text[match[1]:]))
		at = match[1]
	}
	return out.String() + text[at:]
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
		case r == '\u00ad', r == '\u200b', r == '\u2060', r == '\ufeff': // hints for a typesetter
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
