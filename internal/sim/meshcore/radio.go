package meshcore

import (
	"encoding/hex"
	"slices"
	"time"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/radio"
)

// Kinds of contact.
const (
	Person = 1
	Room   = 3
)

// unsetClock is where a board without a clock chip starts counting.
const unsetClock = 1715770351

// Radio is a companion radio.
type Radio struct {
	transceiver
	setup    firmware.Setup
	settings Settings
	key      radio.Key
	name     string
	// hasStats came with version 1.10.
	hasStats bool

	contacts                                        []*Contact
	lat, lon                                        int32
	manualAdd, telemetry, locationPolicy, extraAcks byte

	booted      time.Time
	clockOffset int64
	lastSaid    uint32
	received    time.Duration
	inbox       [][]byte
	// awaited are the last eight acknowledgement codes.
	awaited []*awaited

	port *firmware.Port
	// level is the client's protocol level, and outlives its connection.
	level     byte
	unwritten []byte
	forbidden []byte

	// modemFields are a recorded radio's, and restamped maps each recorded timestamp to its new one.
	modemFields []byte
	restamped   map[uint32]uint32
}

// Contact is an entry of a radio's table.
type Contact struct {
	Key       radio.Key
	Name      string
	Kind      byte
	Favourite bool

	hasPath             bool
	path                string
	advertised, changed uint32
	// Lat and Lon are in millionths of a degree.
	Lat, Lon int32
}

func newRadio(setup firmware.Setup, station *medium.Station, name string, minorVersion int) *Radio {
	r := &Radio{
		transceiver: transceiver{air: setup.Air, station: station},
		setup:       setup,
		settings:    Settings{MaxContacts: 350, InboxSize: 256},
		key:         keyFor(setup.Seed, name),
		name:        name,
		hasStats:    minorVersion >= 10,
		booted:      setup.Air.Now(),
		restamped:   map[uint32]uint32{},
	}
	station.Name, station.Receive = string(idOf(r.key)), r.receive
	return r
}

func idOf(key radio.Key) radio.NodeID { return radio.NodeID(hex.EncodeToString(key[:])) }

// Contact implements firmware.Radio.
func (r *Radio) Contact() radio.Contact { return radio.Contact{ID: idOf(r.key), Key: r.key} }

// Reboot implements firmware.Radio.
func (r *Radio) Reboot() {
	r.inbox, r.awaited, r.seen, r.unwritten, r.level = nil, nil, nil, nil, 0
	r.booted, r.received = r.air.Now(), 0
	r.station.Withdraw(func(*medium.Outgoing) bool { return true })
	// The clock goes on from the last change to a contact.
	r.setClock(unsetClock)
	if len(r.contacts) > 0 {
		r.setClock(1 + slices.MaxFunc(r.contacts, func(a, b *Contact) int { return int(a.changed) - int(b.changed) }).changed)
	}
	if r.port != nil && !r.port.Serial {
		r.port.Close()
	}
}

func (r *Radio) clock() uint32           { return uint32(r.air.Now().Unix() + r.clockOffset) }
func (r *Radio) setClock(seconds uint32) { r.clockOffset = int64(seconds) - r.air.Now().Unix() }

// card is the radio as others store it.
func (r *Radio) card() Contact {
	return Contact{Key: r.key, Name: r.name, Kind: Person, advertised: 1}
}

// find returns the first contact whose key starts so, as the firmware does.
func (r *Radio) find(prefix []byte) *Contact {
	for _, contact := range r.contacts {
		if string(contact.Key[:len(prefix)]) == string(prefix) {
			return contact
		}
	}
	return nil
}

// store finds a new contact a place in the table.
func (r *Radio) store(contact *Contact) bool {
	if len(r.contacts) < r.settings.MaxContacts {
		r.contacts = append(r.contacts, contact)
		return true
	}
	var oldest *Contact
	for _, other := range r.contacts {
		if r.settings.EvictOldest && !other.Favourite && (oldest == nil || other.changed < oldest.changed) {
			oldest = other
		}
	}
	if oldest == nil {
		return false
	}
	r.write(append([]byte{0x8f}, oldest.Key[:]...))
	*oldest = *contact
	return true
}

// learn takes in an advert.
func (r *Radio) learn(advert Contact) {
	advert.changed = r.clock()
	switch known := r.find(advert.Key[:]); {
	case known != nil:
		advert.Favourite, advert.hasPath, advert.path = known.Favourite, known.hasPath, known.path
		*known = advert
	case r.manualAdd&1 != 0:
		r.write(advert.frame(0x8a))
		return
	case !r.store(&advert):
		r.write(advert.frame(0x8a))
		r.write([]byte{0x90})
		return
	}
	r.write(append([]byte{0x80}, advert.Key[:]...))
}

func (c *Contact) frame(code byte) []byte {
	flags, pathLength := byte(0), byte(0xff)
	if c.Favourite {
		flags = 1
	}
	if c.hasPath {
		pathLength = byte(len(c.path))
	}
	frame := slices.Concat([]byte{code}, c.Key[:], []byte{c.Kind, flags, pathLength}, padded(c.path, 64), padded(c.Name, 32))
	return appendWords(frame, c.advertised, uint32(c.Lat), uint32(c.Lon), c.changed)
}

func padded(text string, size int) []byte {
	field := make([]byte, size)
	copy(field[:size-1], text)
	return field
}

func appendWords(frame []byte, words ...uint32) []byte {
	for _, word := range words {
		frame = le.AppendUint32(frame, word)
	}
	return frame
}
