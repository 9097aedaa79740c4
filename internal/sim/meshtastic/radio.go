package meshtastic

import (
	"hash/crc32"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// Radio is one simulated device.
type Radio struct {
	setup    firmware.Setup
	air      *medium.Medium
	station  *medium.Station
	version  version
	name     string
	number   uint32
	key      radio.Key
	settings Settings
	// relaysAll is set on relays; other radios repeat only broadcasts.
	relaysAll bool
	nodes     map[uint32]*wire.Node
	reboots   uint32
	client    *client
	roomCheck *medium.Event
	memory
}

// memory is what a reboot loses.
type memory struct {
	booted time.Time
	// clockZero is when the radio's clock read 0; the zero Time while it is unset.
	clockZero time.Time
	announced time.Time
	backlog   []*wire.Packet
	history   history
	retries   []*retry
	nextHops  map[uint32]uint32
}

// Settings is what an owner can change. The modem is the mesh's, whatever LoRa reports.
type Settings struct {
	// Position, unless nil, is what it tells a node that asks.
	Position     *wire.Position
	LoRa         *wire.LoRaConfig
	MQTT         *wire.MQTTConfig
	StoreForward *wire.StoreForwardConfig
	// Uplink is the primary channel's MQTT uplink.
	Uplink bool
	UDP    bool
	// Ham removes all encryption.
	Ham bool
	// Managed makes the radio ignore its client's admin messages.
	Managed bool
	// Channel stands for the radio's only channel. Radios that differ in it can exchange sealed packets alone.
	Channel uint32
	// Backlog is how many packets wait for an absent client.
	Backlog int
}

const (
	regionUS         = 1
	hardwareHeltecV3 = 43
)

func newRadio(setup firmware.Setup, version version, station *medium.Station, name string) *Radio {
	air := setup.Air
	r := &Radio{
		setup: setup, air: air, station: station, version: version, name: name,
		nodes:  map[uint32]*wire.Node{},
		memory: newMemory(air.Now()),
		settings: Settings{
			LoRa: &wire.LoRaConfig{
				UsePreset: true, CodingRate: uint32(air.Modem.CodingRate), Region: regionUS,
				HopLimit: uint32(max(defaultHopLimit, air.Hops())), TxEnabled: true,
			},
			MQTT:         &wire.MQTTConfig{EncryptionEnabled: true},
			StoreForward: &wire.StoreForwardConfig{},
			Backlog:      32,
		},
	}
	for _, preset := range presets() {
		if preset.modem == air.Modem {
			r.settings.LoRa.Preset = preset.number
		}
	}
	r.become(identity(setup.Seed, name))
	station.Receive = r.receive
	return r
}

func newMemory(now time.Time) memory {
	return memory{booted: now, history: history{records: map[packetKey]*record{}}, nextHops: map[uint32]uint32{}}
}

func (r *Radio) become(number uint32, key radio.Key) {
	if r.version >= since28 {
		number = crc32.ChecksumIEEE(key[:])
	}
	r.number, r.key, r.station.Name = number, key, string(nodeID(number))
}

// Contact implements firmware.Radio.
func (r *Radio) Contact() radio.Contact { return radio.Contact{ID: nodeID(r.number), Key: r.key} }

// Say implements firmware.Radio. Like the app, it uses the key in the radio's own list.
func (r *Radio) Say(to radio.Contact, text string) {
	packet := &wire.Packet{To: numberOf(to.ID), WantAck: true, Body: decoded(wire.Port_PORT_TEXT, []byte(text))}
	r.reportHanded(packet)
	r.sendForClient(packet)
}

// Reboot implements firmware.Radio.
func (r *Radio) Reboot() {
	for _, retry := range r.retries {
		retry.timer.Cancel()
	}
	r.station.Withdraw(func(*medium.Outgoing) bool { return true })
	r.memory = newMemory(r.air.Now())
	r.reboots++
	r.air.After(30*time.Second, func() { r.announce(wire.Broadcast) })
	if c := r.client; c != nil {
		r.endSession()
		if c.port.Serial {
			c.recentIDs, c.lastText = nil, time.Time{}
			r.log("Booted, wake cause 0")
			r.write(&wire.FromRadio{Body: &wire.FromRadio_Rebooted{Rebooted: true}})
		}
	}
}

// clock is the radio's time in Unix seconds, or 0 until it has been given one.
func (r *Radio) clock() uint32 {
	if r.clockZero.IsZero() {
		return 0
	}
	return uint32(r.air.Now().Sub(r.clockZero) / time.Second)
}

func (r *Radio) setClock(seconds uint32) {
	r.clockZero = r.air.Now().Add(-time.Duration(seconds) * time.Second)
}

func (r *Radio) user() *wire.User {
	user := newUser(r.number, r.name, r.key)
	if r.settings.Ham {
		user.Licensed, user.PublicKey = true, nil
	}
	return user
}

func newUser(number uint32, name string, key radio.Key) *wire.User {
	id := []byte(nodeID(number))
	return &wire.User{Id: id, LongName: []byte(name), ShortName: id[5:], Hardware: hardwareHeltecV3, PublicKey: key[:]}
}

func (r *Radio) metrics() *wire.Metrics {
	return &wire.Metrics{
		Battery:       new(uint32(101)),
		ChannelBusy:   new(float32(100 * r.station.Utilisation())),
		AirUsed:       new(float32(100 * r.airThisHour().Hours())),
		UptimeSeconds: new(uint32(r.air.Now().Sub(r.booted) / time.Second)),
	}
}

func (r *Radio) airThisHour() time.Duration {
	now := r.air.Now()
	return r.station.AirSince(now.Add(-min(time.Hour, now.Sub(r.booted))))
}

// entry is the list's entry for a node, which it adds if need be.
func (r *Radio) entry(number uint32) *wire.Node {
	if r.nodes[number] == nil {
		r.nodes[number] = &wire.Node{Number: number}
	}
	return r.nodes[number]
}

func (r *Radio) keyOf(number uint32) (key radio.Key) {
	copy(key[:], r.nodes[number].GetUser().GetPublicKey())
	return key
}

func (r *Radio) newID() uint32 { return r.air.Rand.Uint32N(wire.Broadcast) + 1 }

func numberOf(id radio.NodeID) uint32 {
	number, _ := strconv.ParseUint(string(id[min(1, len(id)):]), 16, 32)
	return uint32(number)
}

func decoded(port wire.Port, payload []byte) *wire.Packet_Decoded {
	return &wire.Packet_Decoded{Decoded: &wire.Data{Port: port, Payload: payload}}
}

// encode cannot fail: the messages have no strings and no required fields.
func encode(message proto.Message) []byte {
	payload, _ := proto.Marshal(message)
	return payload
}
