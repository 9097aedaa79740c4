package adapter

import (
	"context"
	"strings"

	"radio-dm-gateway/internal/text/command"
	"radio-dm-gateway/radio"
)

// inboxLimit bounds a node's messages that wait for a slow disk or host.
const inboxLimit = 64

// message is an admitted text on its way to its effect.
type message struct {
	packet  radio.Message
	text    string
	command command.Command
	// question is the one that was on the air when the message arrived, if it could have seen one.
	question *question
	// afterAck says that the node's radio had acknowledged that question by then.
	afterAck bool
	// dropped is the cause for which it will not be run.
	dropped string
	// stoppedWork says what a /stop found to stop.
	stoppedWork stopped
	// pending counts the steps that must finish before it takes effect.
	pending  int
	recorded bool
}

func (m *message) forHost() bool {
	kind := m.command.Kind
	return m.dropped == "" && (kind == command.Chat || kind == command.Relay || kind == command.Status)
}

func (m *message) answers() bool {
	kind := m.command.Kind
	return kind == command.Approve || kind == command.Deny || m.question != nil && m.command.Answer != command.Chat
}

// prepare saves a message as seen and, side by side, asks the host how it would read it.
func (g *Gateway) prepare(p *peer, m *message) {
	p.inbox = append(p.inbox, m)
	finished := func() {
		m.pending--
		for len(p.inbox) > 0 && p.inbox[0].pending == 0 {
			next := p.inbox[0]
			p.inbox = p.inbox[1:]
			g.dispatch(p, next)
		}
		g.saveIfOwedChanged(p)
	}

	if p.pinUnsaved {
		m.pending++
		g.savePins(func(err error) {
			g.settlePin(p, err)
			finished()
		})
	}
	m.pending++
	g.saveSeen(p, func(error) { finished() })

	if m.command.Kind != command.Chat || m.dropped != "" {
		return
	}
	m.pending++
	g.callHost(func(ctx context.Context) func() {
		name, err := g.host.ReadCommand(ctx, m.text)
		return func() {
			if err == nil && name != "" {
				m.command = readHostCommand(name, g.traits)
			}
			finished()
		}
	})
}

// readHostCommand checks what the host would make of plain text. Such text never approves anything.
func readHostCommand(name string, traits Traits) command.Command {
	read := command.Read("/"+strings.TrimSpace(name), command.Situation{Standing: traits.Standing, Lacks: traits.Lacks})
	if read.Kind == command.Chat || read.Kind == command.Approve {
		return command.Command{Kind: command.Refused, Text: command.LineRefused}
	}
	return read
}

// dispatch gives a message its effect.
func (g *Gateway) dispatch(p *peer, m *message) {
	p.told.delayed = p.told.delayed && m.packet.Backlog
	if m.dropped != "" {
		g.drop(m.packet, m.dropped)
		if m.dropped == dropDelayed && !p.told.delayed {
			p.told.delayed = true
			g.say(p, lineDelayed)
		}
		if m.dropped == dropRepeated && p.question != nil {
			g.remind(p, m)
		}
		return
	}
	if g.answerQuestion(p, m) {
		g.record(p, m)
		return
	}
	if m.forHost() && (m.command.Kind != command.Status || p.turn == nil) {
		g.queueTurn(p, m)
		return
	}

	g.record(p, m)
	switch m.command.Kind {
	case command.Reaction:
		g.drop(m.packet, dropReaction)
	case command.Refused:
		g.say(p, m.command.Text)
	case command.Stop:
		g.acknowledgeStop(p, m)
	case command.New, command.Undo:
		g.confirm(p, m)
	case command.Status:
		g.tell(p, statusLine(p))
	case command.Help:
		g.say(p, g.helpLine())
	case command.Ping:
		g.say(p, g.pingLine(p))
	case command.More:
		g.more(p)
	case command.Resend:
		g.resend(p, m.command.Number)
	}
}

// record writes an accepted message's row, once.
func (g *Gateway) record(p *peer, m *message) {
	if !m.recorded {
		m.recorded = true
		g.recordRow(p, "in", len(m.text))
	}
}
