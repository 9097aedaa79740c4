package conversation_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter/conversation"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/internal/text/parts"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/tests/transcript"
)

const partBytes = 100

// The inputs:
//
//	say "text" [backlog=yes] [delayed=yes] [doubt=forgeable] [replayable=yes]
//	reply "text" | parts=N [from=a]   the agent's, which also ends its turn
//	notice "text" | parts=N
//	ask "command" [expires=1m]
//	withdraw | end | fail             the host's, for its last question or turn
//	host willing|busy|refusing
//	radio good|lossy|stuck|failing    each text is acknowledged, only written, only queued, or given up
//	ack PART                          of the oldest text
//	unconfirm                         ends it with no acknowledgement
//	disk good|slow|full               a slow one saves when it is good again
//	restart [parts=3]                 keeps only what is stored, and sets approval_parts
//	wait 10m
func TestTranscripts(t *testing.T) {
	transcript.Run(t, func(story *transcript.Story) func(transcript.Input) {
		p := &player{Story: story, state: map[string]string{"host": "willing", "radio": "good", "disk": "good"}}
		p.start()
		return p.play
	})
}

// player is the shell, the host, the disk and an outbox that never retries.
type player struct {
	*transcript.Story
	talk  *conversation.Conversation
	wake  time.Time
	state map[string]string

	exchange      event.Exchange
	codes, tokens int
	approvalParts int
	turn, command string
	stored        []byte
	unsaved       []conversation.Save
	outbox        []*queued
}

type queued struct {
	delivery.Text
	written bool
}

func (p *player) start() {
	var memory conversation.Memory
	if err := json.Unmarshal(p.stored, &memory); p.stored != nil && err != nil {
		p.Fatal(err)
	}
	p.talk = conversation.New(p.Now, conversation.Config{
		PartBytes: partBytes, ApprovalParts: p.approvalParts, Approves: func(radio.NodeID) bool { return true }, IsOwner: func(radio.NodeID) bool { return true },
		Random: func(n int) int { p.codes += 37; return p.codes % n },
		Token:  func() string { p.tokens++; return fmt.Sprint("turn", p.tokens) },
	}, "ada", memory)
	p.unsaved, p.outbox = nil, slices.DeleteFunc(p.outbox, func(q *queued) bool { return !q.Kept })
	for _, q := range p.outbox {
		p.report(q, event.Queued, "")
	}
	p.step(conversation.LinkUp{})
}

func (p *player) step(input conversation.Input) { p.talk.Step(p.Now, input) }

func (p *player) play(in transcript.Input) {
	switch p.exchange++; in.Verb {
	case "say":
		p.step(conversation.Message{
			Exchange: p.exchange, Packet: uint64(p.exchange), Text: in.Arg(0), Replayable: transcript.Option(in, "replayable", false),
			Backlog: transcript.Option(in, "backlog", false), Delayed: transcript.Option(in, "delayed", false),
			Doubt: event.Reason(transcript.Option(in, "doubt", "")),
		})
	case "reply":
		if text, refusal := p.talk.Reply(p.Now, p.turn, in.Text(0, partBytes)); refusal != "" {
			p.Printf("host: not sent, %s", refusal)
		} else {
			p.add(text)
		}
		p.step(conversation.EndTurn{Turn: p.turn})
	case "notice":
		p.add(delivery.Text{Exchange: p.exchange, Class: event.Notice, Page: parts.Page{Text: in.Text(0, partBytes)}, Kept: true})
	case "ask":
		p.command = in.Arg(0)
		approval := conversation.Approval{Turn: p.turn, Question: p.command, Command: p.command, ExpiresIn: transcript.Option(in, "expires", time.Duration(0))}
		if refusal := p.talk.Ask(p.Now, approval); refusal.Reason != "" {
			p.Printf("host: not asked, %s", refusal.Reason)
		}
	case "withdraw":
		p.step(conversation.Withdraw{Question: p.command})
	case "end", "fail":
		p.step(conversation.EndTurn{Turn: p.turn, Failed: in.Verb == "fail"})
	case "host", "radio", "disk":
		p.state[in.Verb] = in.Arg(0)
	case "ack":
		p.ack(p.outbox[0], int(in.Arg(0)[0]-'1'))
	case "unconfirm":
		p.report(p.outbox[0], event.Unconfirmed, "")
	case "restart":
		p.approvalParts = transcript.Option(in, "parts", p.approvalParts)
		p.start()
	case "wait":
		end := p.Now.Add(in.Duration(0))
		for ; !p.wake.IsZero() && p.wake.Before(end); p.settle() {
			p.Now = p.wake
		}
		p.Now = end
	default:
		in.Unknown()
	}
	p.settle()
}

