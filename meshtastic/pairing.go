package meshtastic

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// Advertise announces the radio's name and key, asks others for theirs, and returns the link by which an app
// adds it as a contact. Like the radio's own announcements it always floods, but unlike them it is never skipped.
func (s *session) Advertise(ctx context.Context, _ bool, position *radio.Position) (contactLink string, err error) {
	switch {
	case position != nil:
		return "", errors.New("a Meshtastic radio publishes its position by itself: set a fixed one in its app")
	case !s.profile.canSend() || s.profile.key.IsZero() || s.profile.user == nil:
		return "", errors.New("the radio does not transmit, or has no key. To see why, run: radio-dm-gateway doctor")
	}
	// 2.8 makes its key when the region is set, but lists itself without one until it restarts.
	user := proto.CloneOf(s.profile.user)
	user.PublicKey = s.profile.key[:]
	data := &wire.Data{Port: wire.Port_PORT_NODEINFO, Payload: encode(user), WantResponse: true}
	if err := s.transmit(ctx, wire.Broadcast, data); err != nil {
		return "", fmt.Errorf("announcing the radio: %w", err)
	}
	contact := encode(&wire.Contact{Number: s.profile.number, User: user})
	return "https://meshtastic.org/v/#" + base64.RawURLEncoding.EncodeToString(contact), nil
}

// trial is a key that the radio holds for a node only until pairing ends, and the entry as it was.
type trial struct {
	key, oldKey radio.Key
	wasFavorite bool
}

// Try changes only an entry that has another key: the radio itself takes the first that it hears.
func (s *session) Try(ctx context.Context, contact radio.Contact) (undo func(context.Context) error, err error) {
	number, err := parseNumber(string(contact.ID))
	if err != nil {
		return nil, err
	}
	if contact.Key.IsZero() {
		// A radio that is told that its key is unknown announces it.
		refusal := encode(&wire.Routing{Reason: wire.Reason_REASON_SENDER_KEY_UNKNOWN.Enum()})
		return nil, s.transmit(ctx, number, &wire.Data{Port: wire.Port_PORT_ROUTING, Payload: refusal})
	}
	s.mu.Lock()
	n := s.nodes.entry(number)
	earlier := n.trial
	differs := !n.key.IsZero() && n.key != contact.Key
	if differs {
		next := *cmp.Or(earlier, &trial{oldKey: n.key, wasFavorite: n.favorite})
		next.key, n.trial = contact.Key, &next
	}
	s.mu.Unlock()
	if !differs {
		return nil, nil
	}
	if err := s.store(ctx, number, contact.Key); err != nil {
		s.mu.Lock()
		n.trial = earlier
		s.mu.Unlock()
		return nil, err
	}
	return func(ctx context.Context) error { return s.endTrial(ctx, number, contact.Key) }, nil
}

// endTrial puts back a node's entry, unless the key that was tried has been kept or another is being tried.
func (s *session) endTrial(ctx context.Context, number uint32, tried radio.Key) error {
	s.mu.Lock()
	n := s.nodes.entry(number)
	ended := n.trial
	key, kept := s.kept[number]
	if ended == nil || ended.key != tried {
		s.mu.Unlock()
		return nil
	}
	n.trial = nil
	s.mu.Unlock()
	if err := s.store(ctx, number, cmp.Or(key, ended.oldKey)); err != nil || kept || ended.wasFavorite {
		return err
	}
	unmark := &wire.Admin{Body: &wire.Admin_RemoveFavorite{RemoveFavorite: number}}
	return s.changeNode(ctx, number, unmark, func(n *node) { n.favorite = false })
}

// transmit sends a packet under the channel's key, and waits for the radio to take or refuse it.
func (s *session) transmit(ctx context.Context, to uint32, data *wire.Data) error {
	sent := &try{to: to, ours: true}
	s.mu.Lock()
	id := s.tries.add(sent)
	s.mu.Unlock()
	packet := &wire.Packet{From: s.profile.number, To: to, Id: id, HopLimit: uint32(s.modem.hopLimit), Body: &wire.Packet_Decoded{Decoded: data}}
	if err := s.send(ctx, ctx.Done(), packetFrame(packet)); err != nil {
		return err
	}
	var outcome radio.Outcome
	var refused bool
	_, err := s.await(ctx, askAgain, func(pulse) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		outcome, refused = sent.outcome, sent.settled() && sent.outcome != radio.Delivered
		return outcome != ""
	})
	if refused {
		return fmt.Errorf("the radio refused it (%s)", outcome)
	}
	return err
}
