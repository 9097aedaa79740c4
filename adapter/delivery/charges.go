package delivery

import (
	"time"

	"radio-dm-gateway/radio"
)

func ackOfAck(cost radio.Cost) time.Duration {
	if cost.AcksAck {
		return cost.AckAir
	}
	return 0
}

// price is what a packet takes if nothing is lost, and if the firmware uses every retransmission.
func (o *Outbox) price(c choice, wantAck bool) (least, worst amount) {
	r := c.route
	cost := o.modem.price(c.bytes(), r.relays)
	if c.part == nil {
		counted := float64(min(o.config.Lifted.MaxPerHour, 1))
		return amount{counted, cost.Air.Seconds()}, amount{counted, cost.PingAir.Seconds()}
	}
	once := cost.Air
	if c.part.attempts > 0 {
		cost = o.modem.price(c.bytes()+cost.RetryBytes, r.relays)
	}
	most := time.Duration(cost.Unasked) * cost.Air
	if wantAck {
		once, most = once+ackOfAck(cost), time.Duration(cost.Transmissions)*(cost.Air+ackOfAck(cost))
	}
	if r.relays == radio.UnknownRelays || r.seemsDead(cost) {
		most += cost.SearchAir
	}
	return amount{1, once.Seconds()}, amount{1, most.Seconds()}
}

// refundDue is the last moment at which a packet in flight can give anything back.
func (o *Outbox) refundDue() (due time.Time) {
	for _, t := range o.tries {
		if t == o.modem.writing {
			due = latest(due, t.at.Add(WriteTimeout))
		} else if t.packet.WantAck && t.transmissions == 0 {
			due = latest(due, t.at.Add(time.Duration(t.cost.Transmissions-1)*t.cost.RetryAfter))
		}
	}
	return due
}

// settle charges a packet for what was really sent, once the firmware has stopped: the
// retransmissions for which there was time, and what our radio adds to an acknowledgement.
func (o *Outbox) settle(t *try) {
	r, cost := t.route, t.cost
	if t.transmissions == 0 {
		if t.transmissions = 1; cost.RetryAfter > 0 {
			t.transmissions = min(1+int(o.retryTime(t)/cost.RetryAfter), cost.Transmissions)
		}
		if t.packet.WantAck && (t.relayed || t.acked) {
			r.repeats += (float64(t.transmissions-1) - r.repeats) / 8
		}
	}
	air := time.Duration(t.transmissions) * cost.Air
	if t.packet.Once && r.heardDirect {
		// The radio takes the node for its next hop, tries that first, and acknowledges the answer.
		air = time.Duration(cost.Unasked)*cost.Air + cost.AckAir
	} else if t.acked && r.relays > 0 {
		air += ackOfAck(cost)
	} else if t.acked {
		air += time.Duration((1.05 + r.repeats) * float64(ackOfAck(cost)))
	}
	if t.packet.Reroute || t.packet.Relays == radio.UnknownRelays {
		air += cost.SearchAir
	}
	t.spent.Air, t.spent.Tail, o.budget.unsaved = air, min(t.spent.Tail, o.now.Sub(t.at)+cost.RoundTrip), true
}

// retryTime is how long the firmware's retry timer has run for a packet that has just had its answer.
// It stands still while the radio hears that answer, or sends another packet.
func (o *Outbox) retryTime(t *try) time.Duration {
	run := o.now.Sub(t.at) - t.cost.Air
	if t.relayed {
		run -= t.cost.Air
	} else if t.acked {
		run -= t.cost.AckAir
	}
	for _, later := range o.tries {
		if later.at.After(t.at) && later.at.Add(later.cost.Air).Before(o.now) {
			run -= later.cost.Air
		}
	}
	return max(run, 0)
}

// heard charges the acknowledgement of a message, which the radio repeats about as often as it repeats our texts.
func (o *Outbox) heard(r *route, in Heard) {
	r.found()
	if r.busyUntil = latest(r.busyUntil, o.now.Add(in.Busy)); in.Relays != radio.UnknownRelays {
		r.relays, r.heardDirect = in.Relays, in.Relays == 0
	}
	cost := o.modem.price(0, r.relays)
	repeats := 2 * r.repeats // A neighbour that misses it also sends its text again, which earns another.
	if r.relays > 0 {
		repeats = min(r.repeats, 0.6)
	}
	if cost.RepeatsBlindly {
		repeats += 0.4 // Its text comes again too, whatever the relays do.
	}
	air := cost.AckAir + time.Duration((0.2+repeats)*float64(ackOfAck(cost)))
	if in.Flooded {
		air = cost.HearingAir
	}
	o.budget.spend(&Spending{At: o.now, Node: r.node, Air: min(air, cost.HearingAir), Lifted: o.budget.isLifted(o.now, r.node)})
}
