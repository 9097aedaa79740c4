package adapter

import (
	"fmt"
	"slices"
	"time"

	"radio-dm-gateway/radio"
)

// refusalLimit is how often timed delivery offers a part that the radio turns down unsent.
const refusalLimit = 3

func (g *Gateway) receipt(receipt radio.Receipt) {
	t := g.air.tries[receipt.Ticket]
	if t == nil {
		return
	}
	if p := t.out.to; receipt.Echo != 0 && !p.echoes.has(receipt.Echo) {
		p.echoes.add(receipt.Echo)
		g.saveSeen(p, nil)
	}
	if t == g.air.writing {
		t.early = append(t.early, receipt)
		return
	}
	switch receipt.Outcome {
	case radio.TooSoon, radio.QueueFull, radio.KeyMissing, radio.DutyLimit, radio.TooLarge, radio.Refused:
		g.radioRefused(t, receipt)
	default:
		if t.packet.WantAck {
			g.newsFromTheAir(t, receipt)
		} else if receipt.Outcome == radio.Delivered {
			g.settleCharge(t)
		}
	}
}

func (g *Gateway) newsFromTheAir(t *try, receipt radio.Receipt) {
	now, p, part := time.Now(), t.out.to, t.part
	due := part.due
	switch receipt.Outcome {
	case radio.Queued:
		if receipt.Wait > 0 {
			due = t.at.Add(receipt.Wait)
		}
	case radio.Relayed:
		g.settleCharge(t)
		// The relay may repeat it once, and each further one it or its acknowledgement.
		due = now.Add(t.cost.RoundTrip + time.Duration(1+2*furtherRelays(p))*t.cost.RetryAfter)
	case radio.Unanswered:
		t.settled = true
		due = now
	case radio.Delivered:
		g.settleCharge(t)
		g.freePath(t)
		g.air.lastAcked = g.air.lastAcked || g.air.lastTicket == t.packet.Ticket
		g.nodeIsBack(p)
		if q := t.out.question; q != nil {
			q.acked = true
		}
		if !part.done {
			p.delivered++
			t.out.since = now
		}
		g.partDone(t.out, part)
	case radio.PeerLacksKey:
		g.settleCharge(t)
		p.path.pausedUntil = now.Add(t.cost.RoundTrip + keyExchange)
		due = now
	case radio.PeerHasWrongKey:
		g.settleCharge(t)
		g.log.Warn("a node cannot read our messages", "node", p.id, "why", reasonPeerWrongKey)
		g.park(p, reasonPeerWrongKey)
	}
	if part.latest == t.packet.Ticket {
		part.due = due
	}
}

// radioRefused handles a packet that our own radio took and did not transmit.
func (g *Gateway) radioRefused(t *try, receipt radio.Receipt) {
	out, part := t.out, t.part
	delete(g.air.tries, receipt.Ticket)
	g.log.Warn("the radio refused a packet", "node", out.to.id, "outcome", receipt.Outcome)
	t.spent.Air = 0
	g.freePath(t)
	if out.discarded || t.packet.WantAck && part.done {
		return
	}
	if part.done {
		// It was taken for sent, since no acknowledgement was asked.
		part.done = false
		if !slices.Contains(g.air.queue, out) {
			g.air.queue = append(g.air.queue, out)
		}
	}

	reason := fmt.Sprintf(reasonRadioRefused, receipt.Outcome)
	passing := receipt.Outcome == radio.TooSoon || receipt.Outcome == radio.QueueFull || receipt.Outcome == radio.KeyMissing
	switch {
	case receipt.Outcome == radio.TooLarge, !g.config.Confirmed && (!passing || part.attempts >= refusalLimit):
		if part.attempts = 0; out.question != nil && out.question == out.to.question {
			g.denyQuestion(out.to, reason)
		}
		g.fail(out, reason)
	case receipt.Outcome == radio.DutyLimit:
		g.air.radioHold = time.Now().Add(min(max(receipt.Wait, time.Minute), time.Hour))
		part.due = time.Time{}
		part.tries--
		g.keep(out, reason)
	case receipt.Outcome == radio.TooSoon || receipt.Outcome == radio.KeyMissing:
		part.due = time.Time{}
	default:
		part.due = time.Now().Add(radioPause)
	}
}
