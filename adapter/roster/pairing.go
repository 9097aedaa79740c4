package roster

import (
	"crypto/subtle"
	"fmt"
	"strings"
	"time"

	"radio-dm-gateway/radio"
)

const (
	pairingWindow = 10 * time.Minute
	// Five guesses at eight digits succeed once in twenty million windows.
	pairingGuesses = 5
	// PairingCodes is how many there are.
	PairingCodes = 100_000_000
	// pairingTrials bounds what strangers can have written to our radio in one window.
	pairingTrials = 8
)

// The states of a Window.
const (
	PairingOpen    = "open"
	PairingPaired  = "paired"
	PairingExpired = "expired"
	PairingFailed  = "failed"
)

// Window is the latest one in which a node could allow itself. It never holds the code.
type Window struct {
	State string    `json:"state"`
	Until time.Time `json:"until"`
	// Paired is the node that sent the code. Why is the reason for a failure or, while it is open, what stands in the way.
	Paired radio.Contact `json:"paired,omitzero"`
	Why    string        `json:"why,omitempty"`
}

// Pairing lets the first node that sends a code be trusted.
type Pairing struct {
	// ForGuest says what the latest window makes of its node. Open resets it.
	ForGuest bool
	window   Window
	// code becomes used once it has been sent.
	code, used string
	// wrong and right are the packets tried, which a radio that hears no acknowledgement sends again.
	wrong map[guess]bool
	right guess
	// tried are the announced keys that our radio has been given, to read the code with.
	tried map[radio.Contact]bool
}

type guess struct {
	from radio.NodeID
	id   uint64
}

// Open starts a window in place of any other, with a number below PairingCodes, and returns its code.
func (p *Pairing) Open(now time.Time, number int) string {
	*p = Pairing{
		window: Window{State: PairingOpen, Until: now.Add(pairingWindow)}, code: fmt.Sprintf("%08d", number),
		wrong: map[guess]bool{}, right: p.right, tried: map[radio.Contact]bool{},
	}
	return p.code[:4] + " " + p.code[4:]
}

func (p *Pairing) open(now time.Time) bool { return p.code != "" && now.Before(p.window.Until) }

// Window is the latest.
func (p *Pairing) Window(now time.Time) Window {
	if p.code != "" && !p.open(now) {
		p.End(PairingExpired, radio.Contact{}, p.window.Why)
	}
	return p.window
}

// Cancel closes the window early.
func (p *Pairing) Cancel() {
	if p.code != "" {
		p.End(PairingExpired, radio.Contact{}, "")
	}
}

// End gives the window its last state.
func (p *Pairing) End(state string, paired radio.Contact, why string) {
	p.window.State, p.window.Paired, p.window.Why, p.code = state, paired, why, ""
}

// Try reports whether our radio should be given an announced key, or with none ask for one.
func (p *Pairing) Try(now time.Time, contact radio.Contact) bool {
	if !p.open(now) || p.tried[contact] || len(p.tried) >= pairingTrials {
		return false
	}
	p.tried[contact] = true
	return true
}

// Tried takes the outcome. A key that the radio had already is no trial.
func (p *Pairing) Tried(contact radio.Contact, changed bool, err error) {
	if err != nil && p.code != "" {
		p.window.Why = err.Error()
	} else if !changed && !contact.Key.IsZero() {
		delete(p.tried, contact)
	}
}

// guess reports whether a message is the code, or a copy of the one that was. Wrong guesses get no answer.
func (p *Pairing) guess(now time.Time, packet radio.Message, text string, alreadyAllowed bool) (right, again bool) {
	tried := guess{packet.From, packet.ID}
	digits := strings.NewReplacer(" ", "", "-", "", ".", "").Replace(text)
	if !p.open(now) || packet.Reaction {
		// People are told to send it again if it seems to have failed.
		return false, tried == p.right || packet.From == p.right.from && p.used != "" && digits == p.used
	}
	if subtle.ConstantTimeCompare([]byte(digits), []byte(p.code)) == 1 {
		p.right, p.used, p.code = tried, p.code, ""
		return true, false
	}
	if !alreadyAllowed {
		if p.wrong[tried] = true; len(p.wrong) >= pairingGuesses {
			p.End(PairingFailed, radio.Contact{}, fmt.Sprintf("%d messages had the wrong code, the last from %s.", pairingGuesses, packet.From))
		}
	}
	return false, false
}
