package adapter

import (
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"math/big"
	"strings"
	"time"

	"radio-dm-gateway/radio"
)

const (
	pairingWindow = 10 * time.Minute
	// Five guesses at eight digits succeed once in twenty million windows.
	pairingGuesses = 5
	pairingCodes   = 100_000_000
)

// The states of a Pairing.
const (
	PairingOpen    = "open"
	PairingPaired  = "paired"
	PairingExpired = "expired"
	PairingFailed  = "failed"
)

// Pairing is the latest window in which a node could allow itself. It never holds the code.
type Pairing struct {
	State string    `json:"state"`
	Until time.Time `json:"until"`
	// Paired is the node that sent the code, and Why the reason for a failure.
	Paired radio.Contact `json:"paired,omitzero"`
	Why    string        `json:"why,omitempty"`
}

type pairing struct {
	Pairing
	// code is empty once it has been used or has lapsed.
	code string
	// wrong and right are the packets tried, which a radio that hears no acknowledgement sends again.
	wrong  map[guess]bool
	right  guess
	expiry alarm
}

type guess struct {
	from radio.NodeID
	id   uint64
}

// Pair opens a window, in place of any other. The first node to send the code
// in an encrypted direct message is allowed and pinned. Status shows how it ends.
func (g *Gateway) Pair() (code string, until time.Time, err error) {
	number, _ := rand.Int(rand.Reader, big.NewInt(pairingCodes))
	code, until = fmt.Sprintf("%08d", number), time.Now().Add(pairingWindow)
	open := g.do(func() {
		g.pairing.Pairing = Pairing{State: PairingOpen, Until: until}
		g.pairing.code, g.pairing.wrong = code, map[guess]bool{}
		g.set(&g.pairing.expiry, pairingWindow, func() { g.endPairing(PairingExpired, "") })
	})
	if !open {
		return "", time.Time{}, errClosed
	}
	return code[:4] + " " + code[4:], until, nil
}

// CancelPairing closes the window early.
func (g *Gateway) CancelPairing() {
	g.do(func() {
		if g.pairing.code != "" {
			g.endPairing(PairingExpired, "")
		}
	})
}

func (g *Gateway) endPairing(state, why string) {
	g.pairing.State, g.pairing.Why, g.pairing.code = state, why, ""
	g.pairing.expiry.stop()
}

// tryPairing reports whether a proved message was the code. Wrong guesses get no answer.
func (g *Gateway) tryPairing(packet radio.Message, text string, alreadyAllowed bool) bool {
	tried := guess{packet.From, packet.ID}
	if g.pairing.code == "" || packet.Reaction {
		return tried == g.pairing.right
	}
	digits := strings.NewReplacer(" ", "", "-", "", ".", "").Replace(text)
	if subtle.ConstantTimeCompare([]byte(digits), []byte(g.pairing.code)) == 0 {
		if !alreadyAllowed {
			if g.pairing.wrong[tried] = true; len(g.pairing.wrong) >= pairingGuesses {
				g.endPairing(PairingFailed, fmt.Sprintf("%d messages had the wrong code, the last from %s.", pairingGuesses, packet.From))
			}
		}
		return false
	}

	g.pairing.right = tried
	g.endPairing(PairingOpen, "")
	g.calls.Go(func() {
		err := g.changePin(packet.From, func(p *peer) (pin, error) { return g.trusting(p, packet.Key) })
		g.do(func() {
			if err != nil {
				g.endPairing(PairingFailed, err.Error())
				return
			}
			g.endPairing(PairingPaired, "")
			p := g.peers[packet.From]
			g.pairing.Paired, p.lastContact, p.signal = p.contact(), time.Now(), packet.Signal
			p.seen.add(packet.ID)
			g.saveSeen(p, nil)
			g.recordRow(p, "in", len(text))
			g.say(p, linePaired)
		})
	})
	return true
}
