package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

const (
	fixRange = "Move the radio higher or nearer, and check that it is on. An answer is kept for 24 hours, and goes once the node is heard."
	fixKey   = "If that radio was reset, run: radio-dm-gateway pair"
	fixDisk  = "Free some space, or make the data folder writable."
	fixAgent = "Read the host's log, mend what it names, and send the message again."
	fixRadio = "Restart the base radio, then run: radio-dm-gateway doctor"
	fixStart = "Start the agent's host. If it is running, run: radio-dm-gateway doctor"
	fixLink  = "Check the base radio's power, and its cable or network."
)

// fixes are for the reasons whose sentence lacks its cure.
var fixes = map[event.Reason]string{
	event.Away: fixRange, Unacknowledged: fixRange, event.TooOld: "Ask again.",
	event.KeyChanged: fixKey, event.KeyUnknown: "Run: radio-dm-gateway pair", event.KeyEvicted: "Send it again. " + fixKey,
	event.PinNotSaved: fixDisk, event.DiskFault: fixDisk,
	event.AgentFailed: fixAgent, event.NoReply: fixAgent, event.HostRefused: fixAgent,
	event.RadioBusy: fixRadio, event.RadioRefused: fixRadio, event.WriteFailed: fixLink,
	NoGateway:          fixStart,
	event.NoLink:       fixLink + " If it was lent out, run: radio-dm-gateway pause 0",
	event.AgentSlow:    "Wait, or send /stop. If this repeats, use a faster model.",
	event.Interrupted:  "See that the agent's host is running, and send the message again.",
	event.HourUsed:     "Raise max_per_hour or airtime_percent, or set delivery to confirmed. /urgent lifts a limit that the settings leave to its default.",
	event.DutyCycle:    "Have the base radio relay less, or use a faster preset.",
	event.TooLarge:     "Lower chunk_bytes.",
	event.PeerWrongKey: "Delete the base from that node's list, then run: radio-dm-gateway advert",
	event.QueueFull:    "Wait for the answers, or send /stop.",
	event.Paused:       "Switch off that node's automatic replies, and wait ten minutes.",
	event.QuestionOpen: "Answer the question with /approve or /deny, then send it again.",
	AwaitingApproval:   "Answer it on the radio with /approve or /deny.",
	event.Expired:      "Ask again, and answer the question sooner.",
	event.NotApprover:  "To let it, add the node to approvers.",
}

// states are the sentences that package words lacks, or has only for the moment itself.
var states = map[event.Reason]string{
	InLine:            "It waits for the agent to be free.",
	AwaitingApproval:  "The agent waits for the person's approval.",
	Unacknowledged:    "The node has not acknowledged. It may be out of range.",
	Unconfirmed:       "Not every part got a readable acknowledgement.",
	NoGateway:         "The gateway stopped before it was delivered. It is kept for 24 hours.",
	event.NoLink:      "The radio is not connected.",
	event.AgentFailed: "The agent failed.",
	event.HostRefused: "The agent's host refused it.",
	event.KeyUnknown:  "Our radio could not decrypt it: it lacks this node's key, or holds another.",
	event.KeyEvicted:  "Our radio could not decrypt it: it had dropped this node's key, or the node was reset.",
}

// Explain gives a reason's cause and cure.
func Explain(reason event.Reason) (why, fix string) {
	return cause(event.Event{Reason: reason}), fixes[reason]
}

func cause(e event.Event) string { return cmp.Or(states[e.Reason], words.Why(e)) }

