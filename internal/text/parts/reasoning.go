package parts

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// blocks gives, for each mark that opens reasoning or a tool call, the marks
// that end it. They are spelled as readMark gives them.
var blocks = func() map[string][]string {
	blocks := map[string][]string{
		"[think]":                      {"[/think]"},                     // Mistral
		"[tool_calls]":                 nil,                              // Mistral
		"◁think▷":                      {"◁/think▷"},                     // Kimi
		"<|tool_calls_section_begin|>": {"<|tool_calls_section_end|>"},   // Kimi
		"<|channel>thought":            {"<channel|>"},                   // Gemma
		"<|tool_call>":                 {"<tool_call|>"},                 // Gemma
		"<unused94>":                   {"<unused95>"},                   // MedGemma
		"<|channel|>analysis":          {"<|end|>", "<|channel|>final"},  // gpt-oss
		"<|channel|>commentary to=":    {"<|call|>", "<|channel|>final"}, // gpt-oss
		"<|start_thinking|>":           {"<|end_thinking|>"},             // Command
		"<|start_action|>":             {"<|end_action|>"},               // Command
		"<|begin_of_thought|>":         {"<|end_of_thought|>"},           // OpenThinker
		"<|inner_prefix|>":             {"<|inner_suffix|>"},             // Apertus
		"<|think|>":                    {"<|end|>", "<|/think|>"},        // Solar
		"<|python_tag|>":               {"<|eom_id|>", "<|eot_id|>"},     // Llama
		"<｜tool▁calls▁begin｜>":         {"<｜tool▁calls▁end｜>"},           // DeepSeek
	}
	for _, name := range strings.Fields(`think thinking thought reasoning reasoning_scratchpad scratchpad inner_monologue
		tool_call tool_calls tool_response function_call function_calls`) {
		blocks["<"+name+">"] = []string{"</" + name + ">"}
	}
	blocks["<function=>"] = []string{"</function>"}
	return blocks
}()

// loneClosers may come with no opening mark, which the model's template wrote.
var loneClosers = []string{"</think>", "</thinking>", "</thought>", "[/think]", "◁/think▷", "<channel|>", "<|end_thinking|>"}

var (
	// A tag with any namespace and attributes, or else a mark of another shape.
	modelMark = regexp.MustCompile(`^(?i:<(/?)(?:\w+:|｜DSML｜)?(\w+)(?:(=)[\w.-]+|(?: \w+="[^"<>]*")*)>|` +
		`<\|channel\|?>(?:commentary to=|analysis|commentary|final|thought)|<\|start_header_id\|>assistant<\|end_header_id\|>|` +
		`<(?:\|im_|\|)start\|>assistant|<[|｜]/?[\w▁]+[|｜]?>|<\w+\|>|\[/?(?:think|tool_calls)\]|◁/?think▷)`)
	controlToken = regexp.MustCompile(`^(?:<[|｜].*[|｜]>|<end_of_turn>|<eos>|</s>)`)

	// Each has the answer in its group.
	wrappers = []*regexp.Regexp{
		regexp.MustCompile(`^\s*<(?:answer|final|response)>([^<]+)</(?:answer|final|response)>\s*$`),
		regexp.MustCompile(`(?s)^\s*Here are my reasoning steps:.*\[BEGIN FINAL RESPONSE\](.+?)(?:\[END FINAL RESPONSE\]\s*)?$`), // Apriel
		regexp.MustCompile(`(?s)^\s*Here is my thought process:.*\nHere is my response:(.+)`),                                    // Granite
		regexp.MustCompile(`(?s)^analysis\S.*?assistantfinal(.+)`),                                                               // gpt-oss, less its tokens
	}
)

// withoutReasoning drops what a model thought before it answered, tool calls
// that leaked into its text, and control tokens. A mark in code, or one that a
// sentence mentions, stays.
func withoutReasoning(text string) string {
	text = withoutShownReasoning(text)
	var kept strings.Builder
	unclosed := map[string]bool{} // each block's end is sought in vain only once
	mentioned, closed := false, false
	// A block that is never closed was cut off, unless the text is finished: then the answer may be in it.
	finished := strings.ContainsRune(sentenceEnds, lastRune(strings.TrimRightFunc(text, unicode.IsSpace)))
	for {
		at := strings.IndexAny(text, "`~<[◁")
		if at < 0 {
			return unwrapped(kept.String() + text)
		}
		kept.WriteString(text[:at])
		text = text[at:]
		mark, size := readMark(text)
		before, after := lastBytes(kept.String()), text[size:]
		closers, opens := blocks[mark]
		switch {
		case opens && endsSentence(before):
			end := -1
			if !unclosed[mark] {
				end = blockEnd(after, closers)
			}
			unclosed[mark] = end < 0
			if end < 0 && !finished && !continuesSentence(after) && !introduces(before) {
				text = ""
				continue
			}
			if end >= 0 && (!continuesSentence(after) || !continuesSentence(after[end:])) && !introduces(before) {
				text, closed = resume(before, after[end:]), true
				continue
			}
		case slices.Contains(loneClosers, mark):
			if !mentioned && !closed && followsThought(before) && startsAnswer(before, after) {
				kept.Reset()
				text, closed = resume("", after), true
				continue
			}
		case !opens && controlToken.MatchString(mark) && !strings.HasSuffix(mark, "_of_box|>"): // a box is inside a sentence
			if !mentioned && (followsThought(before) || after == "" && isAlphanumeric(lastRune(before))) && !continuesSentence(after) {
				if text = resume(before, after); !startsLine(before) {
					kept.WriteByte('\n')
				}
				continue
			}
		}
		mentioned = mentioned || opens || mark == "<s>"
		kept.WriteString(text[:size])
		text = after
	}
}

