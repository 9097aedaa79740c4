package conversation

import (
	"fmt"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/command"
)

const (
	waitingLimit = 5
	// A busy host is offered the message again, at first soon, for offerTimeout.
	firstReoffer   = 100 * time.Millisecond
	longestReoffer = 2 * time.Second
	offerTimeout   = 10 * time.Minute
	// stopTimeout is how long a stopped turn may take to end.
	stopTimeout = 30 * time.Second
	// A person who has waited slowAfter is told so, at most every slowEvery, and once more at stuckAfter.
	slowAfter  = 45 * time.Second
	slowEvery  = 150 * time.Second
	stuckAfter = 10 * time.Minute
)

// turn is the host's right to send one reply, and to ask approvals.
type turn struct {
	token   string
	message *message
	started time.Time
	guest   bool
	// offering says that a hand-over is under way; handed that the host has it, or may have.
	offering, handed bool
	replied, stopped bool
	// deadline is for the next offer, or for the end of a stopped turn.
	deadline  time.Time
	reoffer   time.Duration
	toldStuck bool
}

// turns runs one message at a time, and tells the person when that is slow or fails.
type turns struct {
	out     *output
	running *turn
	waiting []*message
	history []Said
	// untold is since when the person has waited with no word, and toldSlow when they last had one.
	untold, toldSlow time.Time
}

func (ts *turns) queue(m *message) {
	if ts.waiting = append(ts.waiting, m); ts.untold.IsZero() {
		ts.untold = ts.out.now
	}
}

// owed reports whether the person is waiting for the agent.
func (ts *turns) owed() bool {
	return len(ts.waiting) > 0 || ts.running != nil && ts.works(ts.running.message.Exchange)
}

// works reports whether the agent has yet to answer that exchange.
func (ts *turns) works(exchange event.Exchange) bool {
	t := ts.running
	return t != nil && t.message.Exchange == exchange && !t.replied && !t.stopped
}

// advance does what is due. Time spent on a question is not the agent's.
func (ts *turns) advance(asking bool) {
	out := ts.out
	if t := ts.running; t != nil && t.stopped && out.due(t.deadline) {
		ts.close(event.Stopped)
	}
	if ts.running == nil && len(ts.waiting) > 0 {
		ts.running = &turn{token: out.Token(), message: ts.waiting[0], started: out.now, guest: out.guest(), deadline: out.now, reoffer: firstReoffer}
		ts.waiting = ts.waiting[1:]
	}
	t := ts.running
	if t != nil && !t.stopped && out.due(t.deadline) {
		t.offering, t.deadline = true, time.Time{}
		out.do(Offer{t.token, t.message.command.Text, t.message.command.Kind != command.Chat, t.guest, ts.history})
	}
	switch {
	case !ts.owed():
		ts.untold = time.Time{}
	case asking:
	case !ts.untold.IsZero():
		if out.due(ts.untold.Add(slowAfter)) && out.due(ts.toldSlow.Add(slowEvery)) {
			ts.untold, ts.toldSlow = time.Time{}, out.now
			out.explain(t.message.Exchange, event.AgentSlow, words.LineSlow)
			out.due(out.now.Add(stuckAfter))
		}
	case !t.toldStuck && out.due(ts.toldSlow.Add(stuckAfter)):
		t.toldStuck = true
		out.explain(t.message.Exchange, event.AgentSlow, fmt.Sprintf(words.LineStuck, words.Span(out.now.Sub(t.started))))
	}
}

// moved follows anything that shows the person that the agent is at work.
func (ts *turns) moved() {
	if ts.running != nil && (ts.running.replied || ts.toldSlow.Before(ts.running.started) || !ts.untold.IsZero()) {
		ts.untold = ts.out.now
	}
	ts.out.do(Drop{About: event.AgentSlow, Reason: event.Overtaken})
}

func (ts *turns) offered(offered Offered) {
	t := ts.running
	if t == nil || t.token != offered.Turn {
		return
	}
	switch t.offering = false; {
	case t.handed || !offered.Refused && !offered.Busy:
		if ts.live(t.token); t.stopped {
			ts.out.do(Stop{t.token})
		}
	case t.stopped:
		ts.close(event.Stopped)
	case offered.Refused:
		// A confirmed command's packet did more than this hand-over.
		if ts.out.drop(t.message, event.HostRefused); !t.message.accepted {
			ts.out.do(Unsee{t.message.Packet})
			ts.out.do(Save{})
		}
		ts.close(event.HostRefused)
	case ts.out.now.Sub(t.started) > offerTimeout:
		ts.out.drop(t.message, event.Delayed)
		ts.close(event.Delayed)
	default:
		t.deadline, t.reoffer = ts.out.now.Add(t.reoffer), min(2*t.reoffer, longestReoffer)
	}
}

// live finds the turn that a host's call names. The host may use it before its answer to the offer is read.
func (ts *turns) live(token string) *turn {
	t := ts.running
	if t == nil || t.token != token {
		return nil
	}
	if !t.handed {
		ts.out.accept(t.message)
		ts.out.emit(event.Event{Kind: event.Started, Exchange: t.message.Exchange})
	}
	if t.handed = true; !t.stopped {
		t.deadline = time.Time{}
	}
	return t
}

func (ts *turns) end(end EndTurn) {
	switch t := ts.live(end.Turn); {
	case t == nil:
	case t.stopped:
		ts.close(event.Stopped)
	case end.Failed:
		ts.close(event.AgentFailed)
	case t.replied:
		ts.close("")
	default:
		ts.close(event.NoReply)
	}
}

func (ts *turns) close(reason event.Reason) {
	t := ts.running
	ts.out.emit(event.Event{Kind: event.Finished, Exchange: t.message.Exchange, Reason: reason})
	// A host that replied and failed has given its own account.
	if line := words.TurnEnded(reason); line != "" && (!t.replied || reason != event.AgentFailed) {
		t.replied = true
		ts.moved()
		ts.out.explainInstead(t.message.Exchange, t.message.hash(), reason, line)
	}
	ts.running = nil
}

// stop drops what waits, and ends the turn as soon as the host lets it.
func (ts *turns) stop() {
	for _, m := range ts.waiting {
		ts.out.drop(m, event.Stopped)
	}
	ts.waiting = nil
	switch t := ts.running; {
	case t == nil || t.stopped:
	case t.handed || t.offering:
		if t.stopped, t.deadline = true, ts.out.now.Add(stopTimeout); !t.offering {
			ts.out.do(Stop{t.token})
		}
	default:
		ts.close(event.Stopped)
	}
}
