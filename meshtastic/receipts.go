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

// routingBytes is the size of an acknowledgement or a refusal after its header. No packet under a node's key is so short.
const routingBytes = 13

// try is a packet that was written for the air.
type try struct {
	// wait is set if it asked for an answer, of whose absence the radio will say nothing.
	wait   time.Duration
	ticket uint64
	to     uint32
	ping   bool
	// ours says that Send did not write it, so that it gets no receipts.
	ours    bool
	outcome radio.Outcome
}

// settled says that it was refused or acknowledged, after which nothing is news.
func (t *try) settled() bool {
	switch t.outcome {
	case "", radio.Queued, radio.Relayed, radio.Unanswered, radio.PeerLacksKey, radio.PeerHasWrongKey:
		return false
	}
	return true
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

func (t *tries) add(sent *try) uint32 {
	id := t.freshID()
	delete(t.byID, t.ring[t.next])
	t.byID[id], t.ring[t.next] = sent, id
	t.next = (t.next + 1) % len(t.ring)
	return id
}

// latest is the id of the last packet that Send wrote for that node, or 0.
func (t *tries) latest(to uint32) uint32 {
	for back := range len(t.ring) {
		id := t.ring[(t.next+len(t.ring)-1-back)%len(t.ring)]
		if sent := t.byID[id]; sent != nil && sent.to == to && !sent.ours {
			return id
		}
	}
	return 0
}

// report turns news of packet id into at most one receipt.
func (s *session) report(id uint32, receipt radio.Receipt) []radio.Event {
	sent := s.tries.byID[id]
	if sent == nil || sent.settled() {
		return nil
	}
	if sent.outcome = receipt.Outcome; sent.ours {
		return nil
	}
	if n := s.nodes[sent.to]; n != nil && receipt.Outcome == radio.KeyMissing {
		n.listed = false
	}
	if receipt.Ticket = sent.ticket; receipt.Outcome == radio.Queued {
		receipt.Code, receipt.Wait = codeOf(sent.to, id), sent.wait
	}
	return []radio.Event{receipt}
}

func codeOf(to, id uint32) uint64 { return uint64(to)<<32 | uint64(id) }

func (s *session) statusReceipt(status *wire.QueueStatus) []radio.Event {
	switch reason := status.GetResult(); reason {
	case wire.Reason_REASON_NONE:
		return s.report(status.GetPacketId(), radio.Receipt{Outcome: radio.Queued})
	case wire.Reason_REASON_DUTY_LIMIT:
		return nil // A notification follows with the wait, and then a refusal without it.
	default:
		return s.report(status.GetPacketId(), radio.Receipt{Outcome: s.refusal(reason)})
	}
}

func (s *session) notificationReceipt(notification *wire.Notification) []radio.Event {
	_, rest, _ := strings.Cut(string(notification.GetText()), "send again in ")
	var minutes uint8
	if _, err := fmt.Sscanf(rest, "%d min", &minutes); err != nil {
		return nil
	}
	return s.report(notification.GetReplyId(), radio.Receipt{Outcome: radio.DutyLimit, Wait: time.Duration(minutes) * time.Minute})
}

func (s *session) routingReceipt(packet *wire.Packet) []radio.Event {
	id := packet.GetDecoded().GetRequestId()
	sent := s.tries.byID[id]
	var routing wire.Routing
	switch {
	case packet.GetTo() != s.profile.number || proto.Unmarshal(packet.GetDecoded().GetPayload(), &routing) != nil:
		return nil
	case sent == nil && routing.GetReason() == wire.Reason_REASON_NONE && !s.isLocal(packet) && (packet.GetWantAck() || !s.modem.acksAck):
		return []radio.Event{radio.Receipt{Code: codeOf(packet.GetFrom(), id), Outcome: radio.Delivered, Hops: hopsShownBy(packet)}}
	case sent == nil:
		return nil
	}
	var outcome radio.Outcome
	switch reason, fromRecipient := routing.GetReason(), packet.GetFrom() == sent.to; {
	case fromRecipient && (reason == wire.Reason_REASON_NONE || reason == wire.Reason_REASON_NO_RESPONSE && (sent.ping || sent.wait > 0)):
		return s.report(id, radio.Receipt{Outcome: radio.Delivered, Hops: hopsShownBy(packet)})
	case reason == wire.Reason_REASON_NO_RESPONSE && sent.to == wire.Broadcast:
		return nil // Our own radio hears the request too.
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
	return s.report(id, radio.Receipt{Outcome: outcome})
}

// hopsShownBy reads the way out too: a radio gives its answer at most two hops more than the packet used.
func hopsShownBy(answer *wire.Packet) int {
	back := signalOf(answer).Relays
	if back == radio.UnknownRelays || answer.GetViaMqtt() {
		return 0
	}
	return 1 + max(back, int(answer.GetHopStart())-2)
}

// unreadableReceipt judges an acknowledgement or a refusal, under a channel that our radio lacks, by its header.
// From 2.7.12 that of a text wants an acknowledgement itself. One that wants none may instead be a node's refusal of
// ours, which it cannot read either, and one without hops may repeat an earlier one.
func (s *session) unreadableReceipt(packet *wire.Packet) []radio.Event {
	n := s.nodes[packet.GetFrom()]
	switch {
	case n == nil, packet.GetHopStart() == 0:
		return nil
	case !packet.GetWantAck() && n.refusalDue:
		n.refusalDue = false
		return nil
	}
	return s.report(s.tries.latest(packet.GetFrom()), radio.Receipt{Outcome: radio.AckUnreadable})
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
