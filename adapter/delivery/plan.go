package delivery

import (
	"cmp"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/radio"
)

// plan is what each route could do now. Making one adds and removes no text.
type plan struct {
	o      *Outbox
	shares map[radio.NodeID]float64
	// ahead is what the held answers met so far have first call on, and going what those that have room will take.
	ahead, going amount
	slots        slots
	holds        []hold
	// moving are the routes whose used-up line is out of date: their answer has room, or the line itself had to wait.
	moving []*route
	best   *choice
	wake   time.Time
}

// choice is a packet that could go next. A ping has no part.
type choice struct {
	route   *route
	item    *item
	part    *part
	wantAck bool
	claim   claim
}

func (c *choice) bytes() int {
	if c.part == nil {
		return 0
	}
	return len(c.item.onAir(c.part))
}

// hold is a reason for which a text cannot go, or with no item all of a route's.
type hold struct {
	route  *route
	item   *item
	reason event.Reason
	// until is when it can go on, and clear when all that waits with it has room, or an hour from now.
	until, clear time.Time
}

var urgency = []event.Class{event.Alert, event.Question, event.News, event.Line, event.Reply, event.Notice}

func rank(it *item) int { return slices.Index(urgency, it.Class) }

func emptyPlan(o *Outbox) *plan {
	p := &plan{o: o, shares: o.budget.shares()}
	quiet := o.allowed
	for node := range p.shares {
		if r := o.route(node); r.allowed {
			quiet--
			slot := r.slot(o.budget.usual)
			if p.slots.all.add(slot, 1); !r.knows(o.now) {
				p.slots.active.add(slot, 1)
			}
		}
	}
	p.slots.all.add(o.budget.usual.slot, float64(quiet))
	p.slots.due = p.slots.active
	p.slots.due.add(o.budget.usual.slot, float64(quiet))
	return p
}

func newPlan(o *Outbox) *plan {
	p := emptyPlan(o)
	var heads []choice
	for _, r := range o.busy {
		heads = append(heads, p.heads(r)...)
	}
	// The hour is offered first to questions, then to answers: those under way, those
	// for which a time was given, and then of whoever has had least of it.
	turn := func(c choice) int {
		turn := 3 * slices.Index([]event.Class{event.Alert, event.Question, event.Reply, event.News, event.Line, event.Notice}, c.item.Class)
		switch {
		case c.item.held == "" && !c.item.untouched():
			return turn
		case !c.route.promised.IsZero():
			return turn + 1
		}
		return turn + 2
	}
	slices.SortStableFunc(heads, func(a, b choice) int {
		return cmp.Or(turn(a)-turn(b), a.route.promised.Compare(b.route.promised),
			cmp.Compare(p.shares[a.route.node], p.shares[b.route.node]), a.item.Made.Compare(b.item.Made))
	})
	o.noticesHeld = ""
	if !o.modem.up {
		o.noticesHeld = event.NoLink
	}
	for _, c := range heads {
		if c.item.Class == event.Notice && o.noticesHeld != "" && !o.budget.isLifted(o.now, c.route.node) {
			p.holds = append(p.holds, hold{route: c.route, item: c.item, reason: o.noticesHeld})
		} else {
			p.consider(c)
		}
	}
	return p
}

// heads lists what a route would send, budget permitting, and notes what else holds it.
func (p *plan) heads(r *route) (heads []choice) {
	o := p.o
	all := hold{route: r}
	switch {
	case !r.open:
		all.reason = event.Forgotten
	case !o.modem.up:
		all.reason = event.NoLink
	case o.now.Before(o.modem.dutyUntil):
		all.reason, all.until = event.DutyCycle, o.modem.dutyUntil
	}
	if all.reason != "" {
		p.holds, p.wake = append(p.holds, all), earliest(p.wake, all.until)
		return nil
	}
	switch {
	case r.away(o.now):
		p.holds = append(p.holds, hold{route: r, reason: r.lost})
	case r.lost != "":
		p.wake = earliest(p.wake, r.lostAt.Add(lateAfter))
	case r.refusals > 2:
		p.holds = append(p.holds, hold{route: r, reason: r.refused})
	}

	waits, searches := r.lost != "" || r.overspent(o.now, o.budget.usual.limit), r.lost == event.Away
	for _, it := range r.heads() {
		next := it.next(o.now)
		switch {
		case o.modem.writing != nil && o.modem.writing.item == it:
		case it.AtOnce, !waits && !next.due.After(o.now):
			heads = append(heads, choice{route: r, item: it, part: next})
		case searches && it.About != event.TooOld && it.About != event.HourUsed:
			if searches = false; o.config.Driver.Pings {
				next = nil
			}
			heads = append(heads, choice{route: r, item: it, part: next})
		default:
			for _, part := range it.waiting() {
				p.wakeFor(part.due)
			}
		}
	}
	return heads
}

