package meshtastic

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const (
	maxNodes = 4096
	// The firmware fails a contact whose names are longer.
	maxLongName, maxShortName = 39, 4
)

// node is what the radio listed of a node, and what was heard of it since.
type node struct {
	key radio.Key
	// listed says that the radio's own list is believed to hold key.
	listed   bool
	verified bool
	// A favorite is never dropped from that list, and an ignored node never heard.
	favorite, ignored bool
	restored          time.Time
	trial             *trial
	// refusalDue says that the node may yet refuse our radio's acknowledgement of its last text.
	refusalDue bool

	longName, shortName string
	hardware, role      uint32
	battery             uint32
	position            *radio.Position
	signal              radio.Signal
	lastHeard, located  time.Time
}

// nodeTable holds at most maxNodes, however many numbers strangers make up.
type nodeTable map[uint32]*node

// entry returns the node of that number, adding it if need be.
func (t nodeTable) entry(number uint32) *node {
	if t[number] == nil {
		if len(t) >= maxNodes {
			t.evict()
		}
		t[number] = &node{signal: radio.Signal{Relays: radio.UnknownRelays}}
	}
	return t[number]
}

// evict drops a quarter of the table at once, to sort seldom. Nodes that the
// radio does not list go first, then the longest silent.
func (t nodeTable) evict() {
	numbers := slices.SortedFunc(maps.Keys(t), func(a, b uint32) int {
		switch x, y := t[a], t[b]; {
		case x.listed == y.listed:
			return x.lastHeard.Compare(y.lastHeard)
		case x.listed:
			return 1
		default:
			return -1
		}
	})
	for _, number := range numbers[:maxNodes/4] {
		delete(t, number)
	}
}

// list takes in an entry of the radio's own list.
func (t nodeTable) list(entry *wire.Node, radioClock clock) {
	n := t.entry(entry.GetNumber())
	n.key = keyOf(entry.GetUser().GetPublicKey())
	n.listed, n.verified = !n.key.IsZero(), entry.GetVerified()
	n.favorite, n.ignored = entry.GetFavorite(), entry.GetIgnored()
	n.describe(entry.GetUser())
	n.locate(entry.GetPosition(), clock{}.when(entry.GetPosition().GetTime()))
	n.battery = entry.GetMetrics().GetBattery()
	n.signal.SNR = finite(entry.GetSnr())
	if entry.HopsAway != nil {
		n.signal.Relays = int(min(entry.GetHopsAway(), maxHops))
	}
	n.lastHeard = radioClock.when(entry.GetLastHeard())
}

// announce takes in a node's word about itself. As in the radio, the first key wins.
func (n *node) announce(user *wire.User) {
	if key := keyOf(user.GetPublicKey()); n.key.IsZero() || n.key == key {
		n.key = key
		n.describe(user)
	}
}

func (n *node) describe(user *wire.User) {
	n.longName, n.shortName = clip(user.GetLongName(), maxLongName), clip(user.GetShortName(), maxShortName)
	n.hardware, n.role = user.GetHardware(), user.GetRole()
}

func (n *node) locate(reported *wire.Position, at time.Time) {
	if position := positionOf(reported); position != nil {
		n.position, n.located = position, at
	}
}

// contact is the entry that gives the node that key and leaves the rest as it is.
func (n *node) contact(number uint32, key radio.Key) *wire.Contact {
	id := string(nodeID(number))
	tail := id[len(id)-maxShortName:]
	return &wire.Contact{
		Number: number,
		// Only a verified contact replaces a verified one.
		Verified: n.verified,
		User: &wire.User{
			Id:        []byte(id),
			LongName:  []byte(cmp.Or(n.longName, "Meshtastic "+tail)),
			ShortName: []byte(cmp.Or(n.shortName, tail)),
			Hardware:  n.hardware,
			Role:      n.role,
			PublicKey: key[:],
		},
	}
}

func (t nodeTable) snapshot() []radio.Node {
	nodes := make([]radio.Node, 0, len(t))
	for number, n := range t {
		nodes = append(nodes, radio.Node{
			Contact:   radio.Contact{ID: nodeID(number), Key: n.key},
			Signal:    n.signal,
			Name:      radio.Printable(n.longName),
			LastHeard: n.lastHeard,
			Battery:   int(min(n.battery, 101)),
			Position:  n.position,
			Located:   n.located,
		})
	}
	return nodes
}

// clip returns the valid UTF-8 in name's first limit bytes.
func clip(name []byte, limit int) string {
	return strings.ToValidUTF8(string(name[:min(len(name), limit)]), "")
}

// finite turns what JSON cannot hold into zero.
func finite(value float32) float32 {
	if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
		return 0
	}
	return value
}
