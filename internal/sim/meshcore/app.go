package meshcore

import (
	"slices"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/radio"
)

// TrackSaid implements firmware.Radio. Codes name no text, so that of a later one counts too.
func (r *Radio) TrackSaid() func() bool {
	said := r.air.Now()
	return func() bool {
		return slices.ContainsFunc(r.awaited, func(ack *awaited) bool { return ack.done && !ack.sent.Before(said) })
	}
}

// Beacon implements firmware.Radio.
func (r *Radio) Beacon() { r.advertise([]byte{1}) }

// Recipient implements firmware.Packet.
func (p packet) Recipient() radio.NodeID {
	switch p.kind {
	case typeAdvert:
		return firmware.Broadcast
	case typeAck:
		return ""
	}
	return idOf(p.to)
}
