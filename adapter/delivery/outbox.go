// Package delivery decides what goes on the air when: the outbox, retries,
// paths and the hour's budget. It has no clock and does no I/O: each call is
// given the time, and Ready says what is to be done.
package delivery

import (
	"cmp"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/parts"
	"radio-dm-gateway/radio"
)

// Limits bound the sending. MinGap and MaxPerHour are zero where they do not bind.
type Limits struct {
	MinGap time.Duration
	// MaxPerHour, in packets, and AirtimePercent are of a rolling hour.
	MaxPerHour     int
	AirtimePercent float64
}

// Config is what an Outbox is told once.
type Config struct {
	Driver radio.Driver
	// Lifted are the limits under /urgent. Where they have no MaxPerHour, a ping is not counted as one.
	Limits, Lifted      Limits
	PartBytes, MaxParts int
	Policy              Policy
}

// Ready is what is to be done, in this order.
type Ready struct {
	Outcomes []Outcome
	// Changed are the nodes whose kept texts are to be saved.
	Changed []radio.NodeID
	// Abort calls back the packet that is being written, if it still waits.
	Abort bool
	// Packet is to be written once the Hour is saved, and Written called. Its recipient has no key yet.
	Packet *radio.Packet
	// Wake is when to ask again if nothing happens, or zero.
	Wake time.Time
}

// Outcome is an event and the text that it is about.
type Outcome struct {
	event.Event
	Text Text
	// Ended says that the text has left the outbox, now or earlier.
	Ended bool
	// Transit, for Sent, is the least time in which the packet can arrive and be acknowledged.
	Transit time.Duration
}

// Outbox holds every node's texts.
type Outbox struct {
	config Config
	now    time.Time
	modem  modem
	budget budget
	layout parts.Layout
	routes map[radio.NodeID]*route
	// busy are the routes that have texts, and allowed counts the nodes that may draw on the hour.
	busy    []*route
	allowed int
	// tries are the packets whose receipts may still come.
	tries map[uint64]*try
	// noticesHeld is why every notice waits, if one reason holds them all.
	noticesHeld event.Reason
	// stale says that the last plan no longer holds.
	stale, closed bool
	ready         Ready
}

// New returns an outbox with no link and no node.
func New(config Config) *Outbox {
	o := &Outbox{config: config, routes: map[radio.NodeID]*route{}, tries: map[uint64]*try{}}
	o.fitToModem()
	return o
}

func (o *Outbox) begin(now time.Time) {
	o.now, o.stale = now, true
	o.budget.forget(now)
}

func (o *Outbox) route(node radio.NodeID) *route {
	if o.routes[node] == nil {
		const noLimit = 1000
		mostSilent := max(int(o.config.Policy.SilentShare*float64(cmp.Or(o.config.Limits.MaxPerHour, noLimit))), 1)
		o.routes[node] = &route{node: node, policy: &o.config.Policy, relays: radio.UnknownRelays, repeats: 0.3, mostSilent: mostSilent}
	}
	return o.routes[node]
}

// fitToModem shrinks parts on a preset so slow that two would not fit the hour.
func (o *Outbox) fitToModem() {
	o.budget.usual, o.budget.lifted = newAllowance(o.config.Limits, o.modem), newAllowance(o.config.Lifted, o.modem)
	o.layout = parts.Layout{Bytes: o.config.PartBytes, Most: o.config.MaxParts}
	for o.layout.Bytes > smallestPart && 2*o.modem.price(o.layout.Bytes, 0).Air.Seconds() > o.budget.usual.forAnswers() {
		o.layout.Bytes--
	}
}

