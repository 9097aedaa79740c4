package share

import (
	"crypto/sha256"
	"slices"
	"unicode"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/radio"
)

const (
	inboxSize = 256
	// codeDigits is enough of a pairing code to guess the rest.
	codeDigits = 6
)

// message is a text that is kept for the apps.
type message struct {
	frame []byte
	// private is nil for channel text. It is asked at each reading, since a sender may be allowed later.
	private func(people) bool
	// only, if set, is the one client that may have it.
	only *client
}

// inbox is the latest messages, which each app reads at its own pace. The server's mu guards it.
type inbox struct {
	messages []message
	total    int
	// cursors are where apps left off, by address and name.
	cursors recent[string, int]
}

func (in *inbox) add(m message) {
	in.messages = append(in.messages[max(0, len(in.messages)+1-inboxSize):], m)
	in.total++
}

func (in *inbox) join(c *client, app string) {
	if c.name == "" {
		c.name = c.address.String() + " " + app
		c.cursor, _ = in.cursors.get(c.name)
	}
}

func (in *inbox) leave(c *client) {
	if !c.gone { // One that was dropped has not read what it was sent.
		in.cursors.put(c.name, c.cursor)
	}
}

// next returns nil when the client has read all.
func (in *inbox) next(c *client, people func() people) []byte {
	first := in.total - len(in.messages)
	for c.cursor = max(c.cursor, first); c.cursor < in.total; {
		m := in.messages[c.cursor-first]
		if c.cursor++; (m.only == nil || m.only == c) && (m.private == nil || !m.private(people())) {
			return m.frame
		}
	}
	return nil
}

// people are those who talk to the agent, under every id and key that they may use.
type people struct {
	ids     []radio.NodeID
	keys    []radio.Key
	pairing bool
}

func (s *Server) people() (p people) {
	status := s.status()
	p.pairing = status.Pairing.State == adapter.PairingOpen
	for _, node := range status.Nodes {
		if !node.Allowed {
			continue
		}
		p.ids = append(p.ids, node.ID, node.Renumbered)
		for _, key := range []radio.Key{node.Key, node.FirstKnown} {
			if key.IsZero() {
				continue
			}
			if p.keys = append(p.keys, key); s.driver.IDOfKey != nil {
				p.ids = append(p.ids, s.driver.IDOfKey(key))
			}
		}
	}
	return p
}

// hasKey takes a whole key or its start.
func (p people) hasKey(start []byte) bool {
	return len(start) > 0 && slices.ContainsFunc(p.keys, func(key radio.Key) bool { return slices.Equal(key[:min(len(start), len(key))], start) })
}

// mayBeCode reports whether a text could give away the code of an open pairing window.
func (p people) mayBeCode(text []byte) bool {
	return p.pairing && len(slices.DeleteFunc([]rune(string(text)), func(r rune) bool { return !unicode.IsDigit(r) })) >= codeDigits
}

// standIn replaces a channel's key. Apps tell channels apart by their keys, so each gets its own.
func standIn(key []byte) []byte {
	sum := sha256.Sum256(append([]byte("stand-in "), key...))
	return sum[:min(len(key), len(sum))]
}

// recent is a map that keeps at least its latest recentSize entries, and at most twice as many.
type recent[K comparable, V any] struct{ now, before map[K]V }

const recentSize = 4096

func (r *recent[K, V]) put(key K, value V) {
	if r.now == nil || len(r.now) >= recentSize {
		r.now, r.before = map[K]V{}, r.now
	}
	r.now[key] = value
}

func (r *recent[K, V]) get(key K) (value V, found bool) {
	if value, found = r.now[key]; !found {
		value, found = r.before[key]
	}
	return value, found
}
