package adapter

import (
	"cmp"
	"time"
	"unicode/utf8"

	"radio-dm-gateway/internal/text/command"
	"radio-dm-gateway/radio"
)

// admit decides whether a message is heard. It reports whether it came from an allowed node.
func (g *Gateway) admit(packet radio.Message) bool {
	p := g.allowedPeer(packet.From)
	if packet.Proof != radio.Proved {
		g.drop(packet, string(packet.Proof))
		g.askToResend(p, packet)
		return false
	}
	if packet.Key.IsZero() || packet.From == g.info.Self {
		g.drop(packet, dropUnproved)
		return false
	}
	text := command.Clean(packet.Text)
	known := p != nil && cmp.Or(p.expectedKey(), packet.Key) == packet.Key
	switch {
	case g.tryPairing(packet, text, known):
		return false
	case p == nil:
		g.drop(packet, dropStranger)
		return false
	case !known:
		p.offered = packet.Key
		g.drop(packet, dropKeyChanged)
		return false
	}

	g.chargeAck(p)
	switch {
	case p.echoes.has(packet.ID):
		g.drop(packet, string(radio.Reflected))
	case p.seen.has(packet.ID):
		g.drop(packet, dropSeen)
	case packet.Reaction:
		g.drop(packet, dropReaction)
	case text == "" || !utf8.ValidString(text):
		g.drop(packet, dropUnreadable)
	case len(p.inbox) >= inboxLimit:
		g.drop(packet, dropQueueFull)
	default:
		g.accept(p, packet, text)
	}
	return true
}

// askToResend answers a text that may well be true, and that the radio has
// acknowledged. Until a message is proved it does so once an hour, which is all that a forger gains.
func (g *Gateway) askToResend(p *peer, packet radio.Message) {
	doubted := packet.Proof == radio.Damaged || packet.Proof == radio.Forgeable
	if doubted && p != nil && !p.key().IsZero() && !p.seen.has(packet.ID) && hourly(&p.told.unverified) {
		g.say(p, lineUnverified)
	}
}

// accept takes a message whose sender is proved. It is seen from here on, even if it is not run.
func (g *Gateway) accept(p *peer, packet radio.Message, text string) {
	p.seen.add(packet.ID)
	p.told.unverified = time.Time{}
	p.lastContact, p.signal = time.Now(), packet.Signal
	if p.key().IsZero() {
		p.pin.Key, p.pinUnsaved = packet.Key, true
	}
	g.nodeIsBack(p)

	m := &message{packet: packet, text: text}
	if q := p.question; q != nil && q.written && !packet.Backlog {
		m.question, m.afterAck = q, q.acked
	}
	m.command = command.Read(text, command.Situation{Standing: g.traits.Standing, Lacks: g.traits.Lacks, CutKept: p.restIsLatest})
	if m.command.Approves() {
		p.questions.leftover = time.Now()
	}
	switch {
	case g.outage.delayed(packet):
		m.dropped = dropDelayed
	case m.command.Kind == command.Stop:
		// A stop waits for neither the disk nor the host.
		m.stoppedWork = g.stop(p)
	case g.looping(p, m):
		m.dropped = dropPaused
	case p.repeats(m):
		m.dropped = dropRepeated
	}
	g.prepare(p, m)
}

// repeats reports whether the same text still waits or runs: phones resend under a new id.
func (p *peer) repeats(m *message) bool {
	if !m.forHost() {
		return false
	}
	for _, line := range [][]*message{p.inbox, p.waiting} {
		for _, earlier := range line {
			if earlier.forHost() && earlier.text == m.text {
				return true
			}
		}
	}
	return p.turn != nil && !p.turn.stopped && p.turn.message.text == m.text
}

// heard takes note of any packet, and reports whether an allowed node's id was on it.
func (g *Gateway) heard(packet radio.Heard) bool {
	p := g.allowedPeer(packet.From)
	if p == nil {
		return false
	}
	g.noteKey(p, packet.Announced)
	g.nodeMayBeBack(p)
	return true
}
