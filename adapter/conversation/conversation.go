// Package conversation decides what one node's messages mean: commands, turns,
// questions, paging and the gateway's own lines. It has no clock and does no
// I/O: each call is given the time, and Ready says what is to be done.
package conversation

import (
	"slices"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/command"
	"radio-dm-gateway/radio"
)

// Config is what every conversation is told once.
type Config struct {
	PartBytes int
	// ApprovalParts is the most that one question may take.
	ApprovalParts int
	Standing      command.Standing
	// Lacks are the commands that the host does not have, without their slash.
	Lacks []string
	// Approves reports whether a node may approve a command.
	Approves func(radio.NodeID) bool
	// IsOwner is false for a guest, whose chat goes only to a host that ServesGuests.
	IsOwner      func(radio.NodeID) bool
	ServesGuests bool
	// Random is a number below n, and Token a text, that nobody can guess.
	Random func(n int) int
	Token  func() string
}

// Memory is what outlasts a restart.
type Memory struct {
	// Owed says that a message has not had its answer, and Exchange and Asked, a hash of its text, which.
	Owed         bool           `json:"owed,omitempty"`
	Exchange     event.Exchange `json:"exchange,omitempty"`
	Asked        uint64         `json:"asked,omitempty"`
	QuestionOpen bool           `json:"question_open,omitempty"`
	// Leftover is when a question last closed, or the node last sent what reads as an approval.
	Leftover time.Time `json:"question_closed,omitzero"`
	Codes    []string  `json:"codes,omitempty"`
}

// Conversation is with one node.
type Conversation struct {
	out       *output
	inbox     inbox
	turns     turns
	questions questions
	pages     pages
	guard     loopGuard

	// interrupted says that an earlier run never answered lastAsked. saidOwed is what the last Save said of that.
	interrupted, saidOwed bool
	lastAsked             event.Exchange
	lastHash              uint64
	// toldDelayed is for one backlog, and toldFull for one queue that has not moved.
	toldDelayed bool
	toldFull    time.Time
	doubts      []time.Time
	// unreadStop is the answer to a /stop while that is on its way, for the phone's second copy.
	unreadStop string
	wasAsking  bool
}

// New resumes from what was stored.
func New(now time.Time, config Config, node radio.NodeID, memory Memory) *Conversation {
	out := &output{Config: config, node: node, now: now}
	if memory.QuestionOpen {
		memory.Leftover = now
	}
	return &Conversation{
		out: out, turns: turns{out: out}, pages: pages{out: out}, interrupted: memory.Owed, saidOwed: memory.Owed, lastAsked: memory.Exchange, lastHash: memory.Asked,
		questions: questions{out: out, leftover: memory.Leftover, unanswered: !memory.Leftover.IsZero(), codes: memory.Codes},
	}
}

// Memory returns what is to be stored.
func (c *Conversation) Memory() Memory {
	return Memory{
		Owed: c.owed(), Exchange: c.lastAsked, Asked: c.lastHash,
		QuestionOpen: c.questions.open != nil, Leftover: c.questions.leftover, Codes: slices.Clone(c.questions.codes),
	}
}

func (c *Conversation) owed() bool {
	return c.interrupted || c.turns.owed() || slices.ContainsFunc(c.inbox, (*message).forHost)
}

// State is "idle", "busy", "waiting for approval" or "paused", with the messages that wait behind its turn.
func (c *Conversation) State(now time.Time) (state string, waiting int) {
	switch state = "idle"; {
	case c.questions.open != nil:
		state = "waiting for approval"
	case c.turns.running != nil:
		state = "busy"
	case now.Before(c.guard.pausedUntil):
		state = "paused"
	}
	return state, len(c.turns.waiting)
}

// Reply returns a turn's one reply, to be added to the outbox, or why there is none.
func (c *Conversation) Reply(now time.Time, token, plain string) (delivery.Text, event.Reason) {
	c.out.now = now
	t := c.turns.live(token)
	switch {
	case t == nil:
		return delivery.Text{}, event.NoTurn
	case t.stopped:
		return delivery.Text{}, event.Stopped
	case t.replied:
		return delivery.Text{}, event.Replied
	case plain == "":
		return delivery.Text{}, event.Empty
	}
	t.replied, c.toldFull = true, time.Time{}
	c.turns.moved()
	c.turns.remember(t, plain)
	text := c.out.text(t.message.Exchange, event.Reply, plain)
	text.Asked, text.Turn, text.Reported = t.message.hash(), token, true
	return c.pages.send(text, t.message.Text), ""
}

// Ask opens a question, for which a Verdict follows, or returns why not.
func (c *Conversation) Ask(now time.Time, approval Approval) (refusal event.Event) {
	c.out.now = now
	t := c.turns.live(approval.Turn)
	if t == nil {
		return event.Event{Reason: event.NoTurn}
	}
	if reason, over := c.questions.ask(t, approval, len(c.pages.pending) > 0 || c.pages.lastSent.After(t.message.at)); reason != "" {
		return c.out.emit(event.Event{Kind: event.Answered, Exchange: t.message.Exchange, Reason: reason, Bytes: over})
	}
	return event.Event{}
}

// Ready returns what is to be done, in order, and when to ask again if nothing happens.
func (c *Conversation) Ready(now time.Time) (actions []Action, wake time.Time) {
	out := c.out
	out.now, out.wake = now, time.Time{}
	asked := c.questions.open
	if asked != nil && asked.turn != nil && asked.turn != c.turns.running {
		c.questions.close(event.NoTurn)
	}
	for m := c.inbox.next(); m != nil; m = c.inbox.next() {
		c.dispatch(m)
	}
	if q := c.questions.open; q != nil && out.due(q.expires) {
		c.questions.deny(event.Expired)
	}
	asking := c.questions.open != nil
	if c.wasAsking && !asking {
		c.turns.moved()
	}
	c.wasAsking = asking
	c.turns.advance(asking)
	if c.pages.forgetOld(); c.owed() != c.saidOwed {
		if c.saidOwed = c.owed(); !c.saidOwed {
			c.lastHash = 0
		}
		out.do(Save{})
	}
	actions, out.actions = out.actions, nil
	return actions, out.wake
}

func (c *Conversation) linkUp(up LinkUp) {
	if c.toldDelayed = false; c.interrupted {
		c.interrupted = false
		c.out.emit(event.Event{Kind: event.Finished, Exchange: c.lastAsked, Reason: event.Interrupted})
		c.out.explainInstead(c.lastAsked, c.lastHash, event.Interrupted, words.LineInterrupted)
	} else if up.Lossy {
		c.out.explain(0, event.Interrupted, words.LineRestarted)
	}
}
