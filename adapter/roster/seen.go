package roster

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
)

// seenLimit is how many of a node's packets are remembered: four years of twenty
// a day. One that is forgotten can be played back by anyone who recorded it.
const seenLimit = 32768

// Seen is packet ids, oldest first. A scan of 256 KiB takes microseconds, so it needs no index.
type Seen []uint64

func (s Seen) has(id uint64) bool { return slices.Contains(s, id) }

func (s Seen) full() bool { return len(s) >= seenLimit }

func (s *Seen) add(id uint64) {
	if s.full() {
		*s = slices.Delete(*s, 0, 1)
	}
	*s = append(*s, id)
}

func (s *Seen) remove(id uint64) {
	*s = slices.DeleteFunc(*s, func(seen uint64) bool { return seen == id })
}

// MarshalText packs the ids as varints in base64, since the file is rewritten for every message.
func (s Seen) MarshalText() ([]byte, error) {
	packed := make([]byte, 0, 5*len(s))
	for _, id := range s {
		packed = binary.AppendUvarint(packed, id)
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

// UnmarshalText reads what MarshalText wrote.
func (s *Seen) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*s = nil
	for len(packed) > 0 {
		id, size := binary.Uvarint(packed)
		if size <= 0 {
			return errors.New("the list of seen packets is cut short")
		}
		*s, packed = append(*s, id), packed[size:]
	}
	return nil
}
