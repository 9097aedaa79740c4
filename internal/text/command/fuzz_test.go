package command

import (
	"regexp"
	"strings"
	"testing"
)

// Whatever is typed, a host is given only chat as it stands or a command from a short list.
func FuzzRead(f *testing.F) {
	for _, text := range []string{
		"hello", "/approve 47", "yes once", "!!UNDO@bot 3", "/etc/hosts", "/yolo@a/b", "\u200b/new", "resend 2/4", "see @file:x", "restart gateway", "👍",
	} {
		f.Add(text, "immer", true, false)
		f.Add(text, "", false, true)
	}
	forHost := regexp.MustCompile(`^/(new|undo( [1-9][0-9]*)?|status|whoami|retry)$`)
	looksLikeCommand := regexp.MustCompile(`^\s*[/!]+\w+(@\S*)?(\s|$)|(^|\s)@(file|folder|git|url|image):`)
	approves := regexp.MustCompile(`^([/!]+approve(@\S*)?|approve|yes)( once| \d+)*[ .!。！]*$`)
	f.Fuzz(func(t *testing.T, text, standing string, cut, unreadable bool) {
		got := Read(text, Situation{Standing: Standing{Words: []string{standing}, Unreadable: unreadable}, CutKept: cut})
		right := got.Text == ""
		switch got.Kind {
		case Chat:
			right = got.Text == text && !looksLikeCommand.MatchString(text)
		case New, Undo, Status, Relay:
			right = forHost.MatchString(got.Text)
		case Refused:
			right = got.Text != "" && len(got.Text) <= 64
		}
		if got.Approves() {
			typed := strings.Join(strings.FieldsFunc(strings.ToLower(text), separates), " ")
			right = right && strings.Contains(typed, got.Code) && approves.MatchString(typed) && (got.Kind != Approve || strings.ContainsAny(typed[:1], "/!"))
		}
		if !right || got.Number < 0 {
			t.Errorf("%q was read as %+v", text, got)
		}
	})
}
