package meshtastic

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/meshtastic/wire"
)

const (
	textGap       = 2 * time.Second
	rememberedIDs = 20
	queueCapacity = 16
	maxFrameBytes = 255
)

// takePacket applies the limits that belong to a connection.
func (r *Radio) takePacket(packet *wire.Packet) {
	c := r.client
	r.reportHanded(packet)
	if packet.Id != 0 {
		if slices.Contains(c.recentIDs, packet.Id) {
			return
		}
		c.recentIDs = append(c.recentIDs[max(0, len(c.recentIDs)-rememberedIDs+1):], packet.Id)
	}
	if packet.GetDecoded().GetPort() == wire.Port_PORT_TEXT && r.version >= sinceTextGap {
		if r.air.Now().Sub(c.lastText) < textGap {
			r.tell(r.queueStatus(packet.Id, wire.Reason_REASON_NONE))
			if r.version >= sinceTooSoonNAK {
				// It goes to the sender that the client wrote, even if that is node 0.
				r.answer(packet.From, packet.Id, wire.Reason_REASON_TOO_SOON, 0, false)
			}
			return
		}
		c.lastText = r.air.Now()
	}
	r.sendForClient(packet)
}

func (r *Radio) reportHanded(packet *wire.Packet) {
	if data := packet.GetDecoded(); data.GetPort() == wire.Port_PORT_TEXT {
		r.setup.Handed(r.text(r.number, packet.To, data))
	}
}

func (r *Radio) text(from, to uint32, data *wire.Data) firmware.Text {
	text := firmware.Text{From: nodeID(from), To: nodeID(to), Text: string(data.Payload), At: r.air.Now()}
	if to == wire.Broadcast {
		text.To = firmware.Broadcast
	}
	return text
}

func (r *Radio) sendForClient(request *wire.Packet) {
	data := request.GetDecoded()
	if data == nil {
		return
	}
	p := r.newPacket(request.To, proto.CloneOf(data), min(request.HopLimit, maxHopLimit), request.WantAck)
	p.id, p.channel = cmp.Or(request.Id, p.id), request.Channel
	if p.to == r.number {
		r.tell(r.queueStatus(p.id, wire.Reason_REASON_NONE))
		r.administer(data)
		if p.wantAck || data.WantResponse {
			r.answer(r.number, p.id, wire.Reason_REASON_NONE, 0, false)
		}
		return
	}
	if p.to == wire.Broadcast && data.WantResponse { // It hears its own broadcast first, and has no answer.
		r.answer(r.number, p.id, wire.Reason_REASON_NO_RESPONSE, 0, false)
	}
	wait := r.dutyWait()
	refusal := r.seal(&p, request)
	switch {
	case wait > 0:
		r.tell(r.queueStatus(p.id, wire.Reason_REASON_DUTY_LIMIT))
		r.tell(&wire.FromRadio{Body: &wire.FromRadio_Notification{Notification: &wire.Notification{
			ReplyId: &p.id, Time: r.clock(), Level: 30,
			Text: fmt.Appendf(nil, "Duty cycle limit exceeded. You can send again in %.0f mins", math.Ceil(wait.Minutes())),
		}}})
		r.answer(r.number, p.id, wire.Reason_REASON_DUTY_LIMIT, 0, false)
	case refusal != wire.Reason_REASON_NONE:
		r.tell(r.queueStatus(p.id, refusal))
		r.answer(r.number, p.id, refusal, 0, false)
	default:
		r.tell(r.queueStatus(p.id, r.originate(p)))
		if len(r.station.Queue()) >= queueCapacity {
			r.tellOfRoom()
		}
	}
}

// tellOfRoom follows a status that showed a full queue with another, once there is room.
func (r *Radio) tellOfRoom() {
	r.roomCheck.Cancel()
	if len(r.station.Queue()) < queueCapacity {
		r.tell(r.queueStatus(0, wire.Reason_REASON_NONE))
		return
	}
	r.roomCheck = r.air.After(pollInterval, r.tellOfRoom)
}

// seal chooses between the recipient's key and the channel's, or says why the packet cannot go.
func (r *Radio) seal(p *packet, request *wire.Packet) wire.Reason {
	channelOnly := []wire.Port{wire.Port_PORT_POSITION, wire.Port_PORT_NODEINFO, wire.Port_PORT_ROUTING, wire.Port_PORT_TRACEROUTE}
	private := p.to != wire.Broadcast && !r.settings.Ham && !slices.Contains(channelOnly, p.data.Port)
	key := r.keyOf(p.to)
	if private && !key.IsZero() {
		p.seal, p.channel = &seal{sender: r.key, recipient: key}, 0
	}
	switch {
	case p.size() > maxFrameBytes:
		return wire.Reason_REASON_TOO_LARGE
	case private && key.IsZero() && r.version >= sinceNoFallback:
		return wire.Reason_REASON_RECIPIENT_KEY_UNKNOWN
	case request.PkiEncrypted && (p.seal == nil || len(request.PublicKey) > 0 && !bytes.Equal(request.PublicKey, key[:])):
		return wire.Reason_REASON_KEY_MISMATCH
	}
	return wire.Reason_REASON_NONE
}

// dutyWait is how long until the radio is back within its region's hourly limit.
func (r *Radio) dutyWait() time.Duration {
	var limit time.Duration
	switch r.settings.LoRa.Region {
	case 15: // UA_868
		limit = time.Hour / 100
	case 29: // EU_866
		limit = time.Hour / 40
	case 2, 3, 12, 14, 32: // EU_433, EU_868, TH, UA_433, EU_N_868
		limit = time.Hour / 10
	}
	if limit == 0 || r.settings.LoRa.OverrideDutyCycle || r.airThisHour() <= limit {
		return 0
	}
	for _, burst := range slices.Backward(r.station.Bursts()) {
		if limit -= burst.Air; limit < 0 {
			return burst.End().Add(time.Hour).Sub(r.air.Now())
		}
	}
	return 0
}

func (r *Radio) queueStatus(id uint32, result wire.Reason) *wire.FromRadio {
	return &wire.FromRadio{Body: &wire.FromRadio_QueueStatus{QueueStatus: &wire.QueueStatus{
		Result: result, Free: uint32(queueCapacity - len(r.station.Queue())), Capacity: queueCapacity, PacketId: id,
	}}}
}

func (r *Radio) administer(data *wire.Data) {
	admin := &wire.Admin{}
	if data.Port != wire.Port_PORT_ADMIN || r.settings.Managed || proto.Unmarshal(data.Payload, admin) != nil {
		return
	}
	switch body := admin.Body.(type) {
	case *wire.Admin_SetTime:
		r.setClock(body.SetTime)
	case *wire.Admin_SetFavorite:
		r.markFavorite(body.SetFavorite, true)
	case *wire.Admin_RemoveFavorite:
		r.markFavorite(body.RemoveFavorite, false)
	case *wire.Admin_AddContact:
		r.addContact(body.AddContact)
	}
}

func (r *Radio) markFavorite(number uint32, favorite bool) {
	if node := r.nodes[number]; node != nil {
		node.Favorite = favorite
	}
}

func (r *Radio) addContact(contact *wire.Contact) {
	if r.version < sinceContacts || contact.GetUser() == nil {
		return
	}
	node := r.entry(contact.Number)
	if node.Verified && !contact.Verified && !bytes.Equal(node.User.GetPublicKey(), contact.User.PublicKey) {
		return
	}
	node.User, node.Favorite = contact.User, true
	node.Verified = node.Verified || contact.Verified && r.version >= sinceVerified
}
