package overview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/radio"
)

// Need is how much a node needs the owner's eye.
type Need int

// The needs, least first.
const (
	Quiet Need = iota
	Active
	Stalled
	Asking
)

// Node is an allowed node.
type Node struct {
	ID    radio.NodeID
	Name  string
	State string
	Need  Need
	// Wrote and Signal are of its last message, in this run or the last day.
	Wrote           time.Time
	Signal          *radio.Signal
	Waiting, Unsent int
	LiftedUntil     time.Time
	// Latest is the exchange whose answer it waits for, or else its last; nil if the day has none.
	Latest *history.Exchange
}

// heldStates are a node's state while its parts wait for that reason.
var heldStates = map[event.Reason]string{
	event.Away: "out of range", event.HourUsed: "hour used up", event.NoLink: "waiting for the link", event.DutyCycle: "duty cycle used up",
	event.PeerWrongKey: "has a wrong key", event.RadioBusy: "radio refuses", event.RadioRefused: "radio refuses",
}

// harmless are the ends that leave the person with nothing to miss.
var harmless = []event.Reason{
	event.Repeated, event.Reaction, event.SeenBefore, event.Stopped, event.Overtaken, event.Forgotten, event.Unreadable, event.Reason(radio.Reflected),
}

func (o *Overview) addNodes() {
	exchanges := map[radio.NodeID][]*history.Exchange{}
	for _, x := range o.History.Exchanges {
		exchanges[x.Node] = append(exchanges[x.Node], x)
	}
	names := o.Gateway.Names()
	for _, status := range o.Gateway.Nodes {
		if status.Allowed {
			o.addNode(status, cmp.Or(status.Name, names[status.ID]), exchanges[status.ID])
		}
	}
	slices.SortStableFunc(o.Nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(b.Need, a.Need), b.Wrote.Compare(a.Wrote)) })
}

func (o *Overview) addNode(status adapter.NodeStatus, name string, exchanges []*history.Exchange) {
	n := Node{ID: status.ID, Name: name, State: status.State, Waiting: status.Waiting, Unsent: status.Unsent, LiftedUntil: status.LiftedUntil}
	var refused *history.Exchange
	for _, x := range exchanges {
		switch {
		case x.Outcome == history.Refused:
			if !slices.Contains(harmless, x.Reason) {
				refused = x
			}
			continue
		case x.Class == event.Line || x.Class == event.News || x.Class == "" && x.Outcome == history.Delivered:
		case n.Latest == nil || n.Latest.Outcome != history.Held:
			n.Latest = x
		}
		if x.Signal != nil {
			n.Wrote, n.Signal, refused = x.At, x.Signal, nil
		}
	}
	if !status.LastContact.IsZero() {
		n.Wrote, n.Signal = status.LastContact, &status.Signal
	}
	latest := cmp.Or(n.Latest, &history.Exchange{})
	// The gateway has its own finding for an unreadable message, and forgets a drop that the owner has mended.
	listed := func(drop adapter.Drop) bool { return drop.Node == n.ID }
	if refused != nil && refused.ID == 0 && (status.Unreadable != "" || !slices.ContainsFunc(o.Gateway.RecentDrops, listed)) {
		refused = nil
	}
	failed := latest.Outcome == history.Failed && !slices.Contains(harmless, latest.Reason)
	if failed || latest.Reason == history.Unacknowledged || latest.Reason == event.AgentSlow || latest.Reason == history.AwaitingApproval {
		o.find(latest)
	}
	if refused != nil {
		o.find(refused)
	}
	switch {
	case n.State == "waiting for approval":
		n.Need = Asking
	case heldStates[status.Held] != "":
		n.State, n.Need = heldStates[status.Held], Stalled
	case n.State == "away":
		n.State, n.Need = heldStates[event.Away], Stalled
	case latest.Reason == history.Unacknowledged:
		n.State, n.Need = "not acknowledging", Stalled
	case n.State == "paused":
		n.Need = Stalled
	case n.State != "idle":
		n.Need = Active
	case status.Unreadable != "" || refused != nil:
		n.State, n.Need = "refused", Stalled
	case failed:
		n.State, n.Need = "unanswered", Stalled
	case n.Unsent > 0:
		n.State, n.Need = "sending", Active
	}
	o.Nodes = append(o.Nodes, n)
}

func (o *Overview) find(x *history.Exchange) {
	what := map[history.Outcome]string{history.Held: "has no answer yet", history.Failed: "got no answer", history.Refused: "was not run"}[x.Outcome]
	subject := "The message from"
	if x.Class == event.Notice || x.Class == event.Alert {
		subject, what = "The "+string(x.Class)+" for", "has not arrived"
	}
	o.Findings = append(o.Findings, radio.Finding{
		Code: strings.ReplaceAll(string(x.Reason), "_", "-"), Severity: radio.Warning, Fix: x.Fix,
		Problem: fmt.Sprintf("%s %s at %s %s. %s", subject, x.Node, history.Clock(x.At, o.Now), what, x.Why),
	})
}
