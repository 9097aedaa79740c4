package conversation

import (
	"slices"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/command"
)

// doubtLimit is how many doubted messages get a line in an hour with no proved one, which is all that a forger gains.
const doubtLimit = 3

func (c *Conversation) situation() command.Situation {
	return command.Situation{Standing: c.out.Standing, Lacks: c.out.lacks(), CutKept: c.pages.hasMore()}
}

// hear reads a message, and decides at once what cannot wait for the disk or the host.
func (c *Conversation) hear(in Message) {
	m := &message{Message: in, at: c.out.now, command: command.Read(in.Text, c.situation())}
	c.out.emit(event.Event{Kind: event.Heard, Exchange: m.Exchange, Signal: new(m.Signal), Reason: m.Doubt})
	c.questions.hear(m)
	c.screen(m)
	// The next copy of an approval that did not count must not count either.
	if q := c.questions.open; q != nil && m.command.Approves() && !slices.ContainsFunc(c.inbox, q.approvedBy) {
		c.questions.outdate()
	}
}

// screen puts a message in the inbox, perhaps only to be saved as seen.
func (c *Conversation) screen(m *message) {
	switch {
	case m.command.Kind == command.Reaction:
		c.out.drop(m, event.Reaction)
		return
	case len(c.inbox) >= inboxLimit && m.command.Kind != command.Stop && !m.command.ForPeople():
		c.out.drop(m, event.QueueFull)
		return
	case m.Doubt != "" && !c.believes(m):
		return
	case m.command.ForPeople() && !m.Pinning:
		// No host, pause or delay may stand between a person and /sos or /safe.
		c.doubts = nil
		c.obey(m)
		c.out.accept(m)
		c.out.do(Save{})
		return
	case m.command.ForPeople():
	case m.Delayed:
		m.dropped = event.Delayed
	case c.repeats(m):
		m.dropped = event.Repeated
	case m.command.Kind == command.Stop:
		m.stopLine = c.stop(event.Stopped)
	case m.at.Before(c.guard.pausedUntil):
		m.dropped = event.Paused
	case c.guard.trips(m):
		m.dropped = event.Paused
		c.out.explain(m.Exchange, event.Paused, words.LinePaused)
	}
	if m.forHost() {
		c.lastAsked, c.lastHash, c.saidOwed = m.Exchange, m.hash(), c.saidOwed || m.Doubt == ""
	}
	if m.Doubt == "" {
		c.doubts = nil
	}
	c.inbox.add(c.out, m)
}

// believes lets a doubted message through if it proves itself, or can only stop, refuse or repeat.
func (c *Conversation) believes(m *message) bool {
	kind, q := m.command.Kind, m.question
	c.doubts = slices.DeleteFunc(c.doubts, func(at time.Time) bool { return m.at.Sub(at) >= time.Hour })
	// These end something, so they cannot be sent without end.
	ends := kind == command.Stop && (c.turns.owed() || c.pages.unsent() > 0) ||
		q != nil && (kind == command.Stop || m.denies()) || c.questions.proves(m)
	affordable := !ends && len(c.doubts) < doubtLimit
	if affordable {
		c.doubts = append(c.doubts, m.at)
	}
	if ends || affordable && (kind == command.Stop || kind == command.Deny || kind == command.Resend || c.repeats(m)) {
		c.out.do(Ran{m.Packet})
		return true
	}
	if c.out.drop(m, m.Doubt); affordable {
		c.out.explainInstead(m.Exchange, 0, m.Doubt, words.LineUnverified)
	}
	return false
}

// repeats reports whether the same text still waits or runs, or its answer is on its way: phones resend under a new id.
func (c *Conversation) repeats(m *message) bool {
	if kind := m.command.Kind; !m.forHost() && kind != command.More && kind != command.Approve {
		return false
	}
	if qs := &c.questions; qs.open == nil && m.Text == qs.answeredBy && (c.turns.works(qs.answered) || c.pages.carries(qs.answered)) {
		return true
	}
	same := func(earlier *message) bool { return earlier.dropped == "" && earlier.Text == m.Text }
	if t := c.turns.running; t != nil && same(t.message) && c.turns.works(t.message.Exchange) && m.command.Kind != command.Status {
		return true
	}
	return slices.ContainsFunc(c.inbox, same) || slices.ContainsFunc(c.turns.waiting, same) || c.pages.answers(m)
}

// dispatch gives a message its effect.
func (c *Conversation) dispatch(m *message) {
	out, q, kind := c.out, c.questions.open, m.command.Kind
	c.toldDelayed = c.toldDelayed && m.Backlog
	answers := kind == command.Approve || kind == command.Deny
	if kind == command.Chat && m.dropped != event.Repeated && m.dropped != event.Paused && command.MayBeSOS(m.Text) {
		out.explain(m.Exchange, "", words.LineNoAlertRaised)
	}
	switch {
	case m.dropped != "":
		c.dropped(m)
		return
	case q == nil && (answers || m.question != nil && m.command.Answer != command.Chat):
		out.explain(m.Exchange, "", words.LineNothingToApprove)
	case q != nil && (answers || m.command.Answer != command.Chat || q.confirms != nil && m.command == q.confirms.command):
		if confirmed := c.questions.answer(m); confirmed != nil {
			c.queueTurn(confirmed)
		}
	case q != nil && q.confirms == nil && m.question == q && kind == command.Chat:
		c.questions.remind(m)
		out.drop(m, event.QuestionOpen)
		return
	default:
		if q != nil && q.confirms != nil {
			c.questions.close(event.Withdrawn)
		}
		if m.forHost() && (kind != command.Status || c.turns.running == nil) {
			c.queueTurn(m)
			return
		}
		c.obey(m)
	}
	out.accept(m)
}

func (c *Conversation) dropped(m *message) {
	switch c.out.drop(m, m.dropped); {
	case m.dropped == event.Delayed && !c.toldDelayed:
		c.toldDelayed = true
		c.out.explain(m.Exchange, event.Delayed, words.LineDelayed)
	case m.dropped == event.Repeated && c.questions.open != nil:
		c.questions.remind(m)
	case m.dropped == event.Repeated:
		c.out.do(delivery.Hurry{Node: c.out.node})
	}
}

func (c *Conversation) queueTurn(m *message) {
	if c.out.guest() && (!c.out.ServesGuests || m.command.Kind != command.Chat) {
		c.out.drop(m, event.GuestUnserved)
		c.out.say(m.Exchange, words.LineGuestUnserved)
		return
	}
	waiting := len(c.turns.waiting)
	if waiting < waitingLimit && c.pages.replies()+waiting < delivery.KeptLimit {
		c.turns.queue(m)
		c.turns.advance(c.questions.open != nil)
		return
	}
	// While only the outbox is full, each line would spend the airtime that it waits for.
	if c.out.drop(m, event.QueueFull); waiting > 0 || m.at.Sub(c.toldFull) >= time.Hour {
		c.toldFull = m.at
		c.out.explainInstead(m.Exchange, 0, event.QueueFull, words.LineQueueFull)
	} else {
		c.out.do(delivery.Hurry{Node: c.out.node})
	}
}
