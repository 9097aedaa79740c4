package link

import (
	"errors"
	"io"
	"net"
	"time"
)

const (
	firstDelay = time.Second
	maxDelay   = 30 * time.Second
	// A session that lasted stableAfter resets the backoff.
	stableAfter = 2 * time.Minute

	// A radio serves one TCP client, and hangs up on it when another comes. After
	// so many hang-ups running, each try would only rob somebody of the radio.
	competingHangUps    = 3
	firstCompetingDelay = time.Minute
	maxCompetingDelay   = 5 * time.Minute

	neverUp time.Duration = -1
)

// backoff spaces the tries at opening the radio.
type backoff struct {
	delay   time.Duration
	hangUps int
}

// next returns the wait that follows a session that lasted so long, or a failed try.
func (b *backoff) next(cause error, uptime time.Duration, transport Transport) time.Duration {
	if uptime >= stableAfter {
		*b = backoff{}
	}
	// Another client can cut a handshake short too, but so does a server that is no radio.
	if transport == TCP && isHangUp(cause) && (uptime != neverUp || b.hangUps > 0) {
		b.hangUps++
	} else {
		b.hangUps = 0
	}
	least, most := firstDelay, maxDelay
	if b.competing() {
		least, most = firstCompetingDelay, maxCompetingDelay
	}
	b.delay = min(max(2*b.delay, least), most)
	return b.delay
}

func (b *backoff) competing() bool { return b.hangUps >= competingHangUps }

// isHangUp reports whether the far end closed or reset an open connection.
func isHangUp(err error) bool {
	var netErr *net.OpError
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) ||
		errors.As(err, &netErr) && netErr.Op != "dial" && !netErr.Timeout()
}
