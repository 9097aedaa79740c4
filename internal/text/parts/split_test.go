package parts

import (
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for name, c := range map[string]struct {
		text string
		most int
		want []string
		rest string
	}{
		"nothing":                    {" \n", 4, nil, ""},
		"one part, no label":         {x(64) + "\n", 4, []string{x(64)}, ""},
		"full parts":                 {x(120), 2, []string{"1/2 " + x(60), "2/2 " + x(60)}, ""},
		"cut":                        {x(121), 2, []string{"1/2 " + x(60), "2/2 " + x(48) + " /more [cut]"}, x(13)},
		"cut, no label":              {x(65), 1, []string{x(52) + " /more [cut]"}, x(13)},
		"cut between words":          {"Go. Go. " + strings.Repeat("word ", 20), 1, []string{"Go. Go. " + strings.Repeat("word ", 9) + "/more [cut]"}, strings.Repeat("word ", 10) + "word"},
		"no part is left near empty": {"Go. Go. Go. " + x(200), 2, []string{"1/2 Go. Go. Go. " + x(48), "2/2 " + x(48) + " /more [cut]"}, x(104)},
		"between sentences": {"The pass is closed. Take the lower road to the hut and wait there.", 4,
			[]string{"1/2 The pass is closed.", "2/2 Take the lower road to the hut and wait there."}, ""},
		"between words, to save a part": {"No. Take the lower road to the hut and wait there until the storm has gone by.", 4,
			[]string{"1/2 No. Take the lower road to the hut and wait there until the", "2/2 storm has gone by."}, ""},
		"a number stays with its item": {"1. Boil the water for three minutes\n2. Let it cool before you drink it", 4,
			[]string{"1/2 1. Boil the water for three minutes", "2/2 2. Let it cool before you drink it"}, ""},
		"code keeps its indentation": {"for station in stations_along_the_ridge:\n    print(station.name, station.wind)", 4,
			[]string{"1/2 for station in stations_along_the_ridge:", "2/2     print(station.name, station.wind)"}, ""},
		"around a URL": {x(30) + "(https://a.example/forecast/ridge/today)", 4,
			[]string{"1/2 " + x(30) + "(", "2/2 https://a.example/forecast/ridge/today)"}, ""},
		"Chinese": {"他说：「山口已经关闭。」请走下面的路，到小屋等待。", 4,
			[]string{"1/2 他说：「山口已经关闭。」", "2/2 请走下面的路，到小屋等待。"}, ""},
		"Japanese": {"明日の午後は山頂付近で強風警報が出る見込みです", 4,
			[]string{"1/2 明日の午後は山頂付近で強風警報が出る", "2/2 見込みです"}, ""},
		"Thai": {"พรุ่งนี้ฝนจะตกในตอนบ่ายครับ", 4,
			[]string{"1/2 พรุ่งนี้ฝนจะตก", "2/2 ในตอนบ่ายครับ"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got, rest := split(c.text, 64, c.most); !slices.Equal(got, c.want) || rest != c.rest {
				t.Errorf("got %q, rest %q\nwant %q, rest %q", got, rest, c.want, c.rest)
			}
		})
	}
}

// split gives the parts as they go on the air.
func split(text string, bytes, most int) (parts []string, rest string) {
	page := Layout{Bytes: bytes, Most: most}.Split(text)
	for i := range page.Spans {
		parts = append(parts, page.Part(i, ""))
	}
	return parts, page.Rest()
}

func TestAMarkAndTheCountOfWhatIsLeftStayWithinAPart(t *testing.T) {
	const mark = "(119 min ago) "
	for most := 1; most <= 8; most++ {
		for words := 1; words < 150; words++ {
			page := Layout{Bytes: 64, Most: most, Lead: len(mark), CountsRest: true}.Split(strings.Repeat("word ", words))
			first, last := page.Part(0, mark), page.Part(len(page.Spans)-1, "")
			if len(first) > 64 || len(last) > 64 || strings.HasSuffix(last, " left) /more [cut]") != (page.Rest() != "") {
				t.Fatalf("%d words in %d parts begin %q and end %q", words, most, first, last)
			}
		}
	}
}
