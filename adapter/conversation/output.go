package conversation

import (
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/internal/text/parts"
	"radio-dm-gateway/radio"
)

// output is what a conversation's parts share: the settings, the time of this call, and what is to be done.
type output struct {
	Config
	node    radio.NodeID
	now     time.Time
	actions []Action
	wake    time.Time
	tickets int
}

func (o *output) do(action Action) { o.actions = append(o.actions, action) }

func (o *output) ticket() int {
	o.tickets++
	return o.tickets
}

func (o *output) emit(e event.Event) event.Event {
	e.At, e.Node = o.now, o.node
	o.do(e)
	return e
}

// due reports whether a time has come, and otherwise asks to be woken then. Zero never comes.
func (o *output) due(at time.Time) bool {
	if at.After(o.now) && (o.wake.IsZero() || at.Before(o.wake)) {
		o.wake = at
	}
	return !at.IsZero() && !at.After(o.now)
}

func (o *output) text(exchange event.Exchange, class event.Class, text string) delivery.Text {
	return delivery.Text{Node: o.node, Exchange: exchange, Class: class, Page: parts.Page{Text: text}}
}

// say sends one of the gateway's own lines.
func (o *output) say(exchange event.Exchange, line string) { o.do(o.text(exchange, event.Line, line)) }

// explain sends a line that breaks a silence, from the share of the hour that is kept for that.
func (o *output) explain(exchange event.Exchange, about event.Reason, line string) {
	text := o.text(exchange, event.News, line)
	text.About = about
	o.do(text)
}

// explainInstead sends a line that stands in for the answer to a message, and is kept like one.
func (o *output) explainInstead(exchange event.Exchange, asked uint64, about event.Reason, line string) {
	text := o.text(exchange, event.News, line)
	text.About, text.Asked, text.Kept = about, asked, true
	o.do(text)
}

func (o *output) drop(m *message, reason event.Reason) {
	m.dropped = reason
	o.emit(event.Event{Kind: event.Dropped, Exchange: m.Exchange, Reason: reason})
}

// accept notes, once, that a message has taken effect.
func (o *output) accept(m *message) {
	if !m.accepted {
		m.accepted = true
		o.emit(event.Event{Kind: event.Accepted, Exchange: m.Exchange, Bytes: len(m.Text)})
	}
}
