package meshcore

import (
	"fmt"
	"time"

	"radio-dm-gateway/radio"
)

// The first byte of a frame from the radio.
const (
	ansOK            = 0
	ansError         = 1
	ansContactsStart = 2
	ansContact       = 3
	ansContactsEnd   = 4
	ansSelfInfo      = 5
	ansSent          = 6
	ansOldText       = 7
	ansOldChannel    = 8
	ansClock         = 9
	ansInboxEmpty    = 10
	ansDeviceInfo    = 13
	ansDisabled      = 15
	ansText          = 16
	ansChannel       = 17
	ansStats         = 24
	// ansUnknown stands for every later answer, such as a channel datagram in the inbox.
	ansUnknown = 25

	// From here on, frames come unasked.
	pushAdvert      = 0x80
	pushPath        = 0x81
	pushDelivered   = 0x82
	pushWaiting     = 0x83
	pushPacketHeard = 0x88
	pushStranger    = 0x8a
	pushEvicted     = 0x8f
)

const (
	kindPerson = 1
	textPlain  = 0
	textPost   = 2
	// flagFavourite marks a contact that a full table never evicts.
	flagFavourite = 1
	// noPath is "no route known" in a contact, and "came by a known route" in a message.
	noPath = 0xff
)

// isWhole reports whether a frame holds every field that cannot be done without.
func isWhole(frame []byte) bool {
	least := 1
	switch frame[0] {
	case ansError, ansDeviceInfo:
		least = 2
	case ansContactsStart, ansClock, pushDelivered:
		least = 5
	case ansOldChannel, ansStats:
		least = 8
	case ansSent:
		least = 10
	case ansChannel:
		least = 11
	case ansOldText:
		least = 13
	case ansText:
		least = 16
	case pushAdvert, pushPath, pushEvicted:
		least = 33
	case ansSelfInfo:
		least = 58
	case ansContact, pushStranger:
		least = 136
	}
	return len(frame) >= least
}

// refusal is the radio's error code. The session survives it.
type refusal byte

const (
	errUnsupported refusal = 1
	errNotFound    refusal = 2
	errFull        refusal = 3
)

func (r refusal) Error() string {
	causes := [...]string{1: "unsupported", "not found", "full", "busy", "storage error", "bad argument"}
	if r == 0 || int(r) >= len(causes) {
		return fmt.Sprintf("the radio refused with error %d", byte(r))
	}
	return "the radio refused: " + causes[r]
}

type deviceInfo struct {
	maxContacts    int
	model, version string
	repeats        bool
	// hopBytes is what each relay adds to a packet's path.
	hopBytes int
}

func parseDeviceInfo(f fields) (device deviceInfo) {
	f.take(2) // code, level
	device.maxContacts = 2 * int(f.u8())
	f.take(1 + 4 + 12) // channels, Bluetooth PIN, build date
	device.model, device.version = f.name(40), f.name(20)
	device.repeats = f.u8() != 0
	device.hopBytes = int(f.u8()&3) + 1
	return device
}

type selfInfo struct {
	key                                  radio.Key
	locationPolicy, telemetry, manualAdd byte
	modem                                modem
	position                             *radio.Position
	name                                 string
}

func parseSelfInfo(f fields) (self selfInfo) {
	f.take(4) // code, kind, power, most power
	self.key = radio.Key(f.take(32))
	self.position = positionOf(int32(f.u32()), int32(f.u32()))
	f.take(1) // extra acknowledgements
	self.locationPolicy, self.telemetry, self.manualAdd = f.u8(), f.u8(), f.u8()
	self.modem = modem{kHz: f.u32(), bandwidthHz: f.u32(), spreading: int(f.u8()), coding: int(f.u8())}
	self.name = f.name(len(f))
	return self
}

type contact struct {
	// record is the entry as the radio wrote it, and as it takes it back.
	record    []byte
	key       radio.Key
	kind      byte
	favourite bool
	relays    int
	name      string
	// advertised is false for a contact that was added by its key and has not announced itself.
	advertised bool
	position   *radio.Position
	// changed is by the radio's clock. Adverts, new paths and messages all move it.
	changed uint32
}

func parseContact(f fields) (c contact) {
	f.take(1)
	c.record = f
	c.key, c.kind, c.favourite = radio.Key(f.take(32)), f.u8(), f.u8()&flagFavourite != 0
	c.relays = relaysOf(f.u8())
	f.take(64) // path
	c.name, c.advertised = f.name(32), f.u32() != 0
	c.position = positionOf(int32(f.u32()), int32(f.u32()))
	c.changed = f.u32()
	return c
}

func relaysOf(pathLength byte) int {
	if pathLength == noPath {
		return radio.UnknownRelays
	}
	return int(pathLength & 63)
}

// inboxText is a direct message or, if onChannel, channel text.
type inboxText struct {
	sender    prefix
	onChannel bool
	channel   int
	signal    radio.Signal
	kind      byte
	timestamp uint32
	text      string
}

func parseText(f fields) (m inboxText) {
	code := f.u8()
	if code == ansText || code == ansChannel {
		m.signal.SNR = float32(int8(f.take(3)[0])) / 4
	}
	if m.onChannel = code == ansChannel || code == ansOldChannel; m.onChannel {
		m.channel = int(f.u8())
	} else {
		m.sender = prefix(f.take(len(prefix{})))
	}
	m.signal.Relays, m.kind, m.timestamp = relaysOf(f.u8()), f.u8(), f.u32()
	if m.kind == textPost {
		f.take(4) // the author that the room claims
	}
	m.text = string(f)
	return m
}

func parseSent(f fields) (flooded bool, ackCode uint32, wait time.Duration) {
	f.take(1)
	return f.u8() != 0, f.u32(), time.Duration(f.u32()) * time.Millisecond
}

// Kinds of packet on the air. A text's payload is one byte of each party's key,
// recipient first, two of checksum and the ciphertext.
const (
	packetText = 2
	packetAck  = 3
	packetPath = 8
)

// loggedPacket is an entry of the radio's log of raw packets.
type loggedPacket struct {
	kind byte
	// hops is one more than the relays that a flood crossed. It is zero for a routed packet, which has used up its path.
	hops    int
	payload []byte
}

func parseLogged(f fields) loggedPacket {
	const scopedFlood, flood, scopedDirect = 0, 1, 3
	f.take(3) // code, SNR, RSSI
	header := f.u8()
	route := header & 3
	if route == scopedFlood || route == scopedDirect {
		f.take(4)
	}
	pathLength := f.u8()
	f.take(pathBytes(pathLength))
	packet := loggedPacket{kind: header >> 2, payload: f}
	if route == scopedFlood || route == flood {
		packet.hops = relaysOf(pathLength) + 1
	}
	return packet
}

// pathBytes reads a path's length, which counts relays and says how many bytes name each.
func pathBytes(pathLength byte) int { return int(pathLength&63) * int(pathLength>>6+1) }

// positionOf takes millionths of a degree, and returns nil for none or for one that is not on Earth.
func positionOf(lat, lon int32) *radio.Position {
	if lat == 0 && lon == 0 || lat < -90e6 || lat > 90e6 || lon < -180e6 || lon > 180e6 {
		return nil
	}
	return &radio.Position{Latitude: float64(lat) / 1e6, Longitude: float64(lon) / 1e6}
}
