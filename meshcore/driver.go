// Package meshcore drives a MeshCore companion radio over TCP or serial. It
// reads the radio's parameters and never writes them, and the only text that
// it can encode is a direct message.
package meshcore

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"

	"radio-dm-gateway/radio"
)

// maxText fits the frames of every firmware, and exactly fills ten cipher blocks.
const maxText = 155

// Driver is the MeshCore family. Its Open returns a *Conn.
var Driver = radio.Driver{
	Name:         "MeshCore",
	SchemePrefix: "meshcore+",
	Port:         5000,
	MaxText:      maxText,
	Replayable:   true,
	Unthrottled:  true,
	ParseNode:    ParseNode,
	Open:         open,
}

// ParseNode reads a node's whole public key, in hex of either case.
func ParseNode(text string) (radio.Contact, error) {
	digits := strings.ToLower(strings.TrimSpace(text))
	digits = strings.TrimPrefix(strings.TrimPrefix(digits, "!"), "0x")
	raw, err := hex.DecodeString(digits)
	if err != nil || len(raw) != len(radio.Key{}) {
		return radio.Contact{}, fmt.Errorf("%.80q is not a MeshCore node id: give all 64 hex digits of the node's public key", text)
	}
	if radio.Key(raw).IsZero() || bytes.Count(raw, []byte{0xff}) == len(raw) {
		return radio.Contact{}, fmt.Errorf("%s is no node's public key", digits)
	}
	return contactOf(radio.Key(raw)), nil
}

func idOf(key radio.Key) radio.NodeID { return radio.NodeID(hex.EncodeToString(key[:])) }

func contactOf(key radio.Key) radio.Contact { return radio.Contact{ID: idOf(key), Key: key} }

// keyOf takes the key from the id, and refuses a contact that carries another.
func keyOf(contact radio.Contact) (radio.Key, error) {
	parsed, err := ParseNode(string(contact.ID))
	if err == nil && !contact.Key.IsZero() && contact.Key != parsed.Key {
		err = fmt.Errorf("%s is itself a key, and was given with another", contact.ID)
	}
	return parsed.Key, err
}

// prefix is all that the radio says of a sender, and all that it asks of a recipient.
type prefix [6]byte

func prefixOf(key radio.Key) prefix { return prefix(key[:len(prefix{})]) }
