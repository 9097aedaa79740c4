// Package roster decides who is heard: the allowed nodes, their keys, the
// packets that they have sent and pairing. It alone makes a Recipient. It has
// no clock and does no I/O.
package roster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

// Pins is what is stored of the nodes and of our own radio.
type Pins struct {
	Nodes []Pin `json:"nodes"`
	// Base is our radio as the nodes last knew it.
	Base radio.Contact `json:"base,omitzero"`
}

// Pin is what the owner, or a first message, has settled about a node.
type Pin struct {
	Node radio.NodeID `json:"node"`
	Key  radio.Key    `json:"key,omitzero"`
	// FirstKnown is the key that the first message must have to become Key.
	FirstKnown radio.Key `json:"first_known,omitzero"`
	// Renumbered is the id that newer firmware has given it, under the same key.
	Renumbered radio.NodeID `json:"renumbered,omitempty"`
	// Added allows a node that the settings do not list; Revoked refuses one even if they do.
	Added   bool `json:"added,omitempty"`
	Revoked bool `json:"revoked,omitempty"`
	// Guest, if set, is how it became one.
	Guest string `json:"guest,omitempty"`
}

// node is one that the owner has named.
type node struct {
	pin Pin
	// before is the pin that the disk holds, while a new key is on its way there.
	before *Pin
	// listed says that the settings allow it, with listedKey if they pin one.
	listed      bool
	listedKey   radio.Key
	listedGuest bool
	// offered is the last other key claimed for its id. It proves nothing.
	offered radio.Key
	Packets
	// doubted are the latest packets that ran unproved. A forger must not be able to push out the others.
	doubted Seen
	last    LastMessage
}

// key is the only one that is ever written to. It is zero until there is one.
func (n *node) key() radio.Key { return cmp.Or(n.listedKey, n.pin.Key) }

// expectedKey is the one that its messages must have. While it is zero, any will do.
func (n *node) expectedKey() radio.Key { return cmp.Or(n.key(), n.pin.FirstKnown) }

func (n *node) allowed() bool { return (n.listed || n.pin.Added) && !n.pin.Revoked }

// Roster is the nodes of one radio.
type Roster struct {
	Pairing Pairing
	driver  radio.Driver
	// program is what the owner types to run our commands.
	program string
	// self is our radio now, and base as the nodes last knew it.
	self, base radio.Contact
	nodes      map[radio.NodeID]*node
	// byKeyID finds a pinned node by the id that newer firmware would give it.
	byKeyID map[radio.NodeID]*node
	// foreign pins were stored under another family of radios, and are kept for its return.
	foreign []Pin
}

// New joins the settings' list with the stored pins.
func New(driver radio.Driver, program string, listed []radio.Contact, pins Pins) *Roster {
	r := &Roster{driver: driver, program: program, base: pins.Base, nodes: map[radio.NodeID]*node{}, byKeyID: map[radio.NodeID]*node{}}
	for _, contact := range listed {
		n := r.node(contact.ID)
		n.listed, n.listedKey = true, contact.Key
		r.setPin(n, n.pin)
	}
	for _, pin := range pins.Nodes {
		if contact, err := driver.ParseNode(string(pin.Node)); err != nil || contact.ID != pin.Node {
			r.foreign = append(r.foreign, pin)
		} else {
			r.setPin(r.node(pin.Node), pin.restored())
		}
	}
	return r
}

// node returns a new one, not yet in the roster, for an unknown id.
func (r *Roster) node(id radio.NodeID) *node {
	if n := r.nodes[id]; n != nil {
		return n
	}
	return &node{pin: Pin{Node: id}, last: LastMessage{Signal: radio.Signal{Relays: radio.UnknownRelays}}}
}

func (r *Roster) setPin(n *node, pin Pin) {
	n.pin, r.nodes[pin.Node] = pin, n
	if r.driver.IDOfKey != nil && !n.key().IsZero() {
		r.byKeyID[r.driver.IDOfKey(n.key())] = n
	}
}

// allowed returns nil for anyone else, our own radio included.
func (r *Roster) allowed(id radio.NodeID) *node {
	if n := r.nodes[id]; n != nil && n.allowed() && id != r.self.ID {
		return n
	}
	return nil
}

// Allows reports whether the owner allows that node.
func (r *Roster) Allows(id radio.NodeID) bool { return r.allowed(id) != nil }

// IDs are those of all named nodes, forgotten ones too, in order.
func (r *Roster) IDs() []radio.NodeID { return slices.Sorted(maps.Keys(r.nodes)) }

// Recipient is an allowed node's address and pinned key. Nothing else can be written to.
type Recipient struct{ contact radio.Contact }

// Contact is zero if there is no such recipient.
func (r Recipient) Contact() radio.Contact { return r.contact }

// Recipient returns the zero one for a node that is not allowed, or whose key is not pinned and saved.
func (r *Roster) Recipient(id radio.NodeID) Recipient {
	n := r.allowed(id)
	if n == nil || n.key().IsZero() || n.before != nil && n.before.Key != n.pin.Key && n.listedKey.IsZero() {
		return Recipient{}
	}
	return Recipient{radio.Contact{ID: cmp.Or(n.pin.Renumbered, id), Key: n.key()}}
}