// Add queues a text and returns its parts, or says why not. If the same line or
// the same answer is still on its way, its parts are made due instead.
func (o *Outbox) Add(now time.Time, text Text) (parts.Page, event.Reason) {
	stale := o.stale
	o.begin(now)
	r := o.route(text.Node)
	if text.Made.IsZero() {
		text.Made = now
	}
	it := &item{Text: text, tells: text.About == event.HourUsed}
	it.cut(o.layout)
	r.owed = r.owed || it.Class != event.Notice && it.About != event.HourUsed
	if r.overdue(now) && r.count(event.Reply) == 0 {
		r.promised = time.Time{}
	}
	if twin := r.twinOf(it); twin != nil {
		o.reopen(r, twin, it.Done)
		return twin.Page, ""
	}
	if refusal := o.refusal(r, it); refusal != "" {
		o.end(r, it, event.Failed, refusal)
		return it.Page, refusal
	}
	o.insert(r, it)
	switch writing := o.modem.writing; {
	case it.AtOnce && writing != nil && writing.item.Class != event.Question:
		writing.yielded, o.ready.Abort = true, true
	case it.Class == event.Alert:
		r.found()
	case it.paged() && r.lost != "":
		r.searches = 0
	case it.Class == event.Notice && o.noticesHeld != "" && !stale:
		// It changes nothing for the others, so a notice to each of many nodes costs no plan.
		o.hold(r, it, o.noticesHeld, time.Time{})
		o.stale, o.ready.Wake = false, earliest(o.ready.Wake, it.expires(0))
	}
	return it.Page, ""
}

func (r *route) twinOf(it *item) *item {
	i := slices.IndexFunc(r.items, func(other *item) bool {
		return other.Class == it.Class && other.Page.Text == it.Page.Text && (!it.paged() && it.About != event.BetweenPeople || other.Exchange == it.Exchange)
	})
	if i < 0 {
		return nil
	}
	return r.items[i]
}

// reopen makes the parts due that are not marked as done, unless one has only just gone.
func (o *Outbox) reopen(r *route, it *item, done []bool) {
	for i, p := range it.parts {
		if i < len(done) && done[i] {
			continue
		}
		if it.Done[i] {
			it.Done[i], it.parts[i] = false, &part{index: i}
		} else if t := o.tries[p.latest]; t == nil || o.now.Sub(t.at) >= t.cost.RoundTrip {
			p.due = time.Time{}
		}
	}
	r.pausedUntil = time.Time{}
}

func (o *Outbox) refusal(r *route, it *item) event.Reason {
	switch {
	case !r.open:
		return event.NoKey
	case it.About == event.AgentSlow && r.knows(o.now) && r.count(event.Reply) > 0:
		// The person expects nothing yet.
		return event.Overtaken
	case it.Class == event.Notice && r.count(event.Notice) >= KeptLimit:
		return event.NoticesFull
	case !it.paged() && !it.Kept && it.About != event.HourUsed && r.count(it.Class) >= lineLimit, r.count(it.Class) >= 2*KeptLimit:
		return event.QueueFull
	case !it.Deadline.IsZero() && !o.gapEnds(r).Before(it.Deadline):
		return event.WouldExpire
	}
	return ""
}

func (o *Outbox) insert(r *route, it *item) {
	if len(r.items) == 0 {
		o.busy = append(o.busy, r)
	}
	r.items = append(r.items, it)
	o.save(r, it)
	o.emit(r, it, event.Event{Kind: event.Queued, Bytes: len(it.Page.Text)})
}

// say queues a line of the outbox's own.
func (o *Outbox) say(r *route, exchange event.Exchange, about event.Reason, line string) {
	o.Add(o.now, Text{Node: r.node, Exchange: exchange, Class: event.News, About: about, Page: parts.Whole(line), Kept: about == event.TooOld})
}

// Withdraw gives up those of a node's texts that match.
func (o *Outbox) Withdraw(now time.Time, node radio.NodeID, reason event.Reason, matches func(Text) bool) {
	o.begin(now)
	r := o.route(node)
	for _, it := range slices.Clone(r.items) {
		if matches(it.Text) {
			o.end(r, it, event.Failed, reason)
		}
	}
}

// end is the one way out of the outbox.
func (o *Outbox) end(r *route, it *item, kind event.Kind, reason event.Reason) {
	if i := slices.Index(r.items, it); i >= 0 {
		if r.items = slices.Delete(r.items, i, i+1); len(r.items) == 0 {
			o.busy = slices.DeleteFunc(o.busy, func(other *route) bool { return other == r })
		}
		o.save(r, it)
	}
	if writing := o.modem.writing; writing != nil && writing.item == it {
		o.ready.Abort = true
	}
	if it.tells && kind == event.Failed {
		r.toldUntil, r.owed = time.Time{}, true
	} else {
		o.noteTold(r, it)
	}
	it.ended = true
	o.emit(r, it, event.Event{Kind: kind, Reason: reason})
}

