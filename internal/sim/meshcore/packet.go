package meshcore

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"time"

	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/radio"
)

var le = binary.LittleEndian

// Payload types, as numbered on the air.
const (
	typeText   = 2
	typeAck    = 3
	typeAdvert = 4
	typePath   = 8
)

// packet is a payload on its way. A flood's path grows by each repeater that
// it crosses; a routed packet's shrinks.
type packet struct {
	payload
	flood bool
	path  string
}

// payload is what a node compares to tell whether it has seen a packet.
type payload struct {
	kind      byte
	from, to  radio.Key
	timestamp uint32
	attempt   byte
	// text is a message, an advertised name, or the path that a path packet teaches.
	text     string
	lat, lon int32
	ack      uint32
	// salt makes equal acknowledgements differ.
	salt uint32
}

func (p packet) size() int {
	encrypted := func(bytes int) int { return 4 + (bytes+15)/16*16 }
	size := 2 + len(p.path)
	switch p.kind {
	case typeText:
		if p.attempt > 3 {
			return size + encrypted(5+len(p.text)+2) // a late attempt's number follows the text
		}
		return size + encrypted(5+len(p.text))
	case typeAck:
		return size + 6
	case typePath:
		return size + encrypted(1+len(p.text)+1+6)
	}
	if p.lat != 0 || p.lon != 0 {
		size += 8
	}
	return size + 32 + 4 + 64 + 1 + len(p.text)
}

// raw is the packet as a radio logs it, with zeros for all that is encrypted.
func (p packet) raw() []byte {
	route := byte(2)
	if p.flood {
		route = 1
	}
	raw := append([]byte{p.kind<<2 | route, byte(len(p.path))}, p.path...)
	switch p.kind {
	case typeAck:
		raw = le.AppendUint32(raw, p.ack)
	case typeText, typePath:
		raw = append(raw, p.to[0], p.from[0])
	}
	return append(raw, make([]byte, p.size()-len(raw))...)
}

func (p payload) ackCode() uint32 {
	sum := sha256.Sum256(slices.Concat(le.AppendUint32(nil, p.timestamp), []byte{p.attempt & 3}, []byte(p.text), p.from[:]))
	return le.Uint32(sum[:])
}

// transceiver is what companions and repeaters have in common.
type transceiver struct {
	air     *medium.Medium
	station *medium.Station
	seen    []payload
}

// isNew is the mesh's only defence against a replay: a list of the last 160 packets.
func (t *transceiver) isNew(p payload) bool {
	if slices.Contains(t.seen, p) {
		return false
	}
	t.seen = append(t.seen[max(0, len(t.seen)-159):], p)
	return true
}

func (t *transceiver) transmit(after time.Duration, p packet) {
	kinds := [...]string{typeText: "text", typeAck: "ack", typeAdvert: "advert", typePath: "path"}
	out := &medium.Outgoing{Bytes: p.size(), Kind: kinds[p.kind], Payload: p}
	if !p.flood {
		out.Priority = 1
	}
	// The firmware talks at once on a free channel, and backs off only from a busy one.
	var tried bool
	out.Delay = func() (pause time.Duration) {
		if tried {
			pause = time.Duration(t.air.Rand.Int64N(int64(360 * time.Millisecond)))
		}
		tried = true
		return pause
	}
	t.air.After(after, func() { t.station.Send(out) })
}
