package adapter

import "time"

const (
	// A node that answers within loopReaction of a packet's arrival, loopRounds running, is a program.
	loopReaction = 3 * time.Second
	loopRounds   = 8
	loopPause    = 10 * time.Minute
)

// loopGuard notices an auto-responder at the far end, which would talk to the agent for ever.
type loopGuard struct {
	// sentBytes is the size of our last packet since the node last spoke; zero if there was none.
	sentBytes   int
	rounds      int
	pausedUntil time.Time
}

func (g *Gateway) looping(p *peer, m *message) bool {
	now, guard := time.Now(), &p.loop
	if now.Before(guard.pausedUntil) {
		return true
	}
	sentBytes := guard.sentBytes
	guard.sentBytes = 0
	if sentBytes == 0 {
		return false
	}
	out, in := g.cost(p, sentBytes), g.cost(p, len(m.text))
	inFlight := time.Duration(max(p.signal.Relays, 0)+1) * (out.Air + out.AckAir + in.Air)
	if m.answers() || now.Sub(p.path.lastSent) > inFlight+loopReaction {
		guard.rounds = 0
		return false
	}
	if guard.rounds++; guard.rounds < loopRounds {
		return false
	}
	*guard = loopGuard{pausedUntil: now.Add(loopPause)}
	g.say(p, linePaused)
	return true
}
