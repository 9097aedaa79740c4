package parts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func answers(t testing.TB) (names, texts []string) {
	paths, _ := filepath.Glob("testdata/answers/*.md")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		names, texts = append(names, filepath.Base(path)), append(texts, strings.TrimSpace(string(text)))
	}
	return names, texts
}

// TestSavings prints, with -v, what Plain saves at 200 bytes a part.
func TestSavings(t *testing.T) {
	type size struct{ bytes, parts int }
	measure := func(text string, total *size) size {
		parts, _ := split(text, 200, 8)
		total.bytes += len(text)
		total.parts += len(parts)
		return size{len(text), len(parts)}
	}
	row := func(name string, from, to size) {
		t.Logf("%-16s %4d -> %4d bytes (%4.1f%% saved), %2d -> %2d parts",
			name, from.bytes, to.bytes, 100-100*float64(to.bytes)/float64(from.bytes), from.parts, to.parts)
	}
	var before, after size
	names, texts := answers(t)
	for i, text := range texts {
		from, to := measure(text, &before), measure(Plain(text), &after)
		row(names[i], from, to)
		if to.bytes > from.bytes || to.parts > from.parts || strings.Contains(Plain(text), "**") {
			t.Errorf("%s became %q", names[i], Plain(text))
		}
		if want := letters(strings.ReplaceAll(text, "```bash", "")); letters(Plain(text)) != want {
			t.Errorf("%s lost a letter: %q", names[i], Plain(text))
		}
	}
	row("all", before, after)
	if after.parts >= before.parts {
		t.Error("no part was saved")
	}
}

// hostile are replies of 1 MiB that aim at a parser's slow cases.
func hostile() map[string]string {
	replies := map[string]string{}
	for name, unit := range map[string]string{
		"prose": "Some **bold** words, and `code`.\n\n", "brackets": "[", "links": "[a](", "images": "![[", "closers": "[a] ]",
		"titles": `[ (]( "`, "emphases": "*a _b ", "crossed": "*a b_ ", "stars": "*", "lists": "- ", "quotes": "> ", "items": "- a\n",
		"backticks": "`a``b```", "tags": "a <think>", "closing-tags": "a</think>a", "angles": "<", "urls": "<http://", "schemes": "://*",
		"table": "|a|\n|-|\n", "marks": "\u0301", "flags": "🇳🇴", "controls": "\x00", "escapes": "\x1b[1", "spaces": " ", "lines": "\n",
	} {
		replies[name] = strings.Repeat(unit, 1<<20/len(unit)) + "x"
	}
	return replies
}

func BenchmarkPlain(b *testing.B) {
	replies := hostile()
	_, texts := answers(b)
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
	_, texts := answers(b)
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
