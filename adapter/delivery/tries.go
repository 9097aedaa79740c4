package delivery

import (
	"errors"
	"maps"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

// WriteTimeout is the longest that a packet's write may take.
const WriteTimeout = 13 * time.Second

// try is one packet.
type try struct {
	choice
	packet radio.Packet
	cost   radio.Cost
	spent  *Spending
	at     time.Time
	// code is the radio's own name for it.
	code uint64
	// yielded says that it was called back for a question.
	yielded bool
	// transmissions is how many the firmware made; zero while it may make more.
	transmissions  int
	relayed, acked bool
	// early holds receipts that came before the write returned.
	early []radio.Receipt
}

// send charges a packet at its worst, and as late as its write may end.
func (o *Outbox) send(c *choice) {
	r, it, m := c.route, c.item, &o.modem
	maps.DeleteFunc(o.tries, func(_ uint64, t *try) bool { return o.now.Sub(t.at) > r.policy.ReceiptMemory })
	m.lastTicket++
	t := &try{choice: *c, at: o.now, packet: radio.Packet{Ticket: m.lastTicket, To: radio.Contact{ID: r.node}, Ping: c.part == nil, Relays: r.relays}}
	if p := c.part; p != nil {
		o.warnIfLow(c)
		if p.latest = m.lastTicket; p.first == 0 {
			p.first, p.since = p.latest, o.now
		}
		t.packet.First, t.packet.Since, t.packet.Attempt = p.first, p.since, p.attempts
		t.packet.Text, t.packet.WantAck = it.onAir(p), c.wantAck
		t.packet.Waypoint, t.packet.Locate = it.Waypoint, it.Locate
	}
	t.cost = m.price(len(t.packet.Text), r.relays)
	// Where packets are counted and the radio repeats none, the used-up line may have only this one.
	t.packet.Reroute = r.seemsDead(t.cost) || it.tells && c.part != nil && t.cost.Transmissions == 1 && o.config.Limits.MaxPerHour > 0
	if t.cost.RepeatsBlindly && t.packet.WantAck && r.relays > 0 && r.relays <= r.policy.OnceRelays && !t.packet.Reroute && c.part.round < r.policy.OnceTries {
		t.packet.Once, t.cost.AcksAck, t.cost.RetryAfter = true, false, 0
	}
	least, worst := o.price(*c, c.wantAck)
	if t.packet.Ping && r.searches > 0 {
		worst = least // By now the radio has no next hop to repeat it for.
	}
	t.spent = &Spending{
		At: o.now.Add(WriteTimeout), Node: r.node, Packets: int(worst[packets]), Air: time.Duration(worst[seconds] * float64(time.Second)),
		Tail:   t.cost.RoundTrip + time.Duration(t.cost.Transmissions)*t.cost.RetryAfter,
		Notice: c.claim.class == event.Notice, News: c.claim.class == event.News, Alert: it.Class == event.Alert && c.part != nil && c.part.tries == 0, Lifted: c.claim.lifted,
	}
	o.budget.spend(t.spent)
	m.writing, o.tries[t.packet.Ticket], o.ready.Packet = t, t, &t.packet
}

func (o *Outbox) written(err error) {
	t, m := o.modem.writing, &o.modem
	r, it, p := t.route, t.item, t.part
	m.writing = nil
	if errors.Is(err, radio.ErrNotSent) {
		delete(o.tries, t.packet.Ticket)
		if o.budget.refund(t.spent); t.yielded || it.ended {
			return
		}
		if m.up {
			o.refused(t, event.RadioBusy)
		}
		return
	}

	t.at, t.spent.At, m.lastSent, r.lastSent, m.lastAcked = o.now, o.now, o.now, o.now, false
	m.lastAlert = it.Class == event.Alert
	if t.packet.WantAck || t.packet.Ping {
		quiet := r.lost != "" || len(r.silent) >= r.policy.QuietPackets
		if r.await(t); quiet {
			m.busyUntil = o.now.Add(t.cost.Air)
		} else {
			m.busyUntil = r.busyUntil
		}
	}
	if p == nil {
		o.emit(r, it, event.Event{Kind: event.Pinged, Air: t.spent.Air})
	} else {
		o.sent(t, err)
	}
	for _, receipt := range t.early {
		o.receipt(receipt)
	}
}

func (o *Outbox) sent(t *try, err error) {
	r, it, p := t.route, t.item, t.part
	if p.tries == 0 && t.packet.WantAck {
		r.sent++
	}
	if r.losses += (float64(min(p.tries, 1)) - r.losses) / 16; it.Class == event.Reply && p.index >= 0 {
		r.promised = time.Time{}
	}
	if it.held == event.NoLink || it.held == event.HourUsed || it.held == event.DutyCycle {
		it.held = ""
	}
	if p == it.aged && it.agedAt.IsZero() {
		it.agedAt = o.now
	}
	p.tries, p.round, p.attempts, p.assumed = p.tries+1, p.round+1, p.attempts+1, !t.packet.WantAck && err == nil
	if p.due = o.now.Add(r.policy.ShortestGap); t.packet.WantAck {
		p.due = o.now.Add(t.cost.RoundTrip + time.Duration(t.cost.Transmissions+1)*t.cost.RetryAfter)
	}
	e := event.Event{Kind: event.Sent, Part: p.index + 1, Try: p.tries, Bytes: len(t.packet.Text), Air: t.cost.Air}
	if err != nil {
		e.Reason, p.due = event.WriteFailed, o.now
	}
	o.emit(r, it, e).Transit = time.Duration(max(r.relays, 0)+1) * (t.cost.Air + t.cost.AckAir)
	if err != nil && it.AtOnce && !it.ended {
		o.end(r, it, event.Failed, event.WriteFailed)
	}
	it.AtOnce = false
}

// refused follows a packet that our own radio did not transmit.
func (o *Outbox) refused(t *try, reason event.Reason) {
	r := t.route
	if t.item.AtOnce {
		o.end(r, t.item, event.Failed, reason)
		return
	}
	r.pausedUntil = o.now.Add(doubled(r.policy.RefusalPause, r.refusals, r.policy.LongestRefusalPause))
	r.refusals, r.refused = r.refusals+1, reason
}

func (o *Outbox) done(r *route, it *item, p *part) {
	it.held, it.movedAt, it.cutFor = "", o.now, 0
	switch {
	case it.ended:
	case p == it.preface:
		it.preface, it.prefaced = nil, true
	case slices.Contains(it.parts, p) && !it.Done[p.index]:
		it.Done[p.index], it.stalled = true, false
		o.save(r, it)
		o.emit(r, it, event.Event{Kind: event.Acked, Part: p.index + 1})
		if it.Left() > 0 {
			return
		}
		if it.unconfirmed {
			o.end(r, it, event.Unconfirmed, "")
		} else {
			o.end(r, it, event.Delivered, "")
		}
		if r.warnAfter && it.Class == event.Reply && r.count(event.Reply) == 0 {
			r.warnAfter, r.warnedAt = false, o.now
			o.say(r, it.Exchange, "", words.LineAirLow)
		}
	}
}

func (o *Outbox) receipt(receipt radio.Receipt) {
	t := o.tries[receipt.Ticket]
	for _, earlier := range o.tries {
		if t == nil && receipt.Code != 0 && earlier.code == receipt.Code {
			t = earlier
		}
	}
	switch t {
	case nil:
		return
	case o.modem.writing:
		t.early = append(t.early, receipt)
		return
	}
	r, due := t.route, o.now
	switch receipt.Outcome {
	case radio.Queued:
		if t.code, due = receipt.Code, t.at.Add(receipt.Wait); receipt.Wait == 0 {
			return
		}
		if t.packet.Once {
			o.settle(t)
		}
	case radio.Relayed:
		t.relayed = true
		o.settle(t)
		if r.relays == 0 && !t.acked {
			// The way out is longer than the way in was.
			t.cost = o.modem.price(len(t.packet.Text), 1)
			if r.relays = 1; r.lastTicket == t.packet.Ticket {
				r.busyUntil = r.clearAt(t)
			}
		}
		// The relay may repeat it once, and each further one it or its acknowledgement.
		retries := r.policy.EchoRetries + r.policy.EchoRetriesPerRelay*float64(r.furtherRelays())
		if t.packet.Relays == 0 {
			// The reader's radio tries the old way back twice before it looks for the new one.
			retries += 2
		}
		due = o.now.Add(time.Duration(r.policy.EchoRoundTrips*float64(t.cost.RoundTrip) + retries*float64(t.cost.RetryAfter)))
	case radio.Unanswered:
		o.settle(t)
	case radio.Delivered, radio.AckUnreadable:
		o.acknowledged(t, receipt)
		return
	case radio.PeerLacksKey:
		o.settle(t)
		r.silent, r.busyUntil = nil, o.now.Add(t.cost.RoundTrip+r.policy.KeyExchange)
	case radio.PeerHasWrongKey:
		o.settle(t)
		r.lose(o.now, event.PeerWrongKey)
	default:
		o.notTransmitted(t, receipt)
	}
	if receipt.Outcome == radio.Relayed || receipt.Outcome == radio.Unanswered {
		r.refusals = 0
	}
	if p := t.part; p != nil && p.latest == t.packet.Ticket && !p.assumed {
		p.due = due
	}
}

func (o *Outbox) acknowledged(t *try, receipt radio.Receipt) {
	r, it, m, first := t.route, t.item, &o.modem, !t.acked
	t.acked, r.refusals, r.ackUnreadable = true, 0, receipt.Outcome == radio.AckUnreadable
	if !r.ackUnreadable {
		// One that our radio cannot read does not stop its retransmissions.
		o.settle(t)
		m.freePath(t)
	}
	m.lastAcked = m.lastAcked || m.lastTicket == t.packet.Ticket
	if receipt.Hops > 0 {
		r.relays = receipt.Hops - 1
	}
	if t.packet.Ping {
		r.resume()
		return
	}
	if r.found(); first && t.packet.WantAck && slices.Contains(it.waiting(), t.part) {
		r.acked++
	}
	it.unconfirmed = it.unconfirmed || r.ackUnreadable
	o.done(r, it, t.part)
}

// notTransmitted handles a packet that our own radio took and then turned down. It still counts as a packet.
func (o *Outbox) notTransmitted(t *try, receipt radio.Receipt) {
	r := t.route
	delete(o.tries, t.packet.Ticket)
	t.spent.Air, r.silent = 0, slices.DeleteFunc(r.silent, func(other *try) bool { return other == t })
	o.modem.freePath(t)
	if t.part != nil {
		t.part.assumed, t.part.tries, t.part.round = false, t.part.tries-1, t.part.round-1
	}
	switch outcome := receipt.Outcome; {
	case t.item.ended:
	case outcome == radio.TooLarge:
		if o.end(r, t.item, event.Failed, event.TooLarge); t.item.Class == event.Reply {
			o.say(r, t.item.Exchange, event.TooLarge, words.LineTooLarge)
		}
	case outcome == radio.DutyLimit:
		o.modem.dutyUntil = o.now.Add(min(max(receipt.Wait, time.Minute), time.Hour))
	case (outcome == radio.TooSoon || outcome == radio.KeyMissing) && r.retried != t.part:
		// The gap, or putting the key back, mends these at the next try.
		r.retried = t.part
	default:
		o.refused(t, event.RadioRefused)
	}
}