func (x *Exchange) explain(turn turn, silent bool, now time.Time) {
	x.Summary = x.summary()
	var whys, cures []string
	add := func(lead string, e event.Event) {
		if why := cause(e); why != "" {
			whys = append(whys, lead+why)
		}
		if fix := fixes[e.Reason]; fix != "" && !slices.Contains(cures, fix) {
			cures = append(cures, fix)
		}
	}
	main, waited := event.Event{Reason: x.Reason}, x.text.waited
	if x.Outcome == Refused {
		main.Kind = event.Dropped
	}
	add("", main)
	switch {
	case x.Outcome == Held && x.text.held.Until.After(now):
		whys = append(whys, "It waits until "+Clock(x.text.held.Until, now)+".")
	case waited.Reason != "" && waited.Reason != x.Reason:
		add("It had to wait: ", waited)
	case silent && x.Outcome == Failed:
		add("", event.Event{Reason: Unacknowledged})
	}
	if turn.missed.Reason != "" && turn.missed.Reason != x.Reason {
		add("A command was not run: ", turn.missed)
	}
	if x.Reason == event.Interrupted && x.AgentSeconds >= lateAfter.Seconds() {
		add("", event.Event{Reason: event.AgentSlow})
	} else if x.Reason == event.Interrupted && !turn.asked.IsZero() {
		whys = append(whys, "It was waiting for the person's approval.")
	}
	x.Why, x.Fix = strings.Join(whys, " "), strings.Join(cures, " ")
}

func (x *Exchange) summary() string {
	noun := cmp.Or(nouns[x.Class], "Gateway's line")
	tries := fmt.Sprint(x.Tries, " tries")
	if x.Tries == 1 {
		tries = "1 try"
	}
	switch {
	case x.Outcome == Refused:
		return "Not run."
	case x.Outcome == Delivered && x.Class == "":
		return "A command, which needs no answer."
	case x.Outcome == Delivered:
		verb := map[bool]string{false: "delivered", true: "sent"}[x.Reason == Unconfirmed]
		summary := fmt.Sprintf("%s %s after %s: %s, %s.", noun, verb, Span(x.Seconds), words.Count(x.Parts, "part"), tries)
		if x.AgentSeconds >= 1 {
			summary += " The agent took " + Span(x.AgentSeconds) + "."
		}
		return summary
	case x.Class != "":
		return fmt.Sprintf("%s: %d of %s arrived, %s in %s.", noun, x.Arrived, words.Count(x.Parts, "part"), tries, Span(x.Seconds))
	case x.Outcome == Failed:
		return "No answer."
	case x.Reason == Working || x.Reason == event.AgentSlow:
		return "The agent has worked for " + Span(x.AgentSeconds) + "."
	}
	return "No answer yet, after " + Span(x.Seconds) + "."
}

// Step is one event of an exchange, in words.
type Step struct {
	// Seconds is since the exchange began.
	Seconds float64    `json:"seconds"`
	Kind    event.Kind `json:"kind"`
	// Part is set for the parts of the text that answers.
	Part int    `json:"part,omitempty"`
	Text string `json:"text"`
}

// Steps words the events. Of the gateway's asides it gives only the end, and of a run of searches the first.
func (x *Exchange) Steps() []Step {
	steps := []Step{}
	for _, e := range x.Events {
		step := Step{Seconds: seconds(e.At.Sub(x.At)), Kind: e.Kind, Text: strings.TrimSpace(wording(e))}
		switch {
		case e.Kind == event.Pinged && len(steps) > 0 && steps[len(steps)-1].Kind == e.Kind, step.Text == "":
			continue
		case x.answers(e):
			step.Part = e.Part
		case e.Class == event.Question && e.Kind == event.Delivered:
			step.Kind, step.Text = "aside", "The question arrived."
		case e.Class != "" && e.Kind == event.Delivered:
			step.Kind, step.Text = "aside", strings.TrimSpace("The person was told. "+cause(event.Event{Reason: e.About}))
		case e.Class != "" && e.Kind != event.Pinged:
			continue
		}
		steps = append(steps, step)
	}
	return steps
}

