package meshtastic

import (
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

// Keep writes as seldom as it can: each contact costs the radio a write to flash.
func (s *session) Keep(ctx context.Context, contact radio.Contact) error {
	number, err := s.recipient(contact)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.kept[number] = contact.Key
	s.mu.Unlock()
	return s.store(ctx, number)
}

// restore answers a packet from n that the radio could not decrypt: a full list
// may have dropped n's key, or given its number to a stranger. The caller holds mu.
func (s *session) restore(number uint32, n *node) {
	if _, kept := s.kept[number]; !kept || n.favorite || time.Since(n.restored) < restoreEvery {
		return
	}
	n.listed, n.restored = false, time.Now()
	go func() { _ = s.store(context.Background(), number) }() // The next Keep says why it failed.
}

// store gives the radio a kept node's key, unless it has it.
func (s *session) store(ctx context.Context, number uint32) error {
	s.mu.Lock()
	key, known, before := s.kept[number], *s.nodes.entry(number), s.pulse
	s.mu.Unlock()
	switch {
	case known.ignored || slices.Contains(s.profile.lora.GetIgnoredNodes(), number):
		return fmt.Errorf("the radio is set to ignore %s, so it is never heard: stop ignoring it in the Meshtastic app", nodeID(number))
	case known.listed && known.key == key:
		return nil
	case s.profile.managed:
		return errors.New("the radio is in managed mode, and takes no contact")
	case s.profile.firmware.before(addsContacts):
		return fmt.Errorf("firmware %s takes no contact: update it to 2.6.8 or later", s.profile.firmwareName)
	}

	s.mu.Lock()
	packet := s.adminPacket(&wire.Admin{Body: &wire.Admin_AddContact{AddContact: known.contact(number, key)}})
	s.mu.Unlock()
	if err := s.send(ctx, ctx.Done(), packetFrame(packet)); err != nil {
		return fmt.Errorf("adding %s to the radio's list: %w", nodeID(number), err)
	}
	s.mu.Lock()
	stored := s.nodes.entry(number)
	stored.key, stored.listed = key, true
	stored.favorite = stored.favorite || s.profile.role != wire.Role_ROLE_CLIENT_BASE
	s.mu.Unlock()
	// The radio defers admin packets, so a text in the same read would overtake this one.
	_, err := s.await(ctx, askAgain, func(now pulse) bool { return now.inSession > before.inSession })
	return err
}
