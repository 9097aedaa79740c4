package meshcore_test

import (
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
	firmware "radio-dm-gateway/internal/sim/meshcore"
)

func TestOurOwnAnswerIsNotRunAfterARestart(t *testing.T) {
	onStation(t, sim.Options{}, func(s *station) {
		time.Sleep(time.Minute)
		answered := uint32(time.Now().Unix())
		s.base.Inject(firmware.Incoming{From: s.person.Key, Timestamp: 1, Text: "hello"})
		s.expectRan("hello")
		s.restart()
		s.base.Inject(firmware.Incoming{From: s.person.Key, Timestamp: answered, Text: s.answer})
		s.expectRan("hello")
	})
}
