package meshtastic

import (
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const (
	// A radio that does not mark the end of its backlog has finished after this
	// much silence, or this long after the handshake on a mesh that is never silent.
	backlogSilence = time.Second
	backlogLimit   = 5 * time.Second
	// clockSlack covers whole-second stamps and the time that the handshake spent in transit.
	clockSlack = 5 * time.Second
)

// backlog tells the packets that waited in the radio from those heard since the handshake.
type backlog struct {
	start, lastFrame time.Time
	over             bool
	// endID is the request whose response follows the last packet that waited.
	endID uint32
	// clockSetTo is the time that this session gave the radio, if it did.
	clockSetTo uint32
}

// advance is called with every frame after the handshake.
func (b *backlog) advance(frame *wire.FromRadio) {
	if b.over {
		return
	}
	b.over = time.Since(b.lastFrame) >= backlogSilence || time.Since(b.start) >= backlogLimit ||
		b.endID != 0 && frame.GetPacket().GetDecoded().GetRequestId() == b.endID
	b.lastFrame = time.Now()
}

// date reports whether a packet with that stamp waited, and for how long.
// Stamps are compared only with the radio's own clock, which may be wrong.
func (b *backlog) date(stamp uint32, radioClock clock) (waited bool, age time.Duration) {
	switch {
	case b.over, b.clockSetTo != 0 && stamp >= b.clockSetTo && stamp-b.clockSetTo <= uint32(backlogLimit/time.Second):
		return false, 0
	case stamp == 0, radioClock.seconds == 0, radioClock.since(stamp) < -clockSlack:
		return true, radio.UnknownAge
	default:
		return true, max(0, radioClock.since(stamp))
	}
}
