package link

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"radio-dm-gateway/internal/gateway/ble"
	"radio-dm-gateway/radio"
)

// A dead link is noticed within the sum of these.
const (
	probeInterval = 15 * time.Second
	probeTimeout  = 10 * time.Second
)

// The reasons for which a link is taken down on purpose.
var (
	ErrPaused = errors.New("the radio is lent out for a while")
	ErrClosed = errors.New("the link was closed")
)

var errEnded = errors.New("the session with the radio ended")

// Config says which radio a Link keeps open.
type Config struct {
	Endpoint Endpoint
	Dial     Dialer
	Log      *slog.Logger

	// asleep is radio.TimeAsleep, except in a test: no program can make its machine's clocks part.
	asleep func(since time.Time) time.Duration
}

// Observer is told of a Link's sessions, from one goroutine. Every LinkUp has
// its LinkDown, the last with ErrClosed. It may close the Conn, which counts as
// a lost link, but not the Link.
type Observer interface {
	LinkUp(conn radio.Conn)
	Hear(event radio.Event)
	LinkDown(cause error)
}

// State is how a Link stands.
type State struct {
	Up          bool      `json:"up"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	// LastError is why the link was last lost or failed to open, even if it is up again.
	LastError string `json:"last_error,omitempty"`
	// Fault is that error as a finding, if it is a fault of Bluetooth's.
	Fault *ble.Fault `json:"fault,omitempty"`
	// Competing says that another client seems to keep taking the radio.
	Competing  bool `json:"competing"`
	Reconnects int  `json:"reconnects"`
}

// Link keeps one radio open until it is closed.
type Link struct {
	config   Config
	observer Observer
	stop     context.CancelCauseFunc
	// pauseChanged wakes the wait between sessions.
	pauseChanged chan struct{}
	stopped      chan struct{}

	// These belong to run.
	backoff backoff
	logger  logger

	mu      sync.Mutex
	state   State
	upSince time.Time
	// release ends the session or the try at one, and returns once the radio is free.
	release func()
}

// Start opens the radio within ctx, and keeps it open from then on. LinkUp has
// been called when it returns. Any failure but ErrUnsafe is worth another try.
func Start(ctx context.Context, config Config, observer Observer) (*Link, error) {
	conn, err := openSafe(ctx, config.Endpoint, config.Dial)
	if err != nil {
		return nil, err
	}
	if config.asleep == nil {
		config.asleep = radio.TimeAsleep
	}
	linkCtx, stop := context.WithCancelCause(context.Background())
	l := &Link{
		config:       config,
		observer:     observer,
		stop:         stop,
		pauseChanged: make(chan struct{}, 1),
		stopped:      make(chan struct{}),
		logger:       logger{log: config.Log.With("radio", config.Endpoint.String())},
	}
	up := make(chan struct{})
	go l.run(linkCtx, conn, sync.OnceFunc(func() { close(up) }))
	<-up
	return l, nil
}

// Close releases the radio. The observer is not called after it returns.
func (l *Link) Close() {
	l.stop(ErrClosed)
	<-l.stopped
}

// Pause releases the radio and takes it back after d, in place of any earlier
// pause. With no time at all it ends a pause, or the wait for the next try.
func (l *Link) Pause(d time.Duration) {
	l.mu.Lock()
	l.state.PausedUntil = time.Time{}
	if d > 0 {
		l.state.PausedUntil, l.state.Up = time.Now().Add(d), false
	}
	if !l.state.Up {
		select {
		case l.pauseChanged <- struct{}{}:
		default:
		}
	}
	release := l.release
	l.mu.Unlock()
	if d > 0 {
		release()
	}
}

// State is safe to call at any time, from the observer too.
func (l *Link) State() State {
	l.mu.Lock()
	defer l.mu.Unlock()
	state := l.state
	state.Competing = state.Competing && (!state.Up || time.Since(l.upSince) < stableAfter)
	return state
}

func (l *Link) update(change func(*State)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.state)
}

func (l *Link) run(linkCtx context.Context, first radio.Conn, onUp func()) {
	defer close(l.stopped)
	for conn := first; ; conn = nil {
		uptime, err := l.runSession(linkCtx, conn, onUp)
		if linkCtx.Err() != nil {
			return
		}
		var delay time.Duration
		if errors.Is(err, ErrPaused) {
			l.backoff = backoff{}
		} else {
			delay = l.backoff.next(err, uptime, l.config.Endpoint.Transport)
			l.logger.down(err, l.backoff.competing())
			l.update(func(s *State) {
				s.LastError = err.Error()
				s.Fault, _ = errors.AsType[*ble.Fault](err)
			})
		}
		l.update(func(s *State) { s.Competing = l.backoff.competing() })
		if !l.wait(linkCtx, delay) {
			return
		}
	}
}

// runSession sees one session through, opening it first if conn is nil. It returns
// how long the link was up, or neverUp, and why it is not any more.
func (l *Link) runSession(linkCtx context.Context, conn radio.Conn, onUp func()) (time.Duration, error) {
	ctx, end := context.WithCancelCause(linkCtx)
	defer end(nil)
	released := make(chan struct{})
	l.mu.Lock()
	l.release = func() { end(ErrPaused); <-released }
	paused := !l.state.PausedUntil.IsZero()
	l.mu.Unlock()
	if paused {
		close(released)
		return neverUp, ErrPaused
	}
	reconnects := 0
	if conn == nil {
		var err error
		if conn, err = openSafe(ctx, l.config.Endpoint, l.config.Dial); err != nil {
			close(released)
			return neverUp, cmp.Or(context.Cause(ctx), err)
		}
		reconnects = 1
	}
	// The radio is let go even while the observer is busy.
	context.AfterFunc(ctx, func() {
		_ = conn.Close()
		close(released)
	})
	since := time.Now()
	sleep := &sleepWatch{asleep: func() time.Duration { return l.config.asleep(since) }}
	var watcher sync.WaitGroup
	watcher.Go(func() { keepAlive(ctx, conn, sleep, end) })

	l.update(func(s *State) {
		s.Up, l.upSince = s.PausedUntil.IsZero(), since
		s.Reconnects += reconnects
		select {
		case <-l.pauseChanged: // Nothing is left to resume, and the next back-off must not be cut short.
		default:
		}
	})
	l.logger.up(conn.Info())
	l.observer.LinkUp(conn)
	onUp()
	// What the radio handed over before a pause or a loss is still heard.
	for event := range conn.Events() {
		if linkCtx.Err() == nil {
			l.observer.Hear(sleep.markBacklog(event))
		}
	}
	end(plainError{cmp.Or(conn.Err(), errEnded)})
	<-released
	watcher.Wait()
	l.update(func(s *State) { s.Up = false })
	l.observer.LinkDown(context.Cause(ctx))
	return time.Since(since), context.Cause(ctx)
}

// keepAlive probes the radio until ctx ends, and ends it when a probe fails.
func keepAlive(ctx context.Context, conn radio.Conn, sleep *sleepWatch, end context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(probeInterval):
		}
		sleep.check()
		probeCtx, cancel := context.WithTimeout(ctx, probeTimeout)
		// A probe stuck in a write returns only once the Conn is closed.
		stuck := time.AfterFunc(probeTimeout+time.Second, func() { end(errors.New("the radio has stopped reading")) })
		err := conn.Probe(probeCtx)
		stuck.Stop()
		cancel()
		if err != nil {
			end(plainError{err})
		}
	}
}

// wait sits out the delay, or a pause instead, and reports whether the Link lives on.
func (l *Link) wait(linkCtx context.Context, delay time.Duration) bool {
	for logged := (time.Time{}); ; {
		until := l.State().PausedUntil
		if !until.IsZero() {
			delay = time.Until(until)
			if !until.Equal(logged) {
				l.logger.log.Info("the radio is lent out", "for", delay.Round(time.Second))
			}
			logged = until
		}
		select {
		case <-linkCtx.Done():
			return false
		case <-l.pauseChanged:
			delay = 0
		case <-time.After(delay):
			l.update(func(s *State) {
				if s.PausedUntil.Equal(until) {
					s.PausedUntil = time.Time{}
				}
			})
			return true
		}
	}
}
