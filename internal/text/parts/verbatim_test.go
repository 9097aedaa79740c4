package parts

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestVerbatimShowsWhiteSpace(t *testing.T) {
	for text, want := range map[string][]string{
		"for f in *.a *.b; do\n  rm $f\ndone": {"`for f in *.a *.b; do¶`", "`··rm $f¶`\n`done`"},
		" a\tb \n\n":                          {"`·a»b ¶`\n`¶`"},
		"a \\\n b ":                           {"`a \\¶`\n`·b·`"},
		"one two three four five six seven":   {"`one two three four five·`", "`six seven`"},
		"a`b`":                                nil,
		"a¶b":                                 nil,
		"a\n·b":                               nil,
		"a\nb\\":                              nil,
	} {
		if got, ok := Verbatim(text, 28); !slices.Equal(got, want) || ok != (want != nil) {
			t.Errorf("%q gives %q, %v, want %q", text, got, ok, want)
		}
	}
}

func TestVerbatimCanBeReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	atoms := []string{"rm", " ", "\n", "\t", "*", "_", "**", "é", "山", "\\n", "[a](b)", "&amp;", "<b>", "# ", "~", "$f", "\n  "}
	readBack := strings.NewReplacer("`", "", "\n", "", LineSign, "\n", SpaceSign, " ", TabSign, "\t")
	for range 500 {
		text, room := "x", 40+random.IntN(150)
		for range random.IntN(200) {
			text += atoms[random.IntN(len(atoms))]
		}
		pieces, ok := Verbatim(text, room)
		if got := readBack.Replace(strings.Join(pieces, "")); !ok || got != text {
			t.Fatalf("%q is read back as %q", text, got)
		}
		for _, piece := range pieces {
			outside := replaceSpans(piece, codeSpans(piece), func(string) string { return "" })
			if len(piece) > room || !utf8.ValidString(piece) || strings.Trim(outside, "\n") != "" || strings.Contains(piece, "` ") || strings.Contains(piece, " `") {
				t.Fatalf("%q in %d bytes has the piece %q", text, room, piece)
			}
		}
	}
}
