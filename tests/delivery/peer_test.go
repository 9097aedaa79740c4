package delivery

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/radio"
)

// textGap is the least between two texts, or Meshtastic firmware refuses the second.
const textGap = 2500 * time.Millisecond

// peer is another product's published policy, played through our driver.
type peer struct {
	product string
	// partBytes includes the label, "[1/2] ", if labelled.
	partBytes int
	labelled  bool
	deliver   func(s *session, parts []string)
}

func (p peer) name() string { return p.product }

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

// peerService is the bot around a peer's policy, and is the same for all of
// them: it reconnects, runs a packet once, answers /ping, says when the agent
// fails, and serves its readers side by side, each one's texts in order.
type peerService struct {
	site
	ctx      context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup
	sessions map[radio.NodeID]*session
	unsent   atomic.Int64
	ticket   atomic.Uint64

	mu       sync.Mutex
	conn     radio.Conn
	nextSend time.Time
	senders  map[uint64]*session
}

func (p peer) start(t *testing.T, at site) service {
	b := &peerService{site: at, sessions: map[radio.NodeID]*session{}, senders: map[uint64]*session{}}
	b.ctx, b.stop = context.WithCancel(t.Context())
	for _, person := range at.mesh.People {
		s := &session{
			peerService: b, reader: person.Contact,
			texts: make(chan string, 4096), receipts: make(chan receipt, 4096), heard: map[receipt]bool{},
		}
		b.sessions[person.ID] = s
		b.running.Go(func() { s.serve(p) })
	}
	if err := b.connect(); err != nil {
		t.Fatal(err)
	}
	b.running.Go(b.listen)
	return b
}

func (b *peerService) connect() error {
	conn, err := link.Open(b.ctx, b.link().Endpoint, b.link().Dial)
	if err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.conn = conn
	}
	return err
}

func (b *peerService) listen() {
	seen := map[string]bool{}
	// As the Python library's, or the radio hangs up.
	heartbeat := time.Tick(5 * time.Minute)
	for {
		select {
		case event, open := <-b.conn.Events():
			if !open && b.connect() != nil {
				return
			}
			b.hear(event, seen)
		case <-heartbeat:
			_ = b.conn.Probe(b.ctx)
		case <-b.ctx.Done():
			b.conn.Close()
			return
		}
	}
}

func (b *peerService) hear(event radio.Event, seen map[string]bool) {
	switch event := event.(type) {
	case radio.Receipt:
		b.mu.Lock()
		defer b.mu.Unlock()
		if s := b.senders[event.Ticket]; s != nil {
			s.receipts <- receipt{event.Ticket, event.Outcome}
		}
	case radio.Message:
		packet := fmt.Sprint(event.From, " ", event.ID)
		if seen[packet] || b.sessions[event.From] == nil {
			return
		}
		seen[packet] = true
		switch command, _, _ := strings.Cut(event.Text, " "); command {
		case "/ping":
			b.answer(turn{node: event.From}, "SNR 6.2")
		case "/approve", "/deny":
			b.agent.decided(event.From)
		case "/more":
		default:
			b.agent.run(turn{event.From, packet}, event.Text)
		}
	}
}

func (b *peerService) answer(turn turn, text string) {
	b.unsent.Add(1)
	b.sessions[turn.node].texts <- text
}

func (b *peerService) fail(turn turn) { b.answer(turn, "The agent failed.") }

func (b *peerService) askApproval(turn turn, _ func()) {
	b.answer(turn, "Reply /approve or /deny. Run: "+approvalCommand)
}

func (*peerService) budget() delivery.Usage { return delivery.Usage{} }
func (b *peerService) busy() bool           { return b.unsent.Load() > 0 }
func (b *peerService) close()               { b.stop(); b.running.Wait() }

// session is what a peer's policy is written in. Once the service is closed it neither sends nor waits.
type session struct {
	*peerService
	reader   radio.Contact
	texts    chan string
	receipts chan receipt
	heard    map[receipt]bool
}

type receipt struct {
	ticket  uint64
	outcome radio.Outcome
}

func (s *session) serve(p peer) {
	for {
		select {
		case text := <-s.texts:
			p.deliver(s, p.cut(text))
			s.unsent.Add(-1)
		case <-s.ctx.Done():
			return
		}
	}
}

// send hands over a text as a new message, and returns its ticket.
func (s *session) send(text string, wantAck bool) uint64 {
	return s.sendPacket(radio.Packet{Text: text, WantAck: wantAck})
}

// sendPacket takes a packet with no First for a first try.
func (s *session) sendPacket(packet radio.Packet) uint64 {
	packet.Ticket, packet.To, packet.Relays = s.ticket.Add(1), s.reader, radio.UnknownRelays
	if packet.First == 0 {
		packet.First = packet.Ticket
	}
	s.mu.Lock()
	s.senders[packet.Ticket] = s
	conn, wait := s.conn, max(time.Until(s.nextSend), 0)
	if !s.driver.Unthrottled {
		s.nextSend = time.Now().Add(wait + textGap)
	}
	s.mu.Unlock()
	if wait > 0 {
		s.sleep(wait)
	}
	_ = conn.Send(s.ctx, packet) // what meets a reboot is lost
	return packet.Ticket
}

func (s *session) got(ticket uint64, outcome radio.Outcome) bool {
	return s.heard[receipt{ticket, outcome}]
}

func (s *session) sleep(length time.Duration) { s.await(length, 0) }

// await waits up to limit for any of a ticket's outcomes.
func (s *session) await(limit time.Duration, ticket uint64, outcomes ...radio.Outcome) {
	timeout := time.After(limit)
	for !slices.ContainsFunc(outcomes, func(outcome radio.Outcome) bool { return s.got(ticket, outcome) }) {
		select {
		case news := <-s.receipts:
			s.heard[news] = true
		case <-timeout:
			return
		case <-s.ctx.Done():
			return
		}
	}
}
