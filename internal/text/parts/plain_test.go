package parts

import (
	"strings"
	"testing"
)

func TestMarkdownBecomesPlainText(t *testing.T) {
	for markdown, want := range map[string]string{
		"# Title\n\nSome **bold** and *slanted* _text_.":    "Title\nSome bold and slanted text.",
		"Title\n=====\n\none\n\n---\n\ntwo":                 "Title\none\ntwo",
		"**/etc/hosts**, **.profile**, **50**%":             "/etc/hosts, .profile, 50%",
		"“https://a.example”":                               `"https://a.example"`,
		"def f(a):\n    if a:\n        b()\n\n    return a": "def f(a):\n    if a:\n        b()\n    return a",
		"Run:\n\n    ls *a*":                                "Run:\nls *a*",
		"***both*** and **a *b* c**":                        "both and a b c",
		"**Note:** go, (**now**), **5**.":                   "Note: go, (now), 5.",
		"**注意：**这是**重点**。":                                  "注意：这是重点。",
		"**중요**합니다":                                         "중요합니다",
		"* one\n    * two\n* three":                         "- one\n - two\n- three",
		"3. c\n7. g\n\n1) a\n1) b":                          "3. c\n7. g\n1) a\n1) b",
		"1. Run:\n\n   ```sh\n   ls  -l\n   ```\n2. Done":   "1. Run:\nls  -l\n2. Done",
		"```py\nif a:\n\n\tb = “**c**”\n```":                "if a:\n\n\tb = “**c**”",
		"```ls -l\npwd\n```":                                "ls -l\npwd",
		"Use `a  — *b*` or ``x`y``.":                        "Use a  — *b* or x`y.",
		"[map](https://a.example/x_(y)) ![](b.png)":         "map (https://a.example/x_(y)) b.png",
		"[https://a.example](https://a.example)":            "https://a.example",
		"[a.example](https://a.example/ 'Home')":            `https://a.example/ "Home"`,
		"<https://a.example> **https://b.example/c**.":      "https://a.example https://b.example/c.",
		"“It’s 3–5 km—go…”  a\u00a0b":                       `"It's 3-5 km - go..." a b`,
		`2 \* 3 and a\_b`:                                   "2 * 3 and a_b",
		"a\r\nb\rc\u2028d":                                  "a\nb\nc\nd",
		"a\x00b\x07 \x1b[1;31mred\x1b[0m\u009b\u202e":       "ab red",
		"a\xffb\ufffdc `\xc3`":                              "a?b?c ?",
		"\ufeff# Title":                                     "Title",
		" \n\t":                                             "",

		"Days:\n| Day | `a | b` |\n|:--|--:|\n| **Mon** | 3 |\n| | 4 |": "Days:\nDay|a | b\nMon|3\n|4",
	} {
		if got := Plain(markdown); got != want {
			t.Errorf("Plain(%q)\n got %q\nwant %q", markdown, got, want)
		}
	}
}

func TestWhatOnlyLooksLikeMarkupIsUnchanged(t *testing.T) {
	for _, text := range []string{
		"2*3*4", "2 * 3 * 4", "2 *3* 4", "x**2 + y**2", "(a+b)*(c+d)*(e)", "(*p)*(*q)", "a_b_c", "1 < 2 > 0", "> 5 is too many",
		"10\n* 5\n+ 3\n- 2", "42.", "5\n-\n3\n=\n2", "**/*.md and docs/**", "count(*) or sum(*)", "1986. A good year", "*", "***", "#1 and C#", "f(*args, **kwargs)",
		"<div>a</div> <std::vector> &amp; <br>", "<!-- note -->", "<script>\nx\n</script>",
		"__init__.py and __FILE__", "*.go and **/*.md and build/*", "handlers[0](x) m[a][b](c)", "- [x] done",
		`C:\dir\*.txt`, `C:\_x`, `\\nas\share`, `\d+\.\d+`, "make \\\nall", "~~old~~ ~5 km", "a | b",
		"https://a.example/_b_/*c*/d–e’f?g[0](h)&copy;", "www.a.example/b–c", "[1]: https://a.example",
		"Температура — 5 градусов", "The <think> tag", "👨\u200d👩\u200d👧 می\u200cخواهم",
	} {
		if got := Plain(text); got != text {
			t.Errorf("Plain(%q) = %q", text, got)
		}
	}
}

func TestReasoningIsDropped(t *testing.T) {
	for markdown, want := range map[string]string{
		"<think>a\n```\nb</think>\n\nYes":                                "Yes",
		"<THINKING>a</Thinking>     **Yes**":                             "Yes",
		"Yes <thought>a</thought>and <reasoning>b</reasoning>no":         "Yes and no",
		"<REASONING_SCRATCHPAD>a</REASONING_SCRATCHPAD>Yes":              "Yes",
		"Yes\n<think>never closed":                                       "Yes",
		"<think>never closed":                                            "",
		"<think>a</think><think>b":                                       "",
		"a thought\n</think>\n\nYes":                                     "Yes",
		"Use `<think>a</think>`":                                         "Use <think>a</think>",
		"```\n<think>\n```":                                              "<think>",
		"💭 **Reasoning:**\n```\na\n\nb\n```\n\nYes\n```\nls\n```\n\nOk":  "Yes\nls\nOk",
		"💭 **Reasoning:**\n```\n```sh\nls\n```\n\nb\n```\n\nYes":         "Yes",
		"> 💭 **Reasoning:**\n> a\n>\n> b\n\nYes":                         "Yes",
		"💭 **Reasoning:**\n```\n```sh\n_... (2 more lines)_\n```\n\nYes": "Yes",
		"💭 **Reasoning:**\n```\n```sh\n```\n\nYes":                       "Yes",
		"## Reasoning\n```\nls\n```":                                     "Reasoning\nls",
		"Yes. <think>never closed":                                       "Yes.",
		"A List<Thought>\nholds them":                                    "A List<Thought>\nholds them",
		"-# 💭 Reasoning\n-# a\n\nYes":                                    "Yes",
		"Reasoning:\nIt is shorter.":                                     "Reasoning:\nIt is shorter.",
	} {
		if got := Plain(markdown); got != want {
			t.Errorf("Plain(%q)\n got %q\nwant %q", markdown, got, want)
		}
	}
	if got := Plain("<think>" + strings.Repeat("hm ", 1<<18) + "</think>Yes"); got != "Yes" {
		t.Errorf("long reasoning left %.40q", got)
	}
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