// readMark reads the mark that starts text, in lower case and without namespace
// or attributes. If there is none, size is that of the code or rune there.
func readMark(text string) (mark string, size int) {
	if text[0] == '`' || text[0] == '~' {
		return "", codeBytes(text)
	}
	const longest = 128
	groups := modelMark.FindStringSubmatch(text[:min(len(text), longest)])
	switch {
	case groups == nil:
		_, size = utf8.DecodeRuneInString(text)
		return "", size
	case groups[2] != "":
		return strings.ToLower("<" + groups[1] + groups[2] + groups[3] + ">"), len(groups[0])
	}
	return strings.ToLower(groups[0]), len(groups[0])
}

// blockEnd is the offset after the first of closers that is not quoted, or -1.
// Code is not skipped, since reasoning often leaves it open.
func blockEnd(text string, closers []string) int {
	for at := 0; ; at++ {
		next := strings.IndexAny(text[at:], "<[◁")
		if next < 0 {
			return -1
		}
		at += next
		if mark, size := readMark(text[at:]); slices.Contains(closers, mark) {
			if quote := lastRune(text[:at]); !strings.ContainsRune("`\"'", quote) || firstRune(text[at+size:]) != quote {
				return at + size
			}
		}
	}
}

// resume is the text after a removed mark, without a second space.
func resume(before, after string) string {
	if unicode.IsSpace(lastRune(before)) {
		return strings.TrimLeft(after, " \t")
	}
	return after
}

func unwrapped(text string) string {
	for _, wrapper := range wrappers {
		if groups := wrapper.FindStringSubmatch(text); groups != nil && strings.TrimSpace(groups[1]) != "" {
			text = strings.TrimLeft(groups[1], " ")
		}
	}
	return text
}

// lastBytes is enough of a text to judge the mark after it.
func lastBytes(text string) string { return text[max(0, len(text)-64):] }

func endsSentence(before string) bool {
	return startsLine(before) || strings.ContainsRune(sentenceEnds, lastRune(strings.TrimRight(before, " ")))
}

// followsThought tells a mark that ends a text from one in "end it with </think>".
func followsThought(before string) bool {
	last := lastRune(before)
	return (endsSentence(before) || last < utf8.RuneSelf && isAlphanumeric(last) || strings.ContainsRune(")%*", last)) && !introduces(before)
}

// startsAnswer reports whether there is text after a mark, and no sentence runs across it.
func startsAnswer(before, after string) bool {
	answer := strings.TrimLeftFunc(after, unicode.IsSpace)
	runsOn := unicode.IsLetter(lastRune(strings.TrimRightFunc(before, unicode.IsSpace))) && unicode.IsLower(firstRune(answer))
	return answer != "" && !runsOn && !continuesSentence(after)
}

// introduces reports whether what comes next is an example.
func introduces(before string) bool {
	return strings.ContainsRune(":：", lastRune(strings.TrimRightFunc(before, unicode.IsSpace)))
}

func continuesSentence(after string) bool {
	word, spaced := strings.CutPrefix(after, " ")
	return spaced && unicode.IsLower(firstRune(word)) || strings.ContainsRune(".,;)。，、", firstRune(after))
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

func startsLine(before string) bool {
	before = strings.TrimRight(before, " \t")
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
	if strings.Trim(heading, "💭>-#*: \r") != "Reasoning" || !strings.Contains(heading, "💭") {
		return text
	}
	if strings.HasPrefix(body, "```") {
		body = afterReasoningFence(body)
	} else {
		for strings.HasPrefix(body, ">") || strings.HasPrefix(body, "-#") {
			_, body, _ = strings.Cut(body, "\n")
		}
	}
	if strings.TrimSpace(body) == "" { // the answer is in there somewhere
		return text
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
