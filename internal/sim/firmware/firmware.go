// Package firmware is what package sim asks of a family of simulated radios.
// All of it runs under the medium's lock.
package firmware

import (
	"time"

	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/radio"
)

// Family is one kind of firmware.
type Family struct {
	// SchemePrefix stands before tcp:// and serial:// in a radio's URL.
	SchemePrefix string
	// Modem finds a modulation by name. Every family knows "ShortTurbo",
	// "ShortFast", "MediumFast", "LongFast" and "LongSlow".
	Modem func(name string) (medium.Modem, error)
	// Install puts firmware on every station of the medium. The base and the
	// people start out knowing each other's keys.
	Install func(Setup) (base Radio, people []Radio, err error)
}

// Setup is what a family's radios are built from.
type Setup struct {
	Air *medium.Medium
	// Seed alone decides the ids and keys of the base and of each person.
	Seed uint64
	// Version is the firmware's; empty for the family's default.
	Version string
	// Nodes is the size of the crowd: other nodes that the base knows and now and then hears.
	Nodes int
	// Handed must be called for each text that a client or Say hands to a radio, even one that it refuses.
	Handed func(Text)
	// Shown must be called for each text that a radio has for its user, with or without a client.
	Shown func(at radio.NodeID, text Text)
}

// Text is a message as a user sees it.
type Text struct {
	From radio.NodeID `json:"from"`
	// To is Broadcast for channel text.
	To   radio.NodeID `json:"to,omitempty"`
	Text string       `json:"text"`
	At   time.Time    `json:"-"`
	// Stamp is the sender's, on MeshCore, whose apps show copies with one stamp once.
	Stamp uint32 `json:"-"`
}

// Broadcast stands for the recipient of channel text.
const Broadcast radio.NodeID = "broadcast"

// Packet is the payload of a family's frames.
type Packet interface {
	// Recipient is a node, Broadcast, or empty if the packet does not say.
	Recipient() radio.NodeID
}

// Radio is one simulated device.
type Radio interface {
	Contact() radio.Contact
	// Attach makes port the radio's one client and closes the last one. The
	// radio reads it on a goroutine of its own, which ends when the port closes.
	Attach(port *Port)
	// Say sends a direct message as the radio's own app would, with no client needed.
	Say(to radio.Contact, text string)
	// TrackSaid follows the text of a Say just made. Its result reports whether the recipient has acknowledged it.
	TrackSaid() (acked func() bool)
	// Beacon broadcasts the radio's name and key.
	Beacon()
	// Replay takes in a recorded frame, dated now. It reports false if the frame must wait for a client.
	Replay(frame []byte) bool
	// HasClient reports whether a client has begun its session.
	HasClient() bool
	// Reboot forgets what a power cut would, and closes a port that is not serial.
	Reboot()
}
