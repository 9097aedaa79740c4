package people_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/internal/text/command"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/tests/transcript"
)

// The inputs, where a NODE is a name. Kim has never written, and Gus may not ask where others are:
//
//	start|restart [NODE ...] [chat=CHAT] [link=no]    a restart keeps only what was saved
//	off 2h                                            the gateway is dead, and the wall clock moves
//	NODE "text" [delayed=yes]
//	agent NODE WHEN
//	at NODE lat=N lon=N [within=METRES]
//	outbox NODE delivered|unconfirmed|failed          for all that is on its way there
//	chat up|down | disk good|full | forget NODE | wait 10m
func TestTranscripts(t *testing.T) {
	transcript.Run(t, func(story *transcript.Story) func(transcript.Input) { return (&player{Story: story}).play })
}

// player is the shell, the outbox, the host and the disk.
type player struct {
	*transcript.Story
	people             *people.People
	stored             []byte
	seen               map[radio.NodeID]people.Sighting
	outbox             []delivery.Text
	exchanges          event.Exchange
	wake               time.Time
	chatDown, diskFull bool
}

func (p *player) exchange() event.Exchange { p.exchanges++; return p.exchanges }

func (p *player) play(in transcript.Input) {
	switch in.Verb {
	case "start", "restart":
		p.start(in)
	case "off":
		p.Now = p.Now.Add(in.Duration(0))
		return
	case "wait":
		until := p.Now.Add(in.Duration(0))
		for !p.wake.IsZero() && !p.wake.After(until) {
			p.Now = p.wake
			p.settle()
		}
		p.Now = until
	case "agent":
		if refusal := p.people.SetForAgent(p.Now, radio.NodeID(in.Arg(0)), in.Arg(1)); refusal != "" {
			p.Printf("refused: %s", refusal)
		}
	case "at":
		p.seen[radio.NodeID(in.Arg(0))] = people.Sighting{Located: p.Now, Heard: p.Now, Position: &radio.Position{
			Latitude: transcript.Option(in, "lat", 0.0), Longitude: transcript.Option(in, "lon", 0.0), WithinMetres: transcript.Option(in, "within", 0),
		}}
	case "outbox":
		p.outbox = slices.DeleteFunc(p.outbox, func(text delivery.Text) bool {
			if text.Node == radio.NodeID(in.Arg(0)) {
				p.people.Step(p.Now, delivery.Outcome{Event: event.Event{Kind: event.Kind(in.Arg(1)), Node: text.Node, Exchange: text.Exchange}})
			}
			return text.Node == radio.NodeID(in.Arg(0))
		})
	case "chat":
		p.chatDown = in.Arg(0) == "down"
	case "disk":
		p.diskFull = in.Arg(0) == "full"
	case "forget":
		p.people.Step(p.Now, people.Forget{Node: radio.NodeID(in.Arg(0))})
	default:
		p.people.Step(p.Now, people.Command{
			Command: command.Read(in.Arg(0), command.Situation{}), Node: radio.NodeID(in.Verb), Exchange: p.exchange(), Delayed: transcript.Option(in, "delayed", false),
		})
	}
	p.settle()
}

func (p *player) start(in transcript.Input) {
	var memory people.Memory
	if in.Verb == "restart" {
		if err := json.Unmarshal(p.stored, &memory); err != nil {
			p.Fatal(err)
		}
	}
	p.seen, p.outbox = map[radio.NodeID]people.Sighting{}, nil
	p.people = people.New(people.Config{
		Chats: strings.Fields(transcript.Option(in, "chat", "")), Exchange: p.exchange, PartBytes: func() int { return 200 },
		Allowed: func() (ids []radio.NodeID) {
			for _, name := range in.Args {
				ids = append(ids, radio.NodeID(name))
			}
			return ids
		},
		Writable: func(id radio.NodeID) bool { return id != "Kim" }, MayLocate: func(id radio.NodeID) bool { return id != "Gus" },
		Label: func(id radio.NodeID) string { return string(id) }, Find: func(string) radio.NodeID { return "" },
		Sight: func(id radio.NodeID) people.Sighting { return p.seen[id] },
	}, memory)
	p.people.Step(p.Now, people.Link{Up: transcript.Option(in, "link", true)})
}

func (p *player) settle() {
	var actions []people.Action
	for actions, p.wake = p.people.Ready(p.Now); len(actions) > 0; actions, p.wake = p.people.Ready(p.Now) {
		for _, action := range actions {
			p.perform(action)
		}
	}
}

func (p *player) perform(action people.Action) {
	switch a := action.(type) {
	case people.Save:
		if !p.diskFull {
			p.stored, _ = json.Marshal(p.people.Memory())
		}
		p.people.Step(p.Now, people.Saved{Ticket: a.Ticket, Failed: p.diskFull})
	case delivery.Text:
		p.outbox = append(p.outbox, a)
		for i := range a.Page.Spans {
			p.Printf("%s to %s: %s", a.Class, a.Node, transcript.Quote(a.Page.Part(i, "")))
		}
	case people.Withdraw:
		i := slices.IndexFunc(p.outbox, func(text delivery.Text) bool { return text.Node == a.Node && text.Exchange == a.Exchange })
		p.Printf("withdrawn from %s: %.24q", a.Node, p.outbox[i].Page.Text)
		p.outbox = slices.Delete(p.outbox, i, i+1)
	case people.Alert:
		p.Printf("to %s%s: %q", a.Chat, map[bool]string{true: ", in vain"}[p.chatDown], a.Text)
		p.people.Step(p.Now, people.Alerted{Exchange: a.Exchange, Chat: a.Chat, Delivered: !p.chatDown})
	default:
		p.Printf("%T %v", a, a)
	}
}