// Known is the contact that our radio should hold for an allowed node. It has no key while none is pinned and the first is in doubt.
func (r *Roster) Known(id radio.NodeID) radio.Contact {
	if n := r.allowed(id); n != nil && (!n.key().IsZero() || n.offered.IsZero()) {
		return radio.Contact{ID: cmp.Or(n.pin.Renumbered, id), Key: n.expectedKey()}
	}
	return radio.Contact{}
}

// Pins returns what is to be stored.
func (r *Roster) Pins() Pins {
	pins := Pins{Nodes: []Pin{}, Base: r.base}
	for _, id := range r.IDs() {
		if pin := r.nodes[id].stored(); pin != (Pin{Node: id}) {
			pins.Nodes = append(pins.Nodes, pin)
		}
	}
	pins.Nodes = append(pins.Nodes, r.foreign...)
	return pins
}

// Saved settles a node's new pin, and takes it back if the disk would not hold it.
func (r *Roster) Saved(id radio.NodeID, err error) (takenBack bool) {
	n := r.node(id)
	if takenBack = n.before != nil && err != nil; takenBack {
		r.setPin(n, *n.before)
	}
	n.before = nil
	return takenBack
}

// LinkUp notes our own radio, and reports whether the pins are to be saved.
func (r *Roster) LinkUp(self radio.Contact) (save bool) {
	hasGuests := slices.ContainsFunc(r.IDs(), func(id radio.NodeID) bool { return r.nodes[id].listedGuest })
	if r.self = self; r.BaseKeyChanged() || r.base == self {
		return hasGuests
	}
	r.base = self
	return hasGuests || slices.ContainsFunc(r.IDs(), func(id radio.NodeID) bool { return !r.nodes[id].key().IsZero() })
}

// BaseKeyChanged reports whether our radio has a new key that no node has used yet.
func (r *Roster) BaseKeyChanged() bool {
	return r.base.ID == r.self.ID && !r.base.Key.IsZero() && r.base.Key != r.self.Key
}

// Trust allows a node and pins its key, until Saved. With no key it keeps the
// pin, or takes the suggested one, or leaves it to the first message. Only a key
// that the owner gives replaces a pin, and then all that the old one had under way must end.
func (r *Roster) Trust(contact radio.Contact, suggested radio.Key) (pinned radio.Contact, replaced bool, err error) {
	n := r.node(contact.ID)
	key := cmp.Or(contact.Key, n.key(), suggested)
	switch {
	case contact.Key.IsZero() && !n.offered.IsZero() && n.allowed():
		return contact, false, fmt.Errorf("a second key has been claimed for %s. Compare that key with the one the node shows, then run: %s",
			contact.ID, words.TrustCommand(r.program, radio.Contact{ID: contact.ID, Key: n.offered}))
	case contact.ID == r.self.ID:
		return contact, false, fmt.Errorf("%s is the gateway's own radio", contact.ID)
	case !n.listedKey.IsZero() && n.listedKey != key:
		return contact, false, fmt.Errorf("allowed_nodes pins another key for %s: change it there", contact.ID)
	}
	// A listed node is not also added, so that taking it off the list is enough.
	next := Pin{Node: contact.ID, Key: key, Added: !n.listed, Guest: n.pin.Guest}
	if replaced = !n.key().IsZero() && n.key() != key; !replaced {
		next.Renumbered = n.pin.Renumbered
	}
	if key.IsZero() {
		next.FirstKnown = n.pin.FirstKnown
	}
	n.before, n.offered, n.last.Unreadable = cmp.Or(n.before, new(n.pin)), radio.Key{}, ""
	r.setPin(n, next)
	return radio.Contact{ID: contact.ID, Key: key}, replaced, nil
}

// Forget refuses a node at once, even one that the settings list, until it is trusted again.
func (r *Roster) Forget(id radio.NodeID, hasTexts bool) error {
	n := r.node(id)
	if !n.listed && n.pin == (Pin{Node: id}) && !hasTexts {
		return fmt.Errorf("%s is neither allowed nor pinned", id)
	}
	n.before, n.offered = nil, radio.Key{}
	r.setPin(n, Pin{Node: id, Revoked: true})
	return nil
}

// Node is one that the owner has named, as the owner sees it.
type Node struct {
	radio.Contact
	Allowed bool `json:"allowed"`
	Guest   bool `json:"guest,omitempty"`
	// Listed says that the settings name it; Forgotten that the owner has refused it since.
	Listed    bool `json:"listed"`
	Forgotten bool `json:"forgotten,omitempty"`
	// Renumbered is its id on the air, if newer firmware has changed that.
	Renumbered radio.NodeID `json:"renumbered,omitempty"`
	// FirstKnown, while no key is pinned, is the one that the node's first message must have.
	FirstKnown radio.Key `json:"first_known_key,omitzero"`
	// OfferedKey has been claimed for this id and differs from the pin, or from FirstKnown.
	OfferedKey radio.Key `json:"offered_key,omitzero"`
	LastMessage
}

// Node describes one.
func (r *Roster) Node(id radio.NodeID) Node {
	n := r.node(id)
	shown := Node{
		Contact: radio.Contact{ID: id, Key: n.key()}, Allowed: n.allowed(), Guest: n.guest(), Listed: n.listed, Forgotten: n.pin.Revoked,
		Renumbered: n.pin.Renumbered, OfferedKey: n.offered, LastMessage: n.last,
	}
	if shown.Key.IsZero() {
		shown.FirstKnown = n.pin.FirstKnown
	}
	return shown
}
