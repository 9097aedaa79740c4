package adapter

import (
	"slices"
	"time"
)

// enqueue is the one way onto the queue. It says why not, or "".
func (g *Gateway) enqueue(out *outgoing) (refusal string) {
	p := out.to
	if g.allowedPeer(p.id) == nil || p.key().IsZero() {
		return reasonNoKey
	}
	if !g.config.Confirmed || out.class == classQuestion {
		if g.conn == nil {
			return reasonLinkDown
		}
		if !g.affordableNow(out) {
			g.budgetIsOut(out)
			return reasonHourUsed
		}
	}
	g.air.queue = append(g.air.queue, out)
	if out.durable {
		g.saveOutbox(p)
	}
	if out.class == classQuestion {
		g.nodeIsBack(p)
		g.makeWayForQuestion()
	} else if p.path.away {
		g.nodeMayBeBack(p)
	}
	return ""
}

// finish takes a text off the queue and tells the host how it ended.
func (g *Gateway) finish(out *outgoing, status, reason string) {
	g.air.queue = slices.DeleteFunc(g.air.queue, func(queued *outgoing) bool { return queued == out })
	if out.class == classReply {
		out.to.told.backlogMoved()
	}
	if out.durable {
		g.saveOutbox(out.to)
	}
	g.report(out, status, reason)
}

// fail gives a text up. A question that was never written is refused with it.
func (g *Gateway) fail(out *outgoing, reason string) {
	if out.discarded {
		return
	}
	out.discarded = true
	if writing := g.air.writing; writing != nil && writing.out == out {
		writing.cancel()
	}
	g.finish(out, "failed", reason)
	if out.firstAsking() && out.question == out.to.question {
		g.dropQuestion(out.to, reason)
	}
}

// discard gives up each text that matches, and reports whether there was one.
func (g *Gateway) discard(reason string, matches func(*outgoing) bool) (found bool) {
	for _, out := range slices.Clone(g.air.queue) {
		if matches(out) {
			found = true
			g.fail(out, reason)
		}
	}
	// What has left the queue must not come back if the radio refuses it now.
	for _, t := range g.air.tries {
		if matches(t.out) {
			t.out.discarded = true
		}
	}
	return found
}

func (g *Gateway) discardAll(p *peer, reason string) bool {
	return g.discard(reason, func(out *outgoing) bool { return out.to == p })
}

// keep notes that a text is held up, and tells the host once.
func (g *Gateway) keep(out *outgoing, reason string) {
	out.since = time.Time{}
	out.heralded = out.heralded && reason == reasonHourUsed
	if out.durable && !out.kept {
		out.kept = true
		g.report(out, "kept", reason)
	}
}

func (g *Gateway) report(out *outgoing, status, reason string) {
	if !out.reported {
		return
	}
	sent := 0
	for _, part := range out.parts {
		if part.done || part.attempts > 0 {
			sent++
		}
	}
	if reason != "" {
		g.log.Info("a text did not go out whole", "node", out.to.id, "status", status, "sent", sent, "parts", len(out.parts), "why", reason)
	}
	g.host.Delivery(Report{Node: out.to.id, Turn: out.turn, Status: status, Parts: len(out.parts), Sent: sent, Reason: reason})
}

// hurry makes a text that is still on its way due now, and reports whether there was one.
func (g *Gateway) hurry(p *peer, text string) bool {
	for _, out := range g.air.queue {
		for _, part := range out.parts {
			if out.to == p && !part.done && part.text == text {
				part.due = time.Time{}
				return true
			}
		}
	}
	return false
}

func (g *Gateway) queued(p *peer, class class) int {
	count := 0
	for _, out := range g.air.queue {
		if out.to == p && out.class == class {
			count++
		}
	}
	return count
}

func (g *Gateway) unsentParts(p *peer) int {
	count := 0
	for _, out := range g.air.queue {
		if out.to == p {
			count += out.unsent()
		}
	}
	return count
}
