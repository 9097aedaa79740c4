package share

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const (
	// textGap is the firmware's two seconds, and the time for which it may not read its input.
	textGap = 2500 * time.Millisecond
	// sendTimeout is long enough for a reboot, or for a text from each client.
	sendTimeout = time.Minute
	queueSize   = 16
	maxPayload  = 233

	reasonTimeout, reasonNotAuthorized wire.Reason = 3, 33
)

func (*meshtastic) goodbye() []byte {
	return encode(&wire.ToRadio{Body: &wire.ToRadio_Disconnect{Disconnect: true}})
}

// write holds the turn while a text waits for its gap, so that no app gets in before it.
func (m *meshtastic) write(l *line, frames []byte) error {
	if !l.turn.acquire(l.ctx) {
		return io.ErrClosedPipe
	}
	defer l.turn.release()
	var frame wire.ToRadio
	var text bool
	m.mu.Lock()
	for reader := wire.NewReader(bytes.NewReader(frames)); reader.Read(&frame) == nil; {
		m.nonce = cmp.Or(frame.GetWantConfig(), m.nonce)
		if packet := frame.GetPacket(); packet != nil {
			m.senders.put(packet.GetId(), nil)
			text = text || packet.GetDecoded().GetPort() == wire.Port_PORT_TEXT
		}
	}
	wait := textGap - time.Since(m.lastText)
	m.mu.Unlock()
	if text && !sleep(l.ctx, wait) {
		return io.ErrClosedPipe
	}
	return m.transmit(l, frames, text)
}

// transmit needs the line's turn.
func (m *meshtastic) transmit(l *line, frames []byte, text bool) error {
	_, err := l.radio.Write(frames)
	if err != nil {
		l.end(err)
	} else if text {
		m.mu.Lock()
		m.lastText = time.Now()
		m.mu.Unlock()
	}
	return err
}

func (*meshtastic) read(from *bufio.Reader) ([]byte, error) {
	for {
		header, err := from.Peek(4)
		if err != nil {
			return nil, err
		}
		switch size := binary.BigEndian.Uint16(header[2:]); {
		case header[0] == 0x94 && header[1] == 0xc3 && size <= wire.MaxBody:
			frame := make([]byte, len(header)+int(size))
			_, err = io.ReadFull(from, frame)
			return frame[len(header):], err
		case header[0] != 0x94 && header[0] != 0xc3: // Apps wake a radio with either.
			return nil, errFrame
		}
		_, _ = from.Discard(1)
	}
}

