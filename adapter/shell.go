package adapter

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"radio-dm-gateway/adapter/conversation"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

// hostTimeout is how long a call to the host may go unanswered.
const hostTimeout = 5 * time.Second

// shell is the state. All of it belongs to whoever is inside do. Nothing waits
// there: the radio, the host and the disk are called on other goroutines, which
// come back through do with the result.
type shell struct {
	config     Config
	talkConfig conversation.Config
	program    string
	whyNoRoles string
	host       Host
	log        *slog.Logger
	ctx        context.Context
	cancel     context.CancelFunc
	calls      sync.WaitGroup

	mu     sync.Mutex
	closed bool
	now    time.Time
	timer  *time.Timer

	roster *roster.Roster
	names  people.Directory
	talks  map[radio.NodeID]*talk
	outbox *delivery.Outbox
	people *people.People
	// touched have had an input since they were last asked what to do, and wakes want to be asked at a time.
	touched []*talk
	wakes   map[*talk]time.Time

	// located is when each node was last asked for its position.
	located map[radio.NodeID]time.Time

	air          *air
	files        *files
	drops        *drops
	watchers     []func(event.Event)
	lastExchange event.Exchange
}

// talk is a node's conversation, and what the shell holds for it.
type talk struct {
	*conversation.Conversation
	node radio.NodeID
	// verdict waits for the open question to go out.
	verdict chan<- Asked
	// savedOwed is what the disk says of Memory.Owed.
	savedOwed bool
}

// do runs change as the state's one owner, and then all that the machines ask for.
func (s *shell) do(change func()) (open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	s.now = time.Now()
	change()
	s.settle()
	return true
}

// settle passes the machines' outputs to each other and to the world, until they have none.
func (s *shell) settle() {
	var wake, peopleWake time.Time
	var ended bool
	for t, at := range s.wakes {
		if !at.After(s.now) {
			s.touch(t)
		}
	}
	for again := true; again; again = len(s.touched) > 0 || ended {
		for len(s.touched) > 0 {
			t := s.touched[0]
			actions, at := t.Ready(s.now)
			if s.touched, s.wakes[t] = s.touched[1:], at; at.IsZero() {
				delete(s.wakes, t)
			}
			for _, action := range actions {
				s.perform(t, action)
			}
		}
		peopleWake, ended = s.runPeople(), false
		ready := s.outbox.Ready(s.now)
		for _, outcome := range ready.Outcomes {
			s.report(outcome)
			if betweenPeople(outcome.Text) {
				s.people.Step(s.now, outcome)
				ended = ended || outcome.Ended
			} else {
				s.tell(outcome.Node, outcome)
			}
		}
		for _, node := range ready.Changed {
			s.files.saveOutbox(node, nil)
		}
		s.air.transmit(ready)
		wake = ready.Wake
	}
	s.wakeAt(wake, peopleWake, s.files.saveHourIfDue(), s.air.watchTrials())
}

func (s *shell) wakeAt(times ...time.Time) {
	for _, at := range s.wakes {
		times = append(times, at)
	}
	if s.timer != nil {
		s.timer.Stop()
	}
	if times = slices.DeleteFunc(times, time.Time.IsZero); len(times) > 0 && !s.closed {
		s.timer = time.AfterFunc(slices.MinFunc(times, time.Time.Compare).Sub(s.now), func() { s.do(func() {}) })
	}
}

func (s *shell) touch(t *talk) *talk {
	if len(s.touched) == 0 || s.touched[len(s.touched)-1] != t {
		s.touched = append(s.touched, t)
	}
	return t
}

// tell gives an input to a node's conversation, if it has one.
func (s *shell) tell(node radio.NodeID, input conversation.Input) {
	if t := s.talks[node]; t != nil {
		s.touch(t).Step(s.now, input)
	}
}

// newExchange counts from the clock, so that no later run repeats an id.
func (s *shell) newExchange() event.Exchange {
	s.lastExchange = max(s.lastExchange+1, event.Exchange(s.now.UnixMilli()))
	return s.lastExchange
}

