package delivery

import (
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
)

// told is what a person knows of the hour.
type told struct {
	// They heard at toldAt that it is used up until toldUntil. owed says that they have asked for something since.
	toldAt, toldUntil time.Time
	owed              bool
	// promised is the earliest such time by which nothing has gone yet.
	promised time.Time
	// clear is what they would be told now, or zero.
	clear time.Time
	// warnAfter says that the answer under way had no room for the warning that the hour runs low.
	warnedAt  time.Time
	warnAfter bool
}

func (t *told) tell(now, until time.Time) {
	t.toldAt, t.toldUntil, t.owed, t.promised = now, until, false, earliest(t.promised, until)
}

func (t *told) overdue(now time.Time) bool { return !t.promised.IsZero() && !t.promised.After(now) }

// linesDue is how many packets to keep for telling a node that the hour is used up. One that
// was told of a whole hour needs none: the line that it had ends its own hour by then.
func (r *route) linesDue(now time.Time) int {
	const nearlyAnHour = 55 * time.Minute
	switch {
	case !r.open || r.away(now) || r.toldUntil.After(now) && r.toldUntil.Sub(r.toldAt) >= nearlyAnHour:
		return 0
	case r.losses > r.policy.LossyShare:
		return 2
	}
	return 1
}

// tellUsedUp queues the line that says how long a person has to wait, if they lack it, and reports whether it did.
func (o *Outbox) tellUsedUp(h hold) bool {
	r := h.route
	if h.item.Class == event.Notice || h.item.About == event.HourUsed || h.until.Sub(o.now) < worthTelling {
		return false
	}
	if r.clear = latest(r.clear, h.until, h.clear); !r.owed || r.toldUntil.After(o.now) {
		return false
	}
	r.tell(o.now, r.clear)
	// News that is about to go anyway takes it along.
	if !slices.ContainsFunc(r.items, func(it *item) bool { return o.appendUsedUp(r, it) }) {
		o.say(r, h.item.Exchange, event.HourUsed, words.UsedUp(r.clear.Sub(o.now), o.liftable(r)))
	}
	return true
}

// appendUsedUp adds that line to another that has not gone yet, if there is room.
func (o *Outbox) appendUsedUp(r *route, it *item) bool {
	p, tail := it.parts[0], "\n"+words.UsedUp(r.clear.Sub(o.now), o.liftable(r))
	if it.Class != event.News || it.About == event.HourUsed || p.latest != 0 || len(it.Page.Part(0, p.mark))+len(tail) > o.layout.Bytes {
		return false
	}
	p.tail, it.tells = tail, true
	return true
}

// warnIfLow adds a warning to an answer's last part, or after it, once an hour.
func (o *Outbox) warnIfLow(c *choice) {
	r, it, p := c.route, c.item, c.part
	a, t, low := o.budget.allowance(c.claim.lifted), o.budget.tally(c.claim), false
	if it.Class != event.Reply || p.index != len(it.parts)-1 || p.tries > 0 || o.now.Sub(r.warnedAt) < time.Hour || it.stalled {
		return
	}
	for meter := range a.limit {
		left := o.budget.room(c.claim, t, meter) - c.claim.least[meter]
		low = low || a.line[meter] > 0 && left < r.policy.LowShare*a.limit[meter]
	}
	if !low || it.Page.Rest() != "" || len(it.onAir(p))+len("\n"+words.LineAirLow) > o.layout.Bytes {
		// Where packets are counted, a line of its own would take the one that is kept for /ping.
		r.warnAfter = low && a.line[packets] == 0
		return
	}
	// The warning's bytes must fit the hour too.
	p.tail = "\n" + words.LineAirLow
	longer := c.claim
	if longer.least, longer.worst = o.price(*c, c.wantAck); o.budget.fits(longer, t) {
		r.warnedAt = o.now
	} else {
		p.tail = ""
	}
}
