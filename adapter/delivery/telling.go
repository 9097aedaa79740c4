package delivery

import (
	"math"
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
	// warnAfter says that the answer under way had no room for the warning that the hour runs low.
	warnedAt  time.Time
	warnAfter bool
}

func (t *told) tell(now, until time.Time) {
	t.toldAt, t.toldUntil, t.owed, t.promised = now, until, false, earliest(t.promised, until)
}

func (t *told) overdue(now time.Time) bool { return !t.promised.IsZero() && !t.promised.After(now) }

func (t *told) knows(now time.Time) bool { return t.toldUntil.After(now) }

func (t *told) untold(now time.Time) bool { return t.owed && !t.knows(now) }

// slot is what it takes to tell this node that the hour is used up, and to acknowledge what it writes meanwhile.
func (r *route) slot(a allowance) amount {
	slot := r.expected(a.slot)
	slot[packets], slot[seconds] = math.Round(slot[packets]), slot[seconds]+a.acks
	return slot
}

// tellUsedUp queues the line that says how long a person has to wait, if they lack it, and reports whether it did.
func (o *Outbox) tellUsedUp(h hold) bool {
	r := h.route
	if h.clear.IsZero() || h.item.tells || !r.untold(o.now) {
		return false
	}
	wait := min(latest(h.until, h.clear).Sub(o.now), time.Hour)
	if wait < worthTelling {
		return false
	}
	r.tell(o.now, o.now.Add((wait + time.Minute - 1).Truncate(time.Minute)))
	// News that waits anyway takes it along.
	o.Withdraw(o.now, r.node, event.Overtaken, func(t Text) bool { return t.Page.Text == words.LineAirLow })
	line := words.UsedUp(wait, o.liftable(r))
	if !slices.ContainsFunc(r.items, func(it *item) bool { return o.appendUsedUp(it, "\n"+line) }) {
		o.say(r, h.item.Exchange, event.HourUsed, line)
	}
	return true
}

// appendUsedUp adds that line to another, if there is room beside its age.
func (o *Outbox) appendUsedUp(it *item, tail string) bool {
	p := it.parts[0]
	if it.Class != event.News || p.latest != 0 || len(it.Page.Part(0, words.Age(time.Hour)))+len(tail) > o.layout.Bytes {
		return false
	}
	p.tail, it.tells = tail, true
	return true
}

// retractUsedUp takes back that line if it has not arrived, and reports whether it did. If the wait goes on, a new one follows.
func (o *Outbox) retractUsedUp(r *route) bool {
	i := slices.IndexFunc(r.items, func(it *item) bool { return it.tells })
	if i < 0 || o.modem.writing != nil && o.modem.writing.item == r.items[i] {
		return false
	}
	if it := r.items[i]; it.About == event.HourUsed {
		o.end(r, it, event.Failed, event.Overtaken)
	} else {
		it.parts[0].setMark(it.parts[0].mark)
		it.parts[0].tail, it.tells, r.toldUntil, r.owed = "", false, time.Time{}, true
	}
	return true
}

// noteTold records, with the packet that carried it, a line that has arrived.
func (o *Outbox) noteTold(r *route, it *item) {
	if t := o.tries[it.parts[0].latest]; it.tells && t != nil {
		t.spent.Told, o.budget.unsaved = r.toldUntil, true
	}
}

// warnIfLow adds a warning to an answer's last part, or after it, once an hour.
func (o *Outbox) warnIfLow(c *choice) {
	r, it, p := c.route, c.item, c.part
	a, t, low := o.budget.allowance(c.claim.lifted), o.budget.tally(c.claim), false
	if it.Class != event.Reply || p.index != len(it.parts)-1 || p.tries > 0 || o.now.Sub(latest(r.warnedAt, r.toldAt)) < time.Hour || it.stalled {
		return
	}
	for meter := range a.limit {
		left := o.budget.room(c.claim, t, meter) - c.claim.least[meter]
		low = low || a.line[meter] > 0 && left < r.policy.LowShare*a.limit[meter]
	}
	if !low || it.Page.Rest() != "" || len(it.onAir(p))+len("\n"+words.LineAirLow) > o.layout.Bytes {
		// Where packets are counted, a line of its own would take the one that is kept for /ping.
		// On a slow preset it would take an answer's air.
		r.warnAfter = low && a.line[packets] == 0 && a.line[seconds] < a.reserve[seconds]/5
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
