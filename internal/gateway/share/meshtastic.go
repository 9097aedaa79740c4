package share

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
)

const (
	// The nonces with which an app asks for half of a handshake.
	nonceNoNodes, nonceOnlyNodes = 69420, 69421
	maxNodes                     = 2000
)

// meshtastic hands the driver the radio's bytes unchanged, and reads along.
type meshtastic struct {
	*Server
	shownFrames, shownAnswers fields
	// filled is closed once there is a cache.
	filled chan struct{}
	fill   func()

	cache cache
	nonce uint32
	// senders are the clients by their packets' ids, and nil for the driver.
	senders  recent[uint32, *client]
	queued   uint32
	lastText time.Time
}

// cache is the radio's handshake, without its secrets.
type cache struct {
	self uint32
	// settings are frames, the radio's identity first.
	settings [][]byte
	nodes    map[uint32]*wire.Node
}

func newMeshtastic(s *Server) *meshtastic {
	m := &meshtastic{Server: s, filled: make(chan struct{})}
	m.fill = sync.OnceFunc(func() { close(m.filled) })
	m.shownFrames, m.shownAnswers = shownSettings(s.Admin)
	return m
}

// encode returns nothing for a message that no frame holds.
func encode(message proto.Message) []byte {
	var frame bytes.Buffer
	_ = wire.Write(&frame, message)
	return frame.Bytes()
}

func fromRadio(packet *wire.Packet) []byte {
	return encode(&wire.FromRadio{Body: &wire.FromRadio_Packet{Packet: packet}})
}

func (m *meshtastic) relay(l *line) error {
	reader := wire.NewReader(io.TeeReader(l.radio, l.toDriver))
	reader.Intact = l.intact
	for next := (&cache{}); ; {
		var frame wire.FromRadio
		if err := reader.Read(&frame); err != nil {
			return err
		}
		m.mu.Lock()
		switch {
		case next == nil:
			// A frame that has lost bytes may hold some of the next, which may be for the agent.
			if !reader.Damaged() {
				m.hear(&frame)
			}
		case frame.GetIdentity() != nil:
			next = &cache{self: frame.GetIdentity().GetNumber(), nodes: map[uint32]*wire.Node{}}
			fallthrough
		case next.nodes != nil && frame.GetConfigComplete() == 0:
			next.add(reader.Body(), m.shownFrames)
		case next.nodes != nil && frame.GetConfigComplete() == m.nonce:
			m.cache, m.queued, next = *next, 0, nil
			m.fill()
		}
		m.mu.Unlock()
	}
}

func (c *cache) add(body []byte, shown fields) {
	if _, content, _ := firstField(fields{4: shownNode.filter}.filter(body)); content != nil {
		if node := new(wire.Node); proto.Unmarshal(content, node) == nil {
			c.nodes[node.GetNumber()] = node
		}
	} else if body = shown.filter(body); body != nil {
		c.settings = append(c.settings, append(binary.BigEndian.AppendUint16([]byte{0x94, 0xc3}, uint16(len(body))), body...))
	}
}

// learn keeps the list of nodes as the radio does, where the first key stays.
func (c *cache) learn(packet *wire.Packet) {
	node := c.nodes[packet.GetFrom()]
	if node == nil {
		if len(c.nodes) >= maxNodes {
			oldest := slices.MinFunc(slices.Collect(maps.Values(c.nodes)), func(a, b *wire.Node) int { return cmp.Compare(a.GetLastHeard(), b.GetLastHeard()) })
			delete(c.nodes, oldest.GetNumber())
		}
		node = &wire.Node{Number: packet.GetFrom()}
		c.nodes[node.Number] = node
	}
	node.LastHeard, node.Snr = cmp.Or(packet.GetRxTime(), node.LastHeard), cmp.Or(packet.GetRxSnr(), node.Snr)
	if start := packet.GetHopStart(); start != 0 && start >= packet.GetHopLimit() {
		node.HopsAway = new(start - packet.GetHopLimit())
	}
	switch data := packet.GetDecoded(); data.GetPort() {
	case wire.Port_PORT_NODEINFO:
		user, key := new(wire.User), node.GetUser().GetPublicKey()
		if proto.Unmarshal(data.GetPayload(), user) == nil && node.Number != c.self && (len(key) == 0 || bytes.Equal(key, user.GetPublicKey())) {
			user.Id, node.User = []byte(nodeID(node.Number)), user
		}
	case wire.Port_PORT_POSITION:
		if position := new(wire.Position); proto.Unmarshal(data.GetPayload(), position) == nil && position.Latitude != nil {
			node.Position = position
		}
	case wire.Port_PORT_TELEMETRY:
		if report := new(wire.Telemetry); proto.Unmarshal(data.GetPayload(), report) == nil {
			node.Metrics = cmp.Or(report.GetMetrics(), node.Metrics)
		}
	}
}

