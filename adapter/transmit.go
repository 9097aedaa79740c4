package adapter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"radio-dm-gateway/radio"
)

const (
	// roomPatience is the wait for a full radio queue; a write unfinished at writePatience ends the link.
	roomPatience  = 12 * time.Second
	writePatience = 13 * time.Second
	// receiptMemory is how long a late acknowledgement is still honoured.
	receiptMemory = 15 * time.Minute
	// refusalLimit is how often timed delivery offers a part that the radio turns down unsent.
	refusalLimit = 3
)

// try is one packet.
type try struct {
	out     *outgoing
	part    *part
	packet  radio.Packet
	cost    radio.Cost
	spent   *spending
	conn    radio.Conn
	cancel  context.CancelFunc
	at      time.Time
	yielded bool
	// settled says that the firmware will transmit it no more.
	settled bool
	// early holds receipts that came before the write returned.
	early []radio.Receipt
}

// transmit is the one way to the air. The packet is counted on disk before it is written.
func (g *Gateway) transmit(next candidate) {
	out, part, p := next.out, next.part, next.out.to
	maps.DeleteFunc(g.air.tries, func(_ uint64, t *try) bool { return time.Since(t.at) > receiptMemory })
	g.air.lastTicket++
	if part.first == 0 {
		part.first = g.air.lastTicket
	}
	part.latest = g.air.lastTicket
	t := &try{out: out, part: part, conn: g.conn, at: time.Now(), packet: radio.Packet{
		Ticket: part.latest, First: part.first, Attempt: part.attempts,
		To: p.contact(), Text: part.onAir(), WantAck: next.wantAck,
		Relays: p.signal.Relays, Reroute: g.pathSeemsDead(p),
	}}
	t.cost = g.cost(p, len(t.packet.Text))
	t.spent = g.charge(t)
	var ctx context.Context
	ctx, t.cancel = context.WithCancel(g.ctx)
	g.air.writing, g.air.tries[t.packet.Ticket] = t, t
	g.air.wake.stop()
	if out.question != nil {
		out.question.exposed = true
	}

	g.saveHour(func(error) {
		g.calls.Go(func() {
			defer t.cancel()
			err := write(ctx, t.conn, t.packet)
			g.do(func() { g.written(t, err) })
		})
	})
}

func write(ctx context.Context, conn radio.Conn, packet radio.Packet) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", radio.ErrNotSent, err)
	}
	ctx, cancel := context.WithTimeout(ctx, roomPatience)
	defer cancel()
	stuck := time.AfterFunc(writePatience, func() { conn.Close() })
	// If the radio will not keep the contact, Send or a receipt says so.
	_ = conn.Keep(ctx, packet.To)
	err := conn.Send(ctx, packet)
	if !stuck.Stop() && err == nil {
		return errors.New("the write did not finish in time")
	}
	return err
}

// makeWayForQuestion calls back a packet that still waits for room in the radio.
func (g *Gateway) makeWayForQuestion() {
	if t := g.air.writing; t != nil && t.out.class != classQuestion {
		t.yielded = true
		t.cancel()
	}
}

func (g *Gateway) written(t *try, err error) {
	g.air.writing = nil
	out, part, p := t.out, t.part, t.out.to
	if errors.Is(err, radio.ErrNotSent) {
		g.notWritten(t, err)
		return
	}

	t.at = time.Now()
	t.spent.At, g.air.lastAcked = t.at, false
	g.air.lastSent, p.path.lastSent, p.loop.sentBytes = t.at, t.at, len(t.packet.Text)
	g.recordRow(p, "out", len(t.packet.Text))
	if part.attempts == 0 && t.packet.WantAck {
		p.sent++
	}
	part.attempts++
	if t.packet.WantAck {
		g.awaitAck(t)
	}

	if err != nil {
		g.log.Warn("a write to the radio failed", "error", err)
		if !g.config.Confirmed || out.question != nil && !out.question.written {
			g.fail(out, reasonWriteFailed)
		}
		return
	}
	if out.question != nil {
		g.questionWritten(p, out.question)
	}
	if !t.packet.WantAck {
		out.unconfirmed = true
		g.partDone(out, part)
	}
	for _, receipt := range t.early {
		g.receipt(receipt)
	}
}

