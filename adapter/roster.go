package adapter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"radio-dm-gateway/radio"
)

var errClosed = errors.New("the gateway is disconnected")

// Trust allows a node and pins its key, given as "id" or "id=key". With no key
// it keeps the pin, or takes the key of that stranger's last message, or leaves
// it to the first message. Only a key that the owner gives replaces a pin. It
// returns once that is on disk.
func (g *Gateway) Trust(text string) (radio.Contact, error) {
	contact, err := g.config.Driver.ParseContact(text)
	if err != nil {
		return contact, err
	}
	err = g.changePin(contact.ID, func(p *peer) (pin, error) {
		if contact.Key.IsZero() && !p.offered.IsZero() && p.allowed() {
			return pin{}, fmt.Errorf("a second key has been claimed for %s. Compare that key with the one the node shows, then run: %s",
				p.id, g.trustCommand(p.id, p.offered))
		}
		contact.Key = cmp.Or(contact.Key, p.key(), g.strangerKey(p.id))
		return g.trusting(p, contact.Key)
	})
	return contact, err
}

func (g *Gateway) trusting(p *peer, key radio.Key) (pin, error) {
	switch {
	case p.id == g.info.Self:
		return pin{}, fmt.Errorf("%s is the gateway's own radio", p.id)
	case !p.listedKey.IsZero() && p.listedKey != key:
		return pin{}, fmt.Errorf("allowed_nodes pins another key for %s: change it there", p.id)
	}
	// A listed node is not also added, so that taking it off the list is enough.
	next := pin{Node: p.id, Key: key, Added: !p.listed}
	if key.IsZero() {
		next.FirstKnown = p.pin.FirstKnown
	}
	return next, nil
}

// Forget refuses a node from now on, even one that the settings list, until it
// is trusted again. Its key, its turn and all that waits for it are dropped.
func (g *Gateway) Forget(text string) (radio.NodeID, error) {
	contact, err := g.config.Driver.ParseNode(text)
	if err != nil {
		return "", err
	}
	return contact.ID, g.changePin(contact.ID, func(p *peer) (pin, error) {
		if !p.listed && p.pin == (pin{Node: p.id}) {
			return pin{}, fmt.Errorf("%s is neither allowed nor pinned", p.id)
		}
		return pin{Node: p.id, Revoked: true}, nil
	})
}

// changePin applies what decide returns and waits for the disk.
func (g *Gateway) changePin(id radio.NodeID, decide func(*peer) (pin, error)) error {
	// A node that was allowed once may have packets on record.
	fresh := newPeer(id)
	loadErr := g.await(func(done func(error)) {
		g.submit("", done, func() func() error {
			return func() error { return loadSeen(g.disk.store, fresh) }
		})
	})
	return g.await(func(done func(error)) {
		p := g.peers[id]
		if p == nil && loadErr != nil {
			done(loadErr)
			return
		}
		p = cmp.Or(p, fresh)
		next, err := decide(p)
		if err != nil {
			done(err)
			return
		}
		g.applyPin(p, next, done)
	})
}

// applyPin ends what the old key had under way at once. A new key counts only when it is saved.
func (g *Gateway) applyPin(p *peer, next pin, done func(error)) {
	previous := p.pin
	if next.Revoked || !p.key().IsZero() && p.key() != next.Key {
		g.discardAll(p, reasonForgotten)
		g.stop(p)
		p.last, p.rest, p.restIsLatest, p.interrupted = nil, "", false, false
	}
	g.peers[p.id], p.pin, p.offered, p.pinUnsaved = p, next, radio.Key{}, !next.Revoked && next != previous
	g.drops.strangers = slices.DeleteFunc(g.drops.strangers, func(s Stranger) bool { return s.ID == p.id })
	g.savePins(func(err error) {
		switch {
		case err != nil && next.Revoked:
			done(fmt.Errorf("%s is refused until the gateway restarts, but that could not be saved: %w", p.id, err))
		case err != nil:
			g.settlePin(p, err)
			p.pin = previous
			done(fmt.Errorf("cannot save the pin: %w", err))
		default:
			p.pinUnsaved = false
			g.log.Info("the owner changed a node", "node", p.id, "allowed", p.allowed(), "key", p.key())
			if p.allowed() {
				g.exchangeKeys(p)
			}
			done(nil)
		}
	})
}

// await runs start inside the state and waits, outside it, until done is called or the gateway closes.
func (g *Gateway) await(start func(done func(error))) error {
	result := make(chan error, 1)
	g.do(func() { start(func(err error) { result <- err }) })
	select {
	case err := <-result:
		return err
	case <-g.ctx.Done():
		return errClosed
	}
}

func (g *Gateway) strangerKey(id radio.NodeID) radio.Key {
	for _, stranger := range g.drops.strangers {
		if stranger.ID == id {
			return stranger.Key
		}
	}
	return radio.Key{}
}
