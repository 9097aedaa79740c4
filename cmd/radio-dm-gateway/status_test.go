package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode"

	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/internal/owner/overview"
	"radio-dm-gateway/radio"
)

const hostileName = "Jörg\x1b]0;x\a\r\n\u009b2J\u202e\x7f\U000e0041"

func steers(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })
}

func TestStatusKeepsWhatTheAirWroteAsText(t *testing.T) {
	now := control.Inspection{}
	now.Radio = radio.Info{Name: hostileName, Firmware: hostileName}
	nodes := []overview.Node{{ID: "!aabbccdd", Name: hostileName, Latest: &history.Exchange{Outcome: history.Held, Parts: 4, Arrived: 3}}}
	var screen strings.Builder
	err := printStatus(owner.Console{Out: &screen}, overview.Overview{Gateway: &now, Nodes: nodes})
	if got := screen.String(); err != nil || steers(got) || !strings.Contains(got, "held, 3/4      Jörg") || strings.Contains(got, "\n\ufffd") {
		t.Errorf("%q, %v", got, err)
	}
}

func TestStatusLeadsWithFindingsAndSparesTheFortiethOfAKind(t *testing.T) {
	findings := append(slices.Repeat([]radio.Finding{{Code: "key-unknown", Problem: "No key."}}, 40), radio.Finding{Code: "hour-used"})
	now := control.Inspection{}
	now.Budget.PacketsUsed = 1
	var screen strings.Builder
	err := printStatus(owner.Console{Out: &screen}, overview.Overview{Gateway: &now, Findings: findings})
	top, rest, _ := strings.Cut(screen.String(), "Link ")
	if err != nil || strings.Count(top, "No key.") != 3 || !strings.Contains(top, "hour-used") || !strings.Contains(rest, "1 packet and") {
		t.Error(screen.String(), err)
	}
}

func TestJSONIsSafeToPrintAndReadsBackTheSame(t *testing.T) {
	encoded, _ := json.Marshal(hostileName)
	printed, name := escapeControls(string(encoded)), ""
	if err := json.Unmarshal([]byte(printed), &name); err != nil || name != hostileName || steers(printed) {
		t.Errorf("%q, %v", printed, err)
	}
}
