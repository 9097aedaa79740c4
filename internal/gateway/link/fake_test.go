package link

import (
	"context"
	"io"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/radio"
)

// rig is a radio, an observer and a log, all of which a test can look into.
type rig struct {
	mu sync.Mutex
	seen
}

type seen struct {
	dialErr  error
	findings []radio.Finding
	// lifetime, if set, is how long after opening the radio hangs up.
	lifetime time.Duration
	// hangDial and hangOpen make that step wait for its context.
	hangDial, hangOpen bool

	dials  []time.Time
	conn   *fakeConn
	story  []string
	causes []error
	log    []string
}

func (r *rig) with(use func(*seen)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	use(&r.seen)
}

func (r *rig) peek() (s seen) {
	r.with(func(now *seen) { s = *now })
	return s
}

// after lets that much virtual time pass, and everything settle.
func (r *rig) after(d time.Duration) seen {
	time.Sleep(d)
	synctest.Wait()
	return r.peek()
}

func (r *rig) LinkUp(radio.Conn) { r.with(func(s *seen) { s.story = append(s.story, "up") }) }
func (r *rig) Hear(radio.Event)  { r.with(func(s *seen) { s.story = append(s.story, "event") }) }
func (r *rig) LinkDown(cause error) {
	r.with(func(s *seen) { s.story, s.causes = append(s.story, "down"), append(s.causes, cause) })
}

func (r *rig) Write(line []byte) (int, error) {
	r.with(func(s *seen) { s.log = append(s.log, string(line)) })
	return len(line), nil
}

func (s seen) told() string   { return strings.Join(s.story, " ") }
func (s seen) logged() string { return strings.Join(s.log, "") }

func (r *rig) dial(ctx context.Context, _ Endpoint) (io.ReadWriteCloser, error) {
	r.with(func(s *seen) { s.dials = append(s.dials, time.Now()) })
	if r.peek().hangDial {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return nil, r.peek().dialErr
}

func (r *rig) open(ctx context.Context, _ io.ReadWriteCloser) (radio.Conn, error) {
	now := r.peek()
	if now.hangOpen {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	conn := &fakeConn{findings: now.findings, events: make(chan radio.Event, 8), done: make(chan struct{}), mute: make(chan struct{})}
	if now.lifetime > 0 {
		time.AfterFunc(now.lifetime, func() { conn.end(io.EOF) })
	}
	r.with(func(s *seen) { s.conn = conn })
	return conn, nil
}

func (r *rig) config() Config {
	endpoint := Endpoint{Driver: radio.Driver{Name: "Fake", Open: r.open}, Address: "radio:4403"}
	return Config{Endpoint: endpoint, Dial: r.dial, Log: slog.New(slog.NewTextHandler(r, nil))}
}

// withLink runs test in virtual time, beside a link that is up.
func withLink(t *testing.T, test func(t *testing.T, r *rig, l *Link)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{}
		ctx, cancel := context.WithCancel(t.Context())
		l, err := Start(ctx, r.config(), r)
		cancel()
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		test(t, r, l)
	})
}

type fakeConn struct {
	radio.Conn
	findings   []radio.Finding
	events     chan radio.Event
	done, mute chan struct{}
	mu         sync.Mutex
	err        error
}

func (c *fakeConn) Info() radio.Info           { return radio.Info{Findings: c.findings} }
func (c *fakeConn) Events() <-chan radio.Event { return c.events }
func (c *fakeConn) Err() error                 { return c.err }
func (c *fakeConn) Close() error               { c.end(ErrClosed); return nil }

func (c *fakeConn) end(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.closed() {
		c.err = cause
		close(c.done)
		close(c.events)
	}
}

func (c *fakeConn) emit() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.events <- radio.Load{}
}

func (c *fakeConn) closed() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// Probe, once muted, is stuck in a write that ignores its context.
func (c *fakeConn) Probe(context.Context) error {
	select {
	case <-c.mute:
		<-c.done
		return c.err
	default:
		return nil
	}
}
