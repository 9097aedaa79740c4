package meshcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"radio-dm-gateway/radio"
)

// Send implements radio.Conn. It refuses a recipient that the radio could take for another.
func (c *Conn) Send(ctx context.Context, packet radio.Packet) error {
	const queuePollEvery = 500 * time.Millisecond
	key, err := keyOf(packet.To)
	if err != nil {
		return notSent(err)
	}
	if packet.Text == "" || len(packet.Text) > maxText || strings.Contains(packet.Text, "\x00") {
		return notSent(fmt.Errorf("a MeshCore text has 1 to %d bytes and no NUL; this one has %d bytes", maxText, len(packet.Text)))
	}
	for {
		if err := c.offer(ctx, key, packet); !errors.Is(err, errFull) {
			return err
		}
		select {
		case <-time.After(queuePollEvery):
		case <-ctx.Done():
			return notSent(fmt.Errorf("the radio's queue stayed full: %w", ctx.Err()))
		}
	}
}

func notSent(cause error) error { return fmt.Errorf("%w: %w", cause, radio.ErrNotSent) }

// offer hands the packet to the radio once.
func (c *Conn) offer(ctx context.Context, key radio.Key, packet radio.Packet) error {
	// Whoever sets decided first wins: the job, which then writes, or the caller, who gives up.
	var decided atomic.Bool
	outcome := make(chan error, 1)
	err := c.do(ctx, func() error {
		if err := c.prepare(key, packet.Reroute); err != nil {
			return err
		}
		if err := errors.Join(ctx.Err(), c.Err()); err != nil {
			return err
		}
		if decided.CompareAndSwap(false, true) {
			outcome <- c.transmit(key, packet)
		}
		return nil
	})
	if decided.CompareAndSwap(false, true) {
		return notSent(err)
	}
	return <-outcome
}

func (c *Conn) prepare(key radio.Key, reroute bool) error {
	if err := c.refresh(); err != nil {
		return err
	}
	if err := c.checkRecipient(key); err != nil {
		return err
	}
	if reroute {
		// With no path the radio floods. If it refuses, the old path is still worth the try.
		_, _ = c.ask(resetPath(key), ansOK)
	}
	return nil
}

func (c *Conn) transmit(key radio.Key, packet radio.Packet) error {
	recipient, stored := c.table.contacts[key]
	if !stored {
		c.emit(radio.Receipt{Ticket: packet.Ticket, Outcome: radio.KeyMissing})
		return nil
	}
	text := textKey{packet.First, messageID(key, 0, packet.Text)}
	stamp := c.outbox.nextStamp(text, key, packet)
	frame, err := c.ask(sendText(prefixOf(key), stamp.timestamp, stamp.attempt, packet.Text), ansSent)
	switch refused, _ := errors.AsType[refusal](err); {
	case refused == errNotFound:
		c.emit(radio.Receipt{Ticket: packet.Ticket, Outcome: radio.KeyMissing})
		return nil
	case refused != 0:
		return notSent(err)
	case err != nil:
		return err
	}
	c.outbox.stamps.put(text, stamp)
	echo := messageID(key, stamp.timestamp, packet.Text)
	c.outbox.usedIDs.put(echo, struct{}{})

	flooded, code, wait := parseSent(frame)
	c.emit(radio.Receipt{Ticket: packet.Ticket, Outcome: radio.Queued, Wait: wait, Echo: echo})
	sent := try{ticket: packet.Ticket, to: key}
	if c.outbox.returnHops = 0; !flooded {
		sent.hops = recipient.relays + 1
	}
	if packet.WantAck {
		sent.timeout = time.AfterFunc(wait, func() { c.emit(radio.Receipt{Ticket: packet.Ticket, Outcome: radio.Unanswered}) })
	}
	// Every fourth attempt has the same code, which then stands for the latest of them.
	c.outbox.tries.put(code, sent)
	return nil
}

func (c *Conn) acknowledged(code uint32) {
	sent, found := c.outbox.tries.get(code)
	if !found {
		return
	}
	c.outbox.tries.delete(code)
	if sent.timeout != nil {
		sent.timeout.Stop()
	}
	c.heard(sent.to, radio.Heard{To: c.info.Self, Kind: "ack", Signal: noSignal})
	c.emit(radio.Receipt{Ticket: sent.ticket, Outcome: radio.Delivered, Hops: cmp.Or(sent.hops, c.outbox.returnHops)})
}
