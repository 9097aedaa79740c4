// Package chat is the person's end of a conversation, over any family of radio.
package chat

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/radio"
)

// gap keeps clear of the firmware's limit of one text in two seconds.
const gap = 2500 * time.Millisecond

// Chat writes from one radio to one peer. Its callbacks are called one at a time.
type Chat struct {
	Radio link.Endpoint
	Dial  link.Dialer
	// Peer needs no key if the radio's list has one.
	Peer radio.Contact
	// Received gets each direct message, as it came.
	Received func(from radio.NodeID, text string)
	// Note gets a sentence about the link, or about a line that did not arrive.
	Note func(sentence string)

	mu   sync.Mutex
	conn radio.Conn
}

// Run sends each line as a direct message. It listens on after the last, until ctx ends.
func (c *Chat) Run(ctx context.Context, lines io.Reader) error {
	open, err := link.Start(ctx, link.Config{Endpoint: c.Radio, Dial: c.Dial, Log: slog.New(slog.DiscardHandler)}, observer{c})
	if err != nil {
		return err
	}
	defer open.Close()
	go c.sendLines(ctx, lines)
	<-ctx.Done()
	return nil
}

func (c *Chat) sendLines(ctx context.Context, lines io.Reader) {
	reader := bufio.NewReader(lines)
	for ticket := uint64(1); ctx.Err() == nil; ticket++ {
		line, readErr := reader.ReadString('\n')
		if text := strings.TrimRight(line, "\r\n"); text != "" {
			if err := c.send(ctx, ticket, text); err != nil {
				c.locked(func() { c.Note(fmt.Sprintf("Not sent: %v.", err)) })
			} else {
				select {
				case <-time.After(gap):
				case <-ctx.Done():
				}
			}
		}
		if readErr != nil {
			return
		}
	}
}

func (c *Chat) send(ctx context.Context, ticket uint64, text string) error {
	var conn radio.Conn
	c.locked(func() { conn = c.conn })
	if limit := c.Radio.Driver.MaxText; len(text) > limit {
		return fmt.Errorf("a message holds %d bytes, and this line has %d", limit, len(text))
	}
	peer := c.Peer
	for _, node := range conn.Nodes() {
		if node.ID == peer.ID && peer.Key.IsZero() {
			peer.Key = node.Key
		}
	}
	if peer.Key.IsZero() {
		return fmt.Errorf("this radio has no key for %s", peer.ID)
	}
	return conn.Send(ctx, radio.Packet{Ticket: ticket, First: ticket, To: peer, Text: text, WantAck: true, Relays: radio.UnknownRelays})
}

func (c *Chat) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

type observer struct{ *Chat }

func (o observer) LinkUp(conn radio.Conn) {
	o.locked(func() {
		o.conn = conn
		o.Note(fmt.Sprintf("You are %s. Each line goes to %s; Ctrl-C leaves.", conn.Info().Self, o.Peer.ID))
	})
}

func (o observer) LinkDown(cause error) {
	o.locked(func() { o.Note(fmt.Sprintf("Disconnected: %v.", cause)) })
}

func (o observer) Hear(event radio.Event) {
	o.locked(func() {
		switch event := event.(type) {
		case radio.Message:
			if event.Proof == radio.Proved && !event.Reaction {
				o.Received(event.From, event.Text)
			}
		case radio.Receipt:
			if outcome := event.Outcome; outcome != radio.Queued && outcome != radio.Relayed && outcome != radio.Delivered {
				o.Note(fmt.Sprintf("Line %d may not have arrived: %s.", event.Ticket, strings.ReplaceAll(string(outcome), "_", " ")))
			}
		}
	})
}
