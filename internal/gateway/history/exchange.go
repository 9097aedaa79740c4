package history

import (
	"cmp"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/radio"
)

// Outcome is how an exchange stands.
type Outcome string

// The outcomes. Held is any that has not ended.
const (
	Delivered Outcome = "delivered"
	Held      Outcome = "held"
	Failed    Outcome = "failed"
	Refused   Outcome = "refused"
)

// Reasons that no event gives, since they are states.
const (
	InLine           event.Reason = "in_line"
	Working          event.Reason = "working"
	AwaitingApproval event.Reason = "awaiting_approval"
	Sending          event.Reason = "sending"
	Unacknowledged   event.Reason = "unacknowledged"
	Unconfirmed      event.Reason = "unconfirmed"
	NoGateway        event.Reason = "no_gateway"
	lentOut          event.Reason = "lent_out"
)

const (
	// lateAfter is when the agent, or an acknowledgement, counts as late.
	lateAfter = 45 * time.Second
	// keptFor is how long the outbox keeps a text.
	keptFor = 24 * time.Hour
)

// Exchange is a message or a notice, and all that followed from it.
type Exchange struct {
	ID      event.Exchange `json:"id,omitempty"`
	Node    radio.NodeID   `json:"node"`
	At      time.Time      `json:"at"`
	Outcome Outcome        `json:"outcome"`
	Reason  event.Reason   `json:"reason,omitempty"`
	// Summary is its progress or its end, Why what stopped or slowed it, and Fix the cure.
	Summary string `json:"summary"`
	Why     string `json:"why,omitempty"`
	Fix     string `json:"fix,omitempty"`
	// Class is that of the text that answers it. Parts, Arrived and Tries are that text's alone.
	Class   event.Class   `json:"class,omitempty"`
	Parts   int           `json:"parts"`
	Arrived int           `json:"parts_arrived"`
	Tries   int           `json:"tries"`
	Signal  *radio.Signal `json:"signal,omitempty"`
	// Seconds is from its start to its end, or to now. AgentSeconds leaves out the waits for approvals.
	Seconds      float64       `json:"seconds"`
	AgentSeconds float64       `json:"agent_seconds"`
	Events       []event.Event `json:"events"`

	// run is the gateway's run in which its last event fell.
	run  int
	text text
}

// text follows the one that answers an exchange.
type text struct {
	queued, ended time.Time
	end           event.Kind
	reason        event.Reason
	air           time.Duration
	// held is why it waits now, and waited why it last did.
	held, waited event.Event
	// silentSince is the first of the silentTries that followed the last acknowledgement.
	silentSince time.Time
	silentTries int
}

// turn follows the agent's part.
type turn struct {
	accepted, started, finished, asked time.Time
	asking                             time.Duration
	reason                             event.Reason
	// missed is the last approval that the person did not decide.
	missed event.Event
}

// nouns name the classes of text that the outbox keeps over a restart.
var nouns = map[event.Class]string{event.Reply: "Answer", event.Notice: "Notice", event.Alert: "Alert"}

// answers reports whether an event is about the text that the person waits for.
func (x *Exchange) answers(e event.Event) bool {
	return e.Class == x.Class && e.Class != "" && isOwnAnswer(e)
}

// isOwnAnswer leaves out a line that is about something else.
func isOwnAnswer(e event.Event) bool { return e.About == "" || e.About == event.BetweenPeople }

// answerClass prefers the agent's words. A line of the gateway's own answers only what the agent never got.
func answerClass(events []event.Event) (class event.Class) {
	agent := false
	for i := range events {
		switch e := &events[i]; {
		case nouns[e.Class] != "":
			return e.Class
		case e.Kind == event.Started:
			agent, class = true, ""
		case !agent && isOwnAnswer(*e) && (e.Class == event.Line || e.Class == event.News):
			class = cmp.Or(class, e.Class)
		}
	}
	return class
}

