package meshtastic

import (
	"slices"
	"time"

	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/meshtastic/wire"
)

// relayWindow is in slots. Firmware takes it from the packet's SNR: 8 at -20 dB, and this from 4 to 9 dB.
const relayWindow = 128

// retry is a packet that goes again unless something shows that it got on.
type retry struct {
	packet packet
	// left counts the retransmissions to come.
	left  int
	due   time.Time
	timer *medium.Event
}

// originate sends one of the radio's own packets, and returns the result for a queue status.
func (r *Radio) originate(p packet) wire.Reason {
	if p.to != wire.Broadcast {
		p.nextHop = r.nextHops[p.to]
	}
	if p.wantAck {
		r.retransmit(p, 2)
	} else if p.nextHop != 0 && p.hopLimit > 0 {
		r.retransmit(p, 1)
	}
	return r.transmit(p)
}

// repeat relays another node's packet if this radio should.
func (r *Radio) repeat(p packet) {
	if p.hopLimit == 0 || p.nextHop != 0 && p.nextHop != r.number || !r.relaysAll && p.to != wire.Broadcast {
		return
	}
	p.hopLimit--
	if p.nextHop != 0 && !r.opaque(p) {
		if p.nextHop = r.nextHops[p.to]; p.nextHop != 0 && (p.hopLimit > 0 || p.wantAck) {
			r.retransmit(p, 1)
		}
	}
	r.transmit(p)
}

func (r *Radio) transmit(p packet) wire.Reason {
	switch {
	case r.settings.LoRa.Region == 0 || !r.settings.LoRa.TxEnabled:
		return wire.Reason_REASON_KEY_MISMATCH // the firmware's "disabled" has the same number
	case r.dutyWait() > 0:
		return wire.Reason_REASON_DUTY_LIMIT
	case len(r.station.Queue()) >= queueCapacity:
		return wire.Reason_REASON_QUEUE_FULL
	}
	p.relay = r.number
	if p.from == r.number || !r.opaque(p) {
		rec, _ := r.history.note(p)
		rec.sent = true
	}
	out := &medium.Outgoing{Bytes: p.size(), Kind: p.kind(), Payload: p, Delay: r.relayDelay, Yields: true}
	if p.from == r.number {
		out.Delay = r.ownDelay
		r.postponeRetries(r.air.Modem.Airtime(out.Bytes), p.packetKey)
	}
	if p.data.Port == wire.Port_PORT_ROUTING {
		out.Priority = 1
	}
	r.station.Send(out)
	return wire.Reason_REASON_NONE
}

func (r *Radio) slots(count int) time.Duration {
	slot := r.air.Modem.Symbol()*5/2 + 7600*time.Microsecond
	return time.Duration(count) * slot.Truncate(time.Millisecond)
}

// window is the contention window in slots, which widens as the channel fills.
func (r *Radio) window() int { return 8 << int(5*r.station.Utilisation()) }

func (r *Radio) ownDelay() time.Duration   { return r.slots(r.air.Rand.IntN(r.window())) }
func (r *Radio) relayDelay() time.Duration { return r.slots(16 + r.air.Rand.IntN(relayWindow)) }

func (r *Radio) retransmit(p packet, times int) {
	r.stopRetry(p.packetKey)
	wait := 2*r.air.Modem.Airtime(p.size()) + r.slots(r.window()+48) + 4500*time.Millisecond
	again := &retry{packet: p, left: times, due: r.air.Now().Add(wait)}
	again.timer = r.air.After(wait, func() { r.retryNow(again) })
	r.retries = append(r.retries, again)
}

func (r *Radio) retryNow(again *retry) {
	p := again.packet
	if postponed := again.due.Sub(r.air.Now()); postponed > 0 {
		again.timer = r.air.After(postponed, func() { r.retryNow(again) })
		return
	}
	if again.left == 0 {
		r.stopRetry(p.packetKey)
		if p.from == r.number {
			r.answer(r.number, p.id, wire.Reason_REASON_UNANSWERED, 0, false)
		}
		return
	}
	if again.left == 1 { // the last try floods
		p.nextHop = 0
		delete(r.nextHops, p.to)
	}
	r.retransmit(p, again.left-1)
	r.transmit(p)
}

// postponeRetries allows for air in which no acknowledgement could have come.
func (r *Radio) postponeRetries(by time.Duration, except packetKey) {
	for _, again := range r.retries {
		if again.packet.packetKey != except {
			again.due = again.due.Add(by)
		}
	}
}

// stopRetry returns the retry that it ended, or nil.
func (r *Radio) stopRetry(key packetKey) *retry {
	i := slices.IndexFunc(r.retries, func(again *retry) bool { return again.packet.packetKey == key })
	if i < 0 {
		return nil
	}
	again := r.retries[i]
	again.timer.Cancel()
	r.retries = slices.Delete(r.retries, i, i+1)
	return again
}

// settle ends all work on a packet, the first copy in the queue included.
func (r *Radio) settle(key packetKey) {
	r.stopRetry(key)
	if i := slices.IndexFunc(r.station.Queue(), carries(key)); i >= 0 {
		first := r.station.Queue()[i]
		r.station.Withdraw(func(out *medium.Outgoing) bool { return out == first })
	}
}

func carries(key packetKey) func(*medium.Outgoing) bool {
	return func(out *medium.Outgoing) bool { return out.Payload.(packet).packetKey == key }
}

// answer sends an ACK or a NAK. One for the radio's own number goes only to its client.
func (r *Radio) answer(to, request uint32, reason wire.Reason, hopLimit uint32, wantAck bool) {
	data := &wire.Data{Port: wire.Port_PORT_ROUTING, Payload: encode(&wire.Routing{Reason: &reason}), RequestId: request}
	if to == r.number {
		r.toClient(&wire.Packet{From: to, To: to, Id: r.newID(), RxTime: r.clock(), Body: &wire.Packet_Decoded{Decoded: data}})
	} else {
		r.originate(r.newPacket(to, data, hopLimit, wantAck))
	}
}

// announce sends the radio's name and key, at most once a minute.
func (r *Radio) announce(to uint32) {
	if r.air.Now().Sub(r.announced) < time.Minute {
		return
	}
	r.announced = r.air.Now()
	p := r.newPacket(to, &wire.Data{Port: wire.Port_PORT_NODEINFO, Payload: encode(r.user())}, r.settings.LoRa.HopLimit, false)
	r.tell(r.queueStatus(p.id, r.originate(p)))
}