func (m *meshtastic) handle(c *client, body []byte) {
	var frame wire.ToRadio
	if proto.Unmarshal(body, &frame) != nil {
		return
	}
	select {
	case <-m.filled:
	case <-m.ctx.Done():
		return
	}
	if packet := frame.GetPacket(); packet != nil {
		m.send(c, packet)
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch body := frame.GetBody().(type) {
	case *wire.ToRadio_WantConfig:
		c.send(m.cache.handshake(body.WantConfig))
		m.inbox.join(c, "")
		m.deliver()
	case *wire.ToRadio_Heartbeat:
		c.send(queueStatus(0))
	case *wire.ToRadio_Disconnect:
		_ = c.conn.Close()
	}
}

func queueStatus(id uint32) []byte {
	return encode(&wire.FromRadio{Body: &wire.FromRadio_QueueStatus{QueueStatus: &wire.QueueStatus{Free: queueSize, Capacity: queueSize, PacketId: id}}})
}

// send judges the packet anew at each try, since its recipient may be allowed while it waits.
func (m *meshtastic) send(c *client, asked *wire.Packet) {
	asked.Id = cmp.Or(asked.GetId(), rand.Uint32()|1)
	text := asked.GetDecoded().GetPort() == wire.Port_PORT_TEXT
	done := m.whenFree(sendTimeout, func(l *line) bool {
		if !sleep(l.ctx, retryEvery-time.Since(m.lastPacket)) || !l.turn.acquire(l.ctx) {
			return false
		}
		defer l.turn.release()
		frame, done := m.prepare(l, c, asked)
		if frame != nil {
			_ = m.transmit(l, frame, text && done) // The app times out, as with a radio that fails.
			m.lastPacket = time.Now()
		}
		return done
	})
	if !done {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.answer(c, asked, reasonTimeout, whyBusy)
	}
}

// prepare returns what to write now, and whether that is the end of the packet.
func (m *meshtastic) prepare(l *line, c *client, asked *wire.Packet) (frame []byte, done bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	packet, effect, why := m.judge(c, asked)
	text := packet.GetDecoded().GetPort() == wire.Port_PORT_TEXT
	switch {
	case why != "":
		m.answer(c, asked, reasonNotAuthorized, why)
		return nil, true
	case effect == adminIgnored:
		m.answer(c, asked, wire.Reason_REASON_NONE, "")
		return nil, true
	case effect == adminChanges:
		m.reopenSoon(l)
	case packet.GetTo() != m.cache.self && m.queued >= maxQueued:
		return encode(&wire.ToRadio{Body: &wire.ToRadio_Heartbeat{Heartbeat: &wire.Heartbeat{}}}), false // Its answer has the queue's length.
	case text && time.Since(m.lastText) < textGap:
		return nil, false
	case text:
		m.state.Texts++
		// The other apps show channel text as their own.
		if packet.GetTo() == wire.Broadcast {
			for other := range m.clients {
				if other != c && other.name != "" {
					other.send(fromRadio(packet))
				}
			}
		}
	}
	m.senders.put(packet.GetId(), c)
	return encode(&wire.ToRadio{Body: &wire.ToRadio_Packet{Packet: packet}}), true
}

// judge builds a new packet from the fields that an app may choose, or says why not.
func (m *meshtastic) judge(c *client, asked *wire.Packet) (_ *wire.Packet, effect adminEffect, why string) {
	self, to, given := m.cache.self, asked.GetTo(), asked.GetDecoded()
	data := &wire.Data{
		Port: given.GetPort(), Payload: given.GetPayload(), WantResponse: given.GetWantResponse(),
		ReplyId: given.GetReplyId(), Emoji: given.GetEmoji(), Bitfield: new(uint32(0)),
	}
	packet := &wire.Packet{
		From: self, To: to, Id: asked.GetId(), Channel: asked.GetChannel(), HopLimit: min(asked.GetHopLimit(), 7), WantAck: asked.GetWantAck(),
		Body: &wire.Packet_Decoded{Decoded: data},
	}
	const firstNode = 4 // The firmware gives lower numbers meanings of its own.
	local, direct, changed := to == self, to != self && to != wire.Broadcast, to
	if direct {
		packet.PkiEncrypted, packet.PublicKey = asked.GetPkiEncrypted(), asked.GetPublicKey()
	}
	sender, taken := m.senders.get(packet.Id)
	switch port := data.Port; {
	case to < firstNode, len(data.Payload) > maxPayload, len(packet.PublicKey) > 32, taken && sender != c && (sender == nil || !sender.gone):
		return nil, 0, whyUnknown
	case port == wire.Port_PORT_ADMIN && local:
		if effect, changed = readAdmin(data.Payload); effect == adminRefused {
			return nil, 0, whyUnknown
		} else if effect == adminChanges && !m.Admin {
			return nil, 0, whyAdmin
		}
	case (port == wire.Port_PORT_TEXT || port == portWaypoint) && !local, port == wire.Port_PORT_POSITION && direct:
	// The rest only ask: an app's own content would pass for the radio's, with the driver too.
	case port == wire.Port_PORT_NODEINFO && !local:
		data.Payload, _ = proto.Marshal(m.cache.nodes[self].GetUser())
	case port == wire.Port_PORT_TRACEROUTE && direct:
		data.Payload = nil
	case port == wire.Port_PORT_TELEMETRY && (direct || local):
		data.Payload = fields{}.and(empty, 2, 3, 4, 5, 6, 7, 8).filter(data.Payload)
	default:
		return nil, 0, whyUnknown
	}
	if p := m.people(); p.hasNode(changed, m.cache.nodes[changed].GetUser().GetPublicKey()) || p.hasKey(packet.PublicKey) ||
		effect == adminChanges && slices.ContainsFunc(p.keys, func(key radio.Key) bool { return bytes.Contains(data.Payload, key[:]) }) {
		return nil, 0, whyAllowed
	}
	return packet, effect, ""
}

// answer stands in for the radio. The caller holds mu.
func (m *meshtastic) answer(c *client, asked *wire.Packet, reason wire.Reason, why string) {
	routing, _ := proto.Marshal(&wire.Routing{Reason: &reason})
	c.send(queueStatus(asked.GetId()))
	c.send(fromRadio(&wire.Packet{
		From: m.cache.self, To: m.cache.self, Id: rand.Uint32() | 1,
		Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_ROUTING, Payload: routing, RequestId: asked.GetId()}},
	}))
	if why == "" {
		return
	}
	// Apps send other packets unasked, and a notice for each would be noise.
	if m.refused(why); why != whyUnknown {
		const warning = 30
		notice := &wire.Notification{ReplyId: new(asked.GetId()), Level: warning, Text: []byte("Not sent: " + why + ".")}
		c.send(encode(&wire.FromRadio{Body: &wire.FromRadio_Notification{Notification: notice}}))
	}
}
