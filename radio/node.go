package radio

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// NodeID is a node's id in its driver's one spelling, such as "!aabbccdd".
type NodeID string

// Key is a node's public key. The zero Key means that none is known.
type Key [32]byte

// ParseKey reads a key in base64, as the radios' apps show it.
func ParseKey(text string) (Key, error) {
	raw, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(text, "base64:"), "="))
	if err != nil || len(raw) != len(Key{}) || Key(raw).IsZero() {
		return Key{}, fmt.Errorf("%q is not a public key (32 bytes in base64)", text)
	}
	return Key(raw), nil
}

// IsZero reports whether no key is known.
func (k Key) IsZero() bool { return k == Key{} }

func (k Key) String() string {
	if k.IsZero() {
		return ""
	}
	return base64.StdEncoding.EncodeToString(k[:])
}

// MarshalText writes the key in base64, and no key as nothing.
func (k Key) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (k *Key) UnmarshalText(text []byte) (err error) {
	*k = Key{}
	if len(text) > 0 {
		*k, err = ParseKey(string(text))
	}
	return err
}

// Contact is a node and, if known, its key.
type Contact struct {
	ID  NodeID `json:"node"`
	Key Key    `json:"key,omitzero"`
}

// ParseContact reads "id" or "id=<base64 key>".
func (d Driver) ParseContact(text string) (Contact, error) {
	id, keyText, hasKey := strings.Cut(text, "=")
	contact, err := d.ParseNode(id)
	if err != nil || !hasKey {
		return contact, err
	}
	key, err := ParseKey(keyText)
	if err != nil {
		return Contact{}, err
	}
	if !contact.Key.IsZero() && contact.Key != key {
		return Contact{}, fmt.Errorf("%s is itself a key, and the key after = is another", contact.ID)
	}
	contact.Key = key
	return contact, nil
}

// Signal is how a packet reached our radio.
type Signal struct {
	SNR float32 `json:"snr"`
	// RSSI is zero where the radio does not report it.
	RSSI   int `json:"rssi,omitempty"`
	Relays int `json:"relays"`
}

// Node is an entry of the radio's own list. Anyone in range can write its name and position.
type Node struct {
	Contact
	Signal
	Name      string    `json:"name"`
	LastHeard time.Time `json:"last_heard,omitzero"`
	// Battery is a percentage; zero if unknown, and above 100 on mains power.
	Battery  int       `json:"battery,omitempty"`
	Position *Position `json:"position,omitempty"`
	// Located is when it reported that position; zero if unknown.
	Located time.Time `json:"located,omitzero"`
}

// Position is in degrees.
type Position struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
	// WithinMetres, unless zero, says that the sender blurred it, and by how much at most.
	WithinMetres int `json:"within_metres,omitempty"`
}

// ParsePosition reads "latitude,longitude", and takes no text for no position.
func ParsePosition(text string) (*Position, error) {
	if text == "" {
		return nil, nil
	}
	north, east, _ := strings.Cut(text, ",")
	latitude, errNorth := strconv.ParseFloat(strings.TrimSpace(north), 64)
	longitude, errEast := strconv.ParseFloat(strings.TrimSpace(east), 64)
	if errNorth == nil && errEast == nil && math.Abs(latitude) <= 90 && math.Abs(longitude) <= 180 {
		return &Position{Latitude: latitude, Longitude: longitude}, nil
	}
	return nil, fmt.Errorf("%q is not a position: write a latitude (-90 to 90) and a longitude (-180 to 180), like 51.5,-0.1", text)
}

// Waypoint is a named mark on a map.
type Waypoint struct {
	Position
	Name string
}
