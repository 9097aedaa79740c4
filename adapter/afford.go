package adapter

import (
	"math"
	"time"
)

// budgetLineBytes is the size of the line for which the reserve must have room on any preset.
const budgetLineBytes = 33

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

func (g *Gateway) claimFor(out *outgoing, next *part, wantAck bool) claim {
	return claim{
		node: out.to.id, class: out.class, promised: !g.config.Confirmed,
		least: amount{1, g.cost(out.to, len(next.onAir())).Air.Seconds()},
		worst: amount{1, g.worstAir(out.to, next, wantAck).Seconds()},
	}
}

// affordable returns when the hour has room for a part; zero if it never will.
// A part goes with no acknowledgement only where the retransmissions could
// never be paid for, or where it must not wait: news, and a short text on a
// preset so slow that its retransmissions would claim half the hour.
func (g *Gateway) affordable(out *outgoing, next *part, now time.Time) (wantAck bool, at time.Time) {
	a := g.allowance()
	heavy := func(c claim) bool { return c.worst[seconds] > a.ceiling(classReply)[seconds]/2 }
	if g.config.Confirmed {
		acked := g.claimFor(out, next, true)
		urgent := out.class == classNews || len(out.parts) == 1 && heavy(acked)
		if at := g.budget.fitsAt(a, acked, nil, now); at.Equal(now) || at.After(now) && !urgent {
			return true, latest(at, g.air.radioHold)
		}
	}
	unacked := g.claimFor(out, next, false)
	if heavy(unacked) {
		// An hour this small would hold nothing if it kept room for the firmware's one repeat.
		unacked.worst = unacked.least
	}
	if at = g.budget.fitsAt(a, unacked, nil, now); at.IsZero() {
		return false, at
	}
	return false, latest(at, g.air.radioHold)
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
	return g.budget.fitsAt(g.allowance(), claim{node: out.to.id, class: out.class, least: whole, worst: whole}, promised, now).Equal(now)
}
