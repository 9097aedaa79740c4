package command

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// Whatever is sent, a host is given only chat as it stands or a command from a short list,
// and nothing approves but the person's own word for it.
func FuzzRead(f *testing.F) {
	for i, text := range []string{
		"hello", "/approve 47", "yes once", "!!UNDO@bot 3", "/etc/hosts", "/yolo@a/b", "\u200b/new", "resend 2/4", "see @file:x", "restart gateway", "👍",
		"👍\nb7k2m9qd", "r:3fa9:00", "STOP!!", "／ approve ４７。", "yes？", "s:AQIDBA==", "\a/yolo",
	} {
		f.Add(text, "immer", true, false)
		f.Add(text, "", false, true)
		f.Add(fmt.Sprintf(wrappers[i%len(wrappers)], text), "", false, false)
	}
	forHost := regexp.MustCompile(`^/(new|undo( [1-9][0-9]*)?|status|whoami|retry)$`)
	hostWouldRun := regexp.MustCompile(`(?i)^\s*[/!]+[^\s\pZ\p{Cf}/!／@]+(@\S*)?(\s|$)|(^|\s)@(file|folder|git|url|image):|^restart\s+(gateway|hermes)[.!?\s]*$`)
	control := regexp.MustCompile(`[^\P{Cc}\t\n]`)
	approves := regexp.MustCompile(`^([/\pP]* ?approve\PL*(@\S*)?|yes)( once| \d+)*$`)
	f.Fuzz(func(t *testing.T, raw, standing string, cut, unreadable bool) {
		text := Clean(raw)
		if Clean(text) != text || control.MatchString(text) {
			t.Errorf("%q was cleaned to %q", raw, text)
		}
		situation := Situation{Standing: Standing{Words: []string{standing}, Unreadable: unreadable}, CutKept: cut}
		got := Read(text, situation)
		right := got.Text == ""
		switch got.Kind {
		case Chat:
			right = got.Text == text && !hostWouldRun.MatchString(text)
		case New, Undo, Status, Relay:
			right = forHost.MatchString(got.Text)
		case Refused:
			right = got.Text != "" && len(got.Text) <= 64
		case Reaction:
			right = got == Command{Kind: Reaction}
		}
		if got.Approves() {
			own, _ := ownWords(text)
			typed := strings.Join(bareWords(own), " ")
			right = right && strings.Contains(typed, got.Code) && approves.MatchString(typed) && !strings.ContainsAny(own, "?？؟")
		}
		if !right || got.Number < 0 {
			t.Errorf("%q was read as %+v", text, got)
		}

		quoted := Clean("@[Base]\n>" + strings.ReplaceAll(text, "\n", "\n>"))
		if got := Read(quoted, situation); got.Answer != Chat || got.Kind != Chat && got.Kind != Refused {
			t.Errorf("the quote %q was read as %+v", quoted, got)
		}
	})
}
