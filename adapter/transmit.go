package adapter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"radio-dm-gateway/radio"
)

const (
	// roomPatience is the wait for a full radio queue; a write unfinished at writePatience ends the link.
	roomPatience  = 12 * time.Second
	writePatience = 13 * time.Second
	// receiptMemory is how long a late acknowledgement is still honoured.
	receiptMemory = 15 * time.Minute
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
		if !g.canWait(out) {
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
	case g.canWait(out):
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