func wording(e event.Event) string {
	switch why := cause(e); e.Kind {
	case event.Heard:
		return "Heard" + DescribeSignal(e.Signal) + "."
	case event.Dropped:
		return "Not run. " + cmp.Or(cause(event.Event{Reason: e.About}), why)
	case event.Started:
		return "The agent has it."
	case event.Finished:
		return cmp.Or(why, "The agent finished.")
	case event.Asked:
		return "Asked for approval."
	case event.Answered:
		return "Approval: " + why
	case event.Queued:
		return fmt.Sprintf("Queued: %s in %s.", words.Count(e.Bytes, "byte"), words.Count(e.Parts, "part"))
	case event.Sent:
		if e.Part == 0 {
			return "Sent a line with its age."
		}
		return fmt.Sprintf("Part %d, try %d. %s", e.Part, e.Try, why)
	case event.Acked:
		return fmt.Sprintf("Part %d arrived.", e.Part)
	case event.Held:
		return "Waiting. " + why
	case event.Pinged:
		return "Looking for the node."
	case event.Delivered:
		return "Delivered."
	case event.Unconfirmed:
		return states[Unconfirmed]
	case event.Failed:
		return "Given up. " + why
	}
	return ""
}

// DescribeSignal continues a sentence, if there is a signal.
func DescribeSignal(signal *radio.Signal) string {
	if signal == nil {
		return ""
	}
	text := fmt.Sprintf(" at SNR %.1f dB", signal.SNR)
	if signal.Relays == 0 {
		text += ", direct"
	} else if signal.Relays > 0 {
		text += ", over " + words.Count(signal.Relays, "relay")
	}
	return text
}

// Change is something that happened to the link or the gateway.
type Change struct {
	At      time.Time  `json:"at"`
	Kind    event.Kind `json:"kind"`
	Summary string     `json:"summary"`
	Fix     string     `json:"fix,omitempty"`
}

var changeKinds = []event.Kind{GatewayStarted, GatewayStopped, StartFailed, event.LinkUp, event.LinkDown}

func changeOf(r, before Record, now time.Time) Change {
	c := Change{At: r.At, Kind: r.Kind}
	switch {
	case r.Kind == GatewayStarted && r.Detail != "serve":
		c.Summary = fmt.Sprintf("The %s command took the radio, with no agent behind it.", r.Detail)
	case r.Kind == GatewayStarted:
		c.Summary = "The gateway started."
	case r.Kind == GatewayStopped:
		c.Summary = "The gateway stopped."
	case r.Kind == StartFailed:
		c.Summary, c.Fix = "The gateway could not start: "+sentence(r.Detail), "Mend that, then run: radio-dm-gateway doctor"
	case r.Kind == event.LinkUp:
		c.Summary = "The link came back."
	case r.Reason == lentOut:
		c.Summary, c.Fix = "The radio was lent out.", "To take it back early, run: radio-dm-gateway pause 0"
	default:
		c.Summary, c.Fix = "The link went down: "+sentence(r.Detail), fixLink
	}
	if (r.Kind == GatewayStarted || r.Kind == StartFailed) && unclosed(before) {
		c.Summary += " The run before was killed, or lost power, at or after " + Clock(before.At, now) + "."
	}
	return c
}

func unclosed(last Record) bool {
	return last.Kind != "" && last.Kind != GatewayStopped && last.Kind != StartFailed
}

func sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }

// absence says, from the last record, why no gateway is running.
func absence(last Record, now time.Time) radio.Finding {
	f := radio.Finding{Code: "not-running", Severity: radio.Fault, Problem: "No gateway is running, so nobody is answered.", Fix: fixStart}
	switch at := Clock(last.At, now); {
	case last.Kind == StartFailed:
		f.Code, f.Problem = "start-failed", "The gateway could not start at "+at+": "+sentence(last.Detail)
		f.Fix = "Mend that. If the host does not try again by itself, restart it. For more, run: radio-dm-gateway doctor"
	case last.Kind == GatewayStopped:
		f.Problem += " It stopped at " + at + "."
	case unclosed(last):
		f.Problem += " It was killed, or lost power, at or after " + at + "."
	}
	return f
}
