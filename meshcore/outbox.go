package meshcore

import (
	"math"
	"time"

	"radio-dm-gateway/radio"
)

// remembered is how many texts, and how many tries, a session keeps track of.
const remembered = 4096

// outbox is what this session has sent.
type outbox struct {
	lastTimestamp uint32
	stamps        recent[textKey, stamp]
	tries         recent[uint32, try]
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

// nextStamp keeps a text's timestamp, by which the reader knows a retry, and
// never repeats an attempt under it, since the mesh drops a packet that it has seen.
func (o *outbox) nextStamp(key textKey, text string) stamp {
	if last, found := o.stamps.get(key); found && last.attempt < math.MaxUint8 {
		return stamp{last.timestamp, last.attempt + 1}
	}
	o.lastTimestamp = max(o.lastTimestamp+1, uint32(time.Now().Unix()))
	for couldBePathReturn(o.lastTimestamp, text, cipherBytes(len(text))) { // which a reader like this one would drop
		o.lastTimestamp++
	}
	return stamp{timestamp: o.lastTimestamp}
}

// follow dates our next text after a message whose sender's clock is about right. An
// answer in the same words and second would look, to both ends, like a reflection.
func (o *outbox) follow(timestamp uint32) {
	if int64(timestamp) <= time.Now().Add(time.Minute).Unix() {
		o.lastTimestamp = max(o.lastTimestamp, timestamp)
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
