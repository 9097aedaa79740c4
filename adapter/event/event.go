// Package event is what happens in a gateway, as typed values. The log, the
// status and the host's notifications all read one stream of them. No event
// holds a message's text.
package event

import (
	"time"

	"radio-dm-gateway/radio"
)

// Exchange names a message or a notice and all that follows from it.
type Exchange uint64

// Event is one thing that happened. Only the fields that its Kind names are set.
type Event struct {
	At       time.Time    `json:"at"`
	Kind     Kind         `json:"kind"`
	Exchange Exchange     `json:"exchange,omitempty"`
	Node     radio.NodeID `json:"node,omitempty"`
	Reason   Reason       `json:"reason,omitempty"`
	// Until is when Reason is expected to end.
	Until  time.Time     `json:"until,omitzero"`
	Signal *radio.Signal `json:"signal,omitempty"`
	Bytes  int           `json:"bytes,omitempty"`
	// Air is what the hour was charged for it.
	Air time.Duration `json:"air_ns,omitempty"`

	// Class and About say which text it concerns, and Parts how many that has.
	Class Class  `json:"class,omitempty"`
	About Reason `json:"about,omitempty"`
	Parts int    `json:"parts,omitempty"`
	// Part and Try count from 1. Part is zero for a line that only gives a text's age.
	Part int `json:"part,omitempty"`
	Try  int `json:"try,omitempty"`
	// Out counts the parts that may have reached the air.
	Out int `json:"out,omitempty"`
}

// Kind is what happened.
type Kind string

// To the link.
const (
	LinkUp   Kind = "link_up"
	LinkDown Kind = "link_down"
)

// To a message.
const (
	// Heard: it came from an allowed node, with Signal; with a Reason if a stranger could have made it.
	Heard Kind = "heard"
	// Dropped: it was not run, for Reason.
	Dropped Kind = "dropped"
	// Accepted: its Bytes took effect.
	Accepted Kind = "accepted"
	// Started: the agent has it.
	Started Kind = "started"
	// Finished: its turn is over; with a Reason if there was no reply.
	Finished Kind = "finished"
	// Asked: a question was written to the radio.
	Asked Kind = "asked"
	// Answered: that question closed, or was never asked, for Reason.
	Answered Kind = "answered"
)

// To a text.
const (
	Queued Kind = "queued"
	// Sent: one Try of a Part went to the radio.
	Sent Kind = "sent"
	// Acked: a Part has arrived.
	Acked Kind = "acked"
	// Held: it waits for Reason, perhaps Until a known time.
	Held Kind = "held"
	// Delivered: every part was acknowledged.
	Delivered Kind = "delivered"
	// Unconfirmed: every part went, but not each with a readable acknowledgement.
	Unconfirmed Kind = "unconfirmed"
	// Failed: it was given up, for Reason.
	Failed Kind = "failed"
	// Pinged: its node, which does not answer, was looked for.
	Pinged Kind = "pinged"
)

// Class is what a text is.
type Class string

// The classes, most urgent first.
const (
	// Alert is a call for help, or what starts or ends one. The hour does not hold it back.
	Alert    Class = "alert"
	Question Class = "question"
	// News explains a silence, and may use the share of the hour that is kept for that.
	News Class = "news"
	// Line is any other of the gateway's own.
	Line   Class = "line"
	Reply  Class = "reply"
	Notice Class = "notice"
)