func (p *plan) wakeFor(at time.Time) bool {
	if at.After(p.o.now) {
		p.wake = earliest(p.wake, at)
	}
	return at.After(p.o.now)
}

func (p *plan) consider(c choice) {
	o, r, it := p.o, c.route, c.item
	searching := r.lost != "" && !it.AtOnce
	affordable := p.mark(&c, o.now)
	if affordable.After(o.now) && !searching {
		// By then it may need room for its age.
		affordable = latest(affordable, p.mark(&c, affordable))
	}
	if it.held == event.HourUsed && it.Class == event.Reply && !searching && !affordable.IsZero() {
		// A held answer saves up to go whole, but not past the time that the person was given.
		affordable = latest(affordable, earliest(earliest(o.budget.fitsAt(o.now, p.allOf(c, it)), r.promised), it.heldAt.Add(time.Hour)))
	}
	if searching {
		affordable = latest(affordable, r.searchAt(c.claim.least, o.budget.usual.limit))
	}
	switch refund := o.refundDue(); {
	case affordable.IsZero():
		p.holds = append(p.holds, hold{route: r, item: it, reason: event.NeverFits})
	case !affordable.After(o.now):
		if it.Class == event.Reply || it.tells && it.held == event.HourUsed {
			p.moving = append(p.moving, r)
		}
		if it.Class == event.Reply && !searching && !c.claim.lifted {
			p.going.add(p.allOf(c, it).least, 1)
		}
		air := o.modem.price(c.bytes(), r.relays).Air
		free := latest(o.gapEnds(r), o.modem.busyUntil, r.busyUntil, o.modem.giveWayUntil(it, air, r.policy))
		if !it.AtOnce {
			free = latest(free, r.pausedUntil)
		}
		if it.Class == event.Alert && it.untouched() && !searching && !o.modem.lastAlert {
			free = o.gapEnds(r)
		}
		if !p.wakeFor(free) && (p.best == nil || c.precedes(p.best)) {
			p.best = &c
		}
	case searching:
		p.wakeFor(affordable)
	case c.claim.going != amount{} && p.fitsButForGoing(c):
		// The hour is not used up yet, and the next plan follows the next packet.
	default:
		p.wakeFor(affordable)
		allFit := p.clearAt(c)
		if it.Class == event.Reply {
			p.ahead.add(r.expected(p.allOf(c, it).least), 1)
		}
		// Packets in flight are charged at their worst, and may yet give most of it back.
		if !p.wakeFor(refund) {
			p.holds = append(p.holds, hold{r, it, event.HourUsed, affordable, allFit})
			if it.Class == event.Notice && !c.claim.lifted {
				o.noticesHeld = event.HourUsed
			}
		}
	}
}

func (p *plan) fitsButForGoing(c choice) bool {
	c.claim.going = amount{}
	return c.item.held == "" && p.o.budget.fits(c.claim, p.o.budget.tally(c.claim))
}

// mark readies a choice to go at that time, and returns when the hour has room for it.
func (p *plan) mark(c *choice, at time.Time) time.Time {
	if c.part == nil {
		return p.afford(c)
	}
	c.item.showMarks(p.o.now, at, p.o.layout)
	c.part = c.item.next(p.o.now)
	affordable := p.afford(c)
	if c.part.index < 0 && !affordable.IsZero() {
		// A preface must not take the air that its part is waiting for.
		follows := *c
		follows.part = c.item.waiting()[1]
		p.afford(&follows)
		follows.claim.least.add(c.claim.least, 1)
		follows.claim.worst.add(c.claim.least, 1)
		// If they never fit together, this is zero.
		affordable = latest(affordable, p.o.budget.fitsAt(p.o.now, follows.claim))
	}
	return affordable
}

// allOf is a choice's claim, grown to all the parts that those replies have waiting.
func (p *plan) allOf(c choice, items ...*item) claim {
	all := c.claim
	all.least, all.worst, all.fresh = amount{}, amount{}, false
	var spare amount
	for _, it := range items {
		for _, part := range it.waiting() {
			if least, worst := p.o.price(choice{route: c.route, item: it, part: part}, c.wantAck); it.Class == event.Reply {
				all.least.add(least, 1)
				spare[seconds] = max(spare[seconds], worst[seconds]-least[seconds])
			}
		}
	}
	all.worst = all.least
	all.worst.add(spare, 1)
	return all
}