// perform does what a conversation asks for.
func (s *shell) perform(t *talk, action conversation.Action) {
	switch a := action.(type) {
	case event.Event:
		s.emit(a)
	case delivery.Text:
		s.outbox.Add(s.now, a)
	case delivery.Hurry, delivery.Lift:
		s.outbox.Step(s.now, a)
	case conversation.Drop:
		s.outbox.Withdraw(s.now, t.node, a.Reason, func(text delivery.Text) bool { return a.Matches(text) && !betweenPeople(text) })
	case people.Command:
		s.people.Step(s.now, a)
		s.runPeople()
	case conversation.Unsee:
		s.roster.Unsee(t.node, a.Packet)
	case conversation.Ran:
		s.roster.Ran(t.node, a.Packet)
	case conversation.Save:
		s.files.saveSeen(t, a.Ticket)
	case conversation.Verdict:
		t.verdict <- Asked{Sent: a.Refusal.Reason == "", Reason: words.Why(a.Refusal)}
	default:
		s.callHost(t.node, action)
	}
}

// callHost makes a call outside the state, and gives its result to the conversation.
func (s *shell) callHost(node radio.NodeID, action conversation.Action) {
	if s.closed {
		return
	}
	var about string
	if _, offer := action.(conversation.Offer); offer {
		about = s.turnContext(node)
	}
	s.calls.Go(func() {
		ctx, cancel := context.WithTimeout(s.ctx, hostTimeout)
		defer cancel()
		var result conversation.Input
		var err error
		switch a := action.(type) {
		case conversation.ReadCommand:
			read := conversation.CommandRead{Ticket: a.Ticket}
			if name, err := s.host.ReadCommand(ctx, a.Text); err == nil {
				read.Name = name
			}
			result = read
		case conversation.Offer:
			offered := conversation.Offered{Turn: a.Turn}
			offered.Busy, err = s.host.HandleMessage(ctx, Message{
				Node: node, Turn: a.Turn, Text: a.Text, IsCommand: a.IsCommand, Guest: s.guestOf(a),
				Context: about,
			})
			offered.Refused = errors.Is(err, ErrHostRefused)
			result = offered
		case conversation.ReadHeld:
			read := conversation.HeldRead{Ticket: a.Ticket}
			read.Command, read.Held, err = s.host.ReadHeldApproval(ctx, node, a.Question)
			read.Held = read.Held && err == nil
			result = read
		case conversation.Resolve:
			var resolved bool
			resolved, err = s.host.Answer(ctx, node, a.Question, a.Command, a.Approve)
			result = conversation.Resolved{Exchange: a.Exchange, Gone: a.Approve && !resolved, Unknown: a.Approve && err != nil}
		case conversation.Stop:
			err = s.host.Stop(ctx, node, a.Turn)
		}
		s.do(func() {
			if s.tell(node, result); err != nil {
				s.log.Warn("the host did not confirm a call, which may have taken effect", "node", node, "error", err)
			}
		})
	})
}

// emit is the one stream of events, and its readers.
func (s *shell) emit(e event.Event) {
	switch e.At = s.now; {
	case e.Kind == event.Dropped:
		s.drops.note(e, words.Why(e), true)
	case e.Kind == event.Accepted:
		s.files.record(e.Node, "in", e.Bytes)
	case e.Kind == event.Sent:
		s.files.record(e.Node, "out", e.Bytes)
	case e.Kind == event.Answered && e.Reason != event.Approved && e.Reason != event.Denied:
		s.log.Info("a question got no answer", "node", e.Node, "why", words.Why(e))
	case (e.Kind == event.Held || e.Kind == event.Failed) && (e.Class == event.Reply || e.Class == event.Notice):
		s.log.Info("a text did not go out whole", "node", e.Node, "status", e.Kind, "sent", e.Out, "parts", e.Parts, "why", words.Why(e))
	}
	s.publish(e)
}

func (s *shell) publish(e event.Event) {
	for _, watcher := range s.watchers {
		watcher(e)
	}
}

// statuses are the protocol's names for what the host hears of.
var statuses = map[event.Kind]string{event.Held: "kept", event.Delivered: "delivered", event.Unconfirmed: "sent", event.Failed: "failed"}

func (s *shell) report(outcome delivery.Outcome) {
	s.emit(outcome.Event)
	if status := statuses[outcome.Kind]; status != "" && outcome.Text.Reported {
		s.host.Delivery(Report{
			Node: outcome.Node, Turn: outcome.Text.Turn, Status: status, Parts: outcome.Parts, Sent: outcome.Out, Reason: words.Why(outcome.Event),
		})
	}
}
