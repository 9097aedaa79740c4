package radio

import "time"

// Event is a Message, Receipt, Heard or Load.
type Event interface{ event() }

func (Message) event() {}
func (Receipt) event() {}
func (Heard) event()   {}
func (Load) event()    {}

// Message is a text that the radio received, whoever it was from and for, or
// a packet for us that it could not decrypt. A Heard comes before it.
type Message struct {
	// From is empty where the radio names no sender, as on a MeshCore channel.
	From NodeID
	// ID is the same for every copy of one packet from one sender.
	ID uint64
	// Text is as it arrived, and may be invalid UTF-8.
	Text  string
	Proof Proof
	// Key is the key that the radio checked the sender against, if Proof is Proved, Forgeable or Damaged.
	Key Key
	// Channel is the channel's index, if Proof is Broadcast.
	Channel  int
	Reaction bool
	Signal   Signal
	// Busy is how long the path stays in use by what the two radios send by themselves after this message.
	Busy time.Duration
	// Flooded says that it searched for its route, which our radio then returns.
	Flooded bool
	// Backlog marks the burst that follows the handshake, or the machine's sleep.
	Backlog bool
	// Age is how long a backlog message waited by the radio's own clock, how long the machine slept, or UnknownAge.
	Age time.Duration
}

// UnknownAge stands where the radio's clock cannot date a backlog message.
const UnknownAge time.Duration = -1

// TimeAsleep is how long the machine has slept since then, which the program's
// own clock leaves out. A step of the wall clock looks the same.
func TimeAsleep(since time.Time) time.Duration {
	now := time.Now()
	return now.Round(0).Sub(since) - now.Sub(since)
}

// Proof is what the radio can show about a message's sender. The value doubles
// as the cause under which any but a proved message is counted as dropped.
type Proof string

// Only the first is a direct message from a known key.
const (
	Proved Proof = "proved"
	// Broadcast is channel text.
	Broadcast Proof = "broadcast"
	// NotForUs is addressed to another node.
	NotForUs Proof = "not_for_us"
	// ChannelKey is addressed to us under a key that the whole channel shares.
	ChannelKey Proof = "not_encrypted"
	// Undecryptable is addressed to us under a key that our radio does not hold.
	Undecryptable Proof = "undecryptable"
	// ViaLAN came by UDP, where some firmware takes the sender's word for the proof.
	ViaLAN Proof = "via_udp"
	// NotAPerson is a room server's post or administration data.
	NotAPerson Proof = "not_a_person"
	// Ambiguous names its sender by a prefix that fits several contacts, or none.
	Ambiguous Proof = "ambiguous_sender"
	// Reflected is our own message, credited to its recipient.
	Reflected Proof = "reflected"
	// Damaged followed a sign that the link lost bytes. Without a sender, it reports that loss alone.
	Damaged Proof = "damaged_line"
	// Forgeable has a form that someone without the sender's key could have made.
	Forgeable Proof = "forgeable"
)

// Heard reports any packet from another node. Nothing in it is authenticated.
type Heard struct {
	From NodeID `json:"from"`
	// To is empty for a broadcast.
	To NodeID `json:"to,omitempty"`
	// Kind is a short lower-case word: "text", "position", "nodeinfo", "ack", "encrypted".
	Kind  string `json:"kind"`
	Bytes int    `json:"bytes"`
	Signal
	// Age is how long it waited in the radio, or UnknownAge.
	Age time.Duration `json:"-"`
	// Announced is the key that the packet claims for its sender, if it claims one.
	Announced Key `json:"-"`
}

// Load is the radio's own measure of the channel.
type Load struct {
	// ChannelBusy is the percentage of the last minute in which anyone was transmitting.
	ChannelBusy float64
}

// Receipt is news of a packet that Send wrote. It may come before Send returns,
// twice, late or never. Anyone on the channel can forge one, so it paces
// delivery and proves nothing.
type Receipt struct {
	Ticket  uint64
	Outcome Outcome
	// Wait is the radio's own estimate, if it gave one: for Queued, of the time
	// to the acknowledgement; for DutyLimit, of the time until it sends again.
	Wait time.Duration
	// Hops, for Delivered, is one more than the relays that the packet or its acknowledgement crossed, whichever is known to be more; zero if unknown.
	Hops int
	// Code, for Queued, is the radio's own name for the packet. The acknowledgement of one that an earlier Conn wrote has it in place of a Ticket.
	Code uint64
	// Echo, for Queued on a Replayable radio, is the Message.ID that this text
	// would have if it were played back to us under its recipient's name.
	Echo uint64
}

// Outcome is what became of a packet.
type Outcome string

// What happened on the air.
const (
	// Queued: our radio took it.
	Queued Outcome = "queued"
	// Relayed: a relay repeated it, so the firmware stops retransmitting and will report no failure.
	Relayed Outcome = "relayed"
	// Delivered: the recipient's own radio acknowledged it.
	Delivered Outcome = "delivered"
	// AckUnreadable: the recipient seems to have acknowledged it, under a channel that our radio lacks.
	AckUnreadable Outcome = "ack_unreadable"
	// Unanswered: the radio stopped waiting. Delivered may still follow.
	Unanswered Outcome = "unanswered"
	// PeerLacksKey: the recipient has no key for us yet; our radio is announcing it.
	PeerLacksKey Outcome = "peer_lacks_our_key"
	// PeerHasWrongKey: the recipient holds another key for us and must delete it.
	PeerHasWrongKey Outcome = "peer_has_wrong_key"
)

// Our radio refused the packet and transmitted nothing.
const (
	TooSoon   Outcome = "too_soon"
	QueueFull Outcome = "queue_full"
	DutyLimit Outcome = "duty_limit"
	TooLarge  Outcome = "too_large"
	// KeyMissing: the radio's list lacks the recipient's key or holds another. Keep mends it.
	KeyMissing Outcome = "key_missing"
	// Refused is any other refusal.
	Refused Outcome = "refused"
)
