package adapter

import (
	"slices"
	"time"
)

func (g *Gateway) savePins(then func(error)) {
	g.save(pinsName, func() any {
		document := pinsDocument{Nodes: []pin{}}
		for _, p := range g.sortedPeers() {
			if p.pin != (pin{Node: p.id}) {
				document.Nodes = append(document.Nodes, p.pin)
			}
		}
		document.Nodes = append(document.Nodes, g.foreignPins...)
		return document
	}, then)
}

func (g *Gateway) saveHour(then func(error)) {
	g.save(hourName, func() any {
		g.budget.unsaved = false
		document := hourDocument{Spent: []spending{}}
		for _, s := range g.budget.current(time.Now()) {
			stored := *s
			stored.At = toWall(s.At)
			document.Spent = append(document.Spent, stored)
		}
		return document
	}, then)
}

func (g *Gateway) saveSeen(p *peer, then func(error)) {
	g.save(seenName(p.id), func() any {
		// An answer that is not on disk yet would be lost in a kill, so it is still owed.
		p.savedOwed = g.config.Confirmed && (p.owed() || p.savedOwed && g.disk.waiting(outboxName(p.id)) != nil)
		return seenDocument{
			Packets: slices.Clone(p.seen), Echoes: slices.Clone(p.echoes), Owed: p.savedOwed,
			QuestionOpen: p.question != nil, QuestionClosed: toWall(p.questions.leftover), Codes: slices.Clone(p.questions.codes),
		}
	}, then)
}

func (g *Gateway) saveIfOwedChanged(p *peer) {
	if g.config.Confirmed && p.owed() != p.savedOwed {
		g.saveSeen(p, nil)
	}
}

func (g *Gateway) saveOutbox(p *peer) *diskJob {
	return g.save(outboxName(p.id), func() any {
		document := outboxDocument{Texts: []keptText{}}
		for _, out := range g.air.queue {
			if out.to != p || !out.durable {
				continue
			}
			text := keptText{Kind: keptKinds[out.class], Made: toWall(out.made), Turn: out.turn, Rest: out.rest}
			for _, part := range out.parts {
				text.Parts = append(text.Parts, keptPart{Text: part.text, Delivered: part.done})
			}
			document.Texts = append(document.Texts, text)
		}
		return document
	}, func(error) { g.saveIfOwedChanged(p) })
}
