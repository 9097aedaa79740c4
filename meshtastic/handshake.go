package meshtastic

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const (
	// askAgain is how long the radio may be silent before a request counts as lost.
	askAgain = 2 * time.Second
	// Filler before each request wakes a serial port, and in a few rounds completes any
	// half frame that the radio holds. More would push the request out of its input buffer.
	fillerBytes = 160
	filler      = "\xc3"
)

func open(ctx context.Context, stream io.ReadWriteCloser) (radio.Conn, error) {
	s := &session{
		stream: stream,
		tap:    radio.TapOf[*wire.FromRadio](ctx),
		// The top bit keeps clear of zero and of the nonces that shorten the answer.
		nonce:    rand.Uint32() | 1<<31,
		writes:   make(chan write),
		events:   make(chan radio.Event, 2*eventsAhead),
		progress: make(chan struct{}, 1),
		ready:    make(chan struct{}),
		done:     make(chan struct{}),
		nodes:    nodeTable{},
		kept:     map[uint32]radio.Key{},
		tries:    tries{byID: map[uint32]*try{}},
		news:     make(chan struct{}),
	}
	go s.writeLoop()
	go s.readLoop()
	err := s.awaitConfig(ctx)
	if err == nil {
		err = s.greet(ctx)
	}
	if err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("reading the radio's configuration: %w", err)
	}
	return s, nil
}

// awaitConfig asks until the radio has answered: opening a serial port may have reset it.
func (s *session) awaitConfig(ctx context.Context) error {
	request, err := wire.Frame(&wire.ToRadio{Body: &wire.ToRadio_WantConfig{WantConfig: s.nonce}})
	if err != nil {
		return err
	}
	request = append(bytes.Repeat([]byte(filler), fillerBytes), request...)
	for {
		if err := s.write(ctx, request, ctx.Done()); err != nil {
			return err
		}
		for silent := false; !silent; {
			select {
			case <-s.ready:
				return nil
			case <-s.done:
				return s.Err()
			case <-ctx.Done():
				return ctx.Err()
			case <-s.progress:
			case <-time.After(askAgain):
				silent = true
			}
		}
	}
}

// readConfig reads up to the end of the handshake. Packets before that belong
// to an earlier client's session, which the stream may have joined in mid-frame.
func (s *session) readConfig(reader *wire.Reader) error {
	var frame wire.FromRadio
	for {
		if err := reader.Read(&frame); err != nil {
			return err
		}
		s.tap(&frame)
		switch body := frame.GetBody().(type) {
		case nil, *wire.FromRadio_Packet, *wire.FromRadio_QueueStatus, *wire.FromRadio_LogRecord, *wire.FromRadio_Rebooted:
			continue
		case *wire.FromRadio_ConfigComplete:
			if body.ConfigComplete == s.nonce {
				return s.profile.check()
			}
		case *wire.FromRadio_Identity:
			clear(s.nodes)
		case *wire.FromRadio_Node:
			if number := body.Node.GetNumber(); isNode(number) && number != s.profile.number {
				s.nodes.list(body.Node, s.profile.clock)
			}
		}
		s.profile.learn(&frame)
		select {
		case s.progress <- struct{}{}:
		default:
		}
	}
}

// greet sets the radio's clock if it is unset. Either way the radio's response
// queues behind the backlog, and so marks its end.
func (s *session) greet(ctx context.Context) error {
	admin := &wire.Admin{}
	s.mu.Lock()
	if s.profile.clock.seconds == 0 && !s.profile.managed {
		s.backlog.clockSetTo = uint32(time.Now().Unix())
		admin.Body = &wire.Admin_SetTime{SetTime: s.backlog.clockSetTo}
	}
	packet := s.adminPacket(admin)
	packet.GetDecoded().WantResponse = true
	s.backlog.endID = packet.GetId()
	s.mu.Unlock()
	return s.send(ctx, ctx.Done(), packetFrame(packet))
}
