package meshtastic

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// try is a text that Send wrote.
type try struct {
	ticket uint64
	to     uint32
	// settled says that it was refused or delivered, after which nothing is news.
	settled bool
}

// tries remembers the latest texts by packet id: over twenty minutes' worth at the firmware's top rate.
type tries struct {
	byID map[uint32]*try
	ring [640]uint32
	next int
}

// freshID is random because the mesh remembers ids from earlier sessions, and drops repeats.
func (t *tries) freshID() uint32 {
	for {
		if id := rand.Uint32(); id != 0 && t.byID[id] == nil {
			return id
		}
	}
}

func (t *tries) add(ticket uint64, to uint32) uint32 {
	id := t.freshID()
	delete(t.byID, t.ring[t.next])
	t.byID[id], t.ring[t.next] = &try{ticket: ticket, to: to}, id
	t.next = (t.next + 1) % len(t.ring)
	return id
}

// report turns news of packet id into at most one receipt.
func (s *session) report(id uint32, outcome radio.Outcome, wait time.Duration) []radio.Event {
	sent := s.tries.byID[id]
	if sent == nil || sent.settled {
		return nil
	}
	switch outcome {
	case radio.Queued, radio.Relayed, radio.Unanswered, radio.PeerLacksKey, radio.PeerHasWrongKey:
	default:
		sent.settled = true
	}
	if n := s.nodes[sent.to]; n != nil && outcome == radio.KeyMissing {
		n.listed = false
	}
	return []radio.Event{radio.Receipt{Ticket: sent.ticket, Outcome: outcome, Wait: wait}}
}

func (s *session) statusReceipt(status *wire.QueueStatus) []radio.Event {
	switch reason := status.GetResult(); reason {
	case wire.Reason_REASON_NONE:
		return s.report(status.GetPacketId(), radio.Queued, 0)
	case wire.Reason_REASON_DUTY_LIMIT:
		return nil // A notification follows with the wait, and then a refusal without it.
	default:
		return s.report(status.GetPacketId(), s.refusal(reason), 0)
	}
}

func (s *session) notificationReceipt(notification *wire.Notification) []radio.Event {
	_, rest, _ := strings.Cut(string(notification.GetText()), "send again in ")
	var minutes uint8
	if _, err := fmt.Sscanf(rest, "%d min", &minutes); err != nil {
		return nil
	}
	return s.report(notification.GetReplyId(), radio.DutyLimit, time.Duration(minutes)*time.Minute)
}

func (s *session) routingReceipt(packet *wire.Packet) []radio.Event {
	id := packet.GetDecoded().GetRequestId()
	sent := s.tries.byID[id]
	var routing wire.Routing
	if sent == nil || packet.GetTo() != s.profile.number || proto.Unmarshal(packet.GetDecoded().GetPayload(), &routing) != nil {
		return nil
	}
	var outcome radio.Outcome
	switch reason, fromRecipient := routing.GetReason(), packet.GetFrom() == sent.to; {
	case reason == wire.Reason_REASON_NONE && fromRecipient:
		outcome = radio.Delivered
	case reason == wire.Reason_REASON_NONE:
		outcome = radio.Relayed
	case reason == wire.Reason_REASON_UNDECRYPTABLE && fromRecipient:
		outcome = radio.PeerHasWrongKey
	case reason == wire.Reason_REASON_SENDER_KEY_UNKNOWN && fromRecipient:
		outcome = radio.PeerLacksKey
	case reason != wire.Reason_REASON_UNANSWERED && s.isLocal(packet):
		outcome = s.refusal(reason)
	default:
		// Any other NAK, from anyone, ends the radio's retransmissions.
		outcome = radio.Unanswered
	}
	return s.report(id, outcome, 0)
}

// refusal names our own radio's reason for transmitting nothing.
func (s *session) refusal(reason wire.Reason) radio.Outcome {
	switch reason {
	case wire.Reason_REASON_TOO_LARGE:
		return radio.TooLarge
	case wire.Reason_REASON_DUTY_LIMIT:
		return radio.DutyLimit
	case wire.Reason_REASON_QUEUE_FULL:
		return radio.QueueFull
	case wire.Reason_REASON_TOO_SOON:
		return radio.TooSoon
	case wire.Reason_REASON_KEY_MISMATCH, wire.Reason_REASON_RECIPIENT_KEY_UNKNOWN:
		if s.profile.canSend() {
			return radio.KeyMissing
		}
	}
	return radio.Refused
}
