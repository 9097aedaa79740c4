package adapter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/parts"
	"radio-dm-gateway/radio"
)

// A position is asked for once it is locateAfter old, and at most that often.
const locateAfter = 10 * time.Minute

// turnContext is what the agent is told beside a node's message.
func (s *shell) turnContext(id radio.NodeID) string {
	room := s.outbox.Room(s.now, id)
	line := words.Context(room.Bytes, room.Packets, room.Wait) + " " + words.Sender(id, s.names.Name(id), s.notifies(id) && s.roster.IsOwner(id)) + " " +
		words.Link(s.roster.Node(id).Signal, s.onAir(id).Battery)
	if due, _ := s.people.State(id); !due.IsZero() {
		line += " " + words.CheckInPending(due.Sub(s.now))
	}
	// A guest has not agreed to that, and the way from home would tell them where home is.
	if s.config.PositionForAgent && s.roster.IsOwner(id) {
		s.locate(id)
		line += " " + s.people.ForAgent(s.now, id, cmp.Or(s.onAir(s.air.info.Self).Position, s.air.info.Position))
	}
	return line
}

// onAir is the radio's own entry for a named node, or for itself.
func (s *shell) onAir(id radio.NodeID) radio.Node {
	if s.air.conn != nil {
		id = cmp.Or(s.roster.Node(id).Renumbered, id)
		for _, node := range s.air.conn.Nodes() {
			if node.ID == id {
				return node
			}
		}
	}
	return radio.Node{}
}

func (s *shell) sight(id radio.NodeID) people.Sighting {
	node := s.onAir(id)
	heard := slices.MaxFunc([]time.Time{node.LastHeard, s.roster.Node(id).LastContact}, time.Time.Compare)
	return people.Sighting{Position: node.Position, Located: node.Located, Heard: heard}
}

// locate asks a node for a fresh position where that is cheap: packets are not
// counted, half the hour is left, and the node has shown that it shares one. Nothing waits for the answer.
func (s *shell) locate(id radio.NodeID) {
	if !s.config.Driver.Maps || s.config.MaxPerHour > 0 || s.now.Sub(s.located[id]) < locateAfter {
		return
	}
	last, hour := s.sight(id), s.outbox.Usage(s.now)
	if last.Position != nil && s.now.Sub(last.Located) >= locateAfter && hour.AirUsed < hour.AirLimit/2 && !s.outbox.Progress(s.now, id).Away {
		s.located[id] = s.now
		s.outbox.Add(s.now, delivery.Text{Node: id, Exchange: s.newExchange(), Class: event.Line, Page: parts.Whole("?"), Locate: true})
	}
}

// inTurn reports whether the agent is answering that node now.
func (s *shell) inTurn(id radio.NodeID) bool {
	t := s.talks[id]
	if t == nil {
		return false
	}
	state, _ := t.State(s.now)
	return state == "busy"
}

// SendWaypoint puts a mark on the map of a node that the agent is answering.
func (g *Gateway) SendWaypoint(id radio.NodeID, mark radio.Waypoint) error {
	err := errClosed
	g.do(func() {
		switch {
		case !g.config.Driver.Maps:
			err = fmt.Errorf("%s has no waypoints: give the position in your reply", g.config.Driver.Name)
		case !g.inTurn(id):
			err = errors.New("a waypoint goes only to a person whose message you are answering")
		default:
			text := parts.Whole(fmt.Sprintf("%12.7f,%12.7f %.29s", mark.Latitude, mark.Longitude, mark.Name))
			_, refusal := g.outbox.Add(g.now, delivery.Text{Node: id, Exchange: g.newExchange(), Class: event.Line, Page: text, Waypoint: &mark})
			if err = nil; refusal != "" {
				err = errors.New(words.Why(event.Event{Reason: refusal}))
			}
		}
	})
	return err
}
