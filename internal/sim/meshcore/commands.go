package meshcore

import (
	"bytes"
	"slices"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/radio"
)

const (
	mostText = 160
	// packetBuffers is how many packets can wait for the air.
	packetBuffers = 16
)

// Error codes.
const (
	unsupported = 1
	notFound    = 2
	full        = 3
	badArgument = 6
)

func ok() []byte               { return []byte{0} }
func failure(code byte) []byte { return []byte{1, code} }

// handler answers a command that has at least so many bytes after its code.
type handler struct {
	least  int
	answer func(r *Radio, args []byte) []byte
}

var handlers = [...]handler{
	1:  {7, (*Radio).selfInfo},
	2:  {13, (*Radio).sendCommand},
	4:  {0, (*Radio).listContacts},
	5:  {0, func(r *Radio, _ []byte) []byte { return appendWords([]byte{9}, r.clock()) }},
	6:  {4, (*Radio).advanceClock},
	7:  {0, (*Radio).advertise},
	9:  {135, (*Radio).putContact},
	10: {0, (*Radio).nextMessage},
	13: {32, withContact(func(_ *Radio, c *Contact) []byte { c.hasPath = false; return ok() })},
	14: {8, (*Radio).setPosition},
	15: {32, withContact(func(r *Radio, c *Contact) []byte { r.remove(c.Key); return ok() })},
	20: {0, func(*Radio, []byte) []byte { return appendWords(le.AppendUint16([]byte{12}, batteryMV), 16, 1024) }},
	22: {1, (*Radio).deviceInfo},
	30: {32, withContact(func(_ *Radio, c *Contact) []byte { return c.frame(3) })},
	31: {1, func(_ *Radio, args []byte) []byte { return append([]byte{18, args[0]}, make([]byte, 32+16)...) }},
	38: {1, (*Radio).setSharing},
	56: {1, (*Radio).stats},
}

const batteryMV = 4100

func (r *Radio) obey(command []byte) {
	code, args := command[0], command[1:]
	switch code {
	case 3, 62, 25, 55, 65, 11, 12, 21, 23, 24, 19, 51, 32:
		r.forbidden = append(r.forbidden, code)
	}
	if code == 3 && len(args) >= 6 {
		r.setup.Handed(firmware.Text{From: idOf(r.key), To: firmware.Broadcast, Text: string(args[6:]), At: r.air.Now()})
	}
	for _, push := range r.settings.BeforeAnswers {
		r.write(push)
	}
	if int(code) >= len(handlers) || handlers[code].answer == nil || len(args) < handlers[code].least {
		r.write(failure(unsupported))
		return
	}
	r.write(handlers[code].answer(r, args))
}

func withContact(answer func(*Radio, *Contact) []byte) func(*Radio, []byte) []byte {
	return func(r *Radio, args []byte) []byte {
		if contact := r.find(args[:32]); contact != nil {
			return answer(r, contact)
		}
		return failure(notFound)
	}
}

func (r *Radio) remove(key radio.Key) {
	r.contacts = slices.DeleteFunc(r.contacts, func(c *Contact) bool { return c.Key == key })
}

func cString(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return string(text)
}

func (r *Radio) deviceInfo(args []byte) []byte {
	r.level = args[0]
	level, tail := byte(7), []byte(nil)
	if r.hasStats {
		level, tail = 13, []byte{0, 0}
	}
	return slices.Concat([]byte{13, level, byte(r.settings.MaxContacts / 2), 8, 0, 0, 0, 0},
		padded("1 Jan 2026", 12), padded("Simulator", 40), padded("v"+r.setup.Version, 20), tail)
}

func (r *Radio) selfInfo([]byte) []byte {
	modem := r.air.Modem
	frame := appendWords(append([]byte{5, Person, 22, 22}, r.key[:]...), uint32(r.lat), uint32(r.lon))
	frame = append(frame, r.extraAcks, r.locationPolicy, r.telemetry, r.manualAdd)
	if r.modemFields != nil {
		return slices.Concat(frame, r.modemFields, []byte(r.name))
	}
	frame = appendWords(frame, frequencyKHz(modem), uint32(modem.BandwidthKHz*1000))
	return append(append(frame, byte(modem.SpreadFactor), byte(modem.CodingRate)), r.name...)
}

