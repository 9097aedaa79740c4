package contract_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/radio"
)

// mood is how the host takes a call.
type mood int

const (
	willing mood = iota
	busy
	refusing
	// hanging takes the call and never answers.
	hanging
	// holdingNothing still names a command that it has let go.
	holdingNothing
)

// host takes notes, and leaves the agent's part to the story.
type host struct {
	w *world

	mu   sync.Mutex
	mood mood
	// commands is what it would run for plain text.
	commands map[string]string
	turns    []*turn
	// delay is how long it takes to answer a call that it has taken.
	delay time.Duration
	// held is the command under each question's id.
	held      map[string]string
	questions int
	// events are its answers and stops: "ran ls", "denied ls", "stopped hello".
	events  []string
	reports []adapter.Report
	links   []bool
	// chat is what its chats were given, unless they are down.
	chat     []string
	chatDown bool
	// onAnswer sees an answer before it is resolved.
	onAnswer func(node radio.NodeID, question, command string, approve bool)
}

// turn is a message that the host was handed.
type turn struct {
	w         *world
	node      radio.NodeID
	token     string
	text      string
	isCommand bool
	context   string
	at        time.Time
	guest     *adapter.Guest
}

func (h *host) change(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

func (h *host) becomes(mood mood) { h.change(func() { h.mood = mood }) }

func (h *host) slows(by time.Duration) { h.change(func() { h.delay = by }) }

// take applies a call's effect as far as the mood lets it.
func (h *host) take(ctx context.Context, effect func()) error {
	var mood mood
	var delay time.Duration
	h.change(func() {
		if mood, delay = h.mood, h.delay; mood != refusing {
			effect()
		}
	})
	time.Sleep(delay)
	switch mood {
	case refusing:
		return adapter.ErrHostRefused
	case hanging:
		<-ctx.Done()
		return ctx.Err()
	}
	return nil
}

func (h *host) ReadCommand(ctx context.Context, text string) (command string, err error) {
	err = h.take(ctx, func() { command = h.commands[text] })
	return command, err
}

func (h *host) HandleMessage(ctx context.Context, m adapter.Message) (isBusy bool, err error) {
	err = h.take(ctx, func() {
		if isBusy = h.mood == busy; !isBusy {
			h.turns = append(h.turns, &turn{h.w, m.Node, m.Turn, m.Text, m.IsCommand, m.Context, time.Now(), m.Guest})
		}
	})
	return isBusy, err
}

func (h *host) ReadHeldApproval(ctx context.Context, _ radio.NodeID, question string) (command string, held bool, err error) {
	err = h.take(ctx, func() { command, held = h.held[question], h.mood != holdingNothing })
	return command, held, err
}

func (h *host) Answer(ctx context.Context, node radio.NodeID, question, command string, approve bool) (resolved bool, err error) {
	err = h.take(ctx, func() {
		if h.onAnswer != nil {
			h.onAnswer(node, question, command, approve)
		}
		if resolved = h.held[question] == command; resolved {
			h.events = append(h.events, map[bool]string{true: "ran ", false: "denied "}[approve]+command)
		}
	})
	return resolved, err
}

func (h *host) Stop(ctx context.Context, _ radio.NodeID, token string) error {
	return h.take(ctx, func() { h.events = append(h.events, "stopped "+token) })
}

func (h *host) Delivery(report adapter.Report) {
	h.change(func() { h.reports = append(h.reports, report) })
}

func (h *host) Alert(_ context.Context, _, text string) (err error) {
	h.change(func() {
		if h.chatDown {
			err = adapter.ErrHostRefused
		} else {
			h.chat = append(h.chat, text)
		}
	})
	return err
}

func (h *host) Link(up bool, _ string) { h.change(func() { h.links = append(h.links, up) }) }

func drain[T any](h *host, list *[]T) (items []T) {
	h.w.wait(0)
	h.change(func() { items, *list = *list, nil })
	return items
}

// gets expects that one message has been handed over since the last look.
func (h *host) gets(from *person, text string) *turn {
	h.w.Helper()
	turns := drain(h, &h.turns)
	if len(turns) != 1 || turns[0].node != from.ID || turns[0].text != text {
		h.w.Fatalf("the host got %v, want only %q from %s", turns, text, from.ID)
	}
	return turns[0]
}

func (h *host) getsNothing() {
	h.w.Helper()
	if turns := drain(h, &h.turns); len(turns) > 0 {
		h.w.Fatalf("the host got %v", turns)
	}
}

// has expects exactly these events, in any order, since the last look.
func (h *host) has(want ...string) {
	h.w.Helper()
	got := drain(h, &h.events)
	slices.Sort(got)
	h.w.equal("what the host did", got, want)
}

func (h *host) hasDoneNothing() {
	h.w.Helper()
	h.has()
}

// learns expects these delivery reports, such as "sent 2/2", since the last look.
func (h *host) learns(want ...string) []adapter.Report {
	h.w.Helper()
	reports := drain(h, &h.reports)
	var got []string
	for _, report := range reports {
		got = append(got, fmt.Sprintf("%s %d/%d", report.Status, report.Sent, report.Parts))
	}
	h.w.equal("the delivery reports", got, want)
	return reports
}

func (t *turn) String() string { return fmt.Sprintf("%q from %s", t.text, t.node) }

func (t *turn) sends(text string) adapter.Queued { return <-t.w.gateway.Send(t.node, t.token, text) }

func (t *turn) ends()  { t.w.gateway.EndTurn(t.node, t.token, false) }
func (t *turn) fails() { t.w.gateway.EndTurn(t.node, t.token, true) }

func (t *turn) answers(text string) adapter.Queued {
	defer t.ends()
	return t.sends(text)
}

// holds makes the host hold a command for approval.
func (t *turn) holds(command string) adapter.Approval {
	h := t.w.host
	approval := adapter.Approval{Node: t.node, Turn: t.token, Command: command, Reason: "risky"}
	h.change(func() {
		h.questions++
		approval.Question = fmt.Sprint("question ", h.questions)
		h.held[approval.Question] = command
	})
	return approval
}

// asks expects a question to be written.
func (t *turn) asks(command string) adapter.Approval {
	t.w.Helper()
	approval := t.holds(command)
	t.w.equal("asking", t.w.ask(approval), adapter.Asked{Sent: true})
	return approval
}

func (w *world) ask(approval adapter.Approval) adapter.Asked {
	w.Helper()
	select {
	case asked := <-w.gateway.AskApproval(approval):
		return asked
	case <-time.After(2 * time.Hour):
		w.Fatal("the host was never told what became of its question")
		return adapter.Asked{}
	}
}

// refusesToAsk expects a question not to be sent, for a reason with those words.
func (w *world) refusesToAsk(approval adapter.Approval, why string) {
	w.Helper()
	asked := w.ask(approval)
	if asked.Sent {
		w.Fatalf("%q was asked", approval.Command)
	}
	w.contains(asked.Reason, why)
}

// refuses expects a text not to be queued, for a reason with those words.
func (w *world) refuses(queued adapter.Queued, why string) {
	w.Helper()
	w.equal("queued", queued.Queued, false)
	w.contains(queued.Reason, why)
}

func (w *world) notifies(p *person, text string) adapter.Queued {
	return <-w.gateway.Send(p.ID, "", text)
}
