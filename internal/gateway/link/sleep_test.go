package link

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/radio"
)

type listener struct {
	*rig
	heard chan radio.Event
}

func (l listener) Hear(event radio.Event) { l.heard <- event }

func TestAMessageThatWaitedThroughTheMachinesSleepIsDated(t *testing.T) {
	const night = 8 * time.Hour
	synctest.Test(t, func(t *testing.T) {
		var asleep atomic.Int64
		r := listener{&rig{}, make(chan radio.Event)}
		config := r.config()
		config.asleep = func(time.Time) time.Duration { return time.Duration(asleep.Load()) }
		l, err := Start(t.Context(), config, r)
		if err != nil {
			t.Fatal(err)
		}
		defer l.Close()
		for _, step := range []struct {
			name              string
			sleep, awake, age time.Duration
		}{
			{name: "no sleep"},
			{name: "on waking", sleep: night, age: night},
			{name: "at the next poll of the inbox", awake: 5 * time.Second, age: night},
			{name: "after dozing off again", sleep: 2 * time.Minute, age: night + 2*time.Minute},
			{name: "later", awake: probeInterval},
			{name: "long after a sleep", sleep: night, awake: 2 * probeInterval},
			{name: "after a small correction of the clock", sleep: 30 * time.Second},
			{name: "after the clock was set back", sleep: -night},
			{name: "after a sleep that follows that", sleep: time.Hour, age: time.Hour},
		} {
			asleep.Add(int64(step.sleep))
			r.after(step.awake).conn.events <- radio.Message{Text: "go"}
			if got, want := <-r.heard, (radio.Message{Text: "go", Backlog: step.age > 0, Age: step.age}); got != want {
				t.Errorf("%s: %+v", step.name, got)
			}
		}
	})
}