func (r *Radio) sendCommand(args []byte) []byte {
	textType, attempt, timestamp, prefix, text := args[0], args[1], le.Uint32(args[2:]), args[6:12], cString(args[12:])
	var recipient radio.Key
	copy(recipient[:], prefix)
	to := r.find(prefix)
	if to != nil {
		recipient = to.Key
	}
	r.setup.Handed(firmware.Text{From: idOf(r.key), To: idOf(recipient), Text: text, At: r.air.Now()})
	switch {
	case to == nil:
		return failure(notFound)
	case textType != Plain:
		return failure(unsupported)
	case len(text) > mostText, attempt > 3 && len(text) > mostText-2, r.lacksBuffers():
		return failure(full)
	}
	ack, flood, timeout := r.sendText(to, timestamp, attempt, text)
	frame := []byte{6, 0}
	if flood {
		frame[1] = 1
	}
	return appendWords(frame, ack.code, uint32(timeout.Milliseconds()))
}

func (r *Radio) lacksBuffers() bool {
	return r.settings.QueueFull || len(r.station.Queue()) >= packetBuffers
}

func (r *Radio) listContacts(args []byte) []byte {
	var since, newest uint32
	if len(args) >= 4 {
		since = le.Uint32(args)
	}
	r.write(appendWords([]byte{2}, uint32(len(r.contacts))))
	for _, contact := range r.contacts {
		if contact.changed > since {
			r.write(contact.frame(3))
			newest = max(newest, contact.changed)
		}
	}
	return appendWords([]byte{4}, newest)
}

func (r *Radio) advanceClock(args []byte) []byte {
	if le.Uint32(args) < r.clock() {
		return failure(badArgument)
	}
	r.setClock(le.Uint32(args))
	return ok()
}

func (r *Radio) advertise(args []byte) []byte {
	if r.lacksBuffers() {
		return failure(full)
	}
	advert := payload{kind: typeAdvert, from: r.key, timestamp: r.clock(), text: r.name}
	if r.locationPolicy != 0 {
		advert.lat, advert.lon = r.lat, r.lon
	}
	r.originate(0, packet{payload: advert, flood: len(args) > 0 && args[0] == 1})
	return ok()
}

func (r *Radio) putContact(args []byte) []byte {
	contact := Contact{
		Key: radio.Key(args), Kind: args[32], Favourite: args[33]&1 != 0,
		Name: cString(args[99:131]), advertised: le.Uint32(args[131:]), changed: r.clock(),
	}
	if args[34] != 0xff {
		contact.hasPath, contact.path = true, string(args[35:][:args[34]&63])
	}
	if len(args) >= 143 {
		contact.Lat, contact.Lon = int32(le.Uint32(args[135:])), int32(le.Uint32(args[139:]))
	}
	if len(args) >= 147 {
		contact.changed = le.Uint32(args[143:])
	}
	if known := r.find(contact.Key[:]); known != nil {
		*known = contact
	} else if !r.store(&contact) {
		return failure(full)
	}
	return ok()
}

func (r *Radio) nextMessage([]byte) []byte {
	if len(r.inbox) == 0 {
		return []byte{10}
	}
	frame := r.inbox[0]
	r.inbox = r.inbox[1:]
	return frame
}

func (r *Radio) setPosition(args []byte) []byte {
	lat, lon := int32(le.Uint32(args)), int32(le.Uint32(args[4:]))
	if lat < -90e6 || lat > 90e6 || lon < -180e6 || lon > 180e6 {
		return failure(badArgument)
	}
	r.lat, r.lon = lat, lon
	return ok()
}

func (r *Radio) setSharing(args []byte) []byte {
	for i, setting := range []*byte{&r.manualAdd, &r.telemetry, &r.locationPolicy, &r.extraAcks} {
		if i < len(args) {
			*setting = args[i]
		}
	}
	return ok()
}

func (r *Radio) stats(args []byte) []byte {
	const noiseFloor = 65536 - 110
	switch {
	case !r.hasStats:
		return failure(unsupported)
	case args[0] == 0:
		uptime := r.air.Now().Sub(r.booted)
		return append(appendWords(le.AppendUint16([]byte{24, 0}, batteryMV), uint32(uptime.Seconds())), 0, 0, byte(len(r.station.Queue())))
	case args[0] == 1:
		frame := append(le.AppendUint16([]byte{24, 1}, noiseFloor), rssi, quarterDB)
		return appendWords(frame, uint32(r.station.AirSince(r.booted).Seconds()), uint32(r.received.Seconds()))
	}
	return failure(badArgument)
}
