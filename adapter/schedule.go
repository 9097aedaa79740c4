package adapter

import (
	"cmp"
	"slices"
	"time"
)

const (
	// shortestGap keeps clear of firmware that drops a text within 2 s of the last.
	shortestGap = 2500 * time.Millisecond
	keptFor     = 24 * time.Hour
	// An answer held up for less than markAfter is not worth the bytes of its age.
	markAfter = 2 * time.Minute
)

// scheduler decides which packet goes next, and when. Timed and confirmed delivery share it.
type scheduler struct {
	queue []*outgoing
	// writing is the one packet being handed to the radio.
	writing *try
	// tries are the packets whose receipts may still come.
	tries      map[uint64]*try
	lastTicket uint64
	lastSent   time.Time
	lastAcked  bool
	// busyUntil gives the last packet the channel to itself.
	busyUntil time.Time
	// radioHold is the end of the firmware's own duty-cycle stop.
	radioHold time.Time
	channel   channelLoad
	wake      alarm
}

// candidate is a part that may go now.
type candidate struct {
	out     *outgoing
	part    *part
	wantAck bool
}

// schedule sends the best packet that may go now, and sets the alarm for the next change.
func (g *Gateway) schedule() {
	for g.air.writing == nil {
		queued := slices.Clone(g.air.queue)
		best, wake := g.choose(queued, time.Now())
		switch {
		case !slices.Equal(g.air.queue, queued):
			// Choosing gave a text up or queued a line about it.
			continue
		case best == nil && wake.IsZero():
			g.air.wake.stop()
		case best == nil:
			g.set(&g.air.wake, time.Until(wake), func() {})
		case best.out.kept:
			best.out.kept = false
			if time.Since(best.out.made) >= markAfter {
				g.markAge(best.out, best.part)
			}
			continue
		default:
			g.transmit(*best)
		}
		return
	}
}

// choose takes a copy of the queue, since looking at a text can change the queue itself.
func (g *Gateway) choose(queued []*outgoing, now time.Time) (best *candidate, wake time.Time) {
	wakeAt := func(at time.Time) {
		if !at.IsZero() && (wake.IsZero() || at.Before(wake)) {
			wake = at
		}
	}
	// A node's answers go one after another, so that their labels cannot be confused.
	type lane struct {
		to    *peer
		class class
	}
	taken := map[lane]bool{}
	for _, out := range queued {
		expires := g.expiry(out)
		if !expires.IsZero() && !now.Before(expires) {
			g.fail(out, reasonTooOld)
		}
		if out.discarded {
			continue
		}
		wakeAt(expires)
		if lane := (lane{out.to, out.class}); taken[lane] {
			if g.config.Confirmed && g.conn == nil {
				g.keep(out, reasonLinkAwaited)
			}
			continue
		} else if out.class >= classReply {
			taken[lane] = true
		}
		next, at := g.consider(out, now)
		wakeAt(at)
		if next != nil && (best == nil || precedes(out, best.out)) {
			best = next
		}
	}
	return best, wake
}

// expiry is zero for what ends by itself: a question with its turn, and all that timed delivery has promised.
func (g *Gateway) expiry(out *outgoing) time.Time {
	switch {
	case out.durable:
		return out.made.Add(keptFor)
	case out.class == classQuestion || !g.config.Confirmed:
		return time.Time{}
	}
	return out.made.Add(roundLimit + g.config.MinGap)
}

// precedes puts questions first and notices last. Between them nodes take turns.
func precedes(a, b *outgoing) bool {
	tier := func(c class) class {
		if c == classQuestion || c == classNotice {
			return c
		}
		return classReply
	}
	return cmp.Or(
		cmp.Compare(tier(a.class), tier(b.class)),
		a.to.path.lastSent.Compare(b.to.path.lastSent),
		cmp.Compare(a.class, b.class),
	) < 0
}

// consider returns the text's next part if it may go now, or else when to look again.
func (g *Gateway) consider(out *outgoing, now time.Time) (*candidate, time.Time) {
	canWait := g.canWait(out)
	switch {
	case g.conn == nil && canWait:
		g.keep(out, reasonLinkAwaited)
		return nil, time.Time{}
	case out.to.path.away:
		return nil, time.Time{}
	}

	part, at := nextPart(out, now)
	at = latest(at, g.gapEnds(), g.pathClears(out, part))
	if at.After(now) && (g.conn != nil || !out.firstAsking()) {
		return nil, at
	}
	if g.conn == nil {
		g.fail(out, reasonLinkDown)
		return nil, time.Time{}
	}
	if g.config.Confirmed && g.exhausted(out, part, now) {
		g.park(out.to, reasonAway)
		return nil, time.Time{}
	}

	wantAck, at := g.affordable(out, part, now)
	switch {
	case at.IsZero():
		g.fail(out, reasonNeverFits)
	case !at.After(now):
		return &candidate{out, part, wantAck}, time.Time{}
	case !canWait:
		g.fail(out, reasonHourUsed)
		g.budgetIsOut(out)
	case g.refundDue().After(now):
		// Packets in flight are charged at their worst, and may yet give most of it back.
		return nil, earliest(at, g.refundDue())
	default:
		g.keep(out, reasonHourUsed)
		g.budgetIsOut(out)
		return nil, at
	}
	return nil, time.Time{}
}

// nextPart returns, of the parts that are due, the one with the fewest tries,
// so that a lost part never holds up the rest. With none due it returns the next to be.
func nextPart(out *outgoing, now time.Time) (next *part, due time.Time) {
	for _, part := range out.parts {
		at := latest(part.due, now)
		if !part.done && (next == nil || cmp.Or(at.Compare(due), cmp.Compare(part.tries, next.tries)) < 0) {
			next, due = part, at
		}
	}
	return next, due
}

func (g *Gateway) gapEnds() time.Time {
	if g.air.lastAcked && g.config.Driver.Unthrottled {
		return g.air.lastSent.Add(g.config.MinGap)
	}
	return g.air.lastSent.Add(max(g.config.MinGap, shortestGap))
}
