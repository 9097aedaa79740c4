package meshcore

import (
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/radio"
)

// The methods of this file are for tests. Each takes the medium's lock itself.

// Settings are a radio's limits and faults.
type Settings struct {
	MaxContacts, InboxSize int
	// EvictOldest lets a full table drop its oldest contact that is no favourite.
	EvictOldest bool
	// QueueFull refuses every packet for lack of a buffer.
	QueueFull bool
	// NeverForgeable has Say pick timestamps that no forged text can have. A phone
	// does not, so it is only for a test that counts on every text being taken.
	NeverForgeable bool
	// LateAcks delays the acknowledgements that this radio sends.
	LateAcks time.Duration
	// WriteSize cuts the output into writes of that many bytes, a millisecond apart, which splits and merges frames.
	WriteSize int
	// DebugText puts a debug build's log lines between frames.
	DebugText bool
	// BeforeAnswers are pushed between each command and its answer.
	BeforeAnswers [][]byte
	// Lose drops the frames to the client for which it returns true. It runs under the medium's lock.
	Lose func(frame []byte) bool
}

// Types of text.
const (
	Plain    = 0
	CLIData  = 1
	RoomPost = 2
)

// Incoming is a text that a radio has decrypted.
type Incoming struct {
	// From is zero for channel text.
	From      radio.Key
	Type      byte
	Timestamp uint32
	Text      string
	// Unread is how many bytes the packet holds after the text, which no client is shown.
	Unread int
}

// Configure changes the settings.
func (r *Radio) Configure(change func(*Settings)) { r.air.Do(func() { change(&r.settings) }) }

// Inject puts a text in the inbox, as a retry, a replay or a reflection would.
func (r *Radio) Inject(text Incoming) {
	r.air.Do(func() {
		if from := r.find(text.From[:]); from != nil && text.Type != CLIData {
			from.changed = r.clock()
		}
		if !text.From.IsZero() {
			r.logRaw(packet{payload: payload{kind: typeText, from: text.From, to: r.key, text: text.Text + strings.Repeat(" ", text.Unread)}})
		}
		r.queueText(text, 0)
	})
}

// InjectFrame puts any frame in the inbox.
func (r *Radio) InjectFrame(frame []byte) { r.air.Do(func() { r.queue(frame) }) }

// HearAdvert has the radio hear a node announce itself.
func (r *Radio) HearAdvert(node Contact) {
	r.air.Do(func() {
		node.advertised = r.clock()
		r.learn(node)
	})
}

// SetAutoAdd says whether the radio stores the nodes whose adverts it hears.
func (r *Radio) SetAutoAdd(on bool) {
	r.air.Do(func() {
		if r.manualAdd = 1; on {
			r.manualAdd = 0
		}
	})
}

// Forget deletes a contact, and tells no client.
func (r *Radio) Forget(key radio.Key) { r.air.Do(func() { r.remove(key) }) }

// BreakPath points the route to a contact at a repeater that does not exist.
func (r *Radio) BreakPath(to radio.Key) {
	r.air.Do(func() {
		if contact := r.find(to[:]); contact != nil {
			contact.hasPath, contact.path = true, "\xee"
		}
	})
}

// ResetPath forgets the route to a contact, so that the next text to it floods.
func (r *Radio) ResetPath(to radio.Key) { r.air.Do(func() { r.find(to[:]).hasPath = false }) }

// SetClock sets the radio's clock, backwards too.
func (r *Radio) SetClock(to time.Time) { r.air.Do(func() { r.setClock(uint32(to.Unix())) }) }

// Chat is the direct messages that wait in the inbox, as an app shows them: a
// copy with the same sender, timestamp and text only once.
func (r *Radio) Chat() (texts []string) {
	r.air.Do(func() {
		shown := map[string]bool{}
		for _, frame := range r.inbox {
			body, isText := map[byte][]byte{7: frame[1:], 16: frame[min(4, len(frame)):]}[frame[0]]
			if !isText {
				continue
			}
			if id := string(body[:6]) + string(body[8:]); !shown[id] {
				shown[id], texts = true, append(texts, string(body[12:]))
			}
		}
	})
	return texts
}

// Contacts is a copy of the table.
func (r *Radio) Contacts() (contacts []Contact) {
	r.air.Do(func() {
		for _, contact := range r.contacts {
			contacts = append(contacts, *contact)
		}
	})
	return contacts
}

// Forbidden lists the code of every command received that no gateway may give: channel
// and raw sends, and changes to the radio's parameters, keys, channels or power state.
func (r *Radio) Forbidden() (codes []byte) {
	r.air.Do(func() { codes = slices.Clone(r.forbidden) })
	return codes
}
