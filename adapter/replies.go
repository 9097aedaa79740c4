package adapter

import (
	"fmt"
	"slices"

	"radio-dm-gateway/internal/text/parts"
	"radio-dm-gateway/radio"
)

const (
	// keptLimit bounds a node's undelivered replies, and again its notices.
	keptLimit = 10
	// smallestPart still holds each of the gateway's own lines.
	smallestPart = 64
)

// Queued says what became of a text that the host gave us.
type Queued struct {
	Queued bool
	Parts  int
	Cut    bool
	Reason string
}

// Send queues a turn's one reply or, with no turn, a notice. It returns at
// once. The channel gets one value: in confirmed delivery when the text is on
// disk, so that "queued" survives a kill, and otherwise immediately.
func (g *Gateway) Send(node radio.NodeID, token, markdown string) <-chan Queued {
	// A notice's address is typed by a person or an agent.
	if contact, err := g.config.Driver.ParseNode(string(node)); err == nil {
		node = contact.ID
	}
	text := parts.Plain(markdown)
	result := make(chan Queued, 1)
	open := g.do(func() {
		var queued Queued
		if token == "" {
			queued = g.notice(node, text)
		} else {
			queued = g.reply(node, token, text)
		}
		if !queued.Queued || !g.config.Confirmed {
			result <- queued
			return
		}
		g.saveOutbox(g.peers[node]).always(func() { result <- queued })
	})
	if !open {
		result <- Queued{Reason: reasonClosed}
	}
	return result
}

func (g *Gateway) reply(node radio.NodeID, token, text string) Queued {
	p, t := g.liveTurn(node, token)
	switch {
	case t == nil:
		return Queued{Reason: reasonNoTurn}
	case t.stopped:
		return Queued{Reason: reasonStopped}
	case t.replied:
		return Queued{Reason: reasonReplied}
	case text == "":
		return Queued{Reason: reasonEmpty}
	}
	t.replied = true
	g.unsay(p, lineSlow)
	out := g.page(p, classReply, text)
	out.turn, out.reported = token, true
	// It is kept for /resend even if it cannot go now.
	p.remember(out)
	return g.queueForHost(out)
}

func (g *Gateway) notice(node radio.NodeID, text string) Queued {
	p := g.allowedPeer(node)
	switch {
	case p == nil || !slices.Contains(g.config.Notify, node):
		return Queued{Reason: reasonNoNotices}
	case p.key().IsZero() || p.pinUnsaved:
		return Queued{Reason: reasonNoKey}
	case text == "":
		return Queued{Reason: reasonEmpty}
	case g.queued(p, classNotice) >= keptLimit:
		return Queued{Reason: reasonNoticesFull}
	}
	out := g.page(p, classNotice, text)
	out.reported = true
	queued := g.queueForHost(out)
	if queued.Queued {
		p.remember(out)
	}
	return queued
}

func (g *Gateway) queueForHost(out *outgoing) Queued {
	queued := Queued{Parts: len(out.parts), Cut: out.rest != "", Reason: g.enqueue(out)}
	queued.Queued = queued.Reason == ""
	if queued.Queued && queued.Cut {
		queued.Reason = reasonCut
	}
	return queued
}

// page cuts as much of text as one answer holds.
func (g *Gateway) page(p *peer, class class, text string) *outgoing {
	page := parts.Layout{Bytes: g.partBytes(), Most: g.config.MaxChunks}.Split(text)
	texts, rest := make([]string, len(page.Spans)), page.Rest()
	for i := range texts {
		texts[i] = page.Part(i, "")
	}
	out := g.newOutgoing(p, class, texts...)
	out.rest, out.durable = rest, g.config.Confirmed
	return out
}

// partBytes shrinks parts on a preset so slow that two would not fit the hour.
func (g *Gateway) partBytes() int {
	size := g.config.ChunkBytes
	for room := g.allowance().ceiling(classReply)[seconds]; size > smallestPart && 2*g.price(size, 0).Air.Seconds() > room; {
		size--
	}
	return size
}

func (p *peer) remember(out *outgoing) {
	p.last = nil
	for _, part := range out.parts {
		p.last = append(p.last, part.text)
	}
	if p.restIsLatest = out.rest != ""; p.restIsLatest {
		p.rest = out.rest
	}
}

func (g *Gateway) more(p *peer) {
	if p.rest == "" {
		g.say(p, lineNothingMore)
		return
	}
	if out := g.page(p, classReply, p.rest); g.queueAgain(out) {
		p.rest = ""
		p.remember(out)
	}
}

func (g *Gateway) resend(p *peer, number int) {
	wanted := slices.Clone(p.last)
	switch {
	case len(wanted) == 0:
		g.say(p, lineNothingToResend)
		return
	case number > len(wanted):
		g.say(p, fmt.Sprintf(lineNoSuchPart, len(wanted)))
		return
	case number > 0:
		wanted = wanted[number-1 : number]
	}
	// What is still on its way needs no second copy.
	wanted = slices.DeleteFunc(wanted, func(text string) bool { return g.hurry(p, text) })
	if len(wanted) > 0 {
		out := g.newOutgoing(p, classReply, wanted...)
		out.durable = g.config.Confirmed
		g.queueAgain(out)
	}
}

// queueAgain queues text that the person asked the gateway for.
func (g *Gateway) queueAgain(out *outgoing) bool {
	if g.queued(out.to, classReply) >= keptLimit {
		g.tell(out.to, lineQueueFull)
		return false
	}
	return g.enqueue(out) == ""
}