func (p *player) settle() {
	for busy := true; busy; {
		var actions []conversation.Action
		actions, p.wake = p.talk.Ready(p.Now)
		for _, action := range actions {
			p.perform(action)
		}
		busy = len(actions) > 0 || p.transmit() || p.save()
	}
}

func (p *player) perform(action conversation.Action) {
	switch a := action.(type) {
	case event.Event:
		if a.Kind == event.Dropped {
			p.Printf("dropped, %s", a.Reason)
		}
	case delivery.Text:
		p.add(a)
	case delivery.Hurry:
		p.Printf("outbox: hurry")
	case delivery.Lift:
		p.Printf("outbox: lift the limits")
	case conversation.Drop:
		for _, q := range slices.Clone(p.outbox) {
			if a.Matches(q.Text) {
				p.report(q, event.Failed, a.Reason)
			}
		}
	case conversation.Save:
		p.unsaved = append(p.unsaved, a)
	case conversation.Unsee:
		p.Printf("roster: unsee")
	default:
		p.callHost(action)
	}
}

func (p *player) callHost(action conversation.Action) {
	switch a := action.(type) {
	case conversation.ReadCommand:
		p.step(conversation.CommandRead{Ticket: a.Ticket})
	case conversation.Offer:
		if p.state["host"] == "willing" {
			p.turn = a.Turn
			p.Printf("host: turn for %q", a.Text)
		}
		p.step(conversation.Offered{Turn: a.Turn, Busy: p.state["host"] == "busy", Refused: p.state["host"] == "refusing"})
	case conversation.ReadHeld:
		p.step(conversation.HeldRead{Ticket: a.Ticket, Held: true, Command: a.Question})
	case conversation.Verdict:
		if a.Refusal.Reason != "" {
			p.Printf("host: not asked, %s", a.Refusal.Reason)
		}
	case conversation.Resolve:
		p.Printf("host: %s %q", map[bool]string{true: "RUN", false: "deny"}[a.Approve], a.Command)
	case conversation.Stop:
		p.Printf("host: stop")
	}
}

func (p *player) save() bool {
	if len(p.unsaved) == 0 || p.state["disk"] == "slow" {
		return false
	}
	if p.state["disk"] == "good" {
		p.stored, _ = json.Marshal(p.talk.Memory())
	}
	if ticket := p.unsaved[0].Ticket; ticket != 0 {
		p.step(conversation.Saved{Ticket: ticket, Failed: p.state["disk"] == "full"})
	}
	p.unsaved = p.unsaved[1:]
	return true
}

func (p *player) add(text delivery.Text) {
	if text.Made = p.Now; len(text.Page.Spans) == 0 {
		text.Page = parts.Layout{Bytes: partBytes, Most: 2, CountsRest: text.Continues}.Split(text.Page.Text)
	}
	text.Done = append(text.Done, make([]bool, len(text.Page.Spans)-len(text.Done))...)
	twin := func(q *queued) bool { return q.Exchange == text.Exchange && q.Page.Text == text.Page.Text }
	if !slices.ContainsFunc(p.outbox, twin) {
		p.outbox = append(p.outbox, &queued{Text: text})
		p.report(p.outbox[len(p.outbox)-1], event.Queued, "")
	}
}

// transmit moves one text on, as far as the radio lets it.
func (p *player) transmit() bool {
	state := p.state["radio"]
	for _, q := range p.outbox {
		switch {
		case state == "failing" && q.AtOnce:
			p.report(q, event.Failed, event.RadioBusy)
		case !q.written && (state == "good" || state == "lossy"):
			mark := q.Mark
			for i, done := range q.Done {
				if !done {
					p.Printf("<- %s", strings.TrimSuffix(transcript.Quote(q.Page.Part(i, mark))+" ("+state+")", " (good)"))
					mark = ""
				}
			}
			q.written = true
			p.report(q, event.Sent, "")
		case state == "good":
			p.ack(q, slices.Index(q.Done, false))
		default:
			continue
		}
		return true
	}
	return false
}

func (p *player) ack(q *queued, part int) {
	q.Done[part] = true
	if p.report(q, event.Acked, ""); q.Left() == 0 {
		p.report(q, event.Delivered, "")
	}
}

func (p *player) report(q *queued, kind event.Kind, reason event.Reason) {
	outcome := delivery.Outcome{
		Event: event.Event{At: p.Now, Kind: kind, Class: q.Class, Exchange: q.Exchange, About: q.About, Reason: reason},
		Text:  q.Text, Ended: kind == event.Delivered || kind == event.Unconfirmed || kind == event.Failed,
	}
	if outcome.Text.Done = slices.Clone(q.Done); outcome.Ended {
		p.outbox = slices.DeleteFunc(p.outbox, func(other *queued) bool { return other == q })
	}
	p.step(outcome)
}
