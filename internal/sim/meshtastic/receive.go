package meshtastic

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/meshtastic/wire"
)

// The medium has no signal strength, so every packet reports these.
const (
	snr  = 6.25
	rssi = -92
)

func (r *Radio) receive(frame medium.Frame) {
	p := frame.Payload.(packet)
	if r.opaque(p) {
		if p.to != r.number && p.from != r.number {
			r.repeat(p)
		}
		return
	}
	r.postponeRetries(frame.Air, packetKey{})
	readable := r.canRead(p)
	rec, seen := r.history.note(p)
	if !slices.Contains(rec.relays, p.relay) {
		rec.relays = append(rec.relays, p.relay)
	}
	if seen || p.from == r.number {
		r.receiveAgain(p, rec, p.firstHand())
		return
	}
	if readable {
		r.learnRoute(p)
		r.learnNode(p)
	}
	if p.to == r.number || p.to == wire.Broadcast {
		r.show(p, readable)
		if readable && p.data.WantResponse {
			r.respond(p)
		}
	}
	if p.to == r.number {
		r.acknowledge(p, readable)
		return
	}
	if readable && p.data.RequestId != 0 {
		r.settle(packetKey{p.to, p.data.RequestId})
	}
	r.repeat(p)
}

// opaque reports a packet that 2.8 has no key for, its own sealed ones included. It only
// relays such a packet, every copy of it, and neither remembers it nor waits for it.
func (r *Radio) opaque(p packet) bool {
	return r.version >= since28 && !r.canRead(p) && (p.seal != nil || p.channelKey != r.settings.Channel)
}

func (r *Radio) canRead(p packet) bool {
	if p.seal != nil {
		return p.to == r.number && !r.settings.Ham && *p.seal == seal{sender: r.keyOf(p.from), recipient: r.key}
	}
	channelDM := p.to == r.number && p.data.Port == wire.Port_PORT_TEXT
	return p.channelKey == r.settings.Channel && (!channelDM || r.settings.Ham || r.version < sinceNoChannelDM)
}

// respond answers a request for the radio's name and key or its position, or says that nothing reads the port.
func (r *Radio) respond(p packet) {
	switch {
	case p.data.Port == wire.Port_PORT_NODEINFO && r.air.Now().Sub(r.announced) >= 10*time.Minute:
		r.announce(p.from)
	case p.data.Port == wire.Port_PORT_POSITION && p.to == r.number && r.settings.Position != nil:
		r.originate(r.newPacket(p.from, &wire.Data{Port: p.data.Port, Payload: encode(r.settings.Position), RequestId: p.id}, r.hopsToReply(p), false))
	case (p.data.Port == wire.Port_PORT_PRIVATE || p.data.Port == wire.Port_PORT_TEXT) && p.to == r.number:
		r.answer(p.from, p.id, wire.Reason_REASON_NO_RESPONSE, r.hopsToReply(p), false)
	}
}

// receiveAgain handles a copy of a known packet: a relay's echo, or a resend by its sender.
func (r *Radio) receiveAgain(p packet, first *record, resent bool) {
	pending := r.stopRetry(p.packetKey) != nil
	switch {
	case p.from == r.number:
		if pending {
			r.settle(p.packetKey)
			r.answer(r.number, p.id, wire.Reason_REASON_NONE, 0, false)
		}
	case !resent:
		// A radio that was asked by name to relay it still does, though the retry floods.
		if first.nextHop != r.number {
			r.settle(p.packetKey)
		}
	case p.to == r.number:
		if p.wantAck {
			r.answer(p.from, p.id, wire.Reason_REASON_NONE, 0, false)
		}
	case !slices.ContainsFunc(r.station.Queue(), carries(p.packetKey)):
		r.repeat(p)
	}
}

// learnRoute takes a neighbour for the next hop once it has carried both a packet and the answer to it.
func (r *Radio) learnRoute(p packet) {
	request := r.history.records[packetKey{p.to, p.data.RequestId}]
	if request != nil && request.sent && (slices.Contains(request.relays, p.relay) || p.hopsUsed() == 0) {
		r.nextHops[p.from] = p.relay
	}
}

func (r *Radio) learnNode(p packet) {
	node := r.entry(p.from)
	node.Snr, node.LastHeard = snr, r.clock()
	if p.hopStart > 0 {
		node.HopsAway = new(p.hopsUsed())
	}
	if p.data.Port != wire.Port_PORT_NODEINFO {
		return
	}
	user := &wire.User{}
	known := node.User.GetPublicKey()
	// The first key wins.
	if proto.Unmarshal(p.data.Payload, user) == nil && (len(known) == 0 || slices.Equal(known, user.PublicKey)) {
		node.User = user
	}
}

func (r *Radio) show(p packet, readable bool) {
	shown := &wire.Packet{
		From: p.from, To: p.to, Id: p.id, Channel: p.channel, WantAck: p.wantAck,
		HopLimit: p.hopLimit, HopStart: p.hopStart, NextHop: p.nextHop & 0xFF, RelayNode: p.relay & 0xFF,
		RxTime: r.clock(), RxSnr: snr, RxRssi: rssi,
		Body: &wire.Packet_Decoded{Decoded: p.data},
	}
	if r.version >= sinceTransport {
		shown.Transport = wire.Transport_TRANSPORT_LORA
	}
	switch {
	case !readable:
		shown.Body = &wire.Packet_Encrypted{Encrypted: make([]byte, p.size()-headerBytes)}
		if p.seal == nil {
			shown.Channel = 8 + p.channelKey // the channel's hash, which stays in place of its index
		}
	case p.seal != nil:
		shown.PkiEncrypted, shown.PublicKey = true, p.seal.sender[:]
	}
	if readable && p.data.Port == wire.Port_PORT_TEXT {
		r.setup.Shown(nodeID(r.number), r.text(p.from, p.to, p.data))
	}
	r.toClient(shown)
}

func (r *Radio) acknowledge(p packet, readable bool) {
	reply := func(reason wire.Reason, hopLimit uint32, wantAck bool) {
		r.answer(p.from, p.id, reason, hopLimit, wantAck)
	}
	switch {
	case !p.wantAck:
		if p.nextHop == r.number && p.hopLimit > 0 { // or the last relay would try again
			reply(wire.Reason_REASON_NONE, 0, false)
		}
	case !readable && p.seal != nil && r.keyOf(p.from).IsZero():
		reply(wire.Reason_REASON_SENDER_KEY_UNKNOWN, r.hopsToReply(p), false)
	case !readable:
		reply(wire.Reason_REASON_UNDECRYPTABLE, r.hopsToReply(p), false)
	case p.data.RequestId == 0:
		reply(wire.Reason_REASON_NONE, r.hopsToReply(p), p.data.Port == wire.Port_PORT_TEXT && r.version >= sinceReliableAck)
	case p.firstHand() || p.nextHop != 0: // an ACK's last sender will hear no relay, so it needs an answer
		reply(wire.Reason_REASON_NONE, 0, false)
	}
	if readable && p.data.RequestId != 0 {
		r.settle(packetKey{r.number, p.data.RequestId})
	}
	if readable && p.reason() == wire.Reason_REASON_SENDER_KEY_UNKNOWN {
		r.announce(p.from)
	}
}

func (r *Radio) hopsToReply(p packet) uint32 {
	if p.hopStart == 0 {
		return 0
	}
	return max(p.hopsUsed(), min(p.hopsUsed()+2, r.settings.LoRa.HopLimit))
}
