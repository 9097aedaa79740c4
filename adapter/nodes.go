package adapter

import (
	"errors"
	"fmt"
	"time"

	"radio-dm-gateway/adapter/conversation"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/radio"
)

var errClosed = errors.New("the gateway is disconnected")

// Pairing is the latest window in which a node could allow itself.
type Pairing = roster.Window

// The states of a Pairing.
const (
	PairingOpen    = roster.PairingOpen
	PairingPaired  = roster.PairingPaired
	PairingExpired = roster.PairingExpired
	PairingFailed  = roster.PairingFailed
)

// Trust allows a node and pins its key, given as "id" or "id=key". With no key
// it keeps the pin, or takes the key of that stranger's last message, or leaves
// it to the first message. Only a key that the owner gives replaces a pin. It
// returns once that is on disk.
func (g *Gateway) Trust(text string) (radio.Contact, error) {
	contact, err := g.config.Driver.ParseContact(g.Resolve(text))
	if err != nil {
		return contact, err
	}
	var pinned radio.Contact
	if err := g.await(func(done func(error)) {
		g.trust(contact, false, func(contact radio.Contact, err error) { pinned = contact; done(err) })
	}); err != nil {
		return contact, err
	}
	return pinned, nil
}

// trust ends what an old key had under way at once. A new key counts only when it is saved.
func (s *shell) trust(contact radio.Contact, asGuest bool, done func(radio.Contact, error)) {
	id := contact.ID
	// A node that was allowed once may have packets on record.
	s.files.readSeen(id, func(seen seenDocument, err error) {
		if s.talks[id] == nil && err != nil {
			done(contact, err)
			return
		}
		demoted := asGuest && s.roster.IsOwner(id)
		pinned, replaced, err := s.roster.Trust(contact, s.drops.strangerKey(id))
		if err != nil {
			done(contact, err)
			return
		}
		if asGuest {
			s.roster.MakeGuest(id)
		}
		if s.talks[id] == nil {
			s.resume(id, seen)
		} else if replaced || demoted {
			s.tell(id, conversation.Forget{})
		}
		s.drops.forgetStranger(id)
		s.files.savePin(id, func(err error) {
			if err != nil {
				done(contact, fmt.Errorf("cannot save the pin: %w", err))
				return
			}
			s.drops.forgetRecent(id)
			s.log.Info("the owner trusted a node", "node", id, "key", pinned.Key)
			s.air.exchangeKeys(id)
			done(pinned, nil)
		})
	})
}

// resume starts a named node's conversation from what was stored.
func (s *shell) resume(id radio.NodeID, seen seenDocument) {
	seen.Leftover = fromWall(seen.Leftover)
	s.roster.Restore(id, seen.Packets)
	s.talks[id] = &talk{Conversation: conversation.New(s.now, s.talkConfig, id, seen.Memory), node: id, savedOwed: seen.Owed}
}

// admit tells delivery whether the roster has a recipient for a node.
func (s *shell) admit(id radio.NodeID) {
	s.outbox.Step(s.now, delivery.Allowed{Node: id, Allowed: s.roster.Allows(id), Key: s.roster.Recipient(id).Contact().Key})
}

// Forget refuses a node from now on, even one that the settings list, until it
// is trusted again. Its key, its turn and all that waits for it are dropped.
func (g *Gateway) Forget(text string) (radio.NodeID, error) {
	contact, err := g.config.Driver.ParseNode(g.Resolve(text))
	if err != nil {
		return "", err
	}
	id := contact.ID
	return id, g.await(func(done func(error)) {
		// One that has left the settings may still have texts.
		kept := len(g.outbox.Kept(id).Texts) > 0
		if err := g.roster.Forget(id, kept); err != nil {
			done(err)
			return
		}
		g.tell(id, conversation.Forget{})
		g.people.Step(g.now, people.Forget{Node: id})
		g.outbox.Withdraw(g.now, id, event.Forgotten, conversation.Drop{}.Matches)
		g.admit(id)
		if g.names.Stored[id] != (people.Entry{}) {
			g.names, _ = g.names.With(id, people.Entry{}) // An empty entry is never refused.
			g.files.saveNames(nil)
		}
		g.files.savePins(func(err error) {
			if g.log.Info("the owner forgot a node", "node", id); err != nil {
				err = fmt.Errorf("%s is refused until the gateway restarts, but that could not be saved: %w", id, err)
			}
			done(err)
		})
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

// Pair opens a window, in place of any other. The first node to send the code
// in an encrypted direct message is allowed and pinned. Status shows how it ends.
func (g *Gateway) Pair() (code string, until time.Time, err error) { return g.openPairing(false) }

// PairGuest is Pair for a guest.
func (g *Gateway) PairGuest() (code string, until time.Time, err error) { return g.openPairing(true) }

func (g *Gateway) openPairing(forGuest bool) (code string, until time.Time, err error) {
	open := g.do(func() {
		code = g.roster.Pairing.Open(g.now, random(roster.PairingCodes))
		until, g.roster.Pairing.ForGuest = g.roster.Pairing.Window(g.now).Until, forGuest
		// A radio that was reset has announced its new key already.
		for _, id := range g.roster.IDs() {
			if node := g.roster.Node(id); node.Allowed && !node.OfferedKey.IsZero() {
				g.air.try(radio.Contact{ID: id, Key: node.OfferedKey})
			}
		}
	})
	if !open {
		return "", time.Time{}, errClosed
	}
	return code, until, nil
}

// CancelPairing closes the window early, and waits until the radio has given up the keys tried in it.
func (g *Gateway) CancelPairing() {
	var undone chan struct{}
	g.do(func() {
		g.roster.Pairing.Cancel()
		g.air.watchTrials()
		undone = g.air.undone
	})
	if undone != nil {
		<-undone
	}
}

func (s *shell) pair(packet radio.Message, text string) {
	s.trust(radio.Contact{ID: packet.From, Key: packet.Key}, s.roster.Pairing.ForGuest, func(contact radio.Contact, err error) {
		if err != nil {
			s.roster.Pairing.End(PairingFailed, radio.Contact{}, err.Error())
			return
		}
		s.roster.Pairing.End(PairingPaired, contact, "")
		s.roster.Paired(s.now, packet)
		s.files.saveSeen(s.talks[contact.ID], 0)
		s.outbox.Step(s.now, delivery.Heard{Node: contact.ID, Relays: packet.Signal.Relays, Busy: packet.Busy, Flooded: packet.Flooded})
		exchange := s.newExchange()
		s.emit(event.Event{Kind: event.Accepted, Node: contact.ID, Exchange: exchange, Bytes: len(text)})
		s.tell(contact.ID, conversation.Paired{Exchange: exchange})
	})
}