func (c *cache) handshake(nonce uint32) (frames []byte) {
	addNode := func(number uint32) {
		if node := c.nodes[number]; node != nil {
			frames = append(frames, encode(&wire.FromRadio{Body: &wire.FromRadio_Node{Node: node}})...)
		}
	}
	if nonce != nonceOnlyNodes {
		frames = slices.Clone(c.settings[0])
	}
	if addNode(c.self); nonce != nonceOnlyNodes {
		frames = append(frames, slices.Concat(c.settings[1:]...)...)
	}
	for number := range c.nodes {
		if number != c.self && nonce != nonceNoNodes {
			addNode(number)
		}
	}
	return append(frames, encode(&wire.FromRadio{Body: &wire.FromRadio_ConfigComplete{ConfigComplete: nonce}})...)
}

// hear takes a frame that follows the handshake. Decoding has dropped its unknown fields.
func (m *meshtastic) hear(frame *wire.FromRadio) {
	var id uint32
	switch body := frame.GetBody().(type) {
	case *wire.FromRadio_Packet:
		m.hearPacket(body.Packet)
	case *wire.FromRadio_Notification:
		id = body.Notification.GetReplyId()
	case *wire.FromRadio_QueueStatus:
		id, m.queued = body.QueueStatus.GetPacketId(), max(body.QueueStatus.GetCapacity(), body.QueueStatus.GetFree())-body.QueueStatus.GetFree()
	}
	if c, _ := m.senders.get(id); c != nil {
		c.send(encode(frame))
	}
}

func (m *meshtastic) hearPacket(packet *wire.Packet) {
	data, direct := packet.GetDecoded(), packet.GetTo() != wire.Broadcast
	shown := slices.Contains(shownPorts, data.GetPort())
	if direct && packet.GetTo() != m.cache.self {
		return
	}
	if shown {
		m.cache.learn(packet)
	}
	asker, asked := m.senders.get(data.GetRequestId())
	if asked && data.GetPort() == wire.Port_PORT_ROUTING {
		asker.send(fromRadio(packet))
		return
	}
	if asked && data.GetPort() == wire.Port_PORT_ADMIN {
		data.Payload = m.shownAnswers.filter(data.GetPayload())
		asker.send(fromRadio(packet))
		return
	}
	if !shown {
		return
	}
	kept := message{frame: fromRadio(packet)}
	if direct {
		kept.private = func(p people) bool { return p.hasNode(packet.GetFrom(), packet.GetPublicKey()) }
		if p := m.people(); kept.private(p) || data.GetPort() == wire.Port_PORT_TEXT && p.mayBeCode(data.GetPayload()) {
			return
		}
	}
	switch {
	case data.GetPort() == wire.Port_PORT_TEXT:
		m.inbox.add(kept)
		m.deliver()
	case asked:
		asker.send(kept.frame)
	default:
		m.broadcast(kept.frame)
	}
}

// deliver sends each client what it has not read of the inbox.
func (m *meshtastic) deliver() {
	people := sync.OnceValue(m.people)
	for c := range m.clients {
		for c.name != "" && c.cursor < m.inbox.total {
			c.send(m.inbox.next(c, people))
		}
	}
}
