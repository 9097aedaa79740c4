package parts

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/util"
	"pgregory.net/rapid"
)

var (
	phone = goldmark.New(goldmark.WithExtensions(extension.Strikethrough), goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...))))
	renderedTag = regexp.MustCompile(`<[^>]*>`)
)

// onPhone is what a CommonMark parser with strikethrough and no block syntax shows.
func onPhone(text string) string {
	var page strings.Builder
	if err := phone.Convert([]byte(text), &page); err != nil {
		panic(err)
	}
	return strings.TrimSpace(html.UnescapeString(renderedTag.ReplaceAllString(page.String(), "")))
}

func TestLiteral(t *testing.T) {
	for _, text := range []string{
		"", "ls -l", "rm *.log *.tmp", "cp ~/a ~/b", "mv my_old_file my_new_file", "2 * 3 * 4", "[ -f a ] && b", "a < b > c", `dir C:\temp\`, "echo \"`\"",
	} {
		if shown, ok := Literal(text); shown != text || !ok {
			t.Errorf("Literal(%q) = %q, %v", text, shown, ok)
		}
	}
	for _, text := range []string{
		"rm -r a/*.log b/*.log", "rm -r app/__pycache__", "scp ~/a pi:~/b", "echo ~~a~~", `find . -name \*.log`, `dir \\nas`,
		"echo [a](b)", "echo &lt;", "sort <in >out", "mail <a@b.example>", "echo 长*宽*高",
	} {
		if shown, ok := Literal(text); shown != "`"+text+"`" || !ok {
			t.Errorf("Literal(%q) = %q, %v", text, shown, ok)
		}
	}
	for _, text := range []string{"echo `date`", "`ls`", "ls *a* `", `dir \\nas\`, "*a\nb*"} {
		if shown, ok := Literal(text); ok {
			t.Errorf("Literal(%q) = %q", text, shown)
		}
	}
}

func TestLiteralCommand(t *testing.T) {
	for _, c := range []struct{ command, reason, want string }{
		{"rm *.log", "deletes files", "rm *.log — deletes files"},
		{"rm *.log", "matches a*", "`rm *.log` — matches a*"},
		{"ls", "reads __init__", "ls — `reads __init__`"},
		{"ls *a*", "reads __init__", "`ls *a*` — `reads __init__`"},
		{"ls *a*", "runs `ls`", "`ls *a*` — runs `ls`"},
		{"ls *a*", "", "`ls *a*` — "},
		{"echo `date`", "prints", ""},
		{"echo `", "prints `", ""},
		{"ls *a* <http://a.example", "lists", ""},
		{`ls *a* <a b="`, `">`, ""},
	} {
		command, reason, ok := LiteralCommand(c.command, c.reason)
		if got := command + " — " + reason; ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%q and %q became %q, %v", c.command, c.reason, got, ok)
		}
	}
}

func TestAPhoneShowsAllOfAQuestion(t *testing.T) {
	marks := rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", "b", "1", "长", "°", " ", " ", "*", "*", "**", "_", "__", "~", "~~", "`", `\`, "/", ".", "[", "](", ")", "!", "<", "<a", ">", "=", `"`, "&", "lt;", "ab:", "@", "<!--", "-->", "<?", "?>",
	}), 1, 12)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			command, reason := "x"+strings.Join(marks.Draw(t, ""), ""), strings.Join(marks.Draw(t, ""), "")+"."
			shownCommand, shownReason, ok := LiteralCommand(command, reason)
			line := "Run: " + shownCommand + " — " + shownReason
			got, whole := strings.CutPrefix(onPhone(line), "Run: "+command+" — ")
			if ok && (!whole || !strings.Contains(reason, "`") && got != reason) {
				t.Fatalf("%q shows as %q", line, onPhone(line))
			}
		}
	})
}
