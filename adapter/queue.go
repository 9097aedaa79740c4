package adapter

import (
	"slices"
	"strings"
	"time"
)

// class is what an outgoing text is, most urgent first.
type class int

const (
	classQuestion class = iota
	// classNews explains a silence, and may use the share of the hour that is kept for it.
	classNews
	classLine
	classReply
	classNotice
)

// outgoing is a text on its way to one node.
type outgoing struct {
	to    *peer
	class class
	parts []*part
	// rest is what a cut left for /more.
	rest     string
	turn     string
	question *question
	made     time.Time
	// reported says that the host wants to hear of it; durable that it is kept on disk.
	reported bool
	durable  bool
	// since is when the present round of tries began.
	since time.Time
	// kept says that it is held up, and owes its age when it moves again.
	kept bool
	// heralded says that a line has given its age. More such lines would spend the airtime that it waits for.
	heralded bool
	// unconfirmed says that a part went with no acknowledgement asked.
	unconfirmed bool
	discarded   bool
}

// part is one packet's text.
type part struct {
	text string
	// mark is the age of a kept answer.
	mark string
	done bool
	due  time.Time
	// tries counts this round's packets, and attempts all of them.
	tries    int
	attempts int
	// first and latest are the tickets of its first and its latest packet.
	first  uint64
	latest uint64
}

func (p *part) setMark(mark string) {
	// To a radio, other text is another message.
	p.mark, p.first, p.attempts = mark, 0, 0
}

// onAir is the text with its mark, which stands after the label.
func (p *part) onAir() string {
	label := 0
	if text := p.text; len(text) > 4 && text[1] == '/' && text[3] == ' ' && strings.Trim(text[:3], "12345678") == "/" {
		label = 4
	}
	return p.text[:label] + p.mark + p.text[label:]
}

func (g *Gateway) newOutgoing(to *peer, class class, texts ...string) *outgoing {
	out := &outgoing{to: to, class: class, made: time.Now()}
	for _, text := range texts {
		out.parts = append(out.parts, &part{text: text})
	}
	return out
}

func (out *outgoing) unsent() int {
	count := 0
	for _, part := range out.parts {
		if !part.done {
			count++
		}
	}
	return count
}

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
		out.to.path.backlog = backlogNews{}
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
	if q := out.question; q != nil && q == out.to.question && !q.written {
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
