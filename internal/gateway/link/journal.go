package link

import (
	"errors"
	"log/slog"
	"time"

	"radio-dm-gateway/radio"
)

// lossesAnHour is how many failures are logged in an hour.
const lossesAnHour = 5

// journal logs a link's changes without letting a flapping or absent radio flood the log.
type journal struct {
	log *slog.Logger
	// hour is when the count of losses began.
	hour   time.Time
	losses int
	// last is the failure logged since the link was last up; its recovery is logged too.
	last          string
	saidRival     bool
	saidUnsafe    bool
	everConnected bool
}

func (j *journal) up(info radio.Info) {
	if j.last != "" || !j.everConnected {
		j.log.Info("the radio is connected", "node", info.Self, "firmware", info.Firmware, "region", info.Region, "modem", info.Modem)
	}
	j.last, j.saidUnsafe, j.everConnected = "", false, true
}

func (j *journal) down(cause error, competing bool) {
	if time.Since(j.hour) >= time.Hour {
		j.hour, j.losses, j.last, j.saidRival = time.Now(), 0, "", false
	}
	switch {
	case competing && !j.saidRival:
		j.saidRival = true
		j.log.Warn("another client keeps taking the radio, which serves one at a time, so the gateway now tries less often; " +
			"disconnect the phone app or the other program, or lend it the radio with `radio-dm-gateway pause 15m`")
	case errors.Is(cause, ErrUnsafe) && !j.saidUnsafe:
		j.saidUnsafe = true
		j.log.Error("the radio is refused until it is changed", "cause", cause)
	case cause.Error() == j.last || j.losses >= lossesAnHour:
		return
	case j.losses == lossesAnHour-1:
		j.log.Warn("the link to the radio keeps failing; trying on without logging it for up to an hour", "cause", cause)
	default:
		j.log.Warn("the link to the radio is down; trying again", "cause", cause)
	}
	j.losses++
	j.last = cause.Error()
}
