package parts

import (
	"strings"
	"testing"
)

// In these tables ´ stands for a backtick.
func checkConversions(t *testing.T, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		reply, want := strings.ReplaceAll(c[0], "´", "`"), strings.ReplaceAll(c[1], "´", "`")
		if got := Plain(reply); got != want {
			t.Errorf("Plain(%q)\n got %q\nwant %q", reply, got, want)
		}
	}
}

func checkUnchanged(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		checkConversions(t, [][2]string{{text, text}})
	}
}

func TestMarkdownIsRemoved(t *testing.T) {
	checkConversions(t, [][2]string{
		{"## Title\nSome **bold**, ***both***, (**5**) and **50**%.", "Title\nSome bold, both, (5) and 50%."},
		{"\ufeff### Title\n\nOne  \n\n---\n\nTwo", "Title\nOne\nTwo"},
		{"**注意：**这是**重点**。**중요**합니다", "注意：这是重点。중요합니다"},
		{"Days:\n| Day | ´a | b´ |\n|:--|--:|\n| **Mon** | -3 |\n| | 4 |\n| a | b | c |", "Days:\nDay|a | b\nMon|-3\n|4\n| a | b | c |"},
		{"[Map](https://a.example/x_(y)) ![](https://b.example)", "Map (https://a.example/x_(y)) https://b.example"},
		{"[a.example](https://a.example/) <https://a.example> **https://b.example/c**.", "https://a.example/ https://a.example https://b.example/c."},
		{"Take 5[1](https://a.example)", "Take 5 1 (https://a.example)"},
		{"1. Run:\n\n   ´´´sh\n   ls  -l\n   ´´´\n2. Done", "1. Run:\nls  -l\n2. Done"},
		{"~~~py\nif a:\n\n\t## b\n~~~", "if a:\n\n\t## b"},
		{"´´´ls -l\npwd\n´´´", "ls -l\npwd"},
	})
}

func TestControlCharactersAreRemoved(t *testing.T) {
	checkConversions(t, [][2]string{
		{"a\r\nb\rc\u2028d", "a\nb\nc\nd"},
		{"a\x00b\x07 \x1b[1;31mre\u00add\x1b[0m\u009b\u202e", "ab red"},
		{"a\xffb\ufffdc", "a?b?c"},
		{" \n\t", ""},
	})
}

func TestCodeKeepsItsBackticksOnlyWhereItNeedsThem(t *testing.T) {
	checkConversions(t, [][2]string{
		{"Edit ´pkg/__init__.py´ and ´my_old_file´.", "Edit ´pkg/__init__.py´ and my_old_file."},
		{"Use ´a*b´ here.", "Use a*b here."},
		{"Use ´a*b´ or ´c*d´ in ´my_file´.", "Use ´a*b´ or ´c*d´ in my_file."},
		{"Use ´a*b´ for 2*3.", "Use ´a*b´ for 2*3."},
		{"´´´\nls\n  ls *a*\n´´´", "ls\n  ´ls *a*´"},
		{"´´´\necho ´date´\n´´´", "´´´\necho ´date´\n´´´"},
	})
	checkUnchanged(t, "Run ´git add .´ now.", "Use ´´x´y´´.", "echo ´date´", "Try a=´date´.", "´´´sh\nls **a**")
}

