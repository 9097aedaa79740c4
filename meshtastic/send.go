package meshtastic

import (
	"context"
	"errors"
	"fmt"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// queuePoll is how often a full queue is asked about: the radio does not say when it has room.
const queuePoll = 500 * time.Millisecond

func (s *session) Send(ctx context.Context, packet radio.Packet) error {
	to, err := s.recipient(packet.To)
	if err != nil {
		return notSent(err)
	}
	if size := len(packet.Text); size == 0 || size > maxText {
		return notSent(fmt.Errorf("a text has 1 to %d bytes, not %d", maxText, size))
	}
	if s.currentPulse().queueFull {
		if err := s.askUntil(ctx, queuePoll, func(now pulse) bool { return !now.queueFull }); err != nil {
			return notSent(fmt.Errorf("the radio's queue stayed full: %w", err))
		}
	}
	s.mu.Lock()
	id := s.tries.add(packet.Ticket, to)
	s.mu.Unlock()
	return s.send(ctx, nil, packetFrame(&wire.Packet{
		// Without a sender, the radio would transmit its refusals instead of telling us.
		From:     s.profile.number,
		To:       to,
		Id:       id,
		HopLimit: s.modem.hopsFor(packet),
		WantAck:  packet.WantAck,
		// With these two the radio refuses rather than use another key, or the channel's.
		PkiEncrypted: true,
		PublicKey:    packet.To.Key[:],
		Body:         &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_TEXT, Payload: []byte(packet.Text)}},
	}))
}

// recipient returns the number of a contact that is one other node, with a key.
func (s *session) recipient(contact radio.Contact) (uint32, error) {
	number, err := parseNumber(string(contact.ID))
	switch {
	case err != nil:
		return 0, err
	case number == s.profile.number:
		return 0, fmt.Errorf("%s is the gateway's own radio", contact.ID)
	case contact.Key.IsZero():
		return 0, fmt.Errorf("no key is known for %s", contact.ID)
	}
	return number, nil
}

// Keep writes as seldom as it can: each contact costs the radio a write to flash.
func (s *session) Keep(ctx context.Context, contact radio.Contact) error {
	number, err := s.recipient(contact)
	if err != nil {
		return err
	}
	s.mu.Lock()
	known, before := *s.nodes.entry(number), s.pulse
	s.mu.Unlock()
	switch {
	case known.listed && known.key == contact.Key:
		return nil
	case s.profile.managed:
		return errors.New("the radio is in managed mode, and takes no contact")
	case s.profile.firmware.before(addsContacts):
		return fmt.Errorf("firmware %s takes no contact: update it to 2.6.8 or later", s.profile.firmwareName)
	}

	s.mu.Lock()
	packet := s.adminPacket(&wire.Admin{Body: &wire.Admin_AddContact{AddContact: known.contact(number, contact.Key)}})
	s.mu.Unlock()
	if err := s.send(ctx, ctx.Done(), packetFrame(packet)); err != nil {
		return fmt.Errorf("adding %s to the radio's list: %w", contact.ID, err)
	}
	s.mu.Lock()
	kept := s.nodes.entry(number)
	kept.key, kept.listed = contact.Key, true
	s.mu.Unlock()
	// The radio defers admin packets, so a text in the same read would overtake this one.
	_, err = s.await(ctx, askAgain, func(now pulse) bool { return now.inSession > before.inSession })
	return err
}
