package adapter

import (
	"fmt"
	"time"
)

// lineLimit bounds the gateway's own lines waiting for one node.
const lineLimit = 4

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
