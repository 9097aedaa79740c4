package link

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/radio"
)

var hamMode = []radio.Finding{{Severity: radio.Unsafe, Problem: "Ham mode is on.", Fix: "Turn it off."}}

func TestStartFailsWithinItsLimits(t *testing.T) {
	for name, c := range map[string]struct {
		radio       seen
		limit, took time.Duration
		want        error
	}{
		"refused":         {seen{dialErr: ErrPortBusy}, time.Hour, 0, ErrPortBusy},
		"dial hangs":      {seen{hangDial: true}, time.Hour, 20 * time.Second, context.DeadlineExceeded},
		"handshake hangs": {seen{hangOpen: true}, time.Hour, 30 * time.Second, ErrNotARadio},
		"caller gives up": {seen{hangOpen: true}, time.Second, time.Second, ErrNotARadio},
	} {
		synctest.Test(t, func(t *testing.T) {
			r, start := &rig{seen: c.radio}, time.Now()
			ctx, cancel := context.WithTimeout(t.Context(), c.limit)
			defer cancel()
			_, err := Start(ctx, r.config(), r)
			if !errors.Is(err, c.want) || errors.Is(err, ErrUnsafe) || time.Since(start) != c.took {
				t.Errorf("%s: %v after %v", name, err, time.Since(start))
			}
			if s := r.after(time.Hour); len(s.dials) != 1 || s.told() != "" {
				t.Errorf("%s: went on after failing: %+v", name, s)
			}
		})
	}
}

func TestUnsafeRadioOpensButDoesNotStart(t *testing.T) {
	r := &rig{seen: seen{findings: hamMode}}
	if _, err := Open(t.Context(), r.config().Endpoint, r.dial); err != nil {
		t.Fatal(err)
	}
	_, err := Start(t.Context(), r.config(), r)
	if !errors.Is(err, ErrUnsafe) || !strings.Contains(err.Error(), "Ham mode is on. Turn it off.") || !r.conn.closed() {
		t.Errorf("got %v, closed %v", err, r.conn.closed())
	}
}

func TestRadioThatTurnsUnsafeStaysDownUntilMended(t *testing.T) {
	withLink(t, func(t *testing.T, r *rig, l *Link) {
		r.with(func(s *seen) { s.findings = hamMode; s.conn.end(io.EOF) })
		if s := r.after(time.Minute * 50); s.told() != "up down" || strings.Count(s.logged(), "Turn it off") != 1 || !strings.Contains(l.State().LastError, "Ham") {
			t.Fatalf("%s\n%s", s.told(), s.logged())
		}
		r.with(func(s *seen) { s.findings = nil })
		if s := r.after(maxDelay); s.told() != "up down up" {
			t.Error(s.told())
		}
	})
}

func TestQuietRadioStaysUpUntilClosed(t *testing.T) {
	withLink(t, func(t *testing.T, r *rig, l *Link) {
		if r.peek().told() != "up" {
			t.Fatal("Start returned before LinkUp")
		}
		r.after(24 * time.Hour).conn.emit()
		if s := r.after(0); s.told() != "up event" || l.State() != (State{Up: true}) {
			t.Fatalf("%s, %+v", s.told(), l.State())
		}
		l.Close()
		if s := r.peek(); s.told() != "up event down" || !errors.Is(s.causes[0], ErrClosed) || !s.conn.closed() || l.State().Up {
			t.Errorf("%+v", s)
		}
	})
}

func TestLostLinkIsNoticedAndReopened(t *testing.T) {
	for name, lose := range map[string]func(*fakeConn){
		"hang-up":            func(c *fakeConn) { c.end(io.EOF) },
		"closed by observer": func(c *fakeConn) { c.Close() },
		"dead":               func(c *fakeConn) { close(c.mute) },
	} {
		withLink(t, func(t *testing.T, r *rig, l *Link) {
			first := r.after(probeInterval).conn // Just after a probe is the worst moment.
			first.emit()
			lose(first)
			s := r.after(30 * time.Second)
			if state := l.State(); s.told() != "up event down up" || !first.closed() || !state.Up || state.Reconnects != 1 || state.LastError == "" {
				t.Errorf("%s: %s, %+v", name, s.told(), state)
			}
		})
	}
}

