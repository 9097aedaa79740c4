package adapter

import (
	"time"

	"radio-dm-gateway/radio"
)

// staleAfter is the age past which a delayed message is not run.
const staleAfter = 10 * time.Minute

// outage is the last time that the link was down. It dates a backlog that the radio cannot.
type outage struct {
	began, ended time.Time
	// lasted is radio.UnknownAge for the time before the first link.
	lasted time.Duration
}

func (o *outage) ends() {
	now := time.Now()
	o.lasted = radio.UnknownAge
	if !o.began.IsZero() {
		// If the machine slept, the loss of the link was noticed only afterwards.
		o.lasted = now.Sub(o.began) + max(radio.TimeAsleep(o.ended), 0)
	}
	o.ended = now
}

// delayed reports whether a message is too old to run, or may be.
func (o *outage) delayed(packet radio.Message) bool {
	age := packet.Age
	if age < 0 {
		age = o.lasted
	}
	return packet.Backlog && (age < 0 || age > staleAfter)
}
