package conversation

import (
	"fmt"
	"slices"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
)

// restKeptFor is how long /more has the rest of a cut answer.
const restKeptFor = 24 * time.Hour

// answer is a text that the person is to read, and the message that asked for it if that is known.
type answer struct {
	delivery.Text
	asked string
	// begun says that a part has arrived.
	begun bool
}

// pages follows what the person has read, for /more and /resend.
type pages struct {
	out *output
	// pending are the kept texts that are still on their way.
	pending []*answer
	// reading is the latest answer of which a part has arrived. rival says that the one before it had labels too.
	reading *answer
	rival   bool
	// cut are the texts whose rest is unread. /more takes the last.
	cut []*answer
	// lastSent is when a part of any kept text last went out.
	lastSent time.Time
}

func (p *pages) find(text delivery.Text) int {
	return slices.IndexFunc(p.pending, func(a *answer) bool {
		return a.Exchange == text.Exchange && a.Class == text.Class && a.About == text.About
	})
}

// send returns a text to add to the outbox.
func (p *pages) send(text delivery.Text, asked string) delivery.Text {
	if text.Kept = true; p.find(text) < 0 {
		p.pending = append(p.pending, &answer{Text: text, asked: asked})
	}
	return text
}

func (p *pages) observe(outcome delivery.Outcome) {
	// A node that was not allowed at the start has texts whose queueing we did not see.
	if outcome.Text.Kept && !outcome.Ended {
		p.send(outcome.Text, "")
	}
	i := p.find(outcome.Text)
	if i < 0 || !outcome.Text.Kept {
		return
	}
	a := p.pending[i]
	if outcome.Kind == event.Sent {
		p.lastSent = outcome.At
	}
	if a.Text = outcome.Text; outcome.Ended {
		p.pending = slices.Delete(p.pending, i, i+1)
	}
	// A text that an earlier run began comes with parts that are done.
	if !a.begun && (outcome.Kind == event.Acked || outcome.Kind == event.Queued && a.Left() < len(a.Done)) {
		p.begin(a)
	}
}

// begin follows the first part of a text to arrive.
func (p *pages) begin(a *answer) {
	a.begun = true
	place := 0 // A notice's rest comes after every answer's.
	if a.Class == event.Reply && (p.reading == nil || p.reading.Exchange != a.Exchange) {
		p.reading, p.rival, place = a, p.reading != nil && len(p.reading.Done) > 1, len(p.cut)
	}
	if a.Page.Rest() != "" && !a.Repeat {
		p.cut = slices.Insert(p.cut, place, a)
		p.cut = p.cut[max(0, len(p.cut)-delivery.KeptLimit):]
	}
}

// replies counts the answers on their way.
func (p *pages) replies() (count int) {
	for _, a := range p.pending {
		if a.Class == event.Reply {
			count++
		}
	}
	return count
}

func (p *pages) unsent() (parts int) {
	for _, a := range p.pending {
		if a.Class != event.News {
			parts += a.Left()
		}
	}
	return parts
}

// answers reports whether the answer to that same text is still on its way.
func (p *pages) answers(m *message) bool {
	return slices.ContainsFunc(p.pending, func(a *answer) bool { return a.Asked == m.hash() })
}

// carries reports whether a text of that exchange is still on its way.
func (p *pages) carries(exchange event.Exchange) bool {
	return slices.ContainsFunc(p.pending, func(a *answer) bool { return a.Exchange == exchange })
}

func (p *pages) forgetOld() {
	p.cut = slices.DeleteFunc(p.cut, func(a *answer) bool { return p.out.due(a.Made.Add(restKeptFor)) })
}

// hasMore counts a cut text of which no part is known to have arrived: only its acknowledgement may be lost.
func (p *pages) hasMore() bool {
	return len(p.cut) > 0 || slices.ContainsFunc(p.pending, func(a *answer) bool { return a.Page.Rest() != "" && !a.begun })
}

func (p *pages) more(m *message) {
	switch {
	case !p.hasMore():
		p.out.say(m.Exchange, words.LineNothingMore)
	case len(p.cut) == 0:
		p.out.do(delivery.Hurry{Node: p.out.node})
	case p.replies() >= delivery.KeptLimit:
		p.out.explain(m.Exchange, event.QueueFull, words.LineQueueFull)
	default:
		a := p.cut[len(p.cut)-1]
		text := p.out.text(m.Exchange, event.Reply, a.Page.Rest())
		if text.Continues, text.Asked = true, m.hash(); p.confusable(a) {
			text.Mark = words.Re(a.asked)
		}
		p.cut = p.cut[:len(p.cut)-1]
		p.out.do(p.send(text, a.asked))
	}
}

// confusable reports whether more of that answer could be taken for another's.
func (p *pages) confusable(a *answer) bool {
	return p.reading == nil || p.reading.Exchange != a.Exchange ||
		slices.ContainsFunc(p.pending, func(other *answer) bool { return other.Class == event.Reply && other.Exchange != a.Exchange })
}

func (p *pages) resend(m *message) {
	a, number := p.reading, m.command.Number
	switch {
	case p.replies() > 0 && (a == nil || number > len(a.Done) && p.confusable(a)):
		p.out.do(delivery.Hurry{Node: p.out.node})
	case a == nil:
		p.out.say(m.Exchange, words.LineNothingToResend)
	case number > len(a.Done):
		p.out.say(m.Exchange, fmt.Sprintf(words.LineNoSuchPart, len(a.Done)))
	default:
		text := p.out.text(a.Exchange, event.Reply, "")
		text.Page, text.Repeat = a.Page, true
		for i := range a.Done {
			text.Done = append(text.Done, number > 0 && i != number-1)
		}
		if p.rival && len(a.Done) > 1 || p.confusable(a) {
			text.Mark = words.Re(a.asked)
		}
		p.out.do(p.send(text, a.asked))
	}
}