func (x *Exchange) followText(e event.Event) {
	t := &x.text
	if t.end != "" {
		return // /resend repeats it under the same id.
	}
	x.Parts, t.queued = e.Parts, cmp.Or(t.queued, e.At)
	switch e.Kind {
	case event.Sent:
		x.Tries, t.air, t.silentSince = x.Tries+1, t.air+e.Air, cmp.Or(t.silentSince, e.At)
		// Under any other hold, a try only finds out whether that has ended.
		if t.silentTries++; slices.Contains([]event.Reason{event.NoLink, event.HourUsed, event.DutyCycle}, t.held.Reason) {
			t.held = event.Event{}
		}
	case event.Acked:
		x.Arrived, t.held, t.silentSince, t.silentTries = min(x.Arrived+1, e.Parts), event.Event{}, time.Time{}, 0
	case event.Held:
		if t.held, t.waited = e, e; e.Reason != event.Away {
			t.silentSince, t.silentTries = time.Time{}, 0
		}
	case event.Delivered, event.Unconfirmed:
		x.Arrived, t.end, t.ended = e.Parts, e.Kind, e.At
	case event.Failed:
		t.end, t.ended, t.reason = e.Kind, e.At, e.Reason
	}
}

func (t *turn) follow(e event.Event) {
	switch e.Kind {
	case event.Accepted:
		t.accepted = e.At
	case event.Started:
		t.started = e.At
	case event.Finished:
		t.finished, t.reason = e.At, e.Reason
	case event.Asked:
		t.asked = e.At
	case event.Answered:
		t.asking, t.asked = t.asking+e.At.Sub(cmp.Or(t.asked, e.At)), time.Time{}
		if e.Reason != event.Approved && e.Reason != event.Denied {
			t.missed = e
		}
	}
}

// judge fills in all but the events. Live says that the gateway that last had it still runs.
func (x *Exchange) judge(now time.Time, live bool) {
	var turn turn
	var dropped event.Event
	x.Class = answerClass(x.Events)
	for _, e := range x.Events {
		switch x.Signal = cmp.Or(x.Signal, e.Signal); {
		case x.answers(e):
			x.followText(e)
		case e.Kind == event.Dropped:
			dropped = e
		default:
			turn.follow(e)
		}
	}
	t, last := &x.text, x.Events[len(x.Events)-1].At
	kept, until := nouns[x.Class] != "", last
	if live {
		until = now
	}
	// When a gateway was killed is not known, so then only the tries tell.
	silent := t.silentTries > 0 && until.Sub(t.silentSince) >= lateAfter || !live && t.silentTries > 1
	if !turn.started.IsZero() {
		x.AgentSeconds = seconds(cmp.Or(t.queued, turn.finished, turn.asked, until).Sub(turn.started) - turn.asking)
	}
	switch {
	case dropped.Reason != "":
		x.Outcome, x.Reason = Refused, cmp.Or(dropped.About, dropped.Reason)
	case turn.reason == event.AgentFailed && t.end != "" && t.end != event.Failed:
		x.Outcome, x.Reason = Failed, turn.reason // The text was the host's report of the failure.
	case t.end == event.Delivered:
		x.Outcome = Delivered
	case t.end == event.Unconfirmed:
		x.Outcome, x.Reason = Delivered, Unconfirmed
	case t.end == event.Failed:
		x.Outcome, x.Reason = Failed, t.reason
	case kept && !live && now.Sub(t.queued) > keptFor:
		x.Outcome, x.Reason = Failed, event.TooOld
	case t.held.Reason != "" && (kept || live):
		x.Outcome, x.Reason = Held, t.held.Reason
	case silent && (kept || live):
		x.Outcome, x.Reason = Held, Unacknowledged
	case kept && !live:
		x.Outcome, x.Reason = Held, NoGateway
	case x.Class != "" && live:
		x.Outcome, x.Reason = Held, Sending
	case !turn.finished.IsZero():
		x.Outcome, x.Reason = Failed, cmp.Or(turn.reason, event.NoReply)
	case x.Class == "" && turn.started.IsZero() && !turn.accepted.IsZero() && turn.asked.IsZero():
		x.Outcome = Delivered // A command that needs no answer, such as /approve.
	case !live:
		x.Outcome, x.Reason = Failed, event.Interrupted
	case !turn.asked.IsZero():
		x.Outcome, x.Reason = Held, AwaitingApproval
	case turn.started.IsZero():
		x.Outcome, x.Reason = Held, InLine
	case x.AgentSeconds >= lateAfter.Seconds():
		x.Outcome, x.Reason = Held, event.AgentSlow
	default:
		x.Outcome, x.Reason = Held, Working
	}
	if x.Outcome != Held {
		until = cmp.Or(t.ended, dropped.At, turn.finished, last)
	}
	x.Seconds = seconds(until.Sub(x.At))
	x.explain(turn, silent, now)
}

func seconds(d time.Duration) float64 { return float64(max(d, 0).Milliseconds()) / 1000 }