func TestAbsentRadioIsTriedForEverAndLoggedSeldom(t *testing.T) {
	withLink(t, func(t *testing.T, r *rig, l *Link) {
		r.with(func(s *seen) { s.dialErr = ErrUnreachable; s.conn.end(io.EOF) })
		s := r.after(24 * time.Hour)
		for i, want := range []time.Duration{1, 2, 4, 8, 16, 30, 30} {
			if gap := s.dials[i+1].Sub(s.dials[i]); gap != want*time.Second {
				t.Errorf("gap %d is %v", i, gap)
			}
		}
		if len(s.log) > 30 || s.told() != "up down" || l.State().Competing {
			t.Errorf("%d lines, %s, %+v", len(s.log), s.told(), l.State())
		}
		r.with(func(s *seen) { s.dialErr = nil })
		if s := r.after(maxDelay); !l.State().Up || !strings.Contains(s.log[len(s.log)-1], "connected") {
			t.Errorf("%+v\n%s", l.State(), s.logged())
		}
	})
}

func TestFlappingRadioDoesNotFloodTheLog(t *testing.T) {
	withLink(t, func(t *testing.T, r *rig, l *Link) {
		for range 100 {
			r.after(maxDelay).conn.end(errors.New("the radio rebooted"))
		}
		if s := r.after(0); len(s.log) > 2*failuresPerHour+1 || l.State().Reconnects != 99 || l.State().Competing {
			t.Errorf("%+v\n%s", l.State(), s.logged())
		}
	})
}

func TestRivalClientIsGivenRoom(t *testing.T) {
	withLink(t, func(t *testing.T, r *rig, l *Link) {
		r.with(func(s *seen) { s.lifetime = 5 * time.Second; s.conn.end(io.EOF) })
		s := r.after(50 * time.Minute)
		if !l.State().Competing || len(s.dials) > 16 || strings.Count(s.logged(), "another client") != 1 {
			t.Fatalf("%d dials, %+v\n%s", len(s.dials), l.State(), s.logged())
		}
		r.with(func(s *seen) { s.lifetime = 0 })
		s = r.after(maxCompetingDelay + stableAfter + 5*time.Second)
		if state := l.State(); !state.Up || state.Competing {
			t.Fatalf("%+v", state)
		}
		s.conn.end(io.EOF)
		if r.after(firstDelay); !l.State().Up {
			t.Error("a stable session did not reset the back-off")
		}
	})
}

func TestPause(t *testing.T) {
	withLink(t, func(t *testing.T, r *rig, l *Link) {
		l.Pause(15 * time.Minute)
		if state := l.State(); !r.peek().conn.closed() || state != (State{PausedUntil: time.Now().Add(15 * time.Minute)}) {
			t.Fatalf("not released: %+v", state)
		}
		r.after(10 * time.Minute)
		l.Pause(10 * time.Minute)
		if s := r.after(10*time.Minute - time.Second); len(s.dials) != 1 || !errors.Is(s.causes[0], ErrPaused) {
			t.Fatalf("%+v", s)
		}
		if r.after(time.Second); l.State() != (State{Up: true, Reconnects: 1}) {
			t.Fatalf("not taken back: %+v", l.State())
		}
		l.Pause(time.Hour)
		l.Pause(0)
		r.after(0)
		l.Pause(0)
		if s := r.after(0); s.told() != "up down up down up" || !l.State().Up {
			t.Errorf("%s, %+v", s.told(), l.State())
		}
	})
}

func TestPauseAndCloseInterruptATry(t *testing.T) {
	withLink(t, func(t *testing.T, r *rig, l *Link) {
		r.with(func(s *seen) { s.hangOpen = true; s.conn.end(io.EOF) })
		r.after(5 * time.Second)
		start := time.Now()
		l.Pause(time.Minute)
		if s := r.after(59 * time.Second); len(s.dials) != 2 {
			t.Fatalf("%d dials", len(s.dials))
		}
		r.after(6 * time.Second)
		l.Close()
		if took := time.Since(start); took != 65*time.Second || len(r.peek().dials) != 3 {
			t.Errorf("took %v, with %d dials", took, len(r.peek().dials))
		}
	})
}
