package delivery

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/radio"
)

// peer is another product's published policy, played through our driver.
type peer struct {
	product string
	// partBytes includes the label, "[1/2] ", if labelled.
	partBytes int
	labelled  bool
	deliver   func(s *session, parts []string)
}

func (p peer) name() string { return p.product }

func (p peer) attach(t *testing.T, base link.Config, reader radio.Contact) sender {
	conn, err := link.Open(t.Context(), base.Endpoint, base.Dial)
	if err != nil {
		t.Fatal(err)
	}
	// A heartbeat as the Python library's, or the radio hangs up while a question is slow to arrive.
	go func() {
		for conn.Probe(t.Context()) == nil {
			select {
			case <-time.After(5 * time.Minute):
			case <-t.Context().Done():
			}
		}
	}()
	return &session{peer: p, t: t, conn: conn, reader: reader, heard: map[receipt]bool{}}
}

func (p peer) cut(text string) (parts []string) {
	room := p.partBytes
	if p.labelled && len(text) > room {
		room -= len("[1/2] ")
	}
	for len(text) > room {
		end := strings.LastIndexByte(text[:room+1], ' ')
		parts, text = append(parts, text[:end]), text[end+1:]
	}
	parts = append(parts, text)
	for i := range parts {
		if p.labelled && len(parts) > 1 {
			parts[i] = fmt.Sprintf("[%d/%d] %s", i+1, len(parts), parts[i])
		}
	}
	return parts
}

// session is what a peer's policy is written in. Once time is up it neither sends nor waits.
type session struct {
	peer
	t      *testing.T
	ctx    context.Context
	conn   radio.Conn
	reader radio.Contact
	ticket uint64
	heard  map[receipt]bool
}

type receipt struct {
	ticket  uint64
	outcome radio.Outcome
}

func (s *session) answer(ctx context.Context, text string) {
	s.ctx = ctx
	s.deliver(s, s.cut(text))
}

func (s *session) close() { s.conn.Close() }

// send hands over a text as a new message, and returns its ticket.
func (s *session) send(text string, wantAck bool) uint64 {
	return s.sendPacket(radio.Packet{First: s.ticket + 1, Text: text, WantAck: wantAck})
}

func (s *session) sendPacket(packet radio.Packet) uint64 {
	s.ticket++
	packet.Ticket, packet.To, packet.Relays = s.ticket, s.reader, radio.UnknownRelays
	if err := s.conn.Send(s.ctx, packet); err != nil && s.ctx.Err() == nil {
		s.t.Errorf("%s: %v", s.product, err)
	}
	return s.ticket
}

func (s *session) got(ticket uint64, outcome radio.Outcome) bool {
	return s.heard[receipt{ticket, outcome}]
}

func (s *session) sleep(length time.Duration) { s.await(length, 0) }

// await waits up to limit for any of a ticket's outcomes.
func (s *session) await(limit time.Duration, ticket uint64, outcomes ...radio.Outcome) {
	timeout := time.After(limit)
	for {
		for _, outcome := range outcomes {
			if s.got(ticket, outcome) {
				return
			}
		}
		select {
		case event, open := <-s.conn.Events():
			if !open {
				s.t.Fatalf("%s: %v", s.product, s.conn.Err())
			}
			if news, ok := event.(radio.Receipt); ok {
				s.heard[receipt{news.Ticket, news.Outcome}] = true
			}
		case <-timeout:
			return
		case <-s.ctx.Done():
			return
		}
	}
}
