package meshtastic

import (
	"maps"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// The methods in this file are for tests. Each takes the medium's lock itself.

// Configure changes the radio's settings. A client learns of it at its next handshake.
func (r *Radio) Configure(change func(*Settings)) {
	r.air.Do(func() { change(&r.settings) })
}

// Rekey gives the radio a new key, and on 2.8 a new number with it. It tells nobody until Announce.
func (r *Radio) Rekey() (contact radio.Contact) {
	r.air.Do(func() {
		_, key := identity(r.air.Rand.Uint64(), r.name)
		r.become(r.number, key)
		contact = r.Contact()
	})
	return contact
}

// Erase is a factory reset: Rekey, with the list of nodes emptied and a reboot.
func (r *Radio) Erase() radio.Contact {
	contact := r.Rekey()
	r.air.Do(func() {
		clear(r.nodes)
		r.Reboot()
	})
	return contact
}

// UpdateTo28 installs firmware 2.8, which keeps the radio's key and numbers it by that key, and reboots.
func (r *Radio) UpdateTo28() (contact radio.Contact) {
	r.air.Do(func() {
		r.version = since28
		r.become(r.number, r.key)
		r.Reboot()
		contact = r.Contact()
	})
	return contact
}

// Overflow drops each node that strangers can push out of a full list.
func (r *Radio) Overflow() {
	r.air.Do(func() {
		maps.DeleteFunc(r.nodes, func(_ uint32, node *wire.Node) bool { return !node.Favorite && !node.Verified })
	})
}

// Announce broadcasts the radio's name and key.
func (r *Radio) Announce() {
	r.air.Do(func() { r.announce(wire.Broadcast) })
}

// Forget drops a node from the radio's list, as a full list does.
func (r *Radio) Forget(node radio.NodeID) {
	r.air.Do(func() { delete(r.nodes, numberOf(node)) })
}

// Locate gives a node a position in the radio's list.
func (r *Radio) Locate(node radio.NodeID, position *wire.Position) {
	r.air.Do(func() { r.entry(numberOf(node)).Position = position })
}

// KeyOf is the key that the radio's list holds for a node.
func (r *Radio) KeyOf(node radio.NodeID) (key radio.Key) {
	r.air.Do(func() { key = r.keyOf(numberOf(node)) })
	return key
}

// SetClock gives the radio the time, as GPS would.
func (r *Radio) SetClock(now time.Time) {
	r.air.Do(func() { r.setClock(uint32(now.Unix())) })
}

// Inject hands any packet, as it stands, to the radio's client or its backlog.
func (r *Radio) Inject(packet *wire.Packet) {
	r.air.Do(func() { r.toClient(packet) })
}

// Submit sends a packet as if a client had written it, but free of a connection's limits.
func (r *Radio) Submit(packet *wire.Packet) {
	r.air.Do(func() {
		r.reportHanded(packet)
		r.sendForClient(packet)
	})
}
