package adapter

import (
	"time"

	"radio-dm-gateway/radio"
)

// ackSaveDelay keeps the save of an acknowledgement's charge out of the message's way, and lets a quick reply's save cover it.
const ackSaveDelay = 5 * time.Second

// price is zero until a radio has said what it is.
func (g *Gateway) price(bytes, relays int) radio.Cost {
	if g.info.Cost == nil {
		return radio.Cost{}
	}
	return g.info.Cost(bytes, relays)
}

func (g *Gateway) cost(p *peer, bytes int) radio.Cost { return g.price(bytes, p.signal.Relays) }

// airFor is what our radio transmits for a packet that it sends that many times and sees acknowledged as often.
func airFor(cost radio.Cost, transmissions int) time.Duration {
	each := cost.Air
	if cost.AcksAck {
		each += cost.AckAir
	}
	return time.Duration(transmissions) * each
}

// worstAir is the most that our radio may transmit for a part's next try.
func (g *Gateway) worstAir(to *peer, next *part, wantAck bool) time.Duration {
	cost := g.cost(to, len(next.onAir()))
	if !g.config.Confirmed {
		return cost.Air
	}
	if next.attempts > 0 {
		cost = g.cost(to, len(next.onAir())+cost.RetryBytes)
	}
	air := time.Duration(cost.Unasked) * cost.Air
	if wantAck {
		air = airFor(cost, cost.Transmissions)
	}
	if to.signal.Relays == radio.UnknownRelays || g.pathSeemsDead(to) {
		air += cost.SearchAir
	}
	return air
}

// charge counts a packet at its worst, and as late as its write may end.
func (g *Gateway) charge(t *try) *spending {
	s := &spending{At: t.at.Add(writePatience), Node: t.out.to.id, Packets: 1, Notice: t.out.class == classNotice}
	s.Air = g.worstAir(t.out.to, t.part, t.packet.WantAck)
	if g.config.Confirmed {
		s.Tail = t.cost.RoundTrip + time.Duration(t.cost.Transmissions)*t.cost.RetryAfter
	}
	g.budget.spend(s)
	return s
}

// settleCharge gives back the retransmissions for which there was no time.
func (g *Gateway) settleCharge(t *try) {
	if t.settled || t.cost.RetryAfter == 0 {
		return
	}
	t.settled, g.budget.unsaved = true, true
	t.spent.Air = min(t.spent.Air, airFor(t.cost, 1+int(time.Since(t.at)/t.cost.RetryAfter)))
}

// refundDue is the last moment at which a packet in flight can give anything back.
func (g *Gateway) refundDue() (due time.Time) {
	for _, t := range g.air.tries {
		if t.packet.WantAck && !t.settled {
			due = latest(due, t.at.Add(time.Duration(t.cost.Transmissions-1)*t.cost.RetryAfter))
		}
	}
	return due
}

// chargeAck counts what our radio spends, by itself, on acknowledging a node's
// message. It is taken at its worst and never given back: the radio reports no
// repeats, and the next messages will be acknowledged however full the hour is.
func (g *Gateway) chargeAck(p *peer) {
	if !g.config.Confirmed {
		return
	}
	cost := g.cost(p, 0)
	// On the slowest presets, repeats that seldom happen must not crowd out the answer.
	repeats := time.Duration(g.allowance().limit[seconds] / 25 * float64(time.Second))
	g.budget.spend(&spending{At: time.Now(), Node: p.id, Air: min(cost.HearingAir, cost.AckAir+repeats)})
	if g.budget.saving.timer == nil {
		g.set(&g.budget.saving, ackSaveDelay, func() {
			if g.budget.unsaved {
				g.saveHour(nil)
			}
		})
	}
}
