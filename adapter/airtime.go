package adapter

import (
	"math"
	"time"

	"radio-dm-gateway/radio"
)

const (
	// budgetLineBytes is the size of the line for which the reserve must have room on any preset.
	budgetLineBytes = 33
	// ackSaveDelay keeps that save out of the message's way, and lets a quick reply's save cover it.
	ackSaveDelay = 5 * time.Second
)

// price is zero until a radio has said what it is.
func (g *Gateway) price(bytes, relays int) radio.Cost {
	if g.info.Cost == nil {
		return radio.Cost{}
	}
	return g.info.Cost(bytes, relays)
}

func (g *Gateway) cost(p *peer, bytes int) radio.Cost { return g.price(bytes, p.signal.Relays) }

func (g *Gateway) allowance() allowance {
	a := allowance{limit: unlimited(), shared: g.shared()}
	if g.config.MaxPerHour > 0 {
		a.limit[packets] = float64(g.config.MaxPerHour)
	}
	if !g.config.Confirmed {
		return a
	}
	if g.config.MaxPerHour > 1 {
		a.reserve[packets] = math.Ceil(a.limit[packets] / 10)
	}
	percent := g.config.AirtimePercent
	if g.info.DutyCycle > 0 {
		percent = min(percent, g.info.DutyCycle/2)
	}
	limit := time.Hour.Seconds() * percent / 100
	a.limit[seconds] = limit
	a.reserve[seconds] = max(limit/10, min(g.price(budgetLineBytes, 0).Air.Seconds(), limit/3))
	return a
}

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

func (g *Gateway) claimFor(out *outgoing, next *part, wantAck bool) claim {
	c := claim{
		node: out.to.id, class: out.class,
		least: amount{1, g.cost(out.to, len(next.onAir())).Air.Seconds()},
		worst: amount{1, g.worstAir(out.to, next, wantAck).Seconds()},
	}
	if !g.config.Confirmed {
		// Its share was checked whole, before it started. Only the hour's own limit may stop it now.
		c.class = classNews
	}
	return c
}

// affordable returns when the hour has room for a part; zero if it never will.
// A part goes with no acknowledgement only where the retransmissions could
// never be paid for, or where it must not wait: news, and a short text on a
// preset so slow that its retransmissions would claim half the hour.
func (g *Gateway) affordable(out *outgoing, next *part, now time.Time) (wantAck bool, at time.Time) {
	a := g.allowance()
	wantAck = g.config.Confirmed
	c := g.claimFor(out, next, wantAck)
	at = g.budget.fitsAt(a, c, nil, now)
	halfTheHour := a.ceiling(classReply)[seconds] / 2
	urgent := out.class == classNews || len(out.parts) == 1 && c.worst[seconds] > halfTheHour
	if wantAck && (at.IsZero() || at.After(now) && urgent) {
		wantAck, c = false, g.claimFor(out, next, false)
		if c.worst[seconds] > halfTheHour {
			// An hour this small would hold nothing if it kept room for the firmware's one repeat.
			c.worst = c.least
		}
		at = g.budget.fitsAt(a, c, nil, now)
	}
	if at.IsZero() {
		return false, at
	}
	return wantAck, latest(at, g.air.radioHold)
}

// affordableNow reports whether a text that cannot wait may be started.
func (g *Gateway) affordableNow(out *outgoing) bool {
	now := time.Now()
	if g.config.Confirmed {
		_, at := g.affordable(out, out.parts[0], now)
		return at.Equal(now) || g.refundDue().After(now)
	}
	// Timed delivery starts only what it can finish, so what is queued counts as spent.
	var promised []*spending
	for _, queued := range g.air.queue {
		unsent := queued.unsent()
		if g.air.writing != nil && g.air.writing.out == queued {
			unsent--
		}
		promised = append(promised, &spending{Node: queued.to.id, Packets: unsent, Notice: queued.class == classNotice})
	}
	whole := amount{packets: float64(len(out.parts))}
	return g.budget.fitsAt(g.allowance(), claim{out.to.id, out.class, whole, whole}, promised, now).Equal(now)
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
