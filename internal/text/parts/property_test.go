package parts

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
	"pgregory.net/rapid"
)

// TestMain seeds the properties. Flags on the command line override these.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) {
			return r
		}
		return -1
	}, text)
}

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "") }

// A reply is built together with the URLs, code and arithmetic that must survive in it.
func TestPlainLosesNoLetterDigitURLOrCode(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var intact []string
		keep := func(pattern string) string {
			text := rapid.StringMatching(pattern).Draw(t, "")
			intact = append(intact, text)
			return text
		}
		const url = `https://[a-z]{1,5}\.example/([a-z_*~–’&;#=?/-]|\(a\)|\[0\]){0,12}[a-z/]`
		const code = `[a-z]([a-z0-9*_<>&|#“”—\\ \[\]()]|<think>){0,12}[a-z;]`
		phrase := func() string {
			var words []string
			for range rapid.IntRange(1, 5).Draw(t, "") {
				var word string
				switch rapid.IntRange(0, 6).Draw(t, "") {
				case 0:
					word = keep(url)
				case 1:
					word = "[label](" + keep(url) + ")"
				case 2:
					word = "`" + keep(code) + "`"
				case 3:
					word = keep(`[1-9]((\*|\*\*| \* | < |_)[1-9a-z]){1,3}`)
				default:
					word = pick(t, "word", "Straße", "“it’s”", "3–5", "山口。", "ฝนตก", "पंप", "e\u0301")
				}
				mark := pick(t, "", "", "*", "**", "_")
				words = append(words, mark+word+mark)
			}
			return strings.Join(words, " ")
		}
		var blocks []string
		for range rapid.IntRange(1, 6).Draw(t, "") {
			switch rapid.IntRange(0, 4).Draw(t, "") {
			case 0:
				blocks = append(blocks, "```\n"+keep(code)+pick(t, "\n", "\n\n   ")+keep(code)+"\n```")
			case 1:
				blocks = append(blocks, "| "+phrase()+" | "+phrase()+" |\n|---|:-:|\n| "+phrase()+" | "+phrase()+" |")
			case 2:
				blocks = append(blocks, keep(`[0-9]{1,3}[.)] `)+phrase()+"\n\n"+keep(`[0-9]{1,3}\. `)+phrase())
			default:
				blocks = append(blocks, pick(t, "", "## ", "> ", "* ", "---\n")+phrase())
			}
		}
		markdown := strings.Join(blocks, "\n\n")
		plain := Plain(markdown)
		if letters(plain) != letters(markdown) {
			t.Fatalf("letters differ:\n%s\n=>\n%s", markdown, plain)
		}
		rest := plain
		for _, text := range intact {
			var found bool
			if _, rest, found = strings.Cut(rest, text); !found {
				t.Fatalf("%q is lost or out of order:\n%s\n=>\n%s", text, markdown, plain)
			}
		}
	})
}

// Markup in any order, balanced or not, costs no letter or digit.
func TestPlainLosesNoLetterOfBrokenMarkdown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var markdown string
		for i := range rapid.IntRange(1, 40).Draw(t, "") {
			markdown += pick(t, fmt.Sprint("é", i), fmt.Sprint(i), " ", " ", "\n", "\n", "    ", "\t", "*", "**", "_", " ` ", "[", "![", "]", "](", ")",
				`"`, "\\", "# ", "- ", ". ", "|", "|-|", "---", "=", "<", ">", fmt.Sprint("http://", i))
		}
		if plain := Plain(markdown); letters(plain) != letters(markdown) {
			t.Fatalf("%q => %q", markdown, plain)
		}
	})
}

type failer interface {
	Fatalf(format string, args ...any)
}

func checkPlain(t failer, markdown string) {
	plain := Plain(markdown)
	unfit := func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && r != '\n' && r != '\t' }
	if strings.ContainsFunc(plain, unfit) || len(plain) > 3*keptBytes {
		t.Fatalf("%.200q => %d bytes, %.200q", markdown, len(plain), plain)
	}
}

