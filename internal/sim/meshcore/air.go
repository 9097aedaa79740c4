package meshcore

import (
	"slices"
	"time"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/radio"
)

const (
	ackDelay = 200 * time.Millisecond
	// quarterDB is the SNR of every packet, as the radio writes it.
	quarterDB = 30
	rssi      = 256 - 90
)

type awaited struct {
	code uint32
	to   *Contact
	sent time.Time
	done bool
}

// route sends by the contact's stored path, or floods if it has none.
func (r *Radio) route(after time.Duration, to *Contact, content payload) packet {
	p := packet{payload: content, flood: !to.hasPath}
	if to.hasPath {
		p.path = to.path
	}
	r.originate(after, p)
	return p
}

func (r *Radio) originate(after time.Duration, p packet) {
	r.isNew(p.payload) // so that its own packet, repeated back, is ignored
	r.transmit(after, p)
}

func (r *Radio) sendText(to *Contact, timestamp uint32, attempt byte, text string) (ack *awaited, flood bool, timeout time.Duration) {
	p := r.route(0, to, payload{kind: typeText, from: r.key, to: to.Key, timestamp: timestamp, attempt: attempt, text: text})
	ack = &awaited{code: p.ackCode(), to: to, sent: r.air.Now()}
	r.awaited = append(r.awaited[max(0, len(r.awaited)-7):], ack)
	// The firmware prices the packet before it adds the path.
	air := r.air.Modem.Airtime(p.size() - len(p.path))
	if p.flood {
		return ack, true, 500*time.Millisecond + 16*air
	}
	return ack, false, 500*time.Millisecond + (6*air+250*time.Millisecond)*time.Duration(len(p.path)+1)
}

// Say implements firmware.Radio. Like the phone app, it makes three tries and floods the last.
func (r *Radio) Say(to radio.Contact, text string) {
	r.setup.Handed(firmware.Text{From: idOf(r.key), To: to.ID, Text: text, At: r.air.Now()})
	contact := r.find(to.Key[:])
	if contact == nil || len(text) > mostText {
		return
	}
	r.lastSaid = max(r.lastSaid+1, uint32(r.air.Now().Unix()))
	if r.settings.NeverForgeable {
		r.lastSaid |= 0xc0 // no path's length has these two bits
	}
	timestamp := r.lastSaid
	var tries []*awaited
	var try func()
	try = func() {
		if len(tries) == 3 || slices.ContainsFunc(tries, func(ack *awaited) bool { return ack.done }) {
			return
		}
		contact.hasPath = contact.hasPath && len(tries) < 2
		ack, _, timeout := r.sendText(contact, timestamp, byte(len(tries)), text)
		tries = append(tries, ack)
		r.air.After(timeout, try)
	}
	try()
}

func (r *Radio) receive(frame medium.Frame) {
	p, isPacket := frame.Payload.(packet)
	if !isPacket {
		return
	}
	r.received += frame.Air
	r.logRaw(p)
	if !p.flood && p.path != "" {
		if p.kind == typeAck {
			r.confirm(p.ack) // overheard on its way to a repeater
		}
		return
	}
	if !r.isNew(p.payload) {
		return
	}
	switch from := r.find(p.from[:]); {
	case p.kind == typeAck:
		// A flooded one shows that the peer has no path back, so teach it.
		if to := r.confirm(p.ack); to != nil && p.flood && to.hasPath {
			r.route(3*time.Second, to, r.pathReturn(to, p, 0))
		}
	case p.kind == typeAdvert:
		if p.from != r.key && (from == nil || p.timestamp > from.advertised) {
			r.learn(Contact{Key: p.from, Name: p.text, Kind: Person, advertised: p.timestamp, Lat: p.lat, Lon: p.lon})
		}
	case p.to != r.key || from == nil:
		// It cannot be decrypted here.
	case p.kind == typeText:
		r.receiveText(from, p)
	case p.kind == typePath:
		from.hasPath, from.path, from.changed = true, p.text, r.clock()
		r.write(append([]byte{0x81}, from.Key[:]...))
		r.confirm(p.ack)
		if p.flood {
			r.route(500*time.Millisecond, from, r.pathReturn(from, p, 0))
		}
	}
}

func (r *Radio) logRaw(p packet) { r.write(append([]byte{0x88, quarterDB, rssi}, p.raw()...)) }

// pathReturn tells a peer the way by which its flood came.
func (r *Radio) pathReturn(to *Contact, flood packet, ack uint32) payload {
	return payload{kind: typePath, from: r.key, to: to.Key, text: flood.path, ack: ack, salt: r.air.Rand.Uint32()}
}

func (r *Radio) receiveText(from *Contact, p packet) {
	from.changed = r.clock()
	pathLength := byte(0xff)
	if p.flood {
		pathLength = byte(len(p.path))
	}
	r.queueText(Incoming{From: from.Key, Timestamp: p.timestamp, Text: p.text}, pathLength)
	r.setup.Shown(idOf(r.key), firmware.Text{From: idOf(from.Key), To: idOf(r.key), Text: p.text, Stamp: p.timestamp, At: r.air.Now()})
	if delay := ackDelay + r.settings.LateAcks; p.flood {
		r.originate(delay, packet{payload: r.pathReturn(from, p, p.ackCode()), flood: true})
	} else {
		r.route(delay, from, payload{kind: typeAck, ack: p.ackCode(), salt: r.air.Rand.Uint32()})
	}
}

// confirm returns the recipient of the text that this code acknowledges, the first time that it comes.
func (r *Radio) confirm(code uint32) *Contact {
	for _, ack := range r.awaited {
		if ack.code == code && !ack.done {
			ack.done = true
			r.write(appendWords([]byte{0x82}, code, uint32(r.air.Now().Sub(ack.sent).Milliseconds())))
			return ack.to
		}
	}
	return nil
}

// queueText chooses the frame's format by the level of the last client.
func (r *Radio) queueText(text Incoming, pathLength byte) {
	code, sender := byte(7), text.From[:6]
	if text.From.IsZero() {
		code, sender = 8, []byte{0}
	}
	frame := []byte{code}
	if r.level >= 3 {
		frame = []byte{code + 9, quarterDB, 0, 0}
	}
	frame = appendWords(slices.Concat(frame, sender, []byte{pathLength, text.Type}), text.Timestamp)
	if text.Type == RoomPost {
		frame = append(frame, text.From[:4]...)
	}
	frame = append(frame, cString([]byte(text.Text))...)
	r.queue(frame[:min(len(frame), mostFrame)])
}

// queue makes room in a full inbox only at the cost of a channel's entry.
func (r *Radio) queue(frame []byte) {
	if len(r.inbox) >= r.settings.InboxSize {
		if i := slices.IndexFunc(r.inbox, func(f []byte) bool { return f[0] == 8 || f[0] == 17 || f[0] == 27 }); i >= 0 {
			r.inbox = slices.Delete(r.inbox, i, i+1)
		}
	}
	if len(r.inbox) < r.settings.InboxSize {
		r.inbox = append(r.inbox, frame)
	}
	r.write([]byte{0x83})
}
