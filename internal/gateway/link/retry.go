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
	// A session that lasted stableAfter wipes the slate.
	stableAfter = 2 * time.Minute

	// A radio serves one TCP client, and hangs up on it when another comes. After
	// so many hang-ups running, each try would only rob somebody of the radio.
	rivalHangUps    = 3
	firstRivalDelay = time.Minute
	maxRivalDelay   = 5 * time.Minute

	neverUp time.Duration = -1
)

// retry spaces the tries at opening the radio.
type retry struct {
	delay   time.Duration
	hangUps int
}

// after returns the wait that follows a session that lasted so long, or a failed try.
func (r *retry) after(cause error, lasted time.Duration, serial bool) time.Duration {
	if lasted >= stableAfter {
		*r = retry{}
	}
	// A rival can cut a handshake short too, but so does a server that is no radio.
	if !serial && isHangUp(cause) && (lasted != neverUp || r.hangUps > 0) {
		r.hangUps++
	} else {
		r.hangUps = 0
	}
	least, most := firstDelay, maxDelay
	if r.competing() {
		least, most = firstRivalDelay, maxRivalDelay
	}
	r.delay = min(max(2*r.delay, least), most)
	return r.delay
}

func (r *retry) competing() bool { return r.hangUps >= rivalHangUps }

// isHangUp reports whether the far end closed or reset an open connection.
func isHangUp(err error) bool {
	var netErr *net.OpError
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrClosedPipe) ||
		errors.As(err, &netErr) && netErr.Op != "dial" && !netErr.Timeout()
}
