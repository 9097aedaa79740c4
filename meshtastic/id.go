package meshtastic

import (
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

func nodeID(number uint32) radio.NodeID {
	return radio.NodeID(fmt.Sprintf("!%08x", number))
}

// idOfKey is how firmware 2.8 numbers a node.
func idOfKey(key radio.Key) radio.NodeID { return nodeID(crc32.ChecksumIEEE(key[:])) }

func parseNode(text string) (radio.Contact, error) {
	number, err := parseNumber(text)
	if err != nil {
		return radio.Contact{}, err
	}
	return radio.Contact{ID: nodeID(number)}, nil
}

// parseNumber reads !aabbccdd, 0xAABBCCDD, bare hex with a letter in it, or
// decimal. Digits alone are always decimal, with a leading zero or eight long.
func parseNumber(text string) (uint32, error) {
	digits := strings.ToLower(strings.TrimSpace(text))
	base := 16
	switch {
	case digits == "*" || digits == "all":
		return 0, fmt.Errorf("%q is not a node id: there is no allow-all, so list each node", text)
	case strings.HasPrefix(digits, "!"):
		digits = digits[1:]
	case strings.HasPrefix(digits, "0x"):
		digits = digits[2:]
	case !strings.ContainsAny(digits, "abcdef"):
		base = 10
	case len(digits) < 8 && digits[0] >= 'a':
		digits = "" // Dad and Ada are names, and must not pass for other nodes.
	}
	number, err := strconv.ParseUint(digits, base, 32)
	switch {
	case err != nil:
		return 0, fmt.Errorf("%q is not a node id: write it as the app shows it, ! and 8 hex digits, like \"!aabbccdd\"", text)
	case number == 0:
		return 0, fmt.Errorf("%q is not a node id: no node has the number zero", text)
	case uint32(number) == wire.Broadcast:
		return 0, fmt.Errorf("%q is the broadcast address, not a node id", text)
	}
	return uint32(number), nil
}

func isNode(number uint32) bool { return number != 0 && number != wire.Broadcast }

// keyOf returns the zero Key for anything but 32 bytes.
func keyOf(raw []byte) radio.Key {
	if len(raw) != len(radio.Key{}) {
		return radio.Key{}
	}
	return radio.Key(raw)
}
