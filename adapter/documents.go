package adapter

import (
	"strings"
	"time"

	"radio-dm-gateway/radio"
)

// formatVersion is that of every document below. What a release has stored
// must open in each later one: add fields, or migrate.
const formatVersion = 1

const (
	pinsName = "pins"
	hourName = "hour"
)

func seenName(id radio.NodeID) string   { return "seen/" + strings.TrimPrefix(string(id), "!") }
func outboxName(id radio.NodeID) string { return "outbox/" + strings.TrimPrefix(string(id), "!") }

type pinsDocument struct {
	Nodes []pin `json:"nodes"`
}

// pin is what the owner, or a first message, has settled about a node.
type pin struct {
	Node radio.NodeID `json:"node"`
	Key  radio.Key    `json:"key,omitzero"`
	// FirstKnown is the key that the first message must have to become Key.
	FirstKnown radio.Key `json:"first_known,omitzero"`
	// Added allows a node that the settings do not list; Revoked refuses one even if they do.
	Added   bool `json:"added,omitempty"`
	Revoked bool `json:"revoked,omitempty"`
}

type hourDocument struct {
	Spent []spending `json:"spent"`
}

type seenDocument struct {
	Packets seenSet `json:"packets"`
	Echoes  seenSet `json:"echoes,omitempty"`
	// Owed says that a message has not had its answer.
	Owed           bool      `json:"owed,omitempty"`
	QuestionOpen   bool      `json:"question_open,omitempty"`
	QuestionClosed time.Time `json:"question_closed,omitzero"`
	Codes          []string  `json:"codes,omitempty"`
}

type outboxDocument struct {
	Texts []keptText `json:"texts"`
}

type keptText struct {
	// Kind is "reply", "notice" or "news".
	Kind  string     `json:"kind"`
	Made  time.Time  `json:"made"`
	Turn  string     `json:"turn,omitempty"`
	Parts []keptPart `json:"parts"`
	Rest  string     `json:"rest,omitempty"`
}

type keptPart struct {
	Text      string `json:"text"`
	Delivered bool   `json:"delivered,omitempty"`
}

// keptKinds is indexed by class.
var keptKinds = []string{classNews: "news", classReply: "reply", classNotice: "notice"}

// toWall dates a moment by the wall clock as it stands now, in case that has been set since.
func toWall(t time.Time) time.Time {
	if now := time.Now(); !t.IsZero() {
		return now.Add(t.Sub(now)).Round(0).UTC()
	}
	return t
}

// fromWall takes a stored time that lies ahead, or over a year back, for just
// now: the clock has jumped, and that is the side on which no limit is passed
// and nothing is lost.
func fromWall(t time.Time) time.Time {
	now := time.Now()
	if t.IsZero() {
		return t
	}
	if age := now.Sub(t); age > 0 && age < 365*24*time.Hour {
		return now.Add(-age)
	}
	return now
}
