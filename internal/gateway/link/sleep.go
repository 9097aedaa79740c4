package link

import (
	"sync"
	"time"

	"radio-dm-gateway/radio"
)

// shortestSleep is more than any correction of a clock that was about right.
const shortestSleep = time.Minute

// sleepWatch dates the messages that waited in a radio while the machine slept.
// A USB link can outlast that, and they would then pass for fresh ones.
type sleepWatch struct {
	// asleep is all the machine's sleep since the session began.
	asleep func() time.Duration

	mu           sync.Mutex
	known, slept time.Duration
	woke         time.Time
}

// check returns the length of a sleep that has only just been noticed, or zero.
// Each probe checks too, so that a message long after the waking is not the first to notice.
func (w *sleepWatch) check() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.woke) >= probeInterval {
		w.slept = 0
	}
	total := w.asleep()
	if gap := total - w.known; gap >= shortestSleep {
		w.woke, w.slept = time.Now(), w.slept+gap
	}
	w.known = total
	return w.slept
}

func (w *sleepWatch) markBacklog(event radio.Event) radio.Event {
	if message, is := event.(radio.Message); is && !message.Backlog {
		if message.Age = w.check(); message.Age > 0 {
			message.Backlog = true
			return message
		}
	}
	return event
}
