// Package adapter is the shell round the gateway's four machines: roster says
// who is heard, conversation what a message means, people what passes between
// them, and delivery what goes on the air when. It has the lock and the clock, and makes the calls to the radio,
// the host and the disk that they ask for. It opens no socket and no file.
package adapter

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"math/big"
	"slices"
	"time"

	"radio-dm-gateway/adapter/conversation"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/parts"
	"radio-dm-gateway/radio"
)

// Gateway applies the rules for one radio and one host. Its methods are safe
// for concurrent use and take effect in the order they are called.
type Gateway struct{ *shell }

// New loads what the store holds, and fails if any of it is unreadable. It
// writes and sends nothing, so a Gateway that never gets a link also serves to
// list, trust and forget nodes.
func New(config Config, traits Traits, host Host, store Store, log *slog.Logger) (*Gateway, error) {
	config.ChunkBytes = min(config.ChunkBytes, config.Driver.MaxText)
	traits.Program = cmp.Or(traits.Program, "radio-dm-gateway")
	s := &shell{
		config: config, program: traits.Program, whyNoRoles: traits.WhyNoRoles, host: host, log: log,
		outbox: delivery.New(delivery.Config{
			Driver: config.Driver, Limits: config.Limits, Lifted: cmp.Or(config.Lifted, config.Limits),
			PartBytes: config.ChunkBytes, MaxParts: config.MaxChunks, Policy: cmp.Or(config.Policy, delivery.DefaultPolicy),
		}),
		talkConfig: conversation.Config{
			PartBytes: config.ChunkBytes, ApprovalParts: config.ApprovalParts, Standing: traits.Standing, Lacks: traits.Lacks, Random: random, Token: rand.Text,
			Approves: func(id radio.NodeID) bool { return config.Approvers == nil || slices.Contains(config.Approvers, id) },
		},
		talks: map[radio.NodeID]*talk{}, wakes: map[*talk]time.Time{}, located: map[radio.NodeID]time.Time{}, drops: newDrops(log),
	}
	s.talkConfig.ServesGuests, s.talkConfig.IsOwner = traits.Roles, func(id radio.NodeID) bool { return s.roster.IsOwner(id) }
	s.files, s.air = &files{shell: s, disk: newDisk(store, log)}, &air{shell: s, repeated: map[radio.NodeID]bool{}}
	if err := s.files.load(time.Now()); err != nil {
		return nil, err
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return &Gateway{s}, nil
}

func random(n int) int {
	number, _ := rand.Int(rand.Reader, big.NewInt(int64(n))) // It cannot fail.
	return int(number.Int64())
}

// Watch adds a reader of the event stream. It runs under the gateway's lock, so it must not block or call back.
func (g *Gateway) Watch(watcher func(event.Event)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.watchers = append(g.watchers, watcher)
}

// LinkUp gives the gateway a session with its radio.
func (g *Gateway) LinkUp(conn radio.Conn) { g.do(func() { g.air.linkUp(conn) }) }

// LinkDown says that the session has ended.
func (g *Gateway) LinkDown(cause error) {
	g.do(func() {
		g.air.conn, g.air.outage.began = nil, g.now
		g.outbox.Step(g.now, delivery.LinkDown{})
		g.people.Step(g.now, people.Link{})
		g.emit(event.Event{Kind: event.LinkDown})
		g.host.Link(false, cause.Error())
	})
}

// Hear takes one event from the radio.
func (g *Gateway) Hear(heard radio.Event) { g.do(func() { g.air.hear(heard) }) }

// Queued says what became of a text that the host gave us.
type Queued struct {
	Queued bool
	Parts  int
	Cut    bool
	Reason string
}

// Send queues a turn's one reply or, with no turn, a notice. It returns at once.
// The channel gets one value: once the text is on disk, so that "queued" survives a kill.
func (g *Gateway) Send(node radio.NodeID, token, markdown string) <-chan Queued {
	// A notice's address is typed by a person or an agent.
	if contact, err := g.config.Driver.ParseNode(g.Resolve(string(node))); err == nil {
		node = contact.ID
	}
	plain, result, refusal := parts.Plain(markdown), make(chan Queued, 1), event.Closed
	g.do(func() {
		var text delivery.Text
		var page parts.Page
		if text, refusal = g.textFor(node, token, plain); refusal != "" {
			return
		}
		if page, refusal = g.outbox.Add(g.now, text); refusal != "" {
			return
		}
		queued := Queued{Queued: true, Parts: len(page.Spans), Cut: page.Rest() != ""}
		if queued.Cut {
			queued.Reason = words.Why(event.Event{Reason: event.Cut})
		}
		g.files.saveOutbox(node, func() { result <- queued })
	})
	if refusal != "" {
		result <- Queued{Reason: words.Why(event.Event{Reason: refusal})}
	}
	return result
}

func (g *Gateway) textFor(node radio.NodeID, token, plain string) (delivery.Text, event.Reason) {
	switch t := g.talks[node]; {
	case token != "" && t == nil:
		return delivery.Text{}, event.NoTurn
	case token != "":
		return g.touch(t).Reply(g.now, token, plain)
	case !g.roster.Allows(node) || !g.notifies(node):
		return delivery.Text{}, event.NoNotices
	case plain == "":
		return delivery.Text{}, event.Empty
	}
	return delivery.Text{Node: node, Exchange: g.newExchange(), Class: event.Notice, Page: parts.Page{Text: plain}, Kept: true, Reported: true}, ""
}

// Approval is a command that the host will run only if the person agrees.
type Approval = conversation.Approval

// Asked says whether a question reached the radio. If it did not, the host
// denies it and gives the agent the reason.
type Asked struct {
	Sent   bool
	Reason string
}

// AskApproval returns at once. The channel gets one value, when the question is written or given up.
func (g *Gateway) AskApproval(approval Approval) <-chan Asked {
	verdict, refusal := make(chan Asked, 1), event.Event{Reason: event.Closed}
	g.do(func() {
		t := g.talks[approval.Node]
		if t == nil {
			refusal.Reason = event.NoTurn
		} else if refusal = g.touch(t).Ask(g.now, approval); refusal.Reason == "" {
			t.verdict = verdict
		}
	})
	if refusal.Reason != "" {
		verdict <- Asked{Reason: words.Why(refusal)}
	}
	return verdict
}

// Withdraw closes a question that the host no longer holds.
func (g *Gateway) Withdraw(node radio.NodeID, question string) {
	g.do(func() { g.tell(node, conversation.Withdraw{Question: question}) })
}

// EndTurn closes a turn. Parts already queued still go.
func (g *Gateway) EndTurn(node radio.NodeID, token string, failed bool) {
	g.do(func() { g.tell(node, conversation.EndTurn{Turn: token, Failed: failed}) })
}

// Hint is for the agent's prompt: what fits, and what it can promise.
func (g *Gateway) Hint() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	layout := parts.Layout{Bytes: g.outbox.Usage(time.Now()).PartBytes}
	notified := slices.DeleteFunc(g.roster.IDs(), func(id radio.NodeID) bool { return !g.notifies(id) })
	return words.Hint(layout.Bytes, layout.Holds(g.config.MaxChunks), g.talkConfig.ApprovalRoom(g.config.Driver.Replayable), notified)
}

// Close refuses open questions and saves what is owed. Nothing is handed over
// or sent after it returns.
func (g *Gateway) Close() {
	var writing radio.Conn
	open := g.do(func() {
		for id := range g.talks {
			g.tell(id, conversation.Close{})
		}
		g.outbox.Step(g.now, delivery.Closed{})
		g.closed, writing = true, g.air.writingTo
		g.air.endTrials("")
		g.files.saveAtClose()
	})
	if !open {
		return
	}
	if g.cancel(); writing != nil {
		writing.Close()
	}
	g.calls.Wait()
	g.files.disk.close()
}
