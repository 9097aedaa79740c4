package demo

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/internal/sim/chat"
	"radio-dm-gateway/rpc"
)

const (
	// sayGap keeps clear of the firmware's limit of one text in two seconds.
	sayGap = 2200 * time.Millisecond
	// timedGap is the gateway's default wait between packets in timed delivery.
	timedGap = 20 * time.Second
)

// exchange is what has happened since the person last spoke.
type exchange struct {
	saidAt time.Time
	// giveUpAt is when the air will have been quiet for longer than any retry takes.
	giveUpAt time.Time
	answered bool
	// inFlight are the gateway's texts that have yet to arrive.
	inFlight []string
	// part of parts is the label of its latest text, if that had one.
	part, parts int
}

// reply counts the replies that the gateway has queued and those that it has reported on.
type reply struct{ queued, reported int }

func (d *demo) sayable(line string) bool {
	if len(line) > d.maxText {
		d.note("not sent: a packet holds %d bytes, and that is %d", d.maxText, len(line))
		return false
	}
	return strings.TrimSpace(line) != ""
}

func (d *demo) say(text string) {
	d.start = time.Now()
	d.exchange = exchange{saidAt: d.start}
	d.expectWithin(0)
	d.console.said(chat.Indent(text))
	d.mesh.People[0].Say(text)
}

// expectWithin puts off giving up, after a packet that took so long on the air.
func (d *demo) expectWithin(air time.Duration) {
	quiet := 8*time.Second + 6*air
	if d.Delivery == "timed" {
		quiet += timedGap
	}
	if until := time.Now().Add(quiet); until.After(d.exchange.giveUpAt) {
		d.exchange.giveUpAt = until
	}
}

// awaited says what has yet to happen, or nothing once it is the person's turn.
func (d *demo) awaited() string {
	e, owed := &d.exchange, d.reply.queued > d.reply.reported
	pace := ""
	if d.Delivery == "timed" {
		pace = fmt.Sprintf(" (packets go %.0f s apart)", timedGap.Seconds())
	}
	switch {
	case !owed && time.Now().After(e.giveUpAt):
		if !e.giveUpAt.IsZero() && (!e.answered || len(e.inFlight) > 0) {
			d.note("nothing more is coming: write again, or try /resend")
		}
		e.giveUpAt = time.Time{}
		return ""
	case len(e.inFlight) > 0:
		return name(e.inFlight[0]) + " to arrive"
	case e.part < e.parts:
		return fmt.Sprintf("part %d of %d%s", e.part+1, e.parts, pace)
	case !e.answered:
		return "an answer" + pace
	case owed:
		return "your radio's acknowledgement"
	}
	return ""
}

func label(text string) (part, parts int) {
	if _, err := fmt.Sscanf(text, "%d/%d ", &part, &parts); err != nil {
		return 0, 0
	}
	return part, parts
}

func name(text string) string {
	if part, parts := label(text); parts > 0 {
		return fmt.Sprintf("part %d of %d", part, parts)
	}
	return "the answer"
}

func (d *demo) transmitted(frame sim.Frame) {
	sender := "a relay"
	switch {
	case frame.Sender.Name == string(d.mesh.Base.ID):
		sender = "home"
	case frame.Sender.Name == string(d.mesh.People[0].ID):
		sender = "you"
	}
	// The rest is the mesh's own chatter.
	if frame.Kind == "text" || frame.Kind == "ack" {
		d.note("on air  %-7s  %-4s %3d bytes, %.2f s", sender, frame.Kind, frame.Bytes, frame.Air.Seconds())
		if !d.exchange.giveUpAt.IsZero() {
			d.expectWithin(frame.Air)
		}
	}
}

func (d *demo) handed(text sim.Text) {
	e := &d.exchange
	if text.From != d.mesh.Base.ID {
		return
	}
	d.expectWithin(0)
	if !slices.Contains(e.inFlight, text.Text) {
		e.inFlight = append(e.inFlight, text.Text)
	}
	if part, parts := label(text.Text); parts != e.parts || part > e.part {
		e.part, e.parts = part, parts
	}
}

func (d *demo) received(text sim.Text) {
	e := &d.exchange
	if text.From != d.mesh.Base.ID {
		return
	}
	e.answered = true
	e.inFlight = slices.DeleteFunc(e.inFlight, func(sent string) bool { return sent == text.Text })
	d.console.answer(chat.Indent(text.Text))
}

func (d *demo) turnBegan(rpc.Message) {
	d.note("gateway knows your key, and hands your text to the agent")
}

func (d *demo) replied(result rpc.Queued) {
	if !result.Queued {
		d.note("gateway refuses the agent's reply: %s", result.Reason)
		return
	}
	d.reply.queued++
	if result.Parts > 1 {
		d.note("gateway splits the agent's reply into %d parts", result.Parts)
	}
}

func (d *demo) reported(report rpc.Delivery) {
	d.reply.reported++
	d.note("gateway tells the agent: %s", strings.TrimSuffix(report.Status+": "+report.Reason, ": "))
}
