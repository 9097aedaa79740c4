package parts

import (
	"fmt"
	"strings"
	"testing"
)

// hostile are replies of 1 MiB that aim at a parser's slow cases.
func hostile() map[string]string {
	replies := map[string]string{}
	for name, unit := range map[string]string{
		"prose": "Some **bold** words, and `code`.\n\n", "brackets": "[", "links": "[a](", "images": "![[", "closers": "[a] ]",
		"titles": `[ (]( "`, "emphases": "*a _b ", "crossed": "*a b_ ", "stars": "*", "lists": "- ", "quotes": "> ", "items": "- a\n",
		"backticks": "`a``b```", "tags": "a <think>", "closing-tags": "a</think>a", "angles": "<", "urls": "<http://", "schemes": "://*",
		"table": "|a|\n|-|\n", "marks": "\u0301", "flags": "🇳🇴", "controls": "\x00", "escapes": "\x1b[1", "spaces": " ", "lines": "\n",
		"blocks": "<think>a</think>", "open-blocks": "<think> a\n", "tokens": "<|end|> ", "attributes": `<a b="`, "fences": "```a\n~~~\n", "code": "`*a*` ",
		"formulas": `\( $a$ \[`, "fractions": `$\frac{a}{b}$ `, "html": "a<br>", "quoted": `'a "`, "bold": "**a** ", "citations": "【†", "lone-closers": "a.</think>B",
	} {
		replies[name] = strings.Repeat(unit, 1<<20/len(unit)) + "x"
	}
	return replies
}

func BenchmarkPlain(b *testing.B) {
	replies := hostile()
	texts := answerTexts(b)
	replies["one-answer"] = texts[0]
	for name, reply := range replies {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Plain(reply)
			}
		})
	}
}

func BenchmarkSplit(b *testing.B) {
	texts := answerTexts(b)
	for name, unit := range map[string]string{"answers": Plain(strings.Join(texts, "\n")), "marks": "\u0301"} {
		for _, size := range []int{600, 1 << 20} {
			text := strings.Repeat(unit, size/len(unit)+1)[:size]
			b.Run(fmt.Sprint(name, "-", size), func(b *testing.B) {
				for b.Loop() {
					split(text, 200, 4)
				}
			})
		}
	}
}
