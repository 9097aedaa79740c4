package meshtastic

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
)

const (
	nonceWithoutNodes = 69420
	nonceOnlyNodes    = 69421
)

func (r *Radio) handshake(nonce uint32) {
	r.log("Client wants config, nonce=%d", nonce)
	onlyNodes := nonce == nonceOnlyNodes && r.version >= sinceContacts
	if !onlyNodes {
		r.write(&wire.FromRadio{Body: &wire.FromRadio_Identity{Identity: &wire.Identity{
			Number: r.number, RebootCount: r.reboots, MinAppVersion: 30200, NodeCount: uint32(len(r.nodes) + 1),
		}}})
		r.write(&wire.FromRadio{Body: &wire.FromRadio_ScreenConfig{ScreenConfig: &wire.Opaque{}}})
	}
	r.writeNode(&wire.Node{Number: r.number, User: r.user(), LastHeard: r.clock(), Metrics: r.metrics(), Favorite: true})
	if !onlyNodes {
		r.writeSettings()
	}
	if nonce != nonceWithoutNodes {
		for _, number := range slices.Sorted(maps.Keys(r.nodes)) {
			r.writeNode(r.nodes[number])
		}
	}
	if !onlyNodes {
		r.write(&wire.FromRadio{Body: &wire.FromRadio_FileInfo{FileInfo: &wire.Opaque{}}})
	}
	r.write(&wire.FromRadio{Body: &wire.FromRadio_ConfigComplete{ConfigComplete: nonce}})
	r.client.configured = true
	for _, packet := range r.backlog {
		r.toClient(packet)
	}
	r.backlog = nil
	r.everyMinute()
}

func (r *Radio) writeNode(node *wire.Node) {
	r.write(&wire.FromRadio{Body: &wire.FromRadio_Node{Node: node}})
}

func (r *Radio) writeSettings() {
	s := r.settings
	r.write(&wire.FromRadio{Body: &wire.FromRadio_Metadata{Metadata: &wire.Metadata{
		Firmware: []byte(r.version.String() + ".sim"), Hardware: hardwareHeltecV3, HasPki: true,
	}}})
	if r.version >= since28 {
		r.write(emptyField(&wire.FromRadio{}, 19))
	}
	for index := range int32(8) {
		channel := &wire.Channel{Index: index, Settings: &wire.ChannelSettings{}}
		if index == 0 {
			channel.Role, channel.Settings = 1, &wire.ChannelSettings{Key: []byte{1}, UplinkEnabled: s.Uplink}
		}
		r.write(&wire.FromRadio{Body: &wire.FromRadio_Channel{Channel: channel}})
	}

	network := &wire.NetworkConfig{}
	if s.UDP {
		network.Protocols = 1
	}
	_, privateKey := identity(r.setup.Seed, "private "+r.name)
	configs := map[protowire.Number]*wire.Config{
		4: {Section: &wire.Config_Network{Network: network}},
		6: {Section: &wire.Config_Lora{Lora: s.LoRa}},
		8: {Section: &wire.Config_Security{Security: &wire.SecurityConfig{
			PublicKey: r.user().PublicKey, PrivateKey: privateKey[:], Managed: s.Managed, SerialEnabled: true,
		}}},
	}
	for section := protowire.Number(1); section <= 10; section++ {
		if configs[section] == nil {
			configs[section] = emptyField(&wire.Config{}, section)
		}
		r.write(&wire.FromRadio{Body: &wire.FromRadio_Config{Config: configs[section]}})
	}

	modules := map[protowire.Number]*wire.ModuleConfig{
		1:  {Section: &wire.ModuleConfig_Mqtt{Mqtt: s.MQTT}},
		4:  {Section: &wire.ModuleConfig_StoreForward{StoreForward: s.StoreForward}},
		14: {}, 15: {}, 16: {},
	}
	for section := protowire.Number(1); section <= 16; section++ {
		if modules[section] == nil {
			modules[section] = emptyField(&wire.ModuleConfig{}, section)
		}
		r.write(&wire.FromRadio{Body: &wire.FromRadio_ModuleConfig{ModuleConfig: modules[section]}})
	}
}

// emptyField gives a message a section that is all defaults, by its number.
func emptyField[M proto.Message](message M, field protowire.Number) M {
	message.ProtoReflect().SetUnknown(protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), nil))
	return message
}
