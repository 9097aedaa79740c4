package wire

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	packetField protowire.Number = 2
	// A packet's id follows its payload. Its proof, pki_encrypted, is followed only by numbers so far.
	idField, proofField protowire.Number = 6, 17
)

// field is one field of an encoded message, tag included.
type field struct {
	number protowire.Number
	kind   protowire.Type
	raw    []byte
}

// split returns the fields of message, or none if it does not parse.
func split(message []byte) []field {
	fields := make([]field, 0, 24)
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		fields, message = append(fields, field{number, kind, message[:size]}), message[size:]
	}
	return fields
}

// packet is the message inside a field that holds a packet, and otherwise nil.
func (f field) packet() []byte {
	if f.number != packetField || f.kind != protowire.BytesType {
		return nil
	}
	content, _ := protowire.ConsumeBytes(f.raw[1:])
	return content
}

// isOrderly reports whether any packet in body is laid out as a radio does it:
// last, each field once and by rising number. A payload that lost bytes have
// promoted to fields breaks this, as the rest of its true packet follows it.
func isOrderly(body []byte) bool {
	outer := split(body)
	at := slices.IndexFunc(outer, func(f field) bool { return f.number == packetField })
	if at < 0 {
		return true
	}
	fields := split(outer[at].packet())
	var newer []byte
	for i, f := range fields {
		if i > 0 && f.number <= fields[i-1].number {
			return false
		}
		if newer != nil || f.number > proofField && f.kind == protowire.BytesType {
			newer = append(newer, f.raw...)
		}
	}
	return at == len(outer)-1 && len(fields) > 0 && !holdsPacketTail(newer)
}

// holdsPacketTail tells bytes that later firmware has added to a packet from bytes that
// hide the rest of the true one: its id, and at least two more of its fields.
func holdsPacketTail(raw []byte) bool {
	for start := range raw {
		number, kind, size := protowire.ConsumeField(raw[start:])
		if number != idField || kind != protowire.Fixed32Type {
			continue
		}
		second, _, secondSize := protowire.ConsumeField(raw[start+size:])
		third, _, _ := protowire.ConsumeField(raw[start+size+max(secondSize, 0):])
		if idField < second && second <= proofField && second < third {
			return true
		}
	}
	return false
}

// putInOrder sorts the fields of a packet in body, since Go encodes a oneof last.
func putInOrder(body []byte) {
	for _, outer := range split(body) {
		packet := outer.packet()
		fields := split(slices.Clone(packet))
		slices.SortFunc(fields, func(a, b field) int { return cmp.Compare(a.number, b.number) })
		for _, f := range fields {
			packet = packet[copy(packet, f.raw):]
		}
	}
}
