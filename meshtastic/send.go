package meshtastic

import (
	"context"
	"fmt"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// queuePoll is how often a full queue is asked about: the radio's word that it has room can be lost.
const queuePoll = 500 * time.Millisecond

func (s *session) Send(ctx context.Context, packet radio.Packet) error {
	to, err := s.recipient(packet.To)
	if err != nil {
		return notSent(err)
	}
	// With a field after the text, a frame that was cut short fails rather than go out garbled.
	data := &wire.Data{Port: wire.Port_PORT_TEXT, Payload: []byte(packet.Text), Bitfield: new(uint32(0))}
	if packet.Ping {
		// A radio refuses a request on a port that nothing reads, and that refusal is the answer.
		data = &wire.Data{Port: wire.Port_PORT_PRIVATE, WantResponse: true}
	} else if packet.Waypoint != nil {
		data.Port, data.Payload = wire.Port_PORT_WAYPOINT, waypointOf(packet)
	} else if size := len(packet.Text); size == 0 || size > maxText {
		return notSent(fmt.Errorf("a text has 1 to %d bytes, not %d", maxText, size))
	}
	sent := &try{ticket: packet.Ticket, to: to, ping: packet.Ping}
	if packet.Once {
		// The radio shows the text, finds nothing that answers texts, and says so.
		data.WantResponse, sent.wait = true, s.modem.cost(len(packet.Text), packet.Relays).RoundTrip
	}
	if s.currentPulse().queueFull {
		if err := s.askUntil(ctx, queuePoll, func(now pulse) bool { return !now.queueFull }); err != nil {
			return notSent(fmt.Errorf("the radio's queue stayed full: %w", err))
		}
	}
	if packet.Locate {
		return s.locate(ctx, to, packet)
	}
	s.mu.Lock()
	id := s.tries.add(sent)
	s.mu.Unlock()
	return s.send(ctx, nil, packetFrame(&wire.Packet{
		// Without a sender, the radio would transmit its refusals instead of telling us.
		From:     s.profile.number,
		To:       to,
		Id:       id,
		HopLimit: s.modem.hopsFor(packet),
		WantAck:  packet.WantAck && !data.WantResponse,
		// With these two the radio refuses rather than use another key, or the channel's.
		PkiEncrypted: true,
		PublicKey:    packet.To.Key[:],
		Body:         &wire.Packet_Decoded{Decoded: data},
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
