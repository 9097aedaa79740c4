package share

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"radio-dm-gateway/radio"
)

const (
	// reopenDelay lets an app finish a row of changes.
	reopenDelay = 3 * time.Second
	// maxQueued is how many packets may wait in the radio before apps do, which leaves room for the agent's.
	maxQueued  = 4
	retryEvery = 250 * time.Millisecond
)

var (
	errReopen = errors.New("an app changed the radio's settings, so they are read again")
	errFrame  = errors.New("not a frame")
)

// The reasons for a refusal, which an app may show.
const (
	whyAllowed = "this node talks to the agent, so apps cannot write to it or change it"
	whyAdmin   = "changing the radio needs share_admin"
	whyUnknown = "this request is not passed to a shared radio"
	whyBusy    = "the radio is busy or out of reach"
)

// semaphore is a lock whose waiters take turns, and can give up.
type semaphore chan struct{}

func (s semaphore) acquire(ctx context.Context) bool {
	select {
	case s <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s semaphore) release() { <-s }

func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// line is one session's stream, as the driver sees it.
type line struct {
	io.Reader
	family   family
	radio    io.ReadWriteCloser
	intact   bool
	toDriver *io.PipeWriter
	ctx      context.Context
	cancel   context.CancelFunc
	ending   sync.Once
	// turn is held by whoever writes to the radio.
	turn semaphore
	// asked is the MeshCore command that awaits its answer. The server's mu guards it.
	asked *question
}

func (l *line) Write(frames []byte) (int, error) {
	if err := l.family.write(l, frames); err != nil {
		return 0, err
	}
	return len(frames), nil
}

func (l *line) Close() error {
	l.end(io.ErrClosedPipe)
	return nil
}

func (l *line) end(cause error) {
	l.ending.Do(func() {
		_ = l.toDriver.CloseWithError(cause)
		l.cancel()
		_ = l.radio.Close()
	})
}

// Open is the driver's Open, with the server in between.
func (s *Server) Open(ctx context.Context, stream io.ReadWriteCloser) (radio.Conn, error) {
	l := &line{family: s.family, radio: stream, turn: make(semaphore, 1)}
	l.Reader, l.toDriver = io.Pipe()
	l.ctx, l.cancel = context.WithCancel(context.Background())
	var shared io.ReadWriteCloser = l
	if _, l.intact = stream.(radio.Intact); l.intact {
		shared = radio.Intact{ReadWriteCloser: l}
	}
	go func() { l.end(s.family.relay(l)) }()
	conn, err := s.driver.Open(ctx, shared)
	if err == nil {
		s.mu.Lock()
		s.line = l
		s.mu.Unlock()
	}
	return conn, err
}

// whenFree calls try, in this app's turn and with the radio up, until it reports
// that it is done. It reports false if that did not happen within the timeout.
func (s *Server) whenFree(timeout time.Duration, try func(*line) (done bool)) bool {
	ctx, cancel := context.WithTimeout(s.ctx, timeout)
	defer cancel()
	if !s.appTurn.acquire(ctx) {
		return false
	}
	defer s.appTurn.release()
	for {
		s.mu.Lock()
		l := s.line
		s.mu.Unlock()
		if l != nil && l.ctx.Err() == nil && try(l) {
			return true
		}
		if !sleep(ctx, retryEvery) {
			return false
		}
	}
}

// reopenSoon ends the session, so that the driver checks the new settings and the cache holds them. The caller holds mu.
func (s *Server) reopenSoon(l *line) {
	if s.reopen != nil {
		s.reopen.Stop()
	}
	s.reopen = time.AfterFunc(reopenDelay, func() {
		if l.turn.acquire(l.ctx) {
			_, _ = l.radio.Write(s.family.goodbye())
			l.end(errReopen)
		}
	})
}
