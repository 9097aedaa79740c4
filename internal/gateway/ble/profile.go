package ble

import (
	"bytes"
	"encoding/binary"
	"slices"

	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

// profile is a family's GATT service, and the header that its frames have on
// a cable. Over Bluetooth one value is one frame, with no header.
type profile struct {
	driver                 *radio.Driver
	service, write, notify string
	// read, if there is one, holds the frames, and a notification only says that one waits.
	read string
	// leastMTU carries every notification but those with the longest texts, whose first byte is one of textCodes.
	leastMTU  uint16
	textCodes []byte

	toRadio, fromRadio string
	length             interface {
		binary.ByteOrder
		binary.AppendByteOrder
	}
}

var profiles = []profile{{
	driver:  &meshtastic.Driver,
	service: "6ba1b218-15a8-461f-9fa8-5dcae273eafd",
	write:   "f75c76d2-129e-4dad-a1dd-7866124401e7",
	notify:  "ed9da18c-a800-4f66-a670-aa7547e34453",
	read:    "2c55e69e-4993-11ed-b878-0242ac120002",
	toRadio: "\x94\xc3", fromRadio: "\x94\xc3", length: binary.BigEndian,
}, {
	driver:    &meshcore.Driver,
	service:   "6e400001-b5a3-f393-e0a9-e50e24dcca9e",
	write:     "6e400002-b5a3-f393-e0a9-e50e24dcca9e",
	notify:    "6e400003-b5a3-f393-e0a9-e50e24dcca9e",
	leastMTU:  172,
	textCodes: []byte{7, 16},
	toRadio:   "<", fromRadio: ">", length: binary.LittleEndian,
}}

func profileOf(driver radio.Driver) profile {
	return profiles[slices.IndexFunc(profiles, func(p profile) bool { return p.driver.Name == driver.Name })]
}

func (p profile) frame(value []byte) []byte {
	return append(p.length.AppendUint16([]byte(p.fromRadio), uint16(len(value))), value...)
}

// mayBeShort reports whether a notification holds a text that the radio may have cut to fit it.
func (p profile) mayBeShort(value []byte, mtu uint16) bool {
	const attHeader = 3
	return len(value) == int(mtu)-attHeader && slices.Contains(p.textCodes, value[0])
}

// cut returns the value in the first whole frame of data, if there is one, and
// what is left to look at. It skips the filler with which a driver wakes a serial port.
func (p profile) cut(data []byte) (value, rest []byte, found bool) {
	start := bytes.Index(data, []byte(p.toRadio))
	if start < 0 {
		return nil, data[max(0, len(data)-len(p.toRadio)+1):], false
	}
	body := data[start+len(p.toRadio):]
	if len(body) < 2 || len(body) < 2+int(p.length.Uint16(body)) {
		return nil, data[start:], false
	}
	end := 2 + int(p.length.Uint16(body))
	return body[2:end], body[end:], true
}
