package adapter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

const (
	peopleName = "people"
	// alertTimeout is how long the host may take to put an alert in a chat.
	alertTimeout = 30 * time.Second
)

// Alerter is a Host that can put a text in one of its chats, with no model. It returns nil once the chat has it.
type Alerter interface {
	Alert(ctx context.Context, chat, text string) error
}

func (f *files) loadPeople() error {
	s := f.shell
	var memory people.Memory
	err := f.disk.store.Load(peopleName, formatVersion, &memory)
	for i := range memory.Posts {
		if memory.Posts[i].Made = fromWall(memory.Posts[i].Made); !memory.Posts[i].Sound() {
			err = errors.New("a text in it is damaged")
		}
	}
	if err != nil {
		return fmt.Errorf("cannot read the check-ins and alerts: %w", err)
	}
	s.people = people.New(people.Config{
		Chats: s.config.AlertTo, Bell: s.config.Driver.Bell, Exchange: s.newExchange, Sight: s.sight,
		Allowed: func() []radio.NodeID {
			return slices.DeleteFunc(s.roster.IDs(), func(id radio.NodeID) bool { return !s.roster.Allows(id) })
		},
		Writable: func(id radio.NodeID) bool { return !s.roster.Recipient(id).Contact().Key.IsZero() },
		Label:    func(id radio.NodeID) string { return s.names.Label(id) },
		Find: func(text string) radio.NodeID {
			contact, _ := s.config.Driver.ParseNode(s.names.Resolve(text))
			return contact.ID
		},
		MayLocate: s.roster.IsOwner,
		PartBytes: func() int { return s.outbox.Usage(s.now).PartBytes },
	}, memory)
	return nil
}

func (f *files) savePeople(then func(error)) {
	f.save(peopleName, formatVersion, func() any {
		memory := f.shell.people.Memory()
		for i := range memory.Posts {
			memory.Posts[i].Made = toWall(memory.Posts[i].Made)
		}
		return memory
	}, f.inside(then))
}

// runPeople does what that machine asks for, and returns when to call again.
func (s *shell) runPeople() (wake time.Time) {
	actions, wake := s.people.Ready(s.now)
	for _, action := range actions {
		switch a := action.(type) {
		case delivery.Text:
			s.outbox.Add(s.now, a)
		case people.Withdraw:
			s.outbox.Withdraw(s.now, a.Node, event.Overtaken, func(text delivery.Text) bool { return text.Exchange == a.Exchange && betweenPeople(text) })
		case people.Save:
			s.files.savePeople(func(err error) { s.people.Step(s.now, people.Saved{Ticket: a.Ticket, Failed: err != nil}) })
		case people.Locate:
			s.locate(a.Node)
		case people.Alert:
			s.alert(a)
		default:
			s.outbox.Step(s.now, a)
		}
	}
	return wake
}

func betweenPeople(text delivery.Text) bool { return text.About == event.BetweenPeople }

func (s *shell) alert(alert people.Alert) {
	if s.closed {
		return
	}
	s.calls.Go(func() {
		ctx, cancel := context.WithTimeout(s.ctx, alertTimeout)
		defer cancel()
		err := errors.New("no host is running")
		if host, can := s.host.(Alerter); can {
			err = host.Alert(ctx, alert.Chat, alert.Text)
		}
		s.do(func() {
			if s.people.Step(s.now, people.Alerted{Exchange: alert.Exchange, Chat: alert.Chat, Delivered: err == nil}); err != nil {
				s.log.Error("an alert did not reach a chat of alert_to, and is tried again", "chat", alert.Chat, "error", err)
			}
		})
	})
}

// AlertWithoutRadio is for a gateway whose radio would not open, before it is closed: the chats still hear of a missed check-in.
func (g *Gateway) AlertWithoutRadio(ctx context.Context) {
	calling := false
	g.do(func() { g.people.Step(g.now, people.Link{}) })
	for g.do(func() { calling = g.people.Calling() }) && calling && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
}

// SetCheckIn is the agent's /checkin for a person, who is told of it. It returns once that is on disk.
func (g *Gateway) SetCheckIn(node radio.NodeID, when string) error {
	return g.await(func(done func(error)) {
		var refusal string
		switch {
		case g.air.conn == nil:
			refusal = "The radio is not connected, so the person could not say /safe."
		case g.roster.Recipient(node).Contact().Key.IsZero():
			refusal = words.Why(event.Event{Reason: event.NoKey})
		case !g.inTurn(node) && !g.notifies(node):
			refusal = words.Why(event.Event{Reason: event.NoNotices})
		default:
			refusal = g.people.SetForAgent(g.now, node, when)
		}
		if refusal != "" {
			done(errors.New(refusal))
			return
		}
		g.files.savePeople(func(err error) {
			if err != nil {
				err = fmt.Errorf("it is set, but a restart would lose it: %w", err)
			}
			done(err)
		})
	})
}
