package adapter

import (
	"time"
)

// The policy of confirmed delivery. Its waits are multiples of the path's round
// trip and of the firmware's retransmission interval, so they fit any preset.
const (
	// roundTrips is how long a packet has the path to itself.
	roundTrips = 1.2
	// After deadPathTransmissions with no acknowledgement the radio looks for another
	// route. Limits count transmissions, since only some firmware repeats a packet by itself.
	deadPathTransmissions = 6
	// After searchPackets more, each next one waits a pause that doubles.
	searchPackets = 4
	firstPause    = 10 * time.Second
	longestPause  = time.Minute
	// A round ends after roundTransmissions of one part, or roundLimit. Then the node is away.
	roundTransmissions = 36
	roundLimit         = 10 * time.Minute
	// A node that was only overheard gets probePackets, ever more rarely: it may be heard and not hear.
	probePackets     = 3
	firstProbeWait   = time.Minute
	longestProbeWait = time.Hour
	// A node that has missed quietPackets holds up the others only while our own radio is busy with it.
	quietPackets = 2
	// radioPause follows a packet that our own radio would not take.
	radioPause = 10 * time.Second
	// keyExchange is time for the peer to get the key that our radio announces at most once a minute.
	keyExchange = 30 * time.Second
)

// path is what we know of the way to one node.
type path struct {
	lastSent time.Time
	// lastTicket's packet has the path until busyUntil.
	lastTicket uint64
	busyUntil  time.Time
	// silent counts packets since the last acknowledgement.
	silent      int
	pausedUntil time.Time
	// away stops all sending until the node is heard; probing says that it has only been overheard since.
	away       bool
	probing    bool
	probeWait  time.Duration
	probeAfter time.Time
}

// packetsFor is how many packets make that many transmissions.
func (g *Gateway) packetsFor(transmissions int) int {
	return transmissions / max(g.price(0, 0).Transmissions, 1)
}

func (g *Gateway) pathSeemsDead(p *peer) bool {
	return p.path.silent >= g.packetsFor(deadPathTransmissions)
}

// pastPatience is how many packets ago the pauses began; negative before then.
// Each relay past the first makes a run of losses likelier.
func (g *Gateway) pastPatience(p *peer) int {
	return p.path.silent - g.packetsFor(deadPathTransmissions) - searchPackets - 2*furtherRelays(p)
}

func furtherRelays(p *peer) int { return max(p.signal.Relays-1, 0) }

// pathClears is when a part may follow the packets before it.
func (g *Gateway) pathClears(out *outgoing, next *part) time.Time {
	if !g.config.Confirmed {
		return time.Time{}
	}
	path := &out.to.path
	return latest(g.air.busyUntil, path.busyUntil, path.pausedUntil, g.giveWayUntil(out, next))
}

// awaitAck starts the waits for a packet that was just written.
func (g *Gateway) awaitAck(t *try) {
	path, cost := &t.out.to.path, t.cost
	t.part.tries++
	t.part.due = t.at.Add(cost.RoundTrip + time.Duration(cost.Transmissions+1)*cost.RetryAfter)
	if t.out.since.IsZero() {
		t.out.since = t.at
	}

	path.lastTicket = t.packet.Ticket
	path.busyUntil = t.at.Add(time.Duration(roundTrips * float64(cost.RoundTrip)))
	g.air.busyUntil = path.busyUntil
	if path.silent >= quietPackets {
		g.air.busyUntil = t.at.Add(cost.Air)
	}
	path.silent++
	if doublings := g.pastPatience(t.out.to); doublings >= 0 {
		path.pausedUntil = path.busyUntil.Add(min(firstPause<<min(doublings, 8), longestPause))
	}
}

// freePath lets the next packet go, if t was the last.
func (g *Gateway) freePath(t *try) {
	if path := &t.out.to.path; path.lastTicket == t.packet.Ticket {
		path.busyUntil = time.Time{}
	}
	if g.air.lastTicket == t.packet.Ticket {
		g.air.busyUntil = time.Time{}
	}
}

// tryLater counts a try that never reached the radio, so that a stuck radio also ends the round.
func (g *Gateway) tryLater(t *try, wait time.Duration) {
	t.part.tries++
	t.part.due = time.Now().Add(wait)
	t.out.to.path.pausedUntil = t.part.due
}

func (g *Gateway) exhausted(out *outgoing, next *part, now time.Time) bool {
	path := &out.to.path
	return next.tries >= g.packetsFor(roundTransmissions) || path.probing && path.silent >= probePackets ||
		!out.since.IsZero() && now.Sub(out.since) >= roundLimit
}

// park stops sending to a node until it is heard again.
func (g *Gateway) park(p *peer, reason string) {
	path := &p.path
	path.away, path.probeAfter = true, time.Now().Add(path.probeWait)
	path.probeWait = min(max(2*path.probeWait, firstProbeWait), longestProbeWait)
	g.discard(reason, func(out *outgoing) bool {
		return out.to == p && !out.durable && (out.question == nil || !out.question.written)
	})
	for _, out := range g.air.queue {
		if out.to == p {
			g.keep(out, reason)
		}
	}
}

// nodeMayBeBack follows a packet that anyone could have sent in the node's name.
func (g *Gateway) nodeMayBeBack(p *peer) {
	path := &p.path
	if path.away {
		g.restartRounds(func(out *outgoing) bool { return out.to == p })
		path.away, path.probing, path.silent, path.pausedUntil = false, true, 0, path.probeAfter
	} else if g.pastPatience(p) >= 0 {
		path.pausedUntil = time.Time{}
	}
}

// nodeIsBack follows a message or an acknowledgement from the node.
func (g *Gateway) nodeIsBack(p *peer) {
	g.nodeMayBeBack(p)
	path := &p.path
	path.probing, path.probeWait, path.silent, path.pausedUntil = false, 0, 0, time.Time{}
}

// retryEverything follows a new link: receipts for the old one's packets will never come.
func (g *Gateway) retryEverything() {
	g.restartRounds(func(out *outgoing) bool { return !out.to.path.away })
}

func (g *Gateway) restartRounds(matches func(*outgoing) bool) {
	for _, out := range g.air.queue {
		if matches(out) {
			out.since = time.Time{}
			for _, part := range out.parts {
				part.tries, part.due = 0, time.Time{}
			}
		}
	}
}