func TestOtherMarkupIsRemoved(t *testing.T) {
	checkConversions(t, [][2]string{
		{"<p><b>Salt</b> &amp; water<br/>Run <code>ls</code></p>", "Salt & water\nRun ´ls´"},
		{"<ul><li>5 °C</li><li>-1 °C</li></ul>", "• 5 °C\n• -1 °C"},
		{"| a | b |\n|---|---|\n| 1<br>2 | 3 |", "a|b\n1; 2|3"},
		{"10<sup>-3</sup> m<sup>2</sup>", "10^(-3) m^2"},
		{"5&nbsp;km at 20&deg;C", "5\u00a0km at 20°C"},
		{`So \( x = 5 \) and $2 \times 10^{-3}\,\text{m}$.`, "So x = 5 and 2 × 10^(-3) m."},
		{"\\[\nv = \\frac{a + b}{2t} \\approx \\sqrt{2}\n\\]", "v = ((a + b)/(2t)) ≈ sqrt(2)"},
		{"At 7【4:0†a.pdf】, 8 \ue200cite\ue202turn0search1\ue201 or 9 citeturn0news2.", "At 7, 8 or 9."},
		{"[cite_start]At 7 [cite: 1, 2]. :contentReference[oaicite:0]{index=0}", "At 7."},
		{"It is <" + `cite index="1-2">"shut"</cite>.`, `It is "shut".`},
		{`Shut.<grok:render type="c"><argument name="id">3</argument></grok:render>`, "Shut."},
		{"It is <|begin_of_box|>42<|end_of_box|>", "It is 42"},
	})
}

func TestWhatMayNotBeMarkupIsUnchanged(t *testing.T) {
	checkUnchanged(t,
		"•3 °C", "Tonight • 5 °C", "* 5 °C at the hut", "3•4 + 2•5", "* * * * * /usr/bin/backup.sh", "* * * * *", "体积=长*宽*高", "报告_最终_版本.docx",
		"rm -rf *backup*", "*#*#4636#*#*", `find . -name \*.log`, "# PermitRootLogin yes", "“It’s 3–5 km—go…”",
		"2*3*4", "2 *3* 4", "X**2 + Y**2", "(a+b)**2*(c)**2", "1 < 2 > 0", "> 5 is too many", "10\n* 5\n+ 3\n- 2", "5\n-\n3\n=\n2", "3. c\n7. g",
		"**/*.md and docs/**", "See **test**.py", "*", "***", "---", "f(*args, **kwargs)", "__init__.py", "handlers[0](x)", "- [x] done", "~~old~~ ~5 km",
		"<div>a</div> <std::vector> &amp; <br>", "<!-- note -->", "Use <br> here", "The <b> one", "<ol><li>a</li></ol>", "1<b>2</b>",
		`C:\dir\*.txt`, `\d+\.\d+`, "make \\\nall", `\(a\|b\)`, `$5 + $6 = $11`, `$\unknown{x}$`, `$2\frac{1}{2}$`, `$dir\pi$name`,
		"https://a.example/_b_/*c*/d–e’f?g[0](h)&copy;", "[1]: https://a.example", `[http://a/"b"](http://a/"c")`, "【注意】", "👨\u200d👩\u200d👧 می\u200cخواهم",
	)
}

