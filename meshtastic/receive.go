package meshtastic

import (
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// translate turns a frame that follows the handshake into events. An error ends the session.
func (s *session) translate(frame *wire.FromRadio, damaged bool) (events []radio.Event, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if damaged && !s.pulse.adrift {
		s.regainStep()
		events = append(events, radio.Message{Proof: radio.Damaged})
	}
	s.backlog.advance(frame)
	more, err := s.translateFrame(frame)
	return append(events, more...), err
}

func (s *session) translateFrame(frame *wire.FromRadio) ([]radio.Event, error) {
	switch body := frame.GetBody().(type) {
	case *wire.FromRadio_Rebooted:
		return nil, errRebooted
	case *wire.FromRadio_Notification:
		return s.notificationReceipt(body.Notification), nil
	case *wire.FromRadio_QueueStatus:
		s.pulse.note(body.QueueStatus)
		s.tellWaiters()
		return s.statusReceipt(body.QueueStatus), nil
	case *wire.FromRadio_Packet:
		s.pulse.inSession++
		s.tellWaiters()
		return s.translatePacket(body.Packet)
	}
	return nil, nil
}

func (s *session) tellWaiters() {
	close(s.news)
	s.news = make(chan struct{})
}

// isLocal reports whether our own radio made the packet, and not someone using its number.
// Before 2.7.5 only the signal strength tells.
func (s *session) isLocal(packet *wire.Packet) bool {
	return packet.GetFrom() == s.profile.number && packet.GetTransport() == wire.Transport_TRANSPORT_INTERNAL &&
		!packet.GetViaMqtt() && packet.GetRxRssi() == 0
}

func (s *session) translatePacket(packet *wire.Packet) ([]radio.Event, error) {
	if !isNode(packet.GetFrom()) {
		return nil, nil
	}
	var events []radio.Event
	if packet.GetFrom() != s.profile.number {
		events = append(events, s.hear(packet))
	}
	switch data := packet.GetDecoded(); {
	case len(packet.GetEncrypted()) == routingBytes && packet.GetTo() == s.profile.number:
		events = append(events, s.unreadableReceipt(packet)...)
	case data.GetPort() == wire.Port_PORT_TEXT, data == nil && packet.GetTo() == s.profile.number:
		events = append(events, s.message(packet))
	case data.GetPort() == wire.Port_PORT_ROUTING:
		events = append(events, s.routingReceipt(packet)...)
	case data.GetPort() == wire.Port_PORT_TELEMETRY && s.isLocal(packet):
		return s.ownMetrics(metricsIn(data))
	}
	return events, nil
}

// hear notes any packet from another node in the table.
func (s *session) hear(packet *wire.Packet) radio.Heard {
	data := packet.GetDecoded()
	heard := radio.Heard{
		From:   nodeID(packet.GetFrom()),
		Kind:   kindOf(data),
		Bytes:  len(data.GetPayload()) + len(packet.GetEncrypted()),
		Signal: signalOf(packet),
	}
	if packet.GetTo() != wire.Broadcast {
		heard.To = nodeID(packet.GetTo())
	}
	n := s.nodes.entry(packet.GetFrom())
	_, heard.Age = s.backlog.date(packet.GetRxTime(), s.profile.clock)
	n.signal, n.lastHeard = heard.Signal, time.Now().Add(-heard.Age)
	if heard.Age == radio.UnknownAge {
		n.lastHeard = time.Time{}
	}
	switch s.proofOf(packet) {
	case radio.Proved:
		// The radio took this key from its own list, though perhaps before a trial changed that.
		if n.trial == nil {
			n.key, n.listed = keyOf(packet.GetPublicKey()), true
		}
		n.refusalDue = s.modem.acksAck && packet.GetWantAck()
	case radio.Undecryptable:
		s.restore(packet.GetFrom(), n)
	}
	switch data.GetPort() {
	case wire.Port_PORT_NODEINFO:
		var user wire.User
		if proto.Unmarshal(data.GetPayload(), &user) == nil {
			heard.Announced = keyOf(user.GetPublicKey())
			n.announce(&user)
		}
	case wire.Port_PORT_POSITION:
		var position wire.Position
		if proto.Unmarshal(data.GetPayload(), &position) == nil {
			n.locate(&position, n.lastHeard)
		}
	case wire.Port_PORT_TELEMETRY:
		if battery := metricsIn(data).GetBattery(); battery != 0 {
			n.battery = battery
		}
	}
	return heard
}

func (s *session) message(packet *wire.Packet) radio.Message {
	message := radio.Message{
		From:     nodeID(packet.GetFrom()),
		ID:       uint64(packet.GetId()),
		Text:     string(packet.GetDecoded().GetPayload()),
		Proof:    s.proofOf(packet),
		Reaction: packet.GetDecoded().GetEmoji() != 0,
		Signal:   signalOf(packet),
	}
	message.Backlog, message.Age = s.backlog.date(packet.GetRxTime(), s.profile.clock)
	switch message.Proof {
	case radio.Proved, radio.Damaged:
		message.Key = keyOf(packet.GetPublicKey())
	case radio.Broadcast:
		message.Channel = int(uint8(packet.GetChannel()))
	}
	return message
}

func (s *session) proofOf(packet *wire.Packet) radio.Proof {
	switch {
	case packet.GetTo() == wire.Broadcast:
		return radio.Broadcast
	case packet.GetTo() != s.profile.number:
		return radio.NotForUs
	case packet.GetFrom() == s.profile.number:
		return radio.Reflected
	case packet.GetTransport() == wire.Transport_TRANSPORT_UDP:
		return radio.ViaLAN
	case packet.GetDecoded() == nil && packet.GetChannel() == 0: // Any other is the hash of a channel.
		return radio.Undecryptable
	case packet.GetDecoded() == nil || !packet.GetPkiEncrypted() || keyOf(packet.GetPublicKey()).IsZero():
		return radio.ChannelKey
	case s.pulse.adrift:
		return radio.Damaged
	}
	return radio.Proved
}

// ownMetrics reads the report that our radio makes of itself each minute.
func (s *session) ownMetrics(metrics *wire.Metrics) ([]radio.Event, error) {
	if metrics == nil {
		return nil, nil
	}
	if metrics.UptimeSeconds != nil {
		if metrics.GetUptimeSeconds() < s.uptime {
			return nil, errRebooted
		}
		s.uptime = metrics.GetUptimeSeconds()
	}
	if !s.backlog.over {
		return nil, nil // The channel as it was, perhaps hours ago.
	}
	s.profile.airUsed = float64(metrics.GetAirUsed())
	return []radio.Event{radio.Load{ChannelBusy: float64(min(max(finite(metrics.GetChannelBusy()), 0), 100))}}, nil
}

// metricsIn returns nil for telemetry of any other kind.
func metricsIn(data *wire.Data) *wire.Metrics {
	var telemetry wire.Telemetry
	if proto.Unmarshal(data.GetPayload(), &telemetry) != nil {
		return nil
	}
	return telemetry.GetMetrics()
}

func signalOf(packet *wire.Packet) radio.Signal {
	signal := radio.Signal{SNR: finite(packet.GetRxSnr()), RSSI: int(packet.GetRxRssi()), Relays: radio.UnknownRelays}
	if start, left := packet.GetHopStart(), packet.GetHopLimit(); start != 0 && left <= start && start <= maxHops {
		signal.Relays = int(start - left)
	}
	return signal
}

func kindOf(data *wire.Data) string {
	if data == nil {
		return "encrypted"
	}
	switch data.GetPort() {
	case wire.Port_PORT_TEXT:
		return "text"
	case wire.Port_PORT_POSITION:
		return "position"
	case wire.Port_PORT_NODEINFO:
		return "nodeinfo"
	case wire.Port_PORT_ROUTING:
		return "ack"
	case wire.Port_PORT_TELEMETRY:
		return "telemetry"
	case wire.Port_PORT_TRACEROUTE:
		return "traceroute"
	}
	return "other"
}
