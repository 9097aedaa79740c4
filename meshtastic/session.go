package meshtastic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const (
	// goodbyeLimit is how long Close lets the radio take its last frame.
	goodbyeLimit = 200 * time.Millisecond
	// eventsAhead is how far the radio may run ahead of whoever reads Events,
	// and stallLimit how long it then waits before shedding what can be spared.
	eventsAhead = 512
	stallLimit  = time.Second
)

var (
	errClosed   = errors.New("the session with the radio was closed")
	errRebooted = errors.New("the radio rebooted")
	errUnread   = errors.New("the radio's messages are not being read")
)

// session is a radio.Conn. One goroutine reads the stream and one writes it,
// so that no caller is held by a stream that cannot be interrupted.
type session struct {
	stream io.ReadWriteCloser
	tap    func(*wire.FromRadio)
	nonce  uint32
	writes chan write
	events chan radio.Event
	// progress ticks with each frame of the handshake, and ready closes at its end.
	progress, ready chan struct{}
	done            chan struct{}
	ending          sync.Once
	err             error

	// These do not change once ready is closed, except profile.airUsed, under mu.
	profile profile
	modem   modem

	// These belong to readLoop.
	stalled bool
	uptime  uint32

	mu      sync.Mutex
	nodes   nodeTable
	kept    map[uint32]radio.Key
	tries   tries
	backlog backlog
	pulse   pulse
	closing bool
	// news is closed, and replaced, when pulse changes.
	news chan struct{}
}

func (s *session) Info() radio.Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.profile.info(s.modem)
}

func (s *session) Events() <-chan radio.Event { return s.events }

func (s *session) Err() error {
	select {
	case <-s.done:
		return s.err
	default:
		return nil
	}
}

func (s *session) Nodes() []radio.Node {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.nodes.snapshot()
}

// Close says goodbye first, or the radio would go on writing packets to a
// client that is gone instead of keeping them for the next.
func (s *session) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), goodbyeLimit)
	defer cancel()
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	_ = s.send(ctx, ctx.Done(), &wire.ToRadio{Body: &wire.ToRadio_Disconnect{Disconnect: true}})
	s.end(errClosed)
	return nil
}

// end closes the stream and records the first cause. Every caller returns only
// once the stream is closed.
func (s *session) end(cause error) {
	s.ending.Do(func() {
		s.mu.Lock()
		if s.closing {
			cause = errClosed // Not the hang-up with which the radio answers a goodbye.
		}
		s.mu.Unlock()
		s.err = cause
		_ = s.stream.Close()
		close(s.done)
	})
}

func (s *session) readLoop() {
	defer close(s.events)
	err := s.read()
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("the radio closed the connection (%w)", err)
	}
	s.end(err)
}

func (s *session) read() error {
	reader := wire.NewReader(s.stream)
	_, reader.Intact = s.stream.(radio.Intact)
	if err := s.readConfig(reader); err != nil {
		return err
	}
	s.modem = newModem(s.profile.lora, s.profile.firmware)
	s.backlog = backlog{start: time.Now(), lastFrame: time.Now()}
	close(s.ready)

	var frame wire.FromRadio
	for {
		if err := reader.Read(&frame); err != nil {
			return err
		}
		s.tap(&frame)
		events, err := s.translate(&frame, reader.Damaged())
		if err == nil && len(events) > 0 {
			err = s.emit(events)
		}
		if err != nil {
			return err
		}
	}
}

// emit hands over one frame's events. A slow reader of Events slows the stream
// down; one that has stopped loses all but proved messages and receipts.
func (s *session) emit(events []radio.Event) error {
	for since := time.Now(); len(s.events) >= eventsAhead && !s.stalled && s.Err() == nil; {
		time.Sleep(time.Millisecond)
		s.stalled = time.Since(since) >= stallLimit
	}
	s.stalled = len(s.events) >= eventsAhead
	if s.stalled && !essential(events[len(events)-1]) {
		return nil
	}
	for _, event := range events {
		select {
		case s.events <- event:
		default:
			return errUnread
		}
	}
	return nil
}

func essential(event radio.Event) bool {
	message, _ := event.(radio.Message)
	_, isReceipt := event.(radio.Receipt)
	return isReceipt || message.Proof == radio.Proved
}
