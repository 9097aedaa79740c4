package adapter

import (
	"fmt"
	"time"
)

const (
	// lineLimit bounds the gateway's own lines waiting for one node.
	lineLimit = 4
	// A wait for airtime shorter than worthTelling is over before a line about it would be.
	worthTelling = time.Minute
)

// told is what a node has been told already, and would only spend airtime on hearing again.
type told struct {
	// delayed is for one backlog, which a new link or a live message ends.
	delayed bool
	// unverified is when it last got that line, if none of its messages has been proved since.
	unverified time.Time
	// budget and queueFull are when it last got each line, if no answer has reached it since.
	budget, queueFull time.Time
}

func (t *told) backlogMoved() { t.budget, t.queueFull = time.Time{}, time.Time{} }

// say sends one of the gateway's own lines.
func (g *Gateway) say(p *peer, line string) { g.queueLine(g.newOutgoing(p, classLine, line)) }

// tell breaks a silence that timed delivery leaves, from the share kept for that.
func (g *Gateway) tell(p *peer, line string) {
	if g.config.Confirmed {
		g.queueLine(g.newOutgoing(p, classNews, line))
	}
}

// tellDurably is tell for a line that stands in for an answer, and is kept like one.
func (g *Gateway) tellDurably(p *peer, line string) {
	if g.config.Confirmed {
		out := g.newOutgoing(p, classNews, line)
		out.durable = true
		g.queueLine(out)
	}
}

func (g *Gateway) queueLine(out *outgoing) {
	if !g.hurry(out.to, out.parts[0].text) && g.queued(out.to, out.class) < lineLimit {
		g.enqueue(out)
	}
}

// unsay takes back a line that events have overtaken.
func (g *Gateway) unsay(p *peer, line string) {
	g.discard("", func(out *outgoing) bool { return out.to == p && out.class == classNews && out.parts[0].text == line })
}

// markAge says how old a kept answer is: in its next part if there is room, else in a line before it.
func (g *Gateway) markAge(out *outgoing, next *part) {
	age := span(time.Since(out.made))
	mark := "(" + age + " ago) "
	if len(next.text)+len(mark) <= g.config.ChunkBytes {
		next.setMark(mark)
	} else if !out.heralded {
		out.heralded = true
		g.say(out.to, fmt.Sprintf(lineAge, age))
	}
}

// budgetIsOut tells the person how long a reply or a question has to wait.
func (g *Gateway) budgetIsOut(out *outgoing) {
	now := time.Now()
	// While the firmware itself refuses to send, a line could only come too late.
	if out.class != classReply && out.class != classQuestion || now.Before(g.air.radioHold) {
		return
	}
	next, _ := nextPart(out, now)
	if _, at := g.affordable(out, next, now); at.Sub(now) >= worthTelling {
		g.tellOfBacklog(out.to, &out.to.told.budget, fmt.Sprintf(lineBudget, span(at.Sub(now)+time.Minute-1)))
	}
}

// tellOfBacklog repeats a line only hourly while nothing moves. Lines may spend
// what answers may not, so more of them would keep a busy hour full for ever.
func (g *Gateway) tellOfBacklog(p *peer, last *time.Time, line string) {
	if hourly(last) {
		g.tell(p, line)
	}
}

// hourly reports whether an hour has passed since last, and if so starts the next.
func hourly(last *time.Time) bool {
	if time.Since(*last) < time.Hour {
		return false
	}
	*last = time.Now()
	return true
}
