package conversation

import (
	"cmp"
	"fmt"
	"slices"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/command"
	"radio-dm-gateway/radio"
)

// obey runs a command that the gateway answers itself.
func (c *Conversation) obey(m *message) {
	out, t := c.out, c.turns.running
	switch kind := m.command.Kind; {
	case m.command.ForPeople():
		out.do(people.Command{Command: m.command, Node: out.node, Exchange: m.Exchange, Delayed: m.Delayed})
	case kind == command.Refused:
		out.say(m.Exchange, m.command.Text)
	case kind == command.Stop:
		// Plain text that the host reads as a stop is known for one only now.
		if m.stopLine == "" {
			m.stopLine = c.stop(event.Stopped)
		}
		c.unreadStop = m.stopLine
		out.explain(m.Exchange, event.Stopped, m.stopLine)
	case kind == command.New && t != nil:
		out.say(m.Exchange, words.LineTurnRunning)
	case kind == command.Undo && t != nil:
		out.say(m.Exchange, words.LineUndoDuringTurn)
	case kind == command.New && out.guest():
		c.turns.history = nil
		out.say(m.Exchange, words.LineGuestNew)
	case kind == command.New, kind == command.Undo:
		c.questions.confirm(m)
	case kind == command.Status:
		out.explain(m.Exchange, "", words.TurnStatus(c.questions.open != nil, out.now.Sub(t.started), len(c.turns.waiting)))
	case kind == command.Help && m.command.Unread:
		out.explain(m.Exchange, "", words.LineWordsUnread)
	case kind == command.Help:
		out.say(m.Exchange, c.help())
	case kind == command.Ping:
		out.explain(m.Exchange, "", c.ping(m))
	case kind == command.More:
		c.pages.more(m)
	case kind == command.Resend:
		c.pages.resend(m)
	case kind == command.Urgent:
		out.do(delivery.Lift{Node: out.node, Exchange: m.Exchange})
		if m.command.Unread {
			out.explain(m.Exchange, "", words.LineWordsUnread)
		}
	}
}

// stop ends all that is under way, and returns the line that says so.
func (c *Conversation) stop(reason event.Reason) string {
	messages, unsent := len(c.turns.waiting), c.pages.unsent()
	busy := c.turns.running != nil || c.questions.open != nil
	for _, m := range c.inbox {
		if m.forHost() {
			messages++
		}
		if m.command.Kind != command.Stop && !m.command.ForPeople() {
			m.dropped = cmp.Or(m.dropped, event.Stopped)
		}
	}
	c.questions.deny(event.Stopped)
	c.turns.stop()
	c.out.do(Drop{Reason: reason})
	if !busy && messages+unsent == 0 {
		return cmp.Or(c.unreadStop, words.LineNothingToStop)
	}
	return words.Stop(messages, unsent)
}

func (c *Conversation) help() string {
	items := []string{
		"/more", "/resend [n]", "/stop", "/new", "/undo", "/retry", "/ping", "/urgent",
		"/sos", "/tell", "/where", "/checkin", "/safe", "/approve", "/deny", "/status", "/whoami",
		"- anything else goes to the agent.",
	}
	if c.out.guest() {
		items = slices.DeleteFunc(items, func(item string) bool {
			return item == "/approve" || item == "/deny" || item[0] == '-' && !c.out.ServesGuests
		})
	}
	items = slices.DeleteFunc(items, func(item string) bool { return command.Lacked(item[1:], c.out.lacks()) })
	return words.Fitting(c.out.PartBytes, " ", items...)
}

func (c *Conversation) ping(m *message) string {
	facts, hour := []string{fmt.Sprintf("SNR %.1f", m.Signal.SNR)}, m.facts.Usage
	if m.Signal.Relays != radio.UnknownRelays {
		facts = append(facts, fmt.Sprintf("relays %d", m.Signal.Relays))
	}
	if hour.PacketLimit > 0 {
		facts = append(facts, fmt.Sprintf("sent %d/%d", hour.PacketsUsed, hour.PacketLimit))
	}
	facts = append(facts, fmt.Sprintf("air %.0f/%.0f s", hour.AirUsed, hour.AirLimit), fmt.Sprintf("queue %d", len(c.turns.waiting)+m.facts.Unsent))
	for _, code := range m.facts.Faults {
		facts = append(facts, "fault: "+code)
	}
	return words.Fitting(c.out.PartBytes, ", ", facts...)
}
