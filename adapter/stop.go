package adapter

import (
	"context"
	"time"

	"radio-dm-gateway/internal/text/command"
)

// stopPatience is how long a stopped turn may take to end.
const stopPatience = 30 * time.Second

// stopped says what a stop found.
type stopped int

const (
	stopNotRun stopped = iota
	stoppedNothing
	stoppedSomething
)

// stop ends all that is under way for a node.
func (g *Gateway) stop(p *peer) stopped {
	found := p.owed() || p.turn != nil || p.question != nil
	for _, m := range p.inbox {
		if m.dropped == "" && m.command.Kind != command.Stop {
			m.dropped = dropStopped
		}
	}
	for _, m := range p.waiting {
		g.drop(m.packet, dropStopped)
	}
	p.waiting = nil
	g.denyQuestion(p, reasonStopped)
	found = g.discardAll(p, reasonStopped) || found

	switch t := p.turn; {
	case t == nil || t.stopped:
	case t.handed || t.offering:
		t.stopped = true
		g.set(&t.deadline, stopPatience, func() { g.closeTurn(p) })
		if !t.offering {
			g.askToStop(p, t)
		}
	default:
		g.closeTurn(p)
	}
	if found {
		return stoppedSomething
	}
	return stoppedNothing
}

func (g *Gateway) askToStop(p *peer, t *turn) {
	g.callHost(func(ctx context.Context) func() {
		if err := g.host.Stop(ctx, p.id, t.token); err != nil {
			g.log.Warn("the host did not confirm a stop", "node", p.id)
		}
		return nil
	})
}

func (g *Gateway) acknowledgeStop(p *peer, m *message) {
	// Plain text that the host reads as a stop is known for one only now.
	if m.stoppedWork == stopNotRun {
		m.stoppedWork = g.stop(p)
	}
	if m.stoppedWork == stoppedSomething {
		g.tell(p, lineStopped)
	} else {
		g.say(p, lineNothingToStop)
	}
}
