package meshtastic

import (
	"math"
	"slices"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// TrackSaid implements firmware.Radio. It reads the backlog, so the radio must have no client.
func (r *Radio) TrackSaid() func() bool {
	if len(r.history.order) == 0 {
		return func() bool { return false }
	}
	r.settings.Backlog = math.MaxInt
	said, from := r.history.order[len(r.history.order)-1], len(r.backlog)
	return func() bool {
		return slices.ContainsFunc(r.backlog[min(from, len(r.backlog)):], func(p *wire.Packet) bool {
			data := p.GetDecoded()
			return p.From != r.number && data.GetRequestId() == said.id && packet{data: data}.kind() == "ack"
		})
	}
}

// Beacon implements firmware.Radio.
func (r *Radio) Beacon() { r.announce(wire.Broadcast) }

// Recipient implements firmware.Packet.
func (p packet) Recipient() radio.NodeID {
	if p.to == wire.Broadcast {
		return firmware.Broadcast
	}
	return nodeID(p.to)
}
