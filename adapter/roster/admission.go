package roster

import (
	"cmp"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/internal/text/command"
	"radio-dm-gateway/radio"
)

// doubtedLimit is how many of a node's unproved packets are remembered.
const doubtedLimit = 64

// LastMessage is what a node's latest message showed.
type LastMessage struct {
	LastContact time.Time    `json:"last_contact,omitzero"`
	Signal      radio.Signal `json:"signal"`
	// Unreadable is why a later one that bore its id could not be taken for its own.
	Unreadable event.Reason `json:"unreadable,omitempty"`
}

// Verdict is what becomes of a packet.
type Verdict struct {
	// Node is the allowed node whose key it bears, which may have another id on the air.
	Node radio.NodeID
	Text string
	// Refusal is why it goes no further. Advice, if set, is the likelier cause, and Claimed the key that would mend it.
	Refusal, Advice event.Reason
	Claimed         radio.Key
	// Doubt, if set, says that it goes on although a stranger could have made it.
	Doubt event.Reason
	// SavePins says that it changed them, and counts only once they are Saved.
	SavePins bool
	// Pairs says that it held the pairing code.
	Pairs bool
}

// Admit decides whether a message is heard. One that is, is seen from here on, even if it is not run.
func (r *Roster) Admit(now time.Time, packet radio.Message) Verdict {
	v, n := Verdict{Text: command.Clean(packet.Text)}, r.sender(packet)
	known := n != nil && cmp.Or(n.expectedKey(), packet.Key) == packet.Key
	switch doubted := packet.Proof == radio.Damaged || packet.Proof == radio.Forgeable; {
	case packet.Proof != radio.Proved && !doubted:
		return r.unproved(now, n, packet)
	case doubted:
		v.Doubt = event.Reason(packet.Proof)
	}
	if packet.Key.IsZero() || packet.From == r.self.ID {
		return Verdict{Refusal: cmp.Or(v.Doubt, event.Unproved)}
	}
	switch pairs, again := r.Pairing.guess(now, packet, v.Text, known); {
	case pairs:
		return Verdict{Pairs: true, Text: v.Text}
	case again:
		return Verdict{Refusal: event.SeenBefore}
	case v.Doubt != "" && (!known || n.key().IsZero()):
		return Verdict{Refusal: v.Doubt}
	case n == nil:
		return Verdict{Refusal: event.Stranger, Claimed: packet.Key}
	case !known:
		n.offered, n.last.Unreadable = packet.Key, event.KeyChanged
		return Verdict{Refusal: event.KeyChanged, Claimed: packet.Key}
	}

	switch v.Node = n.pin.Node; {
	case n.Echoes.has(packet.ID):
		v.Refusal = event.Reason(radio.Reflected)
	case n.Seen.has(packet.ID) || n.doubted.has(packet.ID):
		v.Refusal = event.SeenBefore
	case packet.Reaction:
		v.Refusal = event.Reaction
	case v.Text == "":
		v.Refusal = event.Unreadable
	case v.Doubt == "":
		v.SavePins = r.accept(now, n, packet)
	default:
		n.last.Unreadable = v.Doubt
	}
	return v
}

// sender is the allowed node that a packet claims to be from: by its id, or by the one that its pinned key gives it.
func (r *Roster) sender(packet radio.Message) *node {
	if named := r.nodes[packet.From]; named != nil && (named.allowed() || named.pin.Revoked) {
		return r.allowed(packet.From)
	}
	n := r.byKeyID[packet.From]
	if n == nil || n.key() != packet.Key && n.pin.Renumbered != packet.From {
		return nil
	}
	return r.allowed(n.pin.Node)
}

func (r *Roster) unproved(now time.Time, n *node, packet radio.Message) Verdict {
	v := Verdict{Refusal: event.Reason(packet.Proof)}
	switch {
	case packet.Proof != radio.Undecryptable:
		return v
	case r.Pairing.open(now):
		v.Advice = event.KeyOnItsWay
	case n != nil && r.BaseKeyChanged():
		v.Advice = event.BaseKeyChanged
	case n != nil && !n.offered.IsZero():
		v.Advice, v.Claimed = event.KeyChanged, n.offered
	case n != nil && !n.key().IsZero():
		v.Advice = event.KeyEvicted
	default:
		v.Advice = event.KeyUnknown
	}
	if n != nil {
		n.last.Unreadable = v.Advice
	}
	return v
}

// accept reports whether the pins have changed.
func (r *Roster) accept(now time.Time, n *node, packet radio.Message) bool {
	n.Seen.add(packet.ID)
	n.last = LastMessage{LastContact: now, Signal: packet.Signal}
	pin, base := n.pin, r.base
	if pin.Renumbered, r.base = "", r.self; packet.From != pin.Node {
		pin.Renumbered = packet.From
	}
	if n.key().IsZero() {
		pin.Key, n.before = packet.Key, cmp.Or(n.before, new(n.pin))
	}
	changed := pin != n.pin || base != r.base || n.before != nil
	r.setPin(n, pin)
	return changed
}

// Paired notes the message by which a node has just been trusted.
func (r *Roster) Paired(now time.Time, packet radio.Message) {
	r.accept(now, r.node(packet.From), packet)
}

// Ran notes a doubted packet that took effect, so that no copy of it does.
func (r *Roster) Ran(id radio.NodeID, packet uint64) {
	n := r.node(id)
	n.last.Unreadable = ""
	n.doubted = append(n.doubted[max(0, len(n.doubted)+1-doubtedLimit):], packet)
}

// Unsee lets a packet run again that the host refused.
func (r *Roster) Unsee(id radio.NodeID, packet uint64) { r.node(id).Seen.remove(packet) }

// Echo notes the id that our own text would have if it were played back, and reports whether it is new.
func (r *Roster) Echo(id radio.NodeID, packet uint64) bool {
	n := r.node(id)
	if n.Echoes.has(packet) {
		return false
	}
	n.Echoes.add(packet)
	return true
}

// Overhear takes any packet's sender and the key announced in it, or that our radio holds.
// It returns the allowed node, if it is one, and whether the pins are to be saved.
// The first key is remembered: a radio forgets nodes when strangers fill its
// list, and would then take anyone's key for one that has not written yet.
func (r *Roster) Overhear(contact radio.Contact) (id radio.NodeID, save bool) {
	n := r.sender(radio.Message{From: contact.ID})
	if n == nil {
		return "", false
	}
	switch expected := n.expectedKey(); {
	case contact.Key.IsZero() || contact.Key == expected:
	case expected.IsZero():
		n.pin.FirstKnown, save = contact.Key, true
	default:
		n.offered = contact.Key
	}
	return n.pin.Node, save
}

// Packets is what is stored of a node's packets.
type Packets struct {
	Seen Seen `json:"packets"`
	// Echoes are our own texts to the node, by the ids that they would come back with.
	Echoes Seen `json:"echoes,omitempty"`
}

// Packets returns what is to be stored.
func (r *Roster) Packets(id radio.NodeID) Packets {
	n := r.node(id)
	return Packets{slices.Clone(n.Seen), slices.Clone(n.Echoes)}
}

// Restore gives a named node what was stored.
func (r *Roster) Restore(id radio.NodeID, packets Packets) { r.node(id).Packets = packets }

// Replayable reports whether a recorded message of that node's could be taken again.
func (r *Roster) Replayable(id radio.NodeID) bool {
	return r.driver.Replayable || r.node(id).Seen.full()
}
