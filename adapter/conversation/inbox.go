package conversation

import (
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/internal/text/command"
)

// inboxLimit bounds the messages that wait for a slow disk or host.
const inboxLimit = 64

// message is a Message on its way to its effect.
type message struct {
	Message
	at      time.Time
	command command.Command
	// question is the one that was on the air when it came, if it could have seen one; sawQuestion says that it must have.
	question    *question
	sawQuestion bool
	// dropped is why it will not be run.
	dropped event.Reason
	// stopLine is what a /stop found, once it has run.
	stopLine string
	// ticket names the steps that must end before it takes effect.
	ticket          int
	saving, reading bool
	accepted        bool
	facts           Facts
}

func (m *message) forHost() bool {
	kind := m.command.Kind
	return m.dropped == "" && (kind == command.Chat || kind == command.Relay || kind == command.Status)
}

func (m *message) denies() bool {
	return m.command.Kind == command.Deny || m.command.Answer == command.Deny
}

// hash stands for its text beside a stored answer.
func (m *message) hash() uint64 {
	sum := fnv.New64a()
	sum.Write([]byte(m.Text))
	return sum.Sum64()
}

// inbox holds messages, in order, while each is saved as seen and the host says how it would read it.
type inbox []*message

func (in *inbox) add(out *output, m *message) {
	m.ticket, m.saving, m.reading = out.ticket(), m.Doubt == "", m.command.Kind == command.Chat && m.dropped == "" && m.Doubt == "" && !out.guest()
	if *in = append(*in, m); m.saving {
		out.do(Save{m.ticket})
	}
	if m.reading {
		out.do(ReadCommand{m.ticket, m.Text})
	}
}

func (in inbox) saved(saved Saved) {
	for _, m := range in {
		if m.ticket == saved.Ticket {
			m.saving, m.facts = false, saved.Facts
		}
	}
}

func (in inbox) pinSaved(saved PinSaved) {
	for _, m := range in {
		if m.Pinning && saved.Failed {
			m.dropped = event.PinNotSaved
		}
		m.Pinning = false
	}
}

// commandRead checks what the host would make of plain text. Such text never approves anything.
func (in inbox) commandRead(read CommandRead, situation command.Situation) {
	m := in[slices.IndexFunc(in, func(m *message) bool { return m.ticket == read.Ticket })]
	// A word that answers our own question is not the host's to read.
	if m.reading = false; read.Name == "" || m.question != nil && m.command.Answer != command.Chat {
		return
	}
	if m.command = command.Read("/"+strings.TrimSpace(read.Name), situation); m.command.Kind == command.Chat || m.command.Kind == command.Approve {
		m.command = command.Command{Kind: command.Refused, Text: command.LineRefused}
	}
}

// next returns nil while the first is not ready.
func (in *inbox) next() (m *message) {
	if len(*in) > 0 && !(*in)[0].saving && !(*in)[0].reading && !(*in)[0].Pinning {
		m, *in = (*in)[0], (*in)[1:]
	}
	return m
}

const (
	// A node that answers within loopReaction of a packet's arrival, loopRounds running, is a program.
	loopReaction = 3 * time.Second
	loopRounds   = 8
	loopPause    = 10 * time.Minute
)

// loopGuard notices an auto-responder at the far end, which would talk to the agent for ever.
type loopGuard struct {
	// arrives is when our last packet since the node last spoke can have arrived; zero if there was none.
	arrives     time.Time
	rounds      int
	pausedUntil time.Time
}

func (g *loopGuard) observe(outcome delivery.Outcome) {
	if outcome.Kind == event.Sent {
		g.arrives = outcome.At.Add(outcome.Transit)
	}
}

// trips reports whether this message starts a pause.
func (g *loopGuard) trips(m *message) bool {
	arrives := g.arrives
	switch g.arrives = (time.Time{}); {
	case arrives.IsZero():
	case m.question != nil || m.at.Sub(arrives) > m.Air+loopReaction:
		g.rounds = 0
	default:
		g.rounds++
	}
	if g.rounds < loopRounds {
		return false
	}
	*g = loopGuard{pausedUntil: m.at.Add(loopPause)}
	return true
}