// checkSplit follows rest to the end, and returns the offsets at which parts end.
func checkSplit(t failer, text string, bytes, most int) (ends []int) {
	unsent := text
	for rest := text; rest != ""; {
		var parts []string
		if parts, rest = split(rest, bytes, most); len(parts) > most || rest != "" && len(parts) < most {
			t.Fatalf("%d parts of %d, with rest %q", len(parts), most, rest)
		}
		for i, part := range parts {
			body, labelled, marked := part, true, true
			if len(parts) > 1 {
				body, labelled = strings.CutPrefix(body, fmt.Sprintf("%d/%d ", i+1, len(parts)))
			}
			if rest != "" && i == most-1 {
				body, marked = strings.CutSuffix(body, " /more [cut]")
			}
			skipped, after, found := strings.Cut(unsent, body)
			if !labelled || !marked || !found || len(part) > bytes || strings.TrimSpace(skipped) != "" || strings.TrimSpace(body) == "" ||
				utf8.ValidString(text) && !utf8.ValidString(part) {
				t.Fatalf("part %d of %q, at %d bytes, from %q", i+1, parts, bytes, unsent)
			}
			unsent = after
			ends = append(ends, len(text)-len(unsent))
		}
	}
	if strings.TrimSpace(unsent) != "" {
		t.Fatalf("%q was lost", unsent)
	}
	return ends
}

func TestSplitKeepsEveryLimitAndGrapheme(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text string
		for range rapid.IntRange(1, 250).Draw(t, "") {
			text += pick(t, "word", " ", " ", "\n", "End. ", "山口", "。", "น้ำ", "e\u0301", " \u0301", "🇳🇴", "👨\u200d👩\u200d👧", "https://a.example/path")
		}
		text = "A" + strings.TrimRight(text, " \n")
		bytes, most := rapid.IntRange(64, 220).Draw(t, "bytes"), rapid.IntRange(1, 8).Draw(t, "most")

		boundaries := map[int]bool{}
		for graphemes := uniseg.NewGraphemes(text); graphemes.Next(); {
			_, to := graphemes.Positions()
			boundaries[to] = true
		}
		for _, end := range checkSplit(t, text, bytes, most) {
			if !boundaries[end] {
				t.Fatalf("a break inside the grapheme at %d of %q", end, text)
			}
		}
	})
}

func TestSplitBreaksNoWordFigureOrCodeAndWastesNoPart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bytes, most := rapid.IntRange(64, 220).Draw(t, "bytes"), rapid.IntRange(1, 8).Draw(t, "most")
		// The fewest parts come from filling each one to the brim.
		text, ends, fewest, begin := "Go", map[int]bool{2: true}, 1, 0
		for range rapid.IntRange(1, 150).Draw(t, "") {
			from := len(text) + 1
			text += " " + pick(t, "a", "word", "Sentence.", "unquestionably", "https://a.example/some/path", "`ls *a* *b*`", "таблетка", "7.8 km", "2/3 361 m",
				"10 000 ft", "−12\u00a0°C", "5 - 10 mg/kg", "< 35 °C", "€ 12 each", "1 ½ tsp", "٧٫٥ ملغ", "500毫克", "三十五公里", "30 กิโลเมตร")
			if ends[len(text)] = true; len(text)-begin > bytes-labelBytes {
				fewest, begin = fewest+1, from
			}
		}
		for _, end := range checkSplit(t, text, bytes, most) {
			if !ends[end] {
				t.Fatalf("a break between %q and %q", text[:end], text[end:])
			}
		}
		if parts, rest := split(text, bytes, most); fewest <= most && (rest != "" || len(parts) > fewest) {
			t.Fatalf("%d parts would do: %q", fewest, parts)
		}
	})
}

func TestWhatFitsNoPartIsStillNotBrokenInsideANumber(t *testing.T) {
	for _, unit := range []string{"1234.5 ", "1234.5mg/dose;", "每次服用1234.5毫克"} {
		text := strings.Repeat(unit, 60)
		for bytes := 64; bytes < 96; bytes++ {
			for _, end := range checkSplit(t, text, bytes, 1+bytes%8) {
				if strings.Contains("1234.5", text[end-1:min(end+1, len(text))]) && end < len(text) {
					t.Fatalf("a break after %q at %d bytes", text[:end], bytes)
				}
			}
		}
	}
}

func TestHostileRepliesKeepTheLimits(t *testing.T) {
	for _, reply := range hostile() {
		checkPlain(t, reply[len(reply)-2*keptBytes:])
		checkSplit(t, reply[:1000]+"x", 64, 2)
	}
}

func FuzzPlain(f *testing.F) {
	texts := answerTexts(f)[:20]
	for _, text := range append(texts, "<think>a</think>\x1b[0m<http://a> - [b](c 'd')") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, markdown string) { checkPlain(t, markdown) })
}

func FuzzSplit(f *testing.F) {
	texts := answerTexts(f)[:20]
	for i, text := range append(texts, "e"+strings.Repeat("\u0301", 300)) {
		f.Add(text, uint8(i), uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, bytes, most uint8) {
		checkSplit(t, text, 64+int(bytes)%157, 1+int(most)%8)
	})
}
