package meshcore

import (
	"context"
	"errors"
	"time"

	"radio-dm-gateway/radio"
)

var errRebooted = errors.New("the radio has rebooted")

// reading is one of the radio's counters of seconds, and when it was taken.
type reading struct {
	seconds int64
	at      time.Time
}

type health struct {
	lacksStats   bool
	uptime, busy reading
}

// Probe implements radio.Conn.
func (c *Conn) Probe(ctx context.Context) error { return c.do(ctx, c.checkUptime) }

// checkUptime ends the session if the radio has counted less time than has
// passed. A serial link can stay open through a reboot.
func (c *Conn) checkUptime() error {
	last := c.health.uptime
	passed := time.Since(last.at).Seconds()
	seconds, err := c.readUptime()
	if err != nil {
		return err
	}
	const slowCrystal, rounding = 0.98, 2
	if !last.at.IsZero() && float64(int64(seconds)-last.seconds) < passed*slowCrystal-rounding {
		c.end(errRebooted)
		return errRebooted
	}
	c.health.uptime = reading{int64(seconds), time.Now()}
	return nil
}

// readUptime makes do with the clock on firmware without statistics: a reboot
// sets it back on any board that has no clock chip.
func (c *Conn) readUptime() (uint32, error) {
	if !c.health.lacksStats {
		frame, err := c.ask([]byte{cmdStats, statsCore}, ansStats)
		if err == nil {
			return le.Uint32(frame[4:]), nil
		}
		if !errors.Is(err, errUnsupported) {
			return 0, err
		}
		c.health.lacksStats = true
	}
	return c.readClock()
}

// measureLoad reports the share of the time since its last call that the radio spent sending or receiving.
func (c *Conn) measureLoad() {
	if c.health.lacksStats {
		return
	}
	frame, err := c.ask([]byte{cmdStats, statsRadio}, ansStats)
	if err != nil {
		return
	}
	f := fields(frame[6:])
	last, now := c.health.busy, reading{int64(f.u32()) + int64(f.u32()), time.Now()}
	c.health.busy = now
	if passed := now.at.Sub(last.at); !last.at.IsZero() && passed >= surveyEvery/2 && now.seconds >= last.seconds && c.hasRoom() {
		c.emit(radio.Load{ChannelBusy: min(100, 100*float64(now.seconds-last.seconds)/passed.Seconds())})
	}
}
