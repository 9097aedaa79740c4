package command

import (
	"fmt"
	"strings"
	"testing"
)

func expect(t *testing.T, situation Situation, want Command, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got := Read(text, situation); got != want {
			t.Errorf("%q is read as %+v, want %+v", text, got, want)
		}
	}
}

func expectChat(t *testing.T, situation Situation, texts ...string) {
	t.Helper()
	for _, text := range texts {
		expect(t, situation, Command{Kind: Chat, Text: text}, text)
	}
}

// expectAnswer is for texts that are chat unless a question is open.
func expectAnswer(t *testing.T, answer Kind, code string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		expect(t, idle, Command{Kind: Chat, Text: text, Answer: answer, Code: code}, text)
	}
}

var idle = Situation{}

func TestEachCommandInEachSpelling(t *testing.T) {
	for name, want := range map[string]Command{
		"approve": {Kind: Approve}, "deny": {Kind: Deny}, "cancel": {Kind: Deny}, "stop": {Kind: Stop},
		"new": {Kind: New, Text: "/new"}, "reset": {Kind: New, Text: "/new"}, "undo": {Kind: Undo, Text: "/undo"},
		"status": {Kind: Status, Text: "/status"}, "whoami": {Kind: Relay, Text: "/whoami"}, "retry": {Kind: Relay, Text: "/retry"},
		"help": {Kind: Help}, "ping": {Kind: Ping}, "more": {Kind: More}, "resend": {Kind: Resend},
	} {
		expect(t, idle, want, "/"+name, "!"+name, "/!/"+name, "/"+strings.ToUpper(name), "/"+name+"@Bot", "\u200b/"+name, "／"+name, "/ "+name, "／　"+name)
		for _, mark := range []string{".", "!!", " !", ",", "...", "…", "。", "！", "।", "۔", "։", "።", "‼\ufe0f", "❗"} {
			expect(t, idle, want, "/"+name+mark, "/ "+name+mark)
		}
		for _, form := range wrappers {
			expect(t, idle, want, Clean(fmt.Sprintf(form, "/"+name)))
		}
		if want.Kind != Approve {
			expect(t, idle, want, "/"+name+"?", "/"+name+"؟", "/"+name+" 🔔 Warnklingelzeichen!")
		}
	}
}

func TestAnyOtherCommandIsRefused(t *testing.T) {
	expect(t, idle, refuse(LineRefused), "/yolo", "!ls -l", "//restart", "/yolo@a/b", "/yolo\x1fa/b", "/yolo\u00a0a/b", "/sto\u200bp", "/stop2", "/approve rm x", "/approve 4 7",
		"/yolo.", "／yolo", "/?", "/🔔 Alert Bell Character!", "@[Base] /yolo", "/approve👎", "/approve 47 or /deny")
}

func TestOnlyAHostsOwnCommandsCanBeLacking(t *testing.T) {
	lacking := Situation{Lacks: []string{"new", "stop"}}
	expect(t, lacking, refuse("This agent has no /new."), "/new")
	expect(t, lacking, refuse("This agent has no /reset."), "/RESET")
	expect(t, lacking, Command{Kind: Stop}, "/stop")
}

func TestAPathOrABareMarkIsChat(t *testing.T) {
	expectChat(t, idle, "/etc/hosts", "//nas/share is full", "/", "!!!", "/ 2", "what is /new?", "1/2", "",
		"/ status of the disk", "/ full", "！重要", "@[Base] /etc/hosts")
}

func TestAReferenceThatTheHostWouldExpandIsRefused(t *testing.T) {
	expect(t, idle, refuse(LineRefused),
		"@file:a", "see @folder:/", "(@git:3)", "é@url:x", "@IMAGE:a.png", "@diff", "look: @staged.", "/retry @file:a", "/etc/x @diff")
	expectChat(t, idle, "me@diff.org", "@different", "@file", "meet @ 5")
}

func TestRestartPhrasesAreRefused(t *testing.T) {
	expect(t, idle, refuse(LineRefused), "restart gateway", "Restart  the gateway!", "please restart hermes?", "restart the hermes gateway", "reſtart gateway")
	expectChat(t, idle, "restart the pump", "why restart gateway", "restart gateway at noon")
}

func TestAnApprovalCannotBeWidened(t *testing.T) {
	german := Situation{Standing: Standing{Words: []string{"Immer", "für immer", "diese Sitzung", "!"}}}
	expect(t, idle, Command{Kind: Approve}, "/approve once", "/approve ONCE.")
	expect(t, idle, Command{Kind: Approve, Code: "47"}, "/approve 47", "/approve 47.", "/approve once 47", "/approve, 47", "/ approve 47", "／ａｐｐｒｏｖｅ　４７", "/approve ٤٧", "/approve ४७।")
	expect(t, german, refuse(LineOnceOnly), "/approve always", "/approve 47 session", "/approve all", "/approve immer 47", "/approve diese sitzung")
	expect(t, german, refuse(LineMoreWords), "always", "SESSION!", "approve always", "immer", "Für  immer.")
	expectChat(t, german, "always check the gate", "immer wieder", "...")
	expectAnswer(t, Refused, "", "yes always", "approve all")
}

func TestUnreadableWordsRefuseWhateverCouldBeOne(t *testing.T) {
	unknown := Situation{Standing: Standing{Unreadable: true}}
	expect(t, unknown, refuse(LineMoreWords), "hi", strings.Repeat("ü", 40))
	expect(t, unknown, refuse(LineOnceOnly), "/approve toujours")
	expect(t, unknown, Command{Kind: Approve, Code: "47"}, "/approve 47")
	expectChat(t, unknown, strings.Repeat("ü", 41))
}

func TestWordsAnswerOnlyAnOpenQuestion(t *testing.T) {
	expectAnswer(t, Approve, "", "yes", "Yes.", "approve", "approve once")
	expectAnswer(t, Approve, "47", "yes 47", "Approve 47")
	expectAnswer(t, Deny, "", "no", "No!", "deny", "deny 47", "Cancel.", "no?")
	expectAnswer(t, Unclear, "", "ok", "OK 47", "47", "yes?", "approve?", "go ahead", "yes please", "👍🏽", "👎")
	expectChat(t, idle, "yes but keep the logs", "no idea", "no 4 is better", "what does it do?", "...")
}

func TestUndoTakesOnePositiveCount(t *testing.T) {
	expect(t, idle, Command{Kind: Undo, Text: "/undo"}, "/undo 1", "/undo 01")
	expect(t, idle, Command{Kind: Undo, Text: "/undo 3", Number: 3}, "/undo 3", "/undo  003", "/undo ３", "/undo 3.", "/ undo 3")
	expect(t, idle, refuse(LineUndoUnclear), "/undo 0", "/undo -1", "/undo +2", "/undo all", "/undo 1 2", "/undo 1.5", "/undo .5", "/undo 99999999999")
}

func TestResendAndMoreWorkWithoutTheSlash(t *testing.T) {
	expect(t, idle, Command{Kind: Resend}, "resend", "Resend.")
	expect(t, idle, Command{Kind: Resend, Number: 2}, "/resend 2", "resend 2", "/resend 2/4", "/resend 2.", "Resend 2/4?")
	expect(t, idle, refuse(LineWhichPart), "/resend two", "/resend 0", "/resend 1 2")
	expect(t, Situation{CutKept: true}, Command{Kind: More}, "more", "More!")
	expectChat(t, Situation{CutKept: true}, "more tea")
	expectChat(t, idle, "more", "resend the invoice")
}

func TestAQuestionMarkNeverApproves(t *testing.T) {
	for _, mark := range []string{"?", " ?", "?!", "？", "؟", ";", "\u037e", "⁉\ufe0f", "❓", "՞", "፧"} {
		expect(t, idle, Command{Kind: Refused, Text: lineNotApproved, Answer: Unclear}, "/approve"+mark, "/approve 47"+mark, "/approve"+mark+" 47")
		expectAnswer(t, Unclear, "", "yes"+mark, "approve 47"+mark, "¿yes")
	}
}

func TestOnlyAWordThatCanMeanNothingElseNeedsNoSlash(t *testing.T) {
	for _, situation := range []Situation{idle, {Standing: Standing{Unreadable: true}}} {
		expect(t, situation, Command{Kind: Stop},
			"stop", "STOP!!", "Stop.", "¡stop!", "ＳＴＯＰ！", "! stop", "stop stop stop", "Stop!Stop!", "please stop", "stop, now", "stop 🛑", "stop✋🏽", "@[Base] stop")
		expect(t, situation, Command{Kind: Ping}, "ping", "Ping?")
	}
	expectChat(t, idle, "help", "HELP!!", "!!! help", "status?", "retry", "undo", "new", "reset", "abort",
		"stop it", "stop the pump", "stop 4", "stop 4 please", "next stop?", "don't stop", "stopped", "ping the router")
}
