package adapter

import (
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

// firstAsking reports whether it is a question that has not been written yet.
func (out *outgoing) firstAsking() bool { return out.question != nil && !out.question.written }

// canWait reports whether a text is held through a setback. Any other is given up, and its sender told at once.
func (g *Gateway) canWait(out *outgoing) bool { return g.config.Confirmed && !out.firstAsking() }

func (out *outgoing) unsent() int {
	count := 0
	for _, part := range out.parts {
		if !part.done {
			count++
		}
	}
	return count
}
