package share

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// fields lists what may pass of a protobuf message, each field with a filter for its content.
type fields map[protowire.Number]func([]byte) []byte

// anyNumber admits every field that is a number: settings that an app does not get, it writes back as zero.
const anyNumber = 0

func whole(content []byte) []byte { return content }
func empty([]byte) []byte         { return nil }

func keep(numbers ...protowire.Number) fields { return fields{}.and(whole, numbers...) }

func (f fields) and(filter func([]byte) []byte, numbers ...protowire.Number) fields {
	for _, number := range numbers {
		f[number] = filter
	}
	return f
}

func (f fields) filter(message []byte) (passed []byte) {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		switch {
		case size < 0:
			return nil
		case kind == protowire.BytesType && f[number] != nil:
			_, content, _ := firstField(message)
			passed = protowire.AppendBytes(protowire.AppendTag(passed, number, kind), f[number](content))
		case kind != protowire.BytesType && kind != protowire.StartGroupType && (f[number] != nil || f[anyNumber] != nil):
			passed = append(passed, message[:size]...)
		}
		message = message[size:]
	}
	return passed
}

// firstField returns a message's first field, without its length, and the rest. The number is 0 if there is none.
func firstField(message []byte) (number protowire.Number, content, rest []byte) {
	number, kind, size := protowire.ConsumeField(message)
	if size < 0 {
		return 0, nil, nil
	}
	_, _, tagSize := protowire.ConsumeTag(message)
	if content = message[tagSize:size]; kind == protowire.BytesType {
		content, _ = protowire.ConsumeBytes(content)
	}
	return number, content, message[size:]
}

var (
	shownConfig = fields{
		1: keep(anyNumber, 11).filter,         // device, with its time zone
		4: keep(1, 5, 6, 7, 8, 10, 11).filter, // network, without Wi-Fi's name and password
		6: keep(anyNumber, 103).filter,        // LoRa, with the ignored nodes
		7: keep(1, 2).filter,                  // Bluetooth, without its PIN
		8: keep(1, 3, 4, 5, 6, 8).filter,      // security, without the private key
	}.and(keep(anyNumber).filter, 2, 3, 5).and(empty, 9, 10)
	// MQTT comes without its broker, login and proxy.
	shownModules = fields{1: keep(1, 5, 6, 7, 8, 10, 11).filter}.and(keep(anyNumber).filter, 2, 3, 4, 5, 6, 8, 10, 11, 13, 15, 16).and(whole, 7, 9, 12, 14)
	shownNode    = keep(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13)
)

// shownSettings lists the frames of a handshake, and the answers to an admin's requests.
func shownSettings(admin bool) (frames, answers fields) {
	key := func(key []byte) []byte {
		if admin || len(key) <= 1 { // One byte names a published key.
			return key
		}
		return standIn(key)
	}
	channel := keep(1, 3).and(keep(1, 3, 4, 5, 6, 7).and(key, 2).filter, 2).filter
	metadata := keep(anyNumber, 1).filter
	return fields{3: keep(1, 8, 11, 12, 13, 14, 15).filter, 5: shownConfig.filter, 9: shownModules.filter, 10: channel, 13: metadata, 17: empty},
		fields{2: channel, 6: shownConfig.filter, 8: shownModules.filter, 13: metadata}.and(whole, 4, 11, 15)
}

const portWaypoint wire.Port = 8

// shownPorts adds sensors, alerts, counters, status, range tests and neighbours. It lacks store-and-forward, which replays direct messages.
var shownPorts = []wire.Port{
	wire.Port_PORT_TEXT, wire.Port_PORT_POSITION, wire.Port_PORT_NODEINFO, portWaypoint, wire.Port_PORT_TELEMETRY, wire.Port_PORT_TRACEROUTE,
	10, 11, 34, 36, 66, 71,
}

// adminEffect is what an admin request does.
type adminEffect int

const (
	adminRefused adminEffect = iota
	adminReads
	// adminIgnored is the time, which every app sends and the gateway has set.
	adminIgnored
	adminChanges
)

// readAdmin returns a request's effect, and the node that it changes, if any.
func readAdmin(request []byte) (effect adminEffect, node uint32) {
	number, content, rest := firstField(request)
	section, value, more := firstField(content)
	varint := func(raw []byte) uint32 { n, _ := protowire.ConsumeVarint(raw); return uint32(n) }
	const sessionKey = 101
	if next, _, last := firstField(rest); len(rest) > 0 && (next != sessionKey || len(last) > 0) {
		return adminRefused, 0 // The radio would obey the last of several.
	}
	switch number {
	case 1, 3, 5, 7, 10, 12, 14:
		return adminReads, 0
	case 43:
		return adminIgnored, 0
	case 32, 33, 36, 37, 41, 42, 64, 65, 97: // owner, channel, canned texts, ringtone, position, transaction, reboot
		return adminChanges, 0
	case 38, 39, 40, 47, 48, 49: // remove, favour, ignore or mute a node
		return adminChanges, varint(content)
	case 66: // add a contact
		if section == 1 && keep(1).filter(more) == nil {
			return adminChanges, varint(value)
		}
	// A section with a secret is never written: the app would blank what it was not shown.
	case 34:
		if len(more) == 0 && slices.Contains([]protowire.Number{1, 2, 3, 5, 6}, section) {
			return adminChanges, 0
		}
	case 35:
		if len(more) == 0 && section != 1 && shownModules[section] != nil {
			return adminChanges, 0
		}
	}
	return adminRefused, 0
}

func nodeID(number uint32) radio.NodeID { return radio.NodeID(fmt.Sprintf("!%08x", number)) }

func (p people) hasNode(number uint32, key []byte) bool {
	return slices.Contains(p.ids, nodeID(number)) || p.hasKey(key)
}
