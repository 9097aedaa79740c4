package command

import (
	"fmt"
	"testing"
)

// wrappers are what apps and radios make of a person's words.
var wrappers = []string{
	"@[Base] %s", "@[🔔 Hut] %s!", "@[Hut 2 🏔#1781985208139]: %s", "%s @[Base] ", "@!0a0b0c0d %s",
	"@[Base]\n>Reply /app..\n%s", "@[Base]\n>/new disca..\n%s", "@[Base]\n>Done?\n%s", "@[Base]\n>1/2 Hi.\nTh..\n%s", "@[Base]\n>⚠\ufe0f Ice\nat t..\n%s",
	"> Reply /approve 12 or /deny\r\n> (once only)\r\n\r\n%s",
	"%s\a\x00", "%s🔔 Alert Bell Character! \a", "🔔 Alert Bell Character! \a %s", "\u200f%s\u200f",
}

func TestCleanTakesOutControlBytesAndNothingElse(t *testing.T) {
	const family, scotland = "👩\u200d👧", "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
	for raw, want := range map[string]string{
		" Yes\a\x00": "Yes", "a\x1b[2J\x7f\u009bb": "a[2Jb", "a\r\nb\rc\td\n": "a\nb\nc\td", family: family, scotland: scotland, "می\u200cروم": "می\u200cروم",
		"": "", "\a": "", " \u200b\ufeff\n": "", "\ufe0f\u3164\u2800": "", "caf\xe9": "",
	} {
		if got := Clean(raw); got != want {
			t.Errorf("%q is cleaned to %q, want %q", raw, got, want)
		}
	}
}

func TestAControlByteHidesNothing(t *testing.T) {
	expect(t, idle, refuse(LineRefused), Clean("\a/yolo"), Clean("/\ayolo"), Clean("@fi\ale:x"), Clean("rest\aart gateway"))
}

func TestAReactionSentAsTextIsNoMessage(t *testing.T) {
	expect(t, idle, Command{Kind: Reaction},
		"👍\nb7k2m9qd", "👍🏽\nbqkxmaqd", "❤\ufe0f\n0a1b2c3d", "1\ufe0f\u20e3\nb7k2m9qd", "ℹ\ufe0f\nb7k2m9qd", "👩\u200d🚒\nb7k2m9qd",
		"👍@[Base]\nb7k2m9qd", "@[Base]👍\nb7k2m9qd",
		"r:3fa9:00", "r:1767225600000_0a0b0c0d:👍", "r:1767225600000_12345_678:🔥", "r:1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed:😂")
	expect(t, idle, Command{Kind: SOS, Text: "stranded"}, "🆘\nstranded")
	expectChat(t, idle, "🔥", "📍\n16677128", "📍\nNN166712", "code\nb7k2m9qd", "码\nb7k2m9qd", "r:3fa9:00 means what?", "r:10:30")
}

func TestPlainWordsCountInsideWhatAnAppAdds(t *testing.T) {
	for _, form := range wrappers {
		wrap := func(words string) string { return Clean(fmt.Sprintf(form, words)) }
		expectAnswer(t, Approve, "47", wrap("Yes 47."))
		expectAnswer(t, Deny, "", wrap("No"))
		expect(t, idle, Command{Kind: Stop}, wrap("stop"))
		expect(t, idle, refuse(LineMoreWords), wrap("always"))
		expectChat(t, idle, wrap("and tomorrow?"), wrap(""))
	}
}

func TestQuotedWordsAreNeverThePersonsOwn(t *testing.T) {
	expectChat(t, idle, ">/approve 47", "> yes", "@[Base]\n>/approve", "@[yes]", "@[/stop] hello", "@[Base]\n>Say:\nyes 4..", "@[Base]\n>Or:\n/stop ..",
		"Reply /approve 47 or /deny (once only). Run: rm x — risky", `"/approve 47"`)
	expect(t, idle, Command{Kind: Deny}, "> /approve 47\n/deny")
}

func TestAQuotedReferenceStopsOnlyWhatTheHostWouldRead(t *testing.T) {
	expect(t, idle, refuse(LineRefused), "@[Base]\n>See @diff\nwhy?")
	expect(t, idle, Command{Kind: Stop}, "@[Base]\n>See @diff\n/stop")
}

func TestWordsAfterABellReachTheAgentAndNeverApprove(t *testing.T) {
	expectChat(t, idle, "🔔 I fell!", "🔔", "stop 🔔 at 7")
	expectAnswer(t, Unclear, "", "yes 🔔 but not now!")
	expect(t, idle, Command{Kind: Refused, Text: lineNotApproved, Answer: Unclear}, "/approve 47 🔔 but not now!")
}

func TestSharesAreChatAndCompressedTextIsRefusedWithItsCure(t *testing.T) {
	expectChat(t, idle, "m:56.796900,-5.003600|Summit|poi", "56.79690, -5.00360", "g:3o7aD2saalBwwftBIY", "s: 4 m", "s:12")
	expect(t, idle, refuse(lineCompressed), "s:AQIDBA==", "s:q83vASNF")
}
