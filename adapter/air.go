package adapter

import (
	"cmp"
	"context"
	"errors"
	"time"

	"radio-dm-gateway/adapter/conversation"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

const (
	// roomTimeout is the wait for a full radio queue.
	roomTimeout = 12 * time.Second
	// contactTimeout is how long the radio may take over one contact.
	contactTimeout = 15 * time.Second
)

// air is the shell's side towards the radio.
type air struct {
	shell *shell
	// conn is nil while the link is down; last and info outlive it.
	conn, last radio.Conn
	info       radio.Info
	outage     outage
	// writingTo has a packet on its way, which abort calls back.
	writingTo radio.Conn
	abort     context.CancelFunc
	// trials undo the keys that the radio holds only for a pairing.
	trials []trial
	// undone is closed once the radio has given up the last ones that ended.
	undone chan struct{}
	// repeated are the nodes that have needed a third try at some text.
	repeated map[radio.NodeID]bool
}

type trial struct {
	node radio.NodeID
	undo func(context.Context) error
}

func (a *air) linkUp(conn radio.Conn) {
	s := a.shell
	a.conn, a.last, a.info = conn, conn, conn.Info()
	a.outage.ends()
	s.emit(event.Event{Kind: event.LinkUp})
	s.host.Link(true, "")
	if s.roster.LinkUp(radio.Contact{ID: a.info.Self, Key: a.info.Key}) {
		s.files.savePins(nil)
	}
	s.outbox.Step(s.now, delivery.LinkUp{Info: a.info})
	s.people.Step(s.now, people.Link{Up: true})
	ids, inTouch := s.roster.IDs(), s.files.takeInTouch()
	a.exchangeKeys(ids...)
	for _, id := range ids {
		s.admit(id)
		s.tell(id, conversation.LinkUp{Lossy: inTouch[id]})
	}
}

// exchangeKeys takes from the radio the keys that we lack, and gives it those that it could not read these nodes without.
func (a *air) exchangeKeys(ids ...radio.NodeID) {
	s, conn := a.shell, a.conn
	if conn == nil {
		return
	}
	var known []radio.Contact
	var held map[radio.NodeID]radio.Key
	for _, id := range ids {
		if s.roster.Allows(id) && s.roster.Node(id).Key.IsZero() {
			if held == nil {
				held = map[radio.NodeID]radio.Key{}
				for _, node := range conn.Nodes() {
					held[node.ID] = node.Key
				}
			}
			a.overhear(radio.Contact{ID: id, Key: held[id]})
		}
		if contact := s.roster.Known(id); !contact.Key.IsZero() {
			known = append(known, contact)
		}
	}
	s.calls.Go(func() {
		for _, contact := range known {
			ctx, cancel := context.WithTimeout(s.ctx, contactTimeout)
			err := conn.Keep(ctx, contact)
			if cancel(); s.ctx.Err() != nil {
				return
			}
			if err != nil {
				s.log.Warn("the radio did not store an allowed node's key", "node", contact.ID, "error", err)
			}
		}
	})
}

// overhear returns the allowed node, if it is one, and whether this is the first key known for it.
func (a *air) overhear(contact radio.Contact) (id radio.NodeID, first bool) {
	if id, first = a.shell.roster.Overhear(contact); first {
		a.shell.files.savePins(nil)
	}
	return id, first
}

func (a *air) hear(heard radio.Event) {
	s := a.shell
	switch heard := heard.(type) {
	case radio.Message:
		a.message(heard)
	case radio.Heard:
		contact := radio.Contact{ID: heard.From, Key: heard.Announced}
		id, first := a.overhear(contact)
		if first {
			a.exchangeKeys(id)
		}
		if id != "" {
			s.outbox.Step(s.now, delivery.Overheard{Node: id})
		}
		if !contact.Key.IsZero() {
			a.try(contact)
		}
	case radio.Receipt:
		if id := s.outbox.Recipient(heard.Ticket); heard.Echo != 0 && id != "" && s.roster.Echo(id, heard.Echo) {
			s.files.saveSeen(s.talks[id], 0)
		}
		s.outbox.Step(s.now, heard)
	case radio.Load:
		s.outbox.Step(s.now, heard)
	}
}

func (a *air) message(packet radio.Message) {
	s := a.shell
	v := s.roster.Admit(s.now, packet)
	if v.Node != "" {
		s.outbox.Step(s.now, delivery.Heard{Node: v.Node, Relays: packet.Signal.Relays, Busy: packet.Busy, Flooded: packet.Flooded})
	}
	switch {
	case v.Pairs:
		s.pair(packet, v.Text)
	case v.Refusal != "":
		a.refuse(packet, v)
	default:
		pinning := s.roster.Recipient(v.Node) == roster.Recipient{}
		if v.SavePins {
			s.files.savePin(v.Node, func(err error) {
				if s.tell(v.Node, conversation.PinSaved{Failed: err != nil}); pinning && err == nil {
					s.log.Info("pinned a node's key", "node", v.Node, "key", packet.Key)
				}
			})
		}
		message := conversation.Message{
			Exchange: s.newExchange(), Packet: packet.ID, Text: v.Text, Signal: packet.Signal, Doubt: v.Doubt, Pinning: pinning && v.SavePins,
			Backlog: packet.Backlog, Delayed: a.outage.delayed(packet), Replayable: s.roster.Replayable(v.Node),
		}
		if a.info.Cost != nil {
			message.Air = time.Duration(max(packet.Signal.Relays, 0)+1) * a.info.Cost(len(v.Text), packet.Signal.Relays).Air
		}
		s.tell(v.Node, message)
	}
}

// refuse puts only an allowed node's message on the event stream: strangers could fill anything.
func (a *air) refuse(packet radio.Message, v roster.Verdict) {
	s := a.shell
	e := event.Event{At: s.now, Kind: event.Dropped, Node: cmp.Or(v.Node, packet.From), Reason: v.Refusal, About: v.Advice}
	if packet.Proof == radio.Broadcast || packet.Proof == radio.NotForUs {
		s.drops.counts[e.Reason]++
		return
	}
	claimed := radio.Contact{ID: packet.From, Key: v.Claimed}
	if e.Reason == event.Stranger {
		s.drops.noteStranger(Stranger{claimed, s.now})
	}
	if s.drops.note(e, words.Remedy(cmp.Or(v.Advice, v.Refusal), s.program, claimed), s.talks[e.Node] != nil); s.roster.Allows(e.Node) {
		s.publish(e)
	}
	if packet.Proof == radio.Undecryptable {
		a.try(radio.Contact{ID: packet.From})
	}
}

// transmit is the one way to the air. The packet is counted on disk before it is written.
func (a *air) transmit(ready delivery.Ready) {
	s, conn := a.shell, a.conn
	if ready.Abort && a.abort != nil {
		a.abort()
	}
	if ready.Packet == nil {
		return
	}
	ctx, abort := context.WithCancel(s.ctx)
	a.writingTo, a.abort = conn, abort
	to := s.roster.Recipient(ready.Packet.To.ID)
	if ready.Packet.Attempt >= 2 {
		a.repeated[ready.Packet.To.ID] = true
	}
	s.files.saveHour(func() {
		s.calls.Go(func() {
			defer abort()
			err := write(ctx, conn, to, *ready.Packet)
			s.do(func() {
				a.writingTo, a.abort = nil, nil
				if s.outbox.Step(s.now, delivery.Written{Err: err}); err != nil && ctx.Err() == nil {
					s.log.Warn("the radio did not take a packet", "node", to.Contact().ID, "error", err)
				}
			})
		})
	})
}

func write(ctx context.Context, conn radio.Conn, to roster.Recipient, packet radio.Packet) error {
	if packet.To = to.Contact(); ctx.Err() != nil || packet.To.Key.IsZero() {
		return radio.ErrNotSent
	}
	ctx, cancel := context.WithTimeout(ctx, roomTimeout)
	defer cancel()
	stuck := time.AfterFunc(delivery.WriteTimeout, func() { conn.Close() })
	// If the radio will not keep the contact, Send or a receipt says so.
	_ = conn.Keep(ctx, packet.To)
	err := conn.Send(ctx, packet)
	if !stuck.Stop() && err == nil {
		return errors.New("the write did not finish in time")
	}
	return err
}

// try lets the radio read a pairing code from a node whose key it lacks.
func (a *air) try(contact radio.Contact) {
	s := a.shell
	pairer, can := a.conn.(radio.Pairer)
	if !can || !s.roster.Pairing.Try(s.now, contact) {
		return
	}
	s.calls.Go(func() {
		ctx, cancel := context.WithTimeout(s.ctx, contactTimeout)
		defer cancel()
		undo, err := pairer.Try(ctx, contact)
		s.do(func() {
			if s.roster.Pairing.Tried(contact, undo != nil, err); undo != nil {
				a.trials = append(a.trials, trial{contact.ID, undo})
			}
		})
	})
}

// watchTrials ends them with their window, and otherwise returns when that closes.
func (a *air) watchTrials() time.Time {
	if len(a.trials) == 0 {
		return time.Time{}
	}
	window := a.shell.roster.Pairing.Window(a.shell.now)
	if window.State != roster.PairingOpen {
		a.endTrials(window.Paired.ID)
	} else if window.Until.After(a.shell.now) {
		return window.Until
	}
	return time.Time{}
}

func (a *air) endTrials(paired radio.NodeID) {
	s, trials := a.shell, a.trials
	if a.trials = nil; len(trials) == 0 {
		return
	}
	undone := make(chan struct{})
	a.undone = undone
	s.calls.Go(func() {
		defer close(undone)
		ctx, cancel := context.WithTimeout(context.Background(), contactTimeout)
		defer cancel()
		for _, trial := range trials {
			if trial.node == paired {
				continue
			}
			if err := trial.undo(ctx); err != nil {
				s.log.Warn("the radio still holds a key that was only tried for pairing", "node", trial.node, "error", err)
			}
		}
	})
}

// advertiser is a radio that can announce itself on request.
type advertiser interface {
	Advertise(ctx context.Context, flood bool, position *radio.Position) (contactLink string, err error)
}

// Advertise announces the radio at its owner's request, and returns its contact link.
func (g *Gateway) Advertise(ctx context.Context, flood bool, position *radio.Position) (string, error) {
	if conn, can := g.link().(advertiser); can {
		return conn.Advertise(ctx, flood, position)
	}
	return "", errors.New("the radio is not connected")
}

// RadioNodes is the radio's own list; empty while the link is down.
func (g *Gateway) RadioNodes() []radio.Node {
	if conn := g.link(); conn != nil {
		return conn.Nodes()
	}
	return nil
}

// LastRadioNodes is that list as it last stood, even while the link is down.
func (g *Gateway) LastRadioNodes() []radio.Node {
	g.mu.Lock()
	conn := g.air.last
	g.mu.Unlock()
	if conn == nil {
		return nil
	}
	return conn.Nodes()
}

func (g *Gateway) link() radio.Conn {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.air.conn
}
