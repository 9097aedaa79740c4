package adapter

import (
	"cmp"
	"context"
	"time"

	"radio-dm-gateway/radio"
)

// keepPatience is how long the radio may take over one contact.
const keepPatience = 15 * time.Second

// key is the node's pinned key, the only one that is ever written to. It is zero until there is one.
func (p *peer) key() radio.Key { return cmp.Or(p.listedKey, p.pin.Key) }

// expectedKey is the one that its messages must have. While it is zero, any will do.
func (p *peer) expectedKey() radio.Key { return cmp.Or(p.key(), p.pin.FirstKnown) }

// noteKey takes a key that was announced for a node, or that the radio holds for it.
// The first one is remembered: a radio forgets nodes when strangers fill its
// list, and would then take anyone's key for one that has not written yet.
func (g *Gateway) noteKey(p *peer, key radio.Key) {
	switch expected := p.expectedKey(); {
	case key.IsZero() || key == expected:
	case expected.IsZero():
		p.pin.FirstKnown = key
		g.savePins(nil)
	default:
		p.offered = key
	}
}

// exchangeKeys gives the radio the pinned keys of those nodes, and takes from it the keys of the others.
func (g *Gateway) exchangeKeys(peers ...*peer) {
	if g.conn == nil {
		return
	}
	var pinned []radio.Contact
	unpinned := map[radio.NodeID]*peer{}
	for _, p := range peers {
		if p.key().IsZero() {
			unpinned[p.id] = p
		} else {
			pinned = append(pinned, p.contact())
		}
	}
	g.keepContacts(g.conn, pinned)
	if len(unpinned) == 0 {
		return
	}
	for _, node := range g.conn.Nodes() {
		if p := unpinned[node.ID]; p != nil {
			g.noteKey(p, node.Key)
		}
	}
}

// keepContacts puts pinned keys in the radio's own list, without which it could not read those nodes.
func (g *Gateway) keepContacts(conn radio.Conn, contacts []radio.Contact) {
	g.calls.Go(func() {
		for _, contact := range contacts {
			ctx, cancel := context.WithTimeout(g.ctx, keepPatience)
			err := conn.Keep(ctx, contact)
			cancel()
			if g.ctx.Err() != nil {
				return
			}
			if err != nil {
				g.log.Warn("the radio did not store an allowed node's key", "node", contact.ID, "error", err)
			}
		}
	})
}

// settlePin takes back a first message's pin if the disk would not hold it.
func (g *Gateway) settlePin(p *peer, saveErr error) {
	if !p.pinUnsaved {
		return
	}
	p.pinUnsaved = false
	if saveErr == nil {
		g.log.Info("pinned a node's key", "node", p.id, "key", p.pin.Key)
		return
	}
	p.pin.Key = radio.Key{}
	// A write that was given up on may still finish.
	g.savePins(nil)
	for _, m := range p.inbox {
		m.dropped = dropUnpinned
	}
}
