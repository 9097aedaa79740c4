package adapter

import (
	"testing"
	"time"
	"unsafe"

	"radio-dm-gateway/radio"
)

// before moves only the wall clock's reading back, which the time package has no way to do.
func before(t time.Time, sleep time.Duration) time.Time {
	type layout struct{ wall, monotonic int64 }
	moved := t.Add(-sleep)
	(*layout)(unsafe.Pointer(&moved)).monotonic += int64(sleep)
	return moved
}

func TestAMachinesSleepCountsTowardsTheAgeOfABacklog(t *testing.T) {
	for sleep, want := range map[time.Duration]bool{0: false, 5 * time.Minute: false, 8 * time.Hour: true, -8 * time.Hour: false} {
		o := outage{ended: before(time.Now(), sleep), began: time.Now()}
		o.ends()
		if got := o.delayed(radio.Message{Backlog: true, Age: radio.UnknownAge}); got != want {
			t.Errorf("after %v asleep, delayed is %v", sleep, got)
		}
		if o.delayed(radio.Message{Age: radio.UnknownAge}) {
			t.Errorf("after %v asleep, a live message is delayed", sleep)
		}
	}
}
