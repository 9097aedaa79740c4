package recording

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const maxPayload = 233

// ports has the names that the official client gives them, less "_APP".
var ports = map[string]wire.Port{
	"TEXT_MESSAGE": 1, "REMOTE_HARDWARE": 2, "POSITION": 3, "NODEINFO": 4, "ROUTING": 5, "ADMIN": 6, "TEXT_MESSAGE_COMPRESSED": 7,
	"WAYPOINT": 8, "AUDIO": 9, "DETECTION_SENSOR": 10, "ALERT": 11, "KEY_VERIFICATION": 12, "REPLY": 32, "IP_TUNNEL": 33,
	"PAXCOUNTER": 34, "NODE_STATUS": 36, "SERIAL": 64, "STORE_FORWARD": 65, "RANGE_TEST": 66, "TELEMETRY": 67, "TRACEROUTE": 70,
	"NEIGHBORINFO": 71, "ATAK_PLUGIN": 72, "MAP_REPORT": 73, "ATAK_FORWARDER": 257,
}

// packetLog is meshtastic-mcp's packets.jsonl, which sums up each packet and keeps the first 64 bytes of its
// payload. It has no sender's key, so none of its texts is proved, and they need no scrubbing.
type packetLog struct {
	rows []loggedPacket
	// nodes counts the direct packets to each node that was named.
	nodes map[uint32]int
}

type loggedPacket struct {
	seconds float64
	frame   []byte
}

// nodeNumber is written as a number, "!aabbccdd" or "^all".
type nodeNumber uint32

func (n *nodeNumber) UnmarshalJSON(text []byte) error {
	digits, base := strings.Trim(string(text), `"`), 10
	switch {
	case digits == "null":
		return nil
	case digits == "^all":
		*n = nodeNumber(wire.Broadcast)
		return nil
	case strings.HasPrefix(digits, "!"):
		digits, base = digits[1:], 16
	}
	number, err := strconv.ParseUint(digits, base, 32)
	if *n = nodeNumber(number); err != nil {
		return fmt.Errorf("%.40q is not a node", digits)
	}
	return nil
}

func (l *packetLog) add(text []byte) error {
	var row struct {
		Seconds  float64    `json:"ts"`
		From     nodeNumber `json:"from_node"`
		To       nodeNumber `json:"to_node"`
		Port     any        `json:"portnum"`
		HopLimit uint32     `json:"hop_limit"`
		WantAck  bool       `json:"want_ack"`
		RSSI     int32      `json:"rx_rssi"`
		SNR      float32    `json:"rx_snr"`
		Channel  uint32     `json:"channel"`
		ID       uint32     `json:"id"`
		Size     int        `json:"payload_size"`
		Prefix   string     `json:"payload_hex_prefix"`
	}
	if err := decode(text, &row); err != nil {
		return err
	}
	payload, err := hex.DecodeString(row.Prefix)
	switch {
	case row.Seconds <= 0 || !strings.Contains(string(text), `"from_node"`):
		return errors.New(`it is neither a recording's header nor a line of packets.jsonl, which has "ts" and "from_node"`)
	case row.Seconds > math.MaxUint32:
		return errors.New(`"ts" is not in Unix seconds`)
	case len(l.rows) > 0 && math.Abs(row.Seconds-l.rows[0].seconds) > maxLength.Seconds():
		return errors.New(`"ts" is more than a year from the first line's`)
	case err != nil:
		return errors.New(`"payload_hex_prefix" is not in hex`)
	case max(row.Size, len(payload)) > maxPayload:
		return fmt.Errorf("its payload is larger than a packet's %d bytes", maxPayload)
	}
	packet := &wire.Packet{
		From: uint32(row.From), To: cmp.Or(uint32(row.To), wire.Broadcast), Id: row.ID, Channel: row.Channel, HopLimit: row.HopLimit,
		WantAck: row.WantAck, RxRssi: row.RSSI, RxSnr: row.SNR, Body: &wire.Packet_Encrypted{Encrypted: filler(16)},
	}
	if row.Port != nil {
		port := cmp.Or(ports[strings.TrimSuffix(fmt.Sprint(row.Port), "_APP")], wire.Port_PORT_PRIVATE)
		if number, isNumber := row.Port.(float64); isNumber {
			port = wire.Port(number)
		}
		packet.Body = &wire.Packet_Decoded{Decoded: &wire.Data{Port: port, Payload: mend(port, payload, row.Size)}}
	}
	if l.nodes == nil {
		l.nodes = map[uint32]int{}
	}
	l.nodes[packet.From] += 0
	l.nodes[packet.To]++
	l.rows = append(l.rows, loggedPacket{row.Seconds, encode(&wire.FromRadio{Body: &wire.FromRadio_Packet{Packet: packet}})})
	return nil
}

// mend makes a payload that was cut readable again: a text gets its size back, and any other loses its last, partial field.
func mend(port wire.Port, prefix []byte, size int) []byte {
	if size <= len(prefix) {
		return prefix
	}
	if port == wire.Port_PORT_TEXT {
		text := []byte(strings.ToValidUTF8(string(prefix), ""))
		return append(text, filler(size-len(text))...)
	}
	for whole := 0; ; {
		_, _, length := protowire.ConsumeField(prefix[whole:])
		if length < 0 {
			return prefix[:whole]
		}
		whole += length
	}
}

// recording takes the node that most direct packets went to for the radio, since the log does not name it.
func (l *packetLog) recording() *Recording {
	slices.SortStableFunc(l.rows, func(a, b loggedPacket) int { return cmp.Compare(a.seconds, b.seconds) })
	first := l.rows[0].seconds
	delete(l.nodes, wire.Broadcast)
	delete(l.nodes, 0)
	r := &Recording{Radio: "meshtastic", Opening: [][]byte{nil}}
	self, most := uint32(0x0ba5eba5), 0
	for number, direct := range l.nodes {
		if direct > most || direct == most && direct > 0 && number < self {
			self, most = number, direct
		}
		id := radio.NodeID(fmt.Sprintf("!%08x", number))
		r.Opening = append(r.Opening, describeMeshtastic(radio.Node{Contact: radio.Contact{ID: id}, Name: string(id), Signal: radio.Signal{Relays: radio.UnknownRelays}}))
	}
	r.Opening[0] = encode(&wire.FromRadio{Body: &wire.FromRadio_Identity{Identity: &wire.Identity{Number: self}}})
	for _, row := range l.rows {
		r.Heard = append(r.Heard, Heard{time.Duration((row.seconds - first) * float64(time.Second)), row.frame})
	}
	return r
}