// clearAt is when all of a node's answers have room, or with none a short one, once it has been told. It is an hour at most.
func (p *plan) clearAt(c choice) time.Time {
	o := p.o
	if c.item.Class == event.Notice || !c.route.untold(o.now) || c.item.Class != event.Reply && c.route.count(event.Reply) > 0 {
		return time.Time{}
	}
	all := p.allOf(c, c.route.items...)
	if all.class = event.Reply; all.least == (amount{}) {
		all.least = o.budget.usual.short
	}
	all.untold, all.overdue, all.ahead, all.going = false, false, p.ahead, p.going
	// Meanwhile each node may have to be told, and its messages acknowledged.
	all.ahead.add(c.route.slot(o.budget.usual), 1)
	all.ahead.add(amount{0, 2 * all.acks}, 1)
	all.ahead.add(c.route.expected(all.least), 1)
	all.ahead.add(all.least, -1)
	return earliest(o.budget.fitsAt(o.now, all), o.now.Add(time.Hour))
}

// precedes puts alerts and questions first and notices last. Between them nodes take turns.
func (c *choice) precedes(other *choice) bool {
	tier := func(it *item) int {
		if it.Class == event.Alert || it.Class == event.Question || it.Class == event.Notice {
			return rank(it)
		}
		return 2
	}
	return cmp.Or(tier(c.item)-tier(other.item), c.route.lastSent.Compare(other.route.lastSent), rank(c.item)-rank(other.item)) < 0
}

// afford settles a choice's claim, and returns when the hour has room for it; zero if it never will.
// A part goes with no acknowledgement only where the retransmissions could
// never be paid for, or where it must not wait: news that is not kept, and a short text on a
// preset so slow that its retransmissions would claim half the hour.
func (p *plan) afford(c *choice) time.Time {
	b, now := &p.o.budget, p.o.now
	c.claim, c.wantAck = p.claim(*c, !c.item.Locate), !c.item.Locate
	if c.item.Class == event.Alert && b.alerts(c.route.node) < alertsAnHour {
		return now
	}
	half := b.allowance(c.claim.lifted).forAnswers() / 2
	at := b.fitsAt(now, c.claim)
	mayForgo := c.item.Class == event.News && (!c.item.Kept || c.item.tells) || len(c.item.parts) == 1 && c.claim.worst[seconds] > half
	if c.part == nil || at.Equal(now) || at.After(now) && !mayForgo {
		return at
	}
	if c.claim, c.wantAck = p.claim(*c, false), false; c.claim.worst[seconds] > half {
		// An hour this small would hold nothing if it kept room for the firmware's one repeat.
		c.claim.worst = c.claim.least
	}
	return b.fitsAt(now, c.claim)
}

func (p *plan) claim(c choice, wantAck bool) claim {
	claim := p.claimOf(c.route, c.item.Class)
	if claim.tells, claim.fresh = c.item.tells, !c.item.stalled; c.part == nil {
		claim.class, claim.tells = event.News, false
	}
	if claim.tells {
		claim.acks /= 2
	}
	claim.least, claim.worst = p.o.price(c, wantAck)
	return claim
}

// claimOf is a claim with all but its cost.
func (p *plan) claimOf(r *route, class event.Class) claim {
	o := p.o
	c := claim{
		node: r.node, class: class, lifted: o.budget.isLifted(o.now, r.node), slots: p.slots, unheard: len(r.silent) > 0,
		untold: class != event.Notice && r.untold(o.now), overdue: class == event.Reply && r.overdue(o.now),
	}
	c.acks = min(float64(max(len(p.shares)-1, 0))*o.budget.usual.acks, o.budget.allowance(c.lifted).limit[seconds]/7)
	if !c.lifted && !c.overdue {
		c.ahead = p.ahead
	}
	if !c.lifted && class != event.News {
		c.going = p.going
	}
	return c
}

// apply reports the holds and gives up what cannot wait. It reports whether that changed the queue.
func (p *plan) apply() (changed bool) {
	o := p.o
	for _, r := range p.moving {
		changed = o.retractUsedUp(r) || changed
	}
	for _, h := range p.holds {
		r := h.route
		for _, it := range slices.Clone(r.items) {
			// What waits behind a text is held with it.
			behind := h.item != nil && h.item.paged() && it.paged() && rank(it) >= rank(h.item)
			switch mine := h.item == nil || h.item == it; {
			case it.ended || !mine && !behind || o.modem.writing != nil && o.modem.writing.item == it && it.AtOnce:
			case mine && h.reason == event.NeverFits:
				o.end(r, it, event.Failed, h.reason)
				changed = true
			case !it.AtOnce:
				if h.reason != event.NeverFits {
					o.hold(r, it, h.reason, h.until)
				}
			case h.reason != r.lost && h.reason != r.refused:
				o.end(r, it, event.Failed, h.reason)
				changed = true
			}
		}
		changed = h.reason == event.HourUsed && o.tellUsedUp(h) || changed
	}
	return changed
}
