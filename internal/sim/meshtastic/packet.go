package meshtastic

import (
	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const (
	headerBytes = 16
	sealBytes   = 12
)

// packet is what goes on the air.
type packet struct {
	packetKey
	to, channel        uint32
	hopLimit, hopStart uint32
	wantAck            bool
	// relay sent this copy, and nextHop, unless 0, is the one node asked to repeat it.
	relay, nextHop uint32
	data           *wire.Data
	// seal is nil under the channel's key.
	seal *seal
	// channelKey is its sender's Settings.Channel.
	channelKey uint32
}

type packetKey struct{ from, id uint32 }

// seal stands for public-key encryption: it opens only where both keys match.
type seal struct{ sender, recipient radio.Key }

func (r *Radio) newPacket(to uint32, data *wire.Data, hopLimit uint32, wantAck bool) packet {
	if wantAck && hopLimit == 0 {
		hopLimit = r.settings.LoRa.HopLimit
	}
	data.Bitfield = new(uint32(0))
	return packet{
		packetKey: packetKey{r.number, r.newID()}, to: to, hopLimit: hopLimit, hopStart: hopLimit, wantAck: wantAck,
		data: data, channelKey: r.settings.Channel,
	}
}

func (p packet) size() int {
	if p.seal != nil {
		return headerBytes + sealBytes + proto.Size(p.data)
	}
	return headerBytes + proto.Size(p.data)
}

func (p packet) hopsUsed() uint32 { return p.hopStart - p.hopLimit }

// firstHand reports a copy that came straight from its sender and could go further.
func (p packet) firstHand() bool { return p.hopStart > 0 && p.hopsUsed() == 0 }

func (p packet) reason() wire.Reason {
	routing := &wire.Routing{}
	if p.data.Port == wire.Port_PORT_ROUTING {
		_ = proto.Unmarshal(p.data.Payload, routing) // what does not parse refuses nothing
	}
	return routing.GetReason()
}

func (p packet) kind() string {
	switch p.data.Port {
	case wire.Port_PORT_TEXT:
		return "text"
	case wire.Port_PORT_POSITION:
		return "position"
	case wire.Port_PORT_NODEINFO:
		return "nodeinfo"
	case wire.Port_PORT_TELEMETRY:
		return "telemetry"
	case wire.Port_PORT_ROUTING:
		if p.reason() != wire.Reason_REASON_NONE {
			return "nak"
		}
		return "ack"
	}
	return "data"
}

const historyLength = 200

// history is the packets that a radio has lately seen or sent.
type history struct {
	records map[packetKey]*record
	order   []packetKey
}

type record struct {
	// nextHop is that of the first copy.
	nextHop uint32
	// sent says that this radio transmitted it, and relays lists who else was heard to.
	sent   bool
	relays []uint32
}

func (h *history) note(p packet) (rec *record, seen bool) {
	if rec, seen = h.records[p.packetKey]; seen {
		return rec, true
	}
	if len(h.order) == historyLength {
		delete(h.records, h.order[0])
		h.order = h.order[1:]
	}
	rec = &record{nextHop: p.nextHop}
	h.records[p.packetKey], h.order = rec, append(h.order, p.packetKey)
	return rec, false
}
