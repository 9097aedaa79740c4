package adapter

import (
	"slices"
	"time"
)

// alarm is a timer that cannot fire once it has been stopped or set again.
type alarm struct{ timer *time.Timer }

func (g *Gateway) set(a *alarm, wait time.Duration, ring func()) {
	a.stop()
	var timer *time.Timer
	timer = time.AfterFunc(wait, func() {
		g.do(func() {
			if a.timer == timer {
				a.timer = nil
				ring()
			}
		})
	})
	a.timer = timer
}

func (a *alarm) stop() {
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}

func latest(times ...time.Time) time.Time   { return slices.MaxFunc(times, time.Time.Compare) }
func earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }
