package main

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/radio"
)

const hostileName = "Jörg\x1b]0;x\a\r\n\u009b2J\u202e\x7f\U000e0041"

func steers(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })
}

func TestStatusKeepsWhatTheAirWroteAsText(t *testing.T) {
	now := control.Inspection{Known: map[radio.NodeID]radio.Node{"!aabbccdd": {Name: hostileName}}}
	now.Radio = radio.Info{Name: hostileName, Firmware: hostileName}
	now.Nodes = []adapter.NodeStatus{{Node: roster.Node{Contact: radio.Contact{ID: "!aabbccdd"}, Allowed: true}, Sent: 4, Delivered: 3}}
	var screen strings.Builder
	err := printStatus(owner.Console{Out: &screen}, now)
	if got := screen.String(); err != nil || steers(got) || !strings.Contains(got, "3/4 (75%)  Jörg") || strings.Contains(got, "\n\ufffd") {
		t.Errorf("%q, %v", got, err)
	}
}

func TestJSONIsSafeToPrintAndReadsBackTheSame(t *testing.T) {
	encoded, _ := json.Marshal(hostileName)
	printed, name := escapeControls(string(encoded)), ""
	if err := json.Unmarshal([]byte(printed), &name); err != nil || name != hostileName || steers(printed) {
		t.Errorf("%q, %v", printed, err)
	}
}