func (g *Gateway) notWritten(t *try, err error) {
	out := t.out
	delete(g.air.tries, t.packet.Ticket)
	g.budget.refund(t.spent)
	if out.question != nil {
		out.question.exposed = out.question.written
	}
	if t.yielded || out.discarded {
		return
	}
	g.log.Warn("the radio did not take a packet", "node", out.to.id, "error", err)
	switch {
	case g.config.Confirmed && (out.question == nil || out.question.written):
		g.tryLater(t, radioPause)
	case g.conn != t.conn:
		g.fail(out, reasonLinkDown)
	default:
		g.fail(out, reasonRadioBusy)
	}
}

func (g *Gateway) partDone(out *outgoing, part *part) {
	if part.done {
		return
	}
	part.done = true
	switch {
	case out.discarded:
	case out.unsent() > 0:
		if out.durable {
			g.saveOutbox(out.to)
		}
	case out.unconfirmed:
		g.finish(out, "sent", "")
	default:
		g.finish(out, "delivered", "")
	}
}

func (g *Gateway) receipt(receipt radio.Receipt) {
	t := g.air.tries[receipt.Ticket]
	if t == nil {
		return
	}
	if p := t.out.to; receipt.Echo != 0 && !p.echoes.has(receipt.Echo) {
		p.echoes.add(receipt.Echo)
		g.saveSeen(p, nil)
	}
	if t == g.air.writing {
		t.early = append(t.early, receipt)
		return
	}
	switch receipt.Outcome {
	case radio.TooSoon, radio.QueueFull, radio.KeyMissing, radio.DutyLimit, radio.TooLarge, radio.Refused:
		g.radioRefused(t, receipt)
	default:
		if t.packet.WantAck {
			g.newsFromTheAir(t, receipt)
		} else if receipt.Outcome == radio.Delivered {
			g.settleCharge(t)
		}
	}
}

// radioRefused handles a packet that our own radio took and did not transmit.
func (g *Gateway) radioRefused(t *try, receipt radio.Receipt) {
	out, part := t.out, t.part
	delete(g.air.tries, receipt.Ticket)
	g.log.Warn("the radio refused a packet", "node", out.to.id, "outcome", receipt.Outcome)
	t.spent.Air = 0
	g.freePath(t)
	if out.discarded || t.packet.WantAck && part.done {
		return
	}
	if part.done {
		// It was taken for sent, since no acknowledgement was asked.
		part.done = false
		if !slices.Contains(g.air.queue, out) {
			g.air.queue = append(g.air.queue, out)
		}
	}

	reason := fmt.Sprintf(reasonRadioRefused, receipt.Outcome)
	passing := receipt.Outcome == radio.TooSoon || receipt.Outcome == radio.QueueFull || receipt.Outcome == radio.KeyMissing
	switch {
	case receipt.Outcome == radio.TooLarge, !g.config.Confirmed && (!passing || part.attempts >= refusalLimit):
		if part.attempts = 0; out.question != nil && out.question == out.to.question {
			g.denyQuestion(out.to, reason)
		}
		g.fail(out, reason)
	case receipt.Outcome == radio.DutyLimit:
		g.air.radioHold = time.Now().Add(min(max(receipt.Wait, time.Minute), time.Hour))
		part.due = time.Time{}
		part.tries--
		g.keep(out, reason)
	case receipt.Outcome == radio.TooSoon || receipt.Outcome == radio.KeyMissing:
		part.due = time.Time{}
	default:
		part.due = time.Now().Add(radioPause)
	}
}
