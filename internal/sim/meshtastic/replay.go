package meshtastic

import (
	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
)

// HasClient implements firmware.Radio.
func (r *Radio) HasClient() bool { return r.connected() }

// Replay implements firmware.Radio. The frames of a handshake make this radio the recorded one.
func (r *Radio) Replay(recorded []byte) bool {
	var frame wire.FromRadio
	_ = proto.Unmarshal(recorded, &frame) // what does not parse has no body
	r.setClock(uint32(r.air.Now().Unix()))
	switch body := frame.Body.(type) {
	case *wire.FromRadio_Packet:
		if !r.connected() {
			return false
		}
		body.Packet.RxTime = r.clock()
		r.useOwnUptime(body.Packet)
		r.toClient(body.Packet)
	case *wire.FromRadio_Identity:
		if r.number != body.Identity.Number {
			clear(r.nodes)
		}
		r.number, r.settings.Uplink = body.Identity.Number, false
	case *wire.FromRadio_Metadata:
		if recorded, err := parseVersion(string(body.Metadata.Firmware)); err == nil {
			r.version = recorded
		}
	case *wire.FromRadio_Node:
		if node := body.Node; node.Number != r.number {
			node.LastHeard = r.clock()
			r.nodes[node.Number] = node
		} else if user := node.User; user != nil {
			r.name, r.settings.Ham = string(user.LongName), user.Licensed
			copy(r.key[:], user.PublicKey)
		}
	case *wire.FromRadio_Channel:
		r.settings.Uplink = r.settings.Uplink || body.Channel.Role != 0 && body.Channel.Settings.GetUplinkEnabled()
	case *wire.FromRadio_Config:
		switch section := body.Config.Section.(type) {
		case *wire.Config_Lora:
			r.settings.LoRa = section.Lora
		case *wire.Config_Network:
			r.settings.UDP = section.Network.Protocols&1 != 0
		case *wire.Config_Security:
			r.settings.Managed = section.Security.Managed
		}
	case *wire.FromRadio_ModuleConfig:
		switch section := body.ModuleConfig.Section.(type) {
		case *wire.ModuleConfig_Mqtt:
			r.settings.MQTT = section.Mqtt
		case *wire.ModuleConfig_StoreForward:
			r.settings.StoreForward = section.StoreForward
		}
	}
	return true
}

// useOwnUptime keeps a client from seeing a reboot between a recorded report and this radio's own.
func (r *Radio) useOwnUptime(packet *wire.Packet) {
	var report wire.Telemetry
	data := packet.GetDecoded()
	if packet.From == r.number && data.GetPort() == wire.Port_PORT_TELEMETRY && proto.Unmarshal(data.Payload, &report) == nil && report.GetMetrics() != nil {
		report.GetMetrics().UptimeSeconds = r.metrics().UptimeSeconds
		data.Payload = encode(&report)
	}
}
