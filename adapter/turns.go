package adapter

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"radio-dm-gateway/internal/text/command"
	"radio-dm-gateway/radio"
)

const (
	waitingLimit = 5
	// A busy host is offered the message again, at first soon.
	firstReoffer   = 100 * time.Millisecond
	longestReoffer = 2 * time.Second
	slowAfter      = 2 * time.Minute
)

// turn is the host's right to send one reply, and to ask approvals, to one node.
type turn struct {
	token   string
	message *message
	started time.Time
	// offering says that a hand-over is under way; handed that the host has it, or may have.
	offering bool
	handed   bool
	replied  bool
	stopped  bool
	toldSlow bool
	// deadline rings for the next offer or for the end of a stopped turn.
	deadline alarm
	slow     alarm
}

func (g *Gateway) queueTurn(p *peer, m *message) {
	if len(p.waiting) >= waitingLimit || g.queued(p, classReply)+len(p.waiting) >= keptLimit {
		g.drop(m.packet, dropQueueFull)
		if len(p.waiting) > 0 {
			g.tell(p, lineQueueFull)
		} else {
			g.tellOfBacklog(p, &p.told.queueFull, lineQueueFull)
		}
		return
	}
	p.waiting = append(p.waiting, m)
	g.nextTurn(p)
}

func (g *Gateway) nextTurn(p *peer) {
	if p.turn != nil || len(p.waiting) == 0 {
		return
	}
	p.turn = &turn{token: rand.Text(), message: p.waiting[0], started: time.Now()}
	p.waiting = p.waiting[1:]
	g.watchForSlowness(p)
	g.offer(p, p.turn, firstReoffer)
}

func (g *Gateway) offer(p *peer, t *turn, reoffer time.Duration) {
	t.offering = true
	request := t.message.command
	g.callHost(func(ctx context.Context) func() {
		busy, err := g.host.HandleMessage(ctx, p.id, t.token, request.Text, request.Kind != command.Chat)
		return func() {
			t.offering = false
			switch refused := errors.Is(err, ErrHostRefused); {
			case p.turn != t:
			case t.handed || !refused && !busy:
				if err != nil {
					g.log.Warn("the host did not confirm a message and may be running it", "node", p.id)
				}
				g.handedOver(p, t)
				if t.stopped {
					g.askToStop(p, t)
				}
			case t.stopped:
				g.closeTurn(p)
			case refused:
				g.hostRefused(p, t)
			case time.Since(t.started) > staleAfter:
				g.drop(t.message.packet, dropDelayed)
				g.say(p, lineDelayed)
				g.closeTurn(p)
			default:
				g.set(&t.deadline, reoffer, func() { g.offer(p, t, min(2*reoffer, longestReoffer)) })
			}
		}
	})
}

// handedOver also runs when the host uses the turn before its answer to the offer is read.
func (g *Gateway) handedOver(p *peer, t *turn) {
	if !t.handed && !t.stopped {
		t.deadline.stop()
	}
	t.handed = true
	g.record(p, t.message)
}

func (g *Gateway) hostRefused(p *peer, t *turn) {
	g.drop(t.message.packet, dropHostRefused)
	// A confirmed command is already recorded, and its packet did more than this hand-over.
	if !t.message.recorded {
		p.seen.remove(t.message.packet.ID)
		g.saveSeen(p, nil)
	}
	g.tellDurably(p, lineFailed)
	g.closeTurn(p)
}

// liveTurn finds the turn that a host's call names.
func (g *Gateway) liveTurn(node radio.NodeID, token string) (*peer, *turn) {
	p := g.peers[node]
	if p == nil || p.turn == nil || p.turn.token != token {
		return nil, nil
	}
	g.handedOver(p, p.turn)
	return p, p.turn
}

// EndTurn closes a turn. Parts already queued still go.
func (g *Gateway) EndTurn(node radio.NodeID, token string, failed bool) {
	g.do(func() {
		p, t := g.liveTurn(node, token)
		switch {
		case t == nil:
			return
		case t.replied || t.stopped:
		case failed:
			g.tellDurably(p, lineFailed)
		default:
			g.tellDurably(p, lineNoReply)
		}
		g.closeTurn(p)
	})
}

func (g *Gateway) closeTurn(p *peer) {
	g.dropQuestion(p, reasonNoTurn)
	p.turn.deadline.stop()
	p.turn.slow.stop()
	p.turn = nil
	g.unsay(p, lineSlow)
	g.nextTurn(p)
	g.saveIfOwedChanged(p)
}

// watchForSlowness starts the two minutes anew; time spent on a question is not the agent's.
func (g *Gateway) watchForSlowness(p *peer) {
	t := p.turn
	if t == nil || t.toldSlow {
		return
	}
	g.set(&t.slow, slowAfter, func() {
		if !t.replied && !t.stopped && p.question == nil {
			t.toldSlow = true
			g.tell(p, lineSlow)
		}
	})
}

// reportInterruption tells a person whose message an earlier run never answered.
func (g *Gateway) reportInterruption(p *peer) {
	if p.interrupted {
		p.interrupted = false
		g.tellDurably(p, lineInterrupted)
		g.saveIfOwedChanged(p)
	}
}