// hold reports that a text waits, once for each reason.
func (o *Outbox) hold(r *route, it *item, reason event.Reason, until time.Time) {
	if it.heldUntil = until; it.held == reason {
		return
	}
	it.held, it.heldAt, it.stalled = reason, o.now, true
	o.emit(r, it, event.Event{Kind: event.Held, Reason: reason, Until: until})
}

func (o *Outbox) save(r *route, it *item) {
	if it.Kept && !slices.Contains(o.ready.Changed, r.node) {
		o.ready.Changed = append(o.ready.Changed, r.node)
	}
}

func (o *Outbox) emit(r *route, it *item, e event.Event) *Outcome {
	e.At, e.Node, e.Exchange, e.Class, e.About, e.Parts = o.now, r.node, it.Exchange, it.Class, it.About, len(it.parts)
	for _, p := range it.parts {
		if p.tries > 0 || it.Done[p.index] {
			e.Out++
		}
	}
	text := it.Text
	text.Done = slices.Clone(text.Done)
	o.ready.Outcomes = append(o.ready.Outcomes, Outcome{Event: e, Text: text, Ended: it.ended})
	return &o.ready.Outcomes[len(o.ready.Outcomes)-1]
}

func (o *Outbox) gapEnds(r *route) time.Time {
	gap := o.config.Limits.MinGap
	if o.budget.isLifted(o.now, r.node) {
		gap = o.config.Lifted.MinGap
	}
	if !o.modem.lastAcked || !o.config.Driver.Unthrottled {
		gap = max(gap, o.config.Policy.ShortestGap)
	}
	return o.modem.lastSent.Add(gap)
}

// Ready returns what is to be done now.
func (o *Outbox) Ready(now time.Time) Ready {
	if wake := o.ready.Wake; o.stale || !wake.IsZero() && !now.Before(wake) {
		o.begin(now)
		o.ready.Wake = time.Time{}
		o.tidy()
		plan := newPlan(o)
		if plan.apply() {
			// Lines about the hour have joined the queue.
			plan = newPlan(o)
		}
		if o.wakeAt(plan.wake); plan.best != nil && o.modem.writing == nil && !o.closed {
			o.send(plan.best)
		}
		o.stale = false
	}
	ready := o.ready
	o.ready = Ready{Wake: ready.Wake}
	return ready
}

func (o *Outbox) wakeAt(at time.Time) { o.ready.Wake = earliest(o.ready.Wake, at) }

// tidy does what time alone has made due.
func (o *Outbox) tidy() {
	for _, r := range slices.Clone(o.busy) {
		var lastDue time.Time
		for _, it := range slices.Clone(r.items) {
			for _, p := range it.waiting() {
				if lastDue = latest(lastDue, p.due); p.assumed && !o.now.Before(p.due) {
					it.unconfirmed = true
					o.done(r, it, p)
				}
			}
			switch expires := it.expires(o.config.Limits.MinGap); {
			case it.ended:
			case expires.IsZero() || o.now.Before(expires):
				o.wakeAt(expires)
			default:
				o.expire(r, it)
			}
		}
		if o.now.Sub(r.toldAt) >= lateAfter {
			o.retractUsedUp(r)
		}
		if r.lost == "" && !o.now.Before(lastDue) && r.overspent(o.now, o.budget.usual.limit) {
			r.lose(o.now, event.Away)
		}
	}
}

func (o *Outbox) expire(r *route, it *item) {
	o.end(r, it, event.Failed, event.TooOld)
	if it.Class == event.Notice {
		o.say(r, it.Exchange, event.TooOld, words.LineNoticeExpired)
	} else if it.Kept {
		o.say(r, it.Exchange, event.TooOld, words.LineAnswerExpired)
	}
}
