package meshcore

import (
	"cmp"
	"math"
	"time"

	"radio-dm-gateway/radio"
)

// remembered is how many texts, and how many tries, a session keeps track of.
const remembered = 4096

// outbox is what this session has sent.
type outbox struct {
	stamps recent[textKey, stamp]
	// usedIDs are those of texts in both directions. Another text under one would look like a copy or a reflection.
	usedIDs recent[uint64, struct{}]
	tries   recent[uint32, try]
	// returnHops is of the last path return logged since a text was sent. A flood's acknowledgement comes inside one.
	returnHops int
}

// textKey is shared by all the tries of one text.
type textKey struct{ first, content uint64 }

type stamp struct {
	timestamp uint32
	attempt   byte
}

// try is a packet whose acknowledgement has not come.
type try struct {
	ticket uint64
	to     radio.Key
	// hops is of the stored path that it took, or zero for a flood.
	hops int
	// timeout is nil if no acknowledgement was asked for.
	timeout *time.Timer
}

// nextStamp gives every try of a text one timestamp, on any connection, so that
// an app shows it once. No attempt is repeated: the mesh drops a packet that it has seen.
func (o *outbox) nextStamp(key textKey, to radio.Key, packet radio.Packet) stamp {
	if last, found := o.stamps.get(key); found && last.attempt < math.MaxUint8 {
		return stamp{last.timestamp, last.attempt + 1}
	}
	for timestamp := uint32(cmp.Or(packet.Since, time.Now()).Unix()); ; timestamp++ {
		_, used := o.usedIDs.get(messageID(to, timestamp, packet.Text))
		// A reader like this one would doubt a text in the form of a path return.
		if !used && !couldBePathReturn(timestamp, packet.Text, cipherBytes(len(packet.Text))) {
			return stamp{timestamp, byte(packet.Attempt)}
		}
	}
}

// recent is a map that forgets old entries, but never the last remembered ones.
type recent[K comparable, V any] struct{ newer, older map[K]V }

func (r *recent[K, V]) put(key K, value V) {
	if r.newer == nil || len(r.newer) >= remembered {
		r.newer, r.older = map[K]V{}, r.newer
	}
	r.newer[key] = value
}

func (r *recent[K, V]) get(key K) (V, bool) {
	value, found := r.newer[key]
	if !found {
		value, found = r.older[key]
	}
	return value, found
}

func (r *recent[K, V]) delete(key K) {
	delete(r.newer, key)
	delete(r.older, key)
}
