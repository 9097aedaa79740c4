package adapter

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/radio"
)

// formatVersion is that of every document below. What a release has stored
// must open in each later one: add fields, or migrate.
const formatVersion = 1

const (
	pinsName = "pins"
	hourName = "hour"
)

func seenName(id radio.NodeID) string   { return "seen/" + strings.TrimPrefix(string(id), "!") }
func outboxName(id radio.NodeID) string { return "outbox/" + strings.TrimPrefix(string(id), "!") }

type pinsDocument struct {
	Nodes []pin `json:"nodes"`
}

// pin is what the owner, or a first message, has settled about a node.
type pin struct {
	Node radio.NodeID `json:"node"`
	Key  radio.Key    `json:"key,omitzero"`
	// FirstKnown is the key that the first message must have to become Key.
	FirstKnown radio.Key `json:"first_known,omitzero"`
	// Added allows a node that the settings do not list; Revoked refuses one even if they do.
	Added   bool `json:"added,omitempty"`
	Revoked bool `json:"revoked,omitempty"`
}

type hourDocument struct {
	Spent []spending `json:"spent"`
}

type seenDocument struct {
	Packets seenSet `json:"packets"`
	Echoes  seenSet `json:"echoes,omitempty"`
	// Owed says that a message has not had its answer.
	Owed           bool      `json:"owed,omitempty"`
	QuestionOpen   bool      `json:"question_open,omitempty"`
	QuestionClosed time.Time `json:"question_closed,omitzero"`
	Codes          []string  `json:"codes,omitempty"`
}

type outboxDocument struct {
	Texts []keptText `json:"texts"`
}

type keptText struct {
	// Kind is "reply", "notice" or "news".
	Kind  string     `json:"kind"`
	Made  time.Time  `json:"made"`
	Turn  string     `json:"turn,omitempty"`
	Parts []keptPart `json:"parts"`
	Rest  string     `json:"rest,omitempty"`
}

type keptPart struct {
	Text      string `json:"text"`
	Delivered bool   `json:"delivered,omitempty"`
}

// keptKinds is indexed by class.
var keptKinds = []string{classNews: "news", classReply: "reply", classNotice: "notice"}

// toWall dates a moment by the wall clock as it stands now, in case that has been set since.
func toWall(t time.Time) time.Time {
	if now := time.Now(); !t.IsZero() {
		return now.Add(t.Sub(now)).Round(0).UTC()
	}
	return t
}

// fromWall takes a stored time that lies ahead, or over a year back, for just
// now: the clock has jumped, and that is the side on which no limit is passed
// and nothing is lost.
func fromWall(t time.Time) time.Time {
	now := time.Now()
	if t.IsZero() {
		return t
	}
	if age := now.Sub(t); age > 0 && age < 365*24*time.Hour {
		return now.Add(-age)
	}
	return now
}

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
			QuestionOpen: p.question != nil, QuestionClosed: toWall(p.questions.closed), Codes: slices.Clone(p.questions.codes),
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
	p.questions = questionHistory{closed: fromWall(seen.QuestionClosed), codes: seen.Codes[max(0, len(seen.Codes)-codeMemory):]}
	if seen.QuestionOpen {
		p.questions.closed = time.Now()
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
