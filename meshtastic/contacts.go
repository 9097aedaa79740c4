package meshtastic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// restoreEvery bounds the writes to flash that someone who uses a kept node's number can cause.
const restoreEvery = time.Hour

// Keep also makes the node a favourite, which a full list never drops. It writes as
// seldom as it can: each change costs the radio a write to flash.
func (s *session) Keep(ctx context.Context, contact radio.Contact) error {
	number, err := s.recipient(contact)
	if err != nil {
		return err
	}
	s.mu.Lock()
	n := s.nodes.entry(number)
	if n.trial != nil && contact.Key != cmp.Or(s.kept[number], n.trial.oldKey) {
		n.trial = nil // The owner has settled on a new key.
	}
	s.kept[number] = contact.Key
	onTrial := n.trial != nil
	s.mu.Unlock()
	if onTrial {
		return fmt.Errorf("another key is being tried for %s until pairing ends", contact.ID)
	}
	return s.store(ctx, number, contact.Key)
}

// restore answers a packet from n that the radio could not decrypt: a full list
// may have dropped n's key, or given its number to a stranger. The caller holds mu.
func (s *session) restore(number uint32, n *node) {
	key, kept := s.kept[number]
	if !kept || n.favorite || n.trial != nil || time.Since(n.restored) < restoreEvery {
		return
	}
	n.listed, n.restored = false, time.Now()
	go func() { _ = s.store(context.Background(), number, key) }() // The next Keep says why it failed.
}

// store makes a node a favourite with that key, unless it is one.
func (s *session) store(ctx context.Context, number uint32, key radio.Key) error {
	s.mu.Lock()
	known := *s.nodes.entry(number)
	s.mu.Unlock()
	// A CLIENT_BASE relays for its favourites, so the firmware leaves them to its owner.
	favorite := known.favorite || s.profile.role != wire.Role_ROLE_CLIENT_BASE
	change := &wire.Admin{Body: &wire.Admin_AddContact{AddContact: known.contact(number, key)}}
	switch hasKey := known.listed && known.key == key; {
	case known.ignored || slices.Contains(s.profile.lora.GetIgnoredNodes(), number):
		return fmt.Errorf("the radio is set to ignore %s, so it is never heard: stop ignoring it in the Meshtastic app", nodeID(number))
	case hasKey && (known.favorite == favorite || s.profile.managed):
		return nil
	case hasKey:
		change.Body = &wire.Admin_SetFavorite{SetFavorite: number}
	case s.profile.managed:
		return errors.New("the radio is in managed mode, and takes no contact")
	case s.profile.firmware.before(addsContacts):
		return fmt.Errorf("firmware %s takes no contact: update it to 2.6.8 or later", s.profile.firmwareName)
	}
	return s.changeNode(ctx, number, change, func(n *node) { n.key, n.listed, n.favorite = key, true, favorite })
}

// changeNode makes a change to the radio's list, and the same to our copy of it.
func (s *session) changeNode(ctx context.Context, number uint32, change *wire.Admin, mirror func(*node)) error {
	s.mu.Lock()
	packet := s.adminPacket(change)
	s.mu.Unlock()
	if err := s.send(ctx, ctx.Done(), packetFrame(packet)); err != nil {
		return fmt.Errorf("changing %s in the radio's list: %w", nodeID(number), err)
	}
	s.mu.Lock()
	mirror(s.nodes.entry(number))
	s.mu.Unlock()
	// The radio defers admin packets, so a text in the same read would overtake this one.
	_, err := s.await(ctx, askAgain, func(now pulse) bool { return now.adminRead == now.lastAdmin })
	return err
}
