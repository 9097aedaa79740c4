// Package radio describes what any mesh radio offers the gateway. A driver
// translates its radio's frames into these terms and decides nothing.
package radio

import (
	"context"
	"errors"
	"io"
	"time"
)

// Driver is one family of radios.
type Driver struct {
	// Name is the family as people write it, such as "Meshtastic".
	Name string
	// SchemePrefix stands before tcp:// and serial:// in a URL.
	SchemePrefix string
	// Port is the TCP port of a URL that names none.
	Port int
	// MaxText is the largest text, in bytes, that one packet carries.
	MaxText int
	// Replayable says that a recorded packet is accepted a second time, so
	// an answer to a question must be bound to that question.
	Replayable bool
	// Unthrottled says that the firmware takes a text however soon after the
	// last, so the next may follow an acknowledgement at once.
	Unthrottled bool
	// ParseNode reads an id as people type it and refuses any that is not one
	// node. Where the id is itself a key, the contact carries that key.
	ParseNode func(text string) (Contact, error)
	// IDOfKey, if not nil, is the id that newer firmware gives a node with that key.
	IDOfKey func(Key) NodeID
	// Bell, in a text, makes the recipient's radio ring, where its firmware does that.
	Bell string
	// Maps says that Send takes a Packet with a Waypoint, or with Locate set.
	Maps bool
	// Pings says that Send takes a Packet with Ping set.
	Pings bool
	// Open shakes hands over stream, within ctx, and owns the stream from then
	// on, also when it fails. ctx does not bound the Conn.
	Open func(ctx context.Context, stream io.ReadWriteCloser) (Conn, error)
}

// Conn is one session with a radio. Its methods are safe for concurrent use.
type Conn interface {
	// Info is what the radio said of itself in the handshake.
	Info() Info
	// Events delivers what the radio reports, in order, and is closed when the
	// session ends. It is never needed for another method to return.
	Events() <-chan Event
	// Err says why Events was closed.
	Err() error
	// Send hands one packet to the radio, encrypted to the recipient's key or
	// not at all. It waits for room in the radio's queue and starts no write
	// once ctx has ended. Unless the error wraps ErrNotSent, the packet may
	// have reached the radio. Only Close interrupts a write.
	Send(ctx context.Context, packet Packet) error
	// Keep puts a contact in the radio's own list, unless it is there with that key.
	Keep(ctx context.Context, contact Contact) error
	// Probe returns nil once the radio has shown, with no airtime, that this
	// session is alive and that it has not rebooted.
	Probe(ctx context.Context) error
	// Nodes is a snapshot of the nodes that the radio knows or has heard, in no order.
	Nodes() []Node
	// Close ends the session promptly, whatever the radio does. Nothing is
	// written after it returns.
	Close() error
}

// Pairer is a Conn that can help a node to pair.
type Pairer interface {
	// Try stores a contact whose key was only announced, so that the radio can
	// read its pairing code. undo puts back what the radio held for it before,
	// and is nil if nothing changed. Without a key, it asks the node for one, if the radio can.
	Try(ctx context.Context, contact Contact) (undo func(context.Context) error, err error)
}

// ErrNotSent marks a failure after which the packet certainly is not on its way.
var ErrNotSent = errors.New("nothing was sent")

// Packet is one try at one direct message.
type Packet struct {
	// Ping, in place of a text, is the cheapest packet that the recipient's radio
	// answers and its owner never sees. The answer is a Delivered receipt.
	Ping bool
	// Waypoint, in place of the text, puts a mark on the recipient's map.
	Waypoint *Waypoint
	// Locate, in place of the text, asks for the recipient's position, which may then be Heard.
	// It holds nothing, goes under the channel's key as positions must, and gets no receipt.
	Locate bool
	// Ticket is unique to this try and comes back in its receipts.
	Ticket uint64
	// First is the ticket of this text's first try.
	First uint64
	// Attempt counts the earlier tries of this text.
	Attempt int
	// Since is when that first try was made, perhaps on an earlier Conn.
	Since   time.Time
	To      Contact
	Text    string
	WantAck bool
	// Once, where Cost.RepeatsBlindly, asks for an acknowledgement that neither radio repeats anything for.
	Once bool
	// Relays is how many relays the recipient's last message crossed, or UnknownRelays.
	Relays int
	// Reroute says that the known path seems dead: search as widely as the radio is set to.
	Reroute bool
}

// UnknownRelays stands where a packet does not show its path.
const UnknownRelays = -1

// Info describes the radio at our end.
type Info struct {
	Self     NodeID `json:"node"`
	Key      Key    `json:"key"`
	Name     string `json:"name"`
	Family   string `json:"family"`
	Firmware string `json:"firmware"`
	// Region names the band plan or the frequency.
	Region string `json:"region"`
	// Modem names the preset and its spreading factor, bandwidth and coding rate.
	Modem string `json:"modem"`
	// DutyCycle is the percentage of an hour that the region allows on air; 100 where it sets no limit.
	DutyCycle float64   `json:"duty_cycle"`
	Findings  []Finding `json:"findings,omitempty"`
	// Position is its own, where Nodes does not list it.
	Position *Position `json:"-"`
	// Cost prices a text of that many bytes over that many relays (or UnknownRelays).
	Cost func(textBytes, relays int) Cost `json:"-"`
}

// Cost is what a direct message takes of the channel and of the clock.
type Cost struct {
	// Air is the time on air of one transmission.
	Air time.Duration
	// AckAir is the time on air of one acknowledgement.
	AckAir time.Duration
	// AcksAck says that our radio answers the recipient's acknowledgement with one of its own.
	AcksAck bool
	// HearingAir is the most that our radio transmits, by itself, to acknowledge one message from the node.
	HearingAir time.Duration
	// PingAir is all that our radio transmits for a ping.
	PingAir time.Duration
	// SearchAir is what our radio adds to a packet that has to search for its route.
	SearchAir time.Duration
	// RetryBytes is the most by which a later try of a text is longer than the first.
	RetryBytes int
	// RoundTrip is how long the packet and its acknowledgement need the path when nothing is lost.
	RoundTrip time.Duration
	// Transmissions is the most that the firmware makes of a packet that wants an acknowledgement.
	Transmissions int
	// RepeatsBlindly says that on this path it often makes one while the acknowledgement is on its way.
	RepeatsBlindly bool
	// Unasked is the most that it makes of a packet that wants none.
	Unasked int
	// RetryAfter is the least time between two of them; zero if there is only one.
	RetryAfter time.Duration
}

// Severity grades a Finding.
type Severity string

// The severities, mildest first.
const (
	// Warning leaves the gateway working.
	Warning Severity = "warning"
	// Fault keeps messages from getting through.
	Fault Severity = "fault"
	// Unsafe means that a sender cannot be proved or a text is published, so the gateway refuses the radio.
	Unsafe Severity = "unsafe"
)

// Finding is something wrong in a set-up, with its remedy.
type Finding struct {
	// Code is stable, for scripts: "ham-mode".
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Problem  string   `json:"problem"`
	Fix      string   `json:"fix"`
}
