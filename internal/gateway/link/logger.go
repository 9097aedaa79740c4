package link

import (
	"errors"
	"log/slog"
	"time"

	"radio-dm-gateway/radio"
)

// failuresPerHour is how many failures are logged in an hour.
const failuresPerHour = 5

// logger logs a link's changes without letting a flapping or absent radio flood the log.
type logger struct {
	log *slog.Logger
	// hour is when the count of failures began.
	hour     time.Time
	failures int
	// last is the failure logged since the link was last up; its recovery is logged too.
	last            string
	loggedCompeting bool
	loggedUnsafe    bool
	everConnected   bool
}

func (l *logger) up(info radio.Info) {
	if l.last != "" || !l.everConnected {
		l.log.Info("the radio is connected", "node", info.Self, "firmware", info.Firmware, "region", info.Region, "modem", info.Modem)
	}
	l.last, l.loggedUnsafe, l.everConnected = "", false, true
}

func (l *logger) down(cause error, competing bool) {
	if time.Since(l.hour) >= time.Hour {
		l.hour, l.failures, l.last, l.loggedCompeting = time.Now(), 0, "", false
	}
	switch {
	case competing && !l.loggedCompeting:
		l.loggedCompeting = true
		l.log.Warn("another client keeps taking the radio, which serves one at a time, so the gateway now tries less often; " +
			"disconnect the phone app or the other program, or lend it the radio with `radio-dm-gateway pause 15m`")
	case errors.Is(cause, ErrUnsafe) && !l.loggedUnsafe:
		l.loggedUnsafe = true
		l.log.Error("the radio is refused until it is changed", "cause", cause)
	case cause.Error() == l.last || l.failures >= failuresPerHour:
		return
	case l.failures == failuresPerHour-1:
		l.log.Warn("the link to the radio keeps failing; trying on without logging it for up to an hour", "cause", cause)
	default:
		l.log.Warn("the link to the radio is down; trying again", "cause", cause)
	}
	l.failures++
	l.last = cause.Error()
}
