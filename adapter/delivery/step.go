package delivery

import (
	"cmp"
	"fmt"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

// Input is one of the types below, a radio.Receipt or a radio.Load.
type Input any

type (
	// LinkUp is a new session with the radio.
	LinkUp struct{ Info radio.Info }
	// LinkDown ends it.
	LinkDown struct{}
	// Closed says that no packet can be written any more.
	Closed struct{}
	// Allowed says whether a node may draw on the hour. It is sent to only under Key.
	Allowed struct {
		Node    radio.NodeID
		Allowed bool
		Key     radio.Key
	}
	// Written is how the write of Ready's packet ended.
	Written struct{ Err error }
	// Overheard is any packet that bears a node's id.
	Overheard struct{ Node radio.NodeID }
	// Heard is a message under a node's key, which our radio has acknowledged by itself.
	Heard struct {
		Node    radio.NodeID
		Relays  int
		Busy    time.Duration
		Flooded bool
	}
	// Hurry makes what is on its way to a node due, since the person has asked again.
	Hurry struct{ Node radio.NodeID }
	// Lift is a node's /urgent.
	Lift struct {
		Node     radio.NodeID
		Exchange event.Exchange
	}
	// LiftForAlert is a Lift that gets no line, and works even when the day's three are spent.
	LiftForAlert struct{ Node radio.NodeID }
)

// Step takes one input.
func (o *Outbox) Step(now time.Time, input Input) {
	o.begin(now)
	switch in := input.(type) {
	case LinkUp:
		o.modem.Info, o.modem.up = in.Info, true
		o.fitToModem()
		for _, r := range o.busy {
			r.refusals, r.pausedUntil = 0, time.Time{}
			for _, it := range r.items {
				if it.refit(o.layout) {
					o.save(r, it)
				}
			}
		}
	case LinkDown:
		o.modem.up = false
	case Closed:
		o.closed = true
	case Allowed:
		o.allow(o.route(in.Node), in)
	case Written:
		o.written(in.Err)
	case radio.Receipt:
		o.receipt(in)
	case radio.Load:
		o.modem.noteLoad(now, in, o.budget.spent)
	case Overheard:
		o.route(in.Node).overheard(now)
	case Heard:
		o.heard(o.route(in.Node), in)
	case Hurry:
		r := o.route(in.Node)
		r.owed = true
		for _, it := range r.heads() {
			o.reopen(r, it, it.Done)
		}
	case Lift:
		r := o.route(in.Node)
		o.say(r, in.Exchange, "", o.lift(r))
	case LiftForAlert:
		if b := &o.budget; !b.isLifted(now, in.Node) {
			b.urgent, b.unsaved = append(b.urgent, Urgent{in.Node, now}), true
		}
	}
}

func (o *Outbox) allow(r *route, in Allowed) {
	if r.allowed {
		o.allowed--
	}
	if r.allowed, r.open = in.Allowed, !in.Key.IsZero(); r.allowed {
		o.allowed++
	}
	if r.open && !r.key.IsZero() && r.key != in.Key {
		o.Withdraw(o.now, r.node, event.Forgotten, func(Text) bool { return true })
	}
	r.key = cmp.Or(in.Key, r.key)
}

func (o *Outbox) liftable(r *route) bool {
	return o.budget.lifted.limit != o.budget.usual.limit && !o.budget.isLifted(o.now, r.node) && len(o.budget.uses(r.node)) < urgentADay
}

// lift returns the line that answers /urgent. A second one within the hour costs nothing.
func (o *Outbox) lift(r *route) string {
	b, uses := &o.budget, o.budget.uses(r.node)
	switch {
	case b.lifted.limit == b.usual.limit && o.config.Lifted.MinGap == o.config.Limits.MinGap:
		return words.LineNothingToLift
	case b.isLifted(o.now, r.node):
		return fmt.Sprintf(words.LineStillLifted, words.Span(uses[len(uses)-1].At.Add(time.Hour).Sub(o.now)))
	case len(uses) >= urgentADay:
		return fmt.Sprintf(words.LineNoUrgentLeft, words.Span(uses[len(uses)-urgentADay].At.Add(24*time.Hour).Sub(o.now)))
	}
	b.urgent, b.unsaved = append(b.urgent, Urgent{r.node, o.now}), true
	o.Withdraw(o.now, r.node, event.Overtaken, func(t Text) bool { return t.About == event.HourUsed })
	r.toldUntil = time.Time{}
	return fmt.Sprintf(words.LineLifted, urgentADay-len(uses)-1)
}
