package adapter

import (
	"fmt"
	"slices"
	"time"
)

func (g *Gateway) load() error {
	var pins pinsDocument
	if err := g.disk.store.Load(pinsName, formatVersion, &pins); err != nil {
		return fmt.Errorf("cannot read the pinned keys, and will not trust anew: %w", err)
	}
	for _, contact := range g.config.Allowed {
		p := newPeer(contact.ID)
		p.listed, p.listedKey, g.peers[p.id] = true, contact.Key, p
	}
	for _, stored := range pins.Nodes {
		if contact, err := g.config.Driver.ParseNode(string(stored.Node)); err != nil || contact.ID != stored.Node {
			g.foreignPins = append(g.foreignPins, stored)
			continue
		}
		if g.peers[stored.Node] == nil {
			g.peers[stored.Node] = newPeer(stored.Node)
		}
		g.peers[stored.Node].pin = stored
	}

	var hour hourDocument
	if err := g.disk.store.Load(hourName, formatVersion, &hour); err != nil {
		return fmt.Errorf("cannot read the hour's count: %w", err)
	}
	for _, s := range hour.Spent {
		s.At = fromWall(s.At)
		g.budget.spent = append(g.budget.spent, &s)
		if s.Packets > 0 {
			g.air.lastSent = latest(g.air.lastSent, s.At)
		}
	}

	for _, p := range g.sortedPeers() {
		if err := loadSeen(g.disk.store, p); err != nil {
			return err
		}
		if err := g.loadOutbox(p); err != nil {
			return err
		}
	}
	return nil
}

func loadSeen(store Store, p *peer) error {
	var seen seenDocument
	if err := store.Load(seenName(p.id), formatVersion, &seen); err != nil {
		return fmt.Errorf("cannot read which packets of %s were seen, so one could run twice: %w", p.id, err)
	}
	p.seen, p.interrupted, p.savedOwed = seen.Packets, seen.Owed, seen.Owed
	p.echoes = seen.Echoes
	p.questions = questionHistory{leftover: fromWall(seen.QuestionClosed), codes: seen.Codes[max(0, len(seen.Codes)-codeMemory):]}
	if seen.QuestionOpen {
		p.questions.leftover = time.Now()
	}
	return nil
}

// loadOutbox leaves the file alone where its texts may not be sent.
func (g *Gateway) loadOutbox(p *peer) error {
	if !g.config.Confirmed || !p.allowed() || p.key().IsZero() {
		return nil
	}
	var outbox outboxDocument
	if err := g.disk.store.Load(outboxName(p.id), formatVersion, &outbox); err != nil {
		return fmt.Errorf("cannot read the answers kept for %s: %w", p.id, err)
	}
	for _, text := range outbox.Texts {
		kind := class(slices.Index(keptKinds, text.Kind))
		out := &outgoing{
			to: p, class: kind, made: fromWall(text.Made), turn: text.Turn, rest: text.Rest,
			durable: true, kept: true, reported: kind != classNews,
		}
		for _, stored := range text.Parts {
			out.parts = append(out.parts, &part{text: stored.Text, done: stored.Delivered})
		}
		if kind <= classQuestion || out.unsent() == 0 || kind == classNotice && !slices.Contains(g.config.Notify, p.id) {
			continue
		}
		g.air.queue = append(g.air.queue, out)
		if kind != classNews {
			p.remember(out)
		}
	}
	return nil
}
