package adapter

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"radio-dm-gateway/radio"
)

// The causes of a drop, beside those that radio.Proof names.
const (
	dropUnproved    = "unproved"
	dropStranger    = "not_allowed"
	dropKeyChanged  = "key_changed"
	dropSeen        = "seen_before"
	dropReaction    = "reaction"
	dropUnreadable  = "unreadable_text"
	dropDelayed     = "delayed"
	dropPaused      = "paused"
	dropRepeated    = "repeated_text"
	dropQueueFull   = "queue_full"
	dropStopped     = "stopped"
	dropUnpinned    = "pin_not_saved"
	dropHostRefused = "host_refused"
)

const (
	// recentLimit bounds each list that strangers can fill.
	recentLimit = 32
	// dropLogEvery spaces the log's lines for one cause, so that a flood writes few.
	dropLogEvery = 10 * time.Minute
)

// Drop is a direct message that was not run.
type Drop struct {
	Node  radio.NodeID `json:"node"`
	Cause string       `json:"cause"`
	// Why explains the cause and, where there is one, gives the remedy.
	Why string    `json:"why"`
	At  time.Time `json:"at"`
}

// Stranger is a node that is not allowed and sent an encrypted direct message.
type Stranger struct {
	radio.Contact
	At time.Time `json:"at"`
}

type drops struct {
	counts    map[string]int
	recent    []Drop
	strangers []Stranger
	logged    map[dropKey]time.Time
}

// dropKey names no node for strangers, who could make up any number of ids.
type dropKey struct {
	node  radio.NodeID
	cause string
}

func (g *Gateway) drop(packet radio.Message, cause string) {
	d, now := &g.drops, time.Now()
	d.counts[cause]++
	if packet.Proof == radio.Broadcast || packet.Proof == radio.NotForUs {
		return
	}
	if cause == dropStranger {
		d.strangers = slices.DeleteFunc(d.strangers, func(s Stranger) bool { return s.ID == packet.From })
		d.strangers = appendRecent(d.strangers, Stranger{radio.Contact{ID: packet.From, Key: packet.Key}, now})
	}
	why := g.explain(packet, cause)
	d.recent = appendRecent(d.recent, Drop{Node: packet.From, Cause: cause, Why: why, At: now})

	key := dropKey{cause: cause}
	if g.peers[packet.From] != nil {
		key.node = packet.From
	}
	if last, ok := d.logged[key]; !ok || now.Sub(last) >= dropLogEvery {
		d.logged[key] = now
		g.log.Warn("dropped a message", "from", packet.From, "cause", cause, "so_far", d.counts[cause], "why", why)
	}
}

func appendRecent[T any](list []T, item T) []T {
	if len(list) >= recentLimit {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

func (g *Gateway) explain(packet radio.Message, cause string) string {
	switch p := g.allowedPeer(packet.From); {
	case cause == dropStranger:
		return "This node is not allowed. To allow it, run: " + g.trustCommand(packet.From, packet.Key)
	case cause == string(radio.Undecryptable) && p != nil && !p.key().IsZero() && p.offered.IsZero():
		return "Our radio may have dropped its key, which is put back: send it again. If the node was reset, run: " + g.trustCommand(p.id, radio.Key{})
	case cause == dropKeyChanged || cause == string(radio.Undecryptable) && p != nil && !p.offered.IsZero():
		return "It did not use the key that is known for it. If it was reset, compare the key with the one it shows, then run: " + g.trustCommand(p.id, p.offered)
	case cause == string(radio.Undecryptable):
		return "Our radio lacks this node's key or holds another. If it is yours, run: " + g.trustCommand(packet.From, radio.Key{})
	}
	return explanations[cause]
}

func (g *Gateway) trustCommand(id radio.NodeID, key radio.Key) string {
	return fmt.Sprintf("%s nodes trust '%s=%s'", g.traits.Program, id, cmp.Or(key.String(), "<its public key>"))
}

var explanations = map[string]string{
	string(radio.ChannelKey): "It was sent under the channel's key, which proves no sender. Update that radio's firmware, switch its ham mode off, and let the two radios exchange keys.",
	string(radio.ViaLAN):     "It came over the local network by UDP, where its sender cannot be proved. Switch UDP off on the base radio.",
	string(radio.NotAPerson): "It is a room server's post or administration data, not a person's direct message.",
	string(radio.Ambiguous):  "Its sender's short prefix does not fit exactly one contact. Remove the contact that you do not know from the base radio.",
	string(radio.Reflected):  "It is our own message, played back.",
	string(radio.Damaged):    "The link to the radio lost bytes, so a message may have been lost or forged. If this repeats, try another cable or USB port.",
	string(radio.Forgeable):  "It has a form that a stranger can forge on MeshCore, as a few true texts do by chance. Send it again.",
	dropUnproved:             "It carries no key, or claims to come from our own radio.",
	dropSeen:                 "This packet has been taken before.",
	dropReaction:             "An emoji reaction is not a message.",
	dropUnreadable:           "Its text is empty or not UTF-8.",
	dropDelayed:              "It waited over ten minutes, or for an unknown time. Send it again.",
	dropPaused:               "This node answers faster than a person could, and is paused for ten minutes.",
	dropRepeated:             "The same text is still waiting or running.",
	dropQueueFull:            "Too many of this node's messages or answers are waiting.",
	dropStopped:              "A /stop came before its turn.",
	dropUnpinned:             "Its key could not be pinned, because the data folder cannot be written.",
	dropHostRefused:          "The agent's host refused it. See the host's log.",
}