func TestReasoningToolCallsAndControlTokensAreDropped(t *testing.T) {
	for _, reply := range []string{
		"<think>a\n´´´\nb</think>\n\nYes", "<THINKING>a</Thinking>     **Yes**", `<think type="a">b</think>Yes`, "<seed:think>a</seed:think>Yes",
		"<think> the user asks </think> Yes", "<think>Is ´</think>´ meant?</think>Yes", "<REASONING_SCRATCHPAD>a</REASONING_SCRATCHPAD>Yes",
		"<think>a</think><thought>b</thought>Yes", "Yes\n<think>never closed", "a thought\n</think>\n\nYes", "A thought.</think>Yes",
		"[THINK]a[/THINK]Yes", "◁think▷a◁/think▷Yes", "<|channel>thought\nThey want the tide. Be brief.<channel|>Yes", "<unused94>thought\na<unused95>Yes",
		"<|channel|>analysis<|message|>Be brief.<|end|><|start|>assistant<|channel|>final<|message|>Yes", "analysisBe brief.assistantfinalYes",
		"<|channel|>commentary to=functions.a <|constrain|>json<|message|>{}<|call|><|start|>assistant<|channel|>final<|message|>Yes<|return|>",
		"<|START_THINKING|>a<|END_THINKING|><|START_RESPONSE|>Yes<|END_RESPONSE|>", "<|inner_prefix|>a<|inner_suffix|>Yes",
		"<|begin_of_thought|>a<|end_of_thought|>\n<|begin_of_solution|>\nYes\n<|end_of_solution|>", "<think>a</think>\n<answer>Yes</answer>",
		"Here are my reasoning steps:\na\n[BEGIN FINAL RESPONSE]\nYes\n[END FINAL RESPONSE]", "Here is my thought process:\na\nHere is my response: Yes",
		"<tool_call>{}</tool_call>Yes", "Yes\n<minimax:tool_call>a</minimax:tool_call>", "<function=ls>{}</function>Yes", "Yes\n[TOOL_CALLS]ls{}",
		"<｜tool▁calls▁begin｜>a<｜tool▁calls▁end｜>Yes<｜end▁of▁sentence｜>", "<|im_start|>assistant\nYes<|im_end|>", "Yes</s>", "Yes<end_of_turn>\n",
		"💭 **Reasoning:**\n´´´\n´´´sh\nls\n´´´\n\nb\n´´´\n\nYes", "> 💭 **Reasoning:**\n> a\n>\n> b\n\nYes", "-# 💭 Reasoning\n-# a\n\nYes",
		"💭 **Reasoning:**\n´´´\n´´´sh\n_... (2 more lines)_\n´´´\n\nYes", "💭 **Reasoning:**\n´´´\n´´´sh\n´´´\n\nYes",
		"<think>" + strings.Repeat("hm ", 1<<18) + "</think>Yes",
	} {
		checkConversions(t, [][2]string{{reply, "Yes"}})
	}
	checkConversions(t, [][2]string{
		{"Yes. <think>a</think> No. <think>never closed", "Yes. No."},
		{"5<|im_end|>0", "5\n0"},
		{"<think>Cut off before any answer", ""},
		{"💭 **Reasoning:**\n´´´\na\n\nb\n´´´\n\nYes\n´´´\nls\n´´´\n\nOk", "Yes\nls\nOk"},
	})
}

func TestAnAnswerIsNotTakenForReasoning(t *testing.T) {
	checkUnchanged(t,
		"To hide it, end with </think>\nThen restart.", "End it with:\n</think>\nThen restart.", "Yes\n</think>", "Wrap it in <think>...</think> first.",
		"<think> opens it, and </think> ends it.", "Two tags. <think> opens it.", "Like this:\n<think>a</think>\nThen restart.", "A List<Thought>\nholds them",
		"Use ´<think>a</think>´", "It stops at <|im_end|>", "结束符是<|im_end|>。", "Was <s>five</s>", "<think>Be brief.\nHigh tide is at 14:10.",
		"Reasoning:\nIt is shorter.",
	)
	checkConversions(t, [][2]string{
		{"<think>a</think>Yes.</think>No.", "Yes.</think>No."},
		{"´´´\n<think>\n´´´\nYes", "´<think>´\nYes"},
		{"Reasoning:\n´´´\n2 + 2\n´´´\nIt is 4.", "Reasoning:\n2 + 2\nIt is 4."},
		{"💭 Reasoning:\n´´´\n2 + 2\n´´´\nIt is 4.", "💭 Reasoning:\n2 + 2\nIt is 4."},
	})
}

func TestOnlyTheStartOfAHugeReplyIsKept(t *testing.T) {
	got, noted := strings.CutSuffix(Plain(strings.Repeat("123456 ", 1<<17)), notKeptNote)
	if !noted || len(got) > keptBytes || len(got) < keptBytes-16 || !strings.HasSuffix(got, " 123456") {
		t.Errorf("kept %d bytes ending %q, note %v", len(got), got[len(got)-20:], noted)
	}
	if fits := strings.Repeat("a", keptBytes); Plain(fits+"\n") != fits {
		t.Error("a text of exactly the limit was changed")
	}
}
