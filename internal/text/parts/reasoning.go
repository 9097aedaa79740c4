package parts

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// withoutReasoning drops what a model thought before it answered. A tag in
// code, or one that a sentence only mentions, stays.
func withoutReasoning(text string) string {
	text = withoutShownReasoning(text)
	var kept strings.Builder
	from := 0                     // text[from:at] is still to be kept
	unclosed := map[string]bool{} // each name is searched for in vain only once
	for at := 0; at < len(text); {
		switch text[at] {
		case '`', '~':
			at += codeBytes(text[at:])
			continue
		case '<':
		default:
			at++
			continue
		}
		name, closing, size := reasoningTag(text[at:])
		if size == 0 {
			at++
			continue
		}
		after := at + size
		if closing {
			// Some models' templates write the opening tag, so the reply has only this one.
			if from == 0 && (startsLine(text[:at]) || endsLine(text[after:])) {
				from = len(text) - len(strings.TrimLeft(text[after:], " \t"))
			}
			at = max(after, from)
			continue
		}
		end := -1
		if !unclosed[name] {
			end = closingTagEnd(text[after:], name)
		}
		switch {
		case end >= 0:
			kept.WriteString(text[from:at])
			from = after + end
			if startsLine(text[:at]) {
				from = len(text) - len(strings.TrimLeft(text[from:], " \t"))
			}
			at = from
		case startsLine(text[:at]) || at == from || !isMention(text[:at], text[after:]):
			return kept.String() + text[from:at]
		default:
			unclosed[name] = true
			at = after
		}
	}
	return kept.String() + text[from:]
}

// reasoningTag reads a tag such as <think> or </think> at the start of text; size is 0 if there is none.
func reasoningTag(text string) (name string, closing bool, size int) {
	const longest = len("</reasoning_scratchpad>")
	if len(text) < 2 || !strings.Contains("/tTrRsS", text[1:2]) {
		return "", false, 0
	}
	size = strings.IndexByte(text[:min(len(text), longest)], '>') + 1
	if size == 0 {
		return "", false, 0
	}
	written, closing := strings.CutPrefix(text[1:size-1], "/")
	for _, name := range [...]string{"think", "thinking", "thought", "reasoning", "reasoning_scratchpad", "scratchpad", "seed:think"} {
		if len(written) == len(name) && strings.EqualFold(written, name) {
			return name, closing, size
		}
	}
	return "", false, 0
}

func closingTagEnd(text, name string) int {
	for at := 0; ; at++ {
		next := strings.Index(text[at:], "</")
		if next < 0 {
			return -1
		}
		at += next
		if found, _, size := reasoningTag(text[at:]); found == name {
			return at + size
		}
	}
}

// codeBytes measures the code span or fenced block that starts text, or else its run of markers.
func codeBytes(text string) int {
	body := strings.TrimLeft(text, text[:1])
	marker := text[:len(text)-len(body)]
	fenced := len(marker) >= len("```")
	if !fenced && marker[0] == '~' {
		return len(marker)
	}
	end := strings.Index(body, marker)
	switch {
	case end < 0 && fenced:
		return len(text)
	case end < 0, !fenced && strings.Contains(body[:end], "\n"):
		return len(marker)
	}
	return end + 2*len(marker)
}

// isMention tells "the <think> tag" and "List<Thought>" from a block that opens in mid-line.
func isMention(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return !unicode.IsLetter(next) && (inSpacedWord(last) || !endsLine(after))
}

func startsLine(before string) bool {
	before = strings.TrimRight(before, " \t\ufeff")
	return before == "" || before[len(before)-1] == '\n'
}

func endsLine(after string) bool {
	after = strings.TrimLeft(after, " \t\r")
	return after == "" || after[0] == '\n'
}

// withoutShownReasoning drops the block that Hermes puts first when it is set
// to show reasoning: a heading, then a fenced block or lines with a prefix.
func withoutShownReasoning(text string) string {
	heading, body, _ := strings.Cut(strings.TrimLeft(text, " \r\n"), "\n")
	if strings.Trim(heading, "💭>-#*: \r") != "Reasoning" {
		return text
	}
	if strings.HasPrefix(body, "```") && strings.Contains(heading, ":") {
		return afterReasoningFence(body)
	}
	if !strings.Contains(heading, "💭") {
		return text
	}
	for strings.HasPrefix(body, ">") || strings.HasPrefix(body, "-#") {
		_, body, _ = strings.Cut(body, "\n")
	}
	return body
}

// afterReasoningFence finds Hermes's closing fence, which has a blank line
// after it. The reasoning may have fences of its own, and may be cut off inside one.
func afterReasoningFence(block string) (answer string) {
	_, rest, _ := strings.Cut(block, "\n")
	for nested := false; rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		closes := fence && language == "" && endsLine(rest)
		if closes && !nested {
			return rest
		}
		if closes && answer == "" {
			answer = rest
		}
		nested = nested != fence && !strings.HasSuffix(line, " more lines)_")
	}
	return answer
}
