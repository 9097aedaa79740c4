package conversation

import (
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

// Input is one of the types below, or a delivery.Outcome of this node's.
type Input any

type (
	// Message is an admitted text.
	Message struct {
		Exchange event.Exchange
		Packet   uint64
		Text     string
		Signal   radio.Signal
		// Air is how long it was on its way.
		Air time.Duration
		// Backlog says that it waited in the radio, and Delayed for too long.
		Backlog, Delayed bool
		// Doubt, if set, is why a stranger could have made it.
		Doubt event.Reason
		// Replayable says that a recorded message of this node's could be taken again.
		Replayable bool
		// Pinning says that it counts only once PinSaved has come.
		Pinning bool
	}
	// Facts are the hour, the parts on their way to this node, and the codes of faults.
	Facts struct {
		Usage  delivery.Usage
		Unsent int
		Faults []string
	}
	// Saved ends a Save.
	Saved struct {
		Ticket int
		// Failed is about the whole disk.
		Failed bool
		// Facts are what /ping would say of the rest of the gateway.
		Facts Facts
	}
	// PinSaved ends the pinning of a node's key by its first messages.
	PinSaved struct{ Failed bool }
	// CommandRead ends a ReadCommand.
	CommandRead struct {
		Ticket int
		Name   string
	}
	// Offered ends an Offer. With neither flag the host has the message, or may have.
	Offered struct {
		Turn          string
		Busy, Refused bool
	}
	// HeldRead ends a ReadHeld.
	HeldRead struct {
		Ticket  int
		Held    bool
		Command string
	}
	// Resolved ends a Resolve that approved.
	Resolved struct {
		Exchange event.Exchange
		// Gone says that the host no longer held it, and Unknown that it did not say.
		Gone, Unknown bool
	}
	// EndTurn is the host's.
	EndTurn struct {
		Turn   string
		Failed bool
	}
	// Withdraw is the host's, for a question that it no longer holds.
	Withdraw struct{ Question string }
	// LinkUp is a new session with the radio. Lossy says that messages may have been lost before it.
	LinkUp struct{ Lossy bool }
	// Paired says that the node has just been trusted by a message of its own.
	Paired struct{ Exchange event.Exchange }
	// Forget ends all that is under way, and all that is remembered for /more and /resend.
	Forget struct{}
	// Close refuses the open question.
	Close struct{}
)

// Action is one of the types below, a delivery.Text to add, a delivery.Hurry or Lift, a people.Command, or an event.Event.
type Action any

type (
	// Save stores the node's packets and its Memory. Saved follows if it has a Ticket.
	Save struct{ Ticket int }
	// Unsee lets a packet run again.
	Unsee struct{ Packet uint64 }
	// Ran keeps a doubted packet from running again.
	Ran struct{ Packet uint64 }
	// ReadCommand asks the host what it would run for plain text.
	ReadCommand struct {
		Ticket int
		Text   string
	}
	// Offer hands the host a message.
	Offer struct {
		Turn, Text string
		IsCommand  bool
		// Guest says whose it is, and History is a guest's.
		Guest   bool
		History []Said
	}
	// ReadHeld asks the host which command it holds for a question.
	ReadHeld struct {
		Ticket   int
		Question string
	}
	// Verdict tells the host, once, that its question is on the air, or the Refusal for which it is not.
	Verdict struct{ Refusal event.Event }
	// Resolve gives the host the person's answer.
	Resolve struct {
		Exchange          event.Exchange
		Question, Command string
		Approve           bool
	}
	// Stop asks the host to end a turn.
	Stop struct{ Turn string }
	// Drop takes the node's texts out of the outbox: those of that Class, or About that, or with neither all.
	Drop struct {
		Class         event.Class
		About, Reason event.Reason
	}
)

// Matches reports whether a text is to be dropped.
func (d Drop) Matches(text delivery.Text) bool {
	return (d.Class == "" || d.Class == text.Class) && (d.About == "" || d.About == text.About)
}

// Step takes one input.
func (c *Conversation) Step(now time.Time, input Input) {
	c.out.now = now
	switch in := input.(type) {
	case Message:
		c.hear(in)
	case Saved:
		c.inbox.saved(in)
		c.questions.saved(in)
	case PinSaved:
		c.inbox.pinSaved(in)
	case CommandRead:
		c.inbox.commandRead(in, c.situation())
	case Offered:
		c.turns.offered(in)
	case HeldRead:
		c.questions.heldRead(in)
	case Resolved:
		c.questions.resolved(in)
	case EndTurn:
		c.turns.end(in)
	case Withdraw:
		if q := c.questions.open; q != nil && q.approval.Question == in.Question {
			c.questions.close(event.Withdrawn)
		}
	case delivery.Outcome:
		c.pages.observe(in)
		c.questions.observe(in)
		c.guard.observe(in)
		if in.About == event.Stopped && in.Ended && in.Reason != event.Stopped {
			c.unreadStop = ""
		}
	case LinkUp:
		c.linkUp(in)
	case Paired:
		c.out.say(in.Exchange, words.LinePaired)
	case Forget:
		c.stop(event.Forgotten)
		c.pages, c.interrupted, c.turns.history = pages{out: c.out}, false, nil
	case Close:
		c.questions.close(event.Closed)
	}
}
