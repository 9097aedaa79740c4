package parts

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// answer is a sample, and the pieces of it that must arrive as written.
type answer struct {
	file, text string
	pieces     []span
}

func answers(t testing.TB) (all []answer) {
	paths, _ := filepath.Glob("testdata/answers/*.txt")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			labelled := strings.Split(strings.ReplaceAll(strings.TrimSpace(line), "¶", "\n"), "⟦")
			a := answer{file: filepath.Base(path), text: labelled[0]}
			for _, chunk := range labelled[1:] {
				piece, after, _ := strings.Cut(chunk, "⟧")
				a.pieces = append(a.pieces, span{len(a.text), len(a.text) + len(piece)})
				a.text += piece + after
			}
			all = append(all, a)
		}
	}
	if len(all) < 200 {
		t.Fatalf("only %d answers", len(all))
	}
	return all
}

func answerTexts(t testing.TB) (texts []string) {
	for _, a := range answers(t) {
		texts = append(texts, a.text)
	}
	return texts
}

// otherMarkup is in the answers that rightly lose letters.
var otherMarkup = regexp.MustCompile(`think|THINK|<\||<[a-z]+>|cite|†|💭|\\(?:times|frac|text|approx)`)

// fault says how plain differs from the answer in more than its markup.
func (a answer) fault(plain string) string {
	rest, shown := plain, onPhone(plain)
	for _, p := range a.pieces {
		piece, found := a.text[p.start:p.end], false
		if _, rest, found = strings.Cut(rest, piece); !found {
			return piece + " is changed"
		}
		inCode := slices.ContainsFunc(codeSpans(a.text), func(s span) bool { return s.start < p.start && p.end < s.end })
		if inCode && !strings.Contains(shown, piece) {
			return piece + " is changed on a phone"
		}
	}
	// Apart from the labels: every character that Markdown does not use is still there, in order.
	markdown := regexp.MustCompile("(?m)```\\w*$|^[-|: ]+$|[*#`|\\[\\]()\\s]")
	if !otherMarkup.MatchString(a.text) && !strings.Contains(markdown.ReplaceAllString(plain, ""), markdown.ReplaceAllString(a.text, "")) {
		return "a character is changed"
	}
	return ""
}

func TestEachAnswerKeepsItsMeaning(t *testing.T) {
	for _, a := range answers(t) {
		plain := Plain(a.text)
		if fault := a.fault(plain); fault != "" {
			t.Errorf("%s:\n%s\n=>\n%s", fault, a.text, plain)
		}
		if RendersAsItself(a.text) && len(plain) > len(a.text) {
			t.Errorf("%q grew to %q", a.text, plain)
		}
	}
}

// Marks in one answer can pair with those in another, and with the markup around them.
func TestNoSignOperatorPathOrCommandChanges(t *testing.T) {
	all := slices.DeleteFunc(answers(t), func(a answer) bool { return a.file == "markup.txt" })
	rapid.Check(t, func(t *rapid.T) {
		reply := pick(t, "", "", "<think>SECRET *a `b</think>\n", "[THINK]SECRET[/THINK]", "SECRET.\n</think>\n\n", "<|channel>thought\nSECRET<channel|>")
		chosen := rapid.SliceOfN(rapid.SampledFrom(all), 1, 5).Draw(t, "answers")
		for _, a := range chosen {
			reply += pick(t, "", "", "## Next\n\n", "**Note:** see below.\n", "Use `this` one.\n\n") + a.text + pick(t, "\n\n", "\r\n\r\n", "\n\nThat is all.\n")
		}
		plain := Plain(reply)
		for _, a := range chosen {
			if fault := a.fault(plain); fault != "" || strings.Contains(plain, "SECRET") {
				t.Fatalf("%s:\n%s\n=>\n%s", fault, reply, plain)
			}
		}
	})
}

// TestSavings prints, with -v, what Plain saves at 200 bytes a part.
func TestSavings(t *testing.T) {
	type size struct{ answers, bytes, parts int }
	add := func(totals map[string]size, file, text string) {
		parts, _ := split(text, 200, 8)
		totals[file] = size{totals[file].answers + 1, totals[file].bytes + len(text), totals[file].parts + len(parts)}
	}
	before, after := map[string]size{}, map[string]size{}
	for _, a := range answers(t) {
		add(before, a.file, a.text)
		add(after, a.file, Plain(a.text))
	}
	for file, from := range before {
		to := after[file]
		t.Logf("%-14s %2d answers, %4.1f%% of %4d bytes saved, %2d -> %2d parts",
			file, from.answers, 100-100*float64(to.bytes)/float64(from.bytes), from.bytes, from.parts, to.parts)
		if to.bytes >= from.bytes || to.parts > from.parts {
			t.Errorf("nothing is saved on %s", file)
		}
	}
}
