package meshtastic_test

import (
	"slices"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
)

// onAir lets play use a LongFast mesh, and returns its frames.
func onAir(t *testing.T, firmware string, relays int, play func(*rig)) (frames []sim.Frame) {
	inRig(t, sim.Options{
		Firmware: firmware, Conditions: sim.Conditions{Modem: "LongFast", Relays: relays},
		OnFrame: func(frame sim.Frame) { frames = append(frames, frame) },
	}, play)
	return frames
}

func TestARelayWaits16To143SlotsFromTheLastFrameThatItHeard(t *testing.T) {
	var ends []string
	frames := onAir(t, "", 1, func(r *rig) {
		ends = []string{string(r.Base.ID), string(r.person.ID)}
		for range 100 {
			// The second often ends while the relay is waiting with the first.
			r.person.Say("one")
			r.person.Say("two")
			time.Sleep(2 * time.Minute)
		}
	})
	var waits []time.Duration
	for i, frame := range frames {
		if !slices.Contains(ends, frame.Sender.Name) {
			before := slices.MaxFunc(frames[:i], func(a, b sim.Frame) int { return a.End().Compare(b.End()) })
			waits = append(waits, frame.Start.Sub(before.End())/(28*time.Millisecond))
		}
	}
	if least, most := slices.Min(waits), slices.Max(waits); least != 16 || most < 135 || most > 143 {
		t.Errorf("it waited %d to %d slots", least, most)
	}
}

func TestOn28RelaysPassATextBackAndForthUntilItsHopsAreSpent(t *testing.T) {
	for firmware, want := range map[string]int{"2.7.26": 3, "2.8": 4} {
		frames := onAir(t, firmware, 2, func(r *rig) {
			r.person.SetAway(true)
			packet := r.text(7, "hello")
			packet.WantAck, packet.HopLimit = false, 3
			r.send(packet)
			time.Sleep(time.Minute)
		})
		if len(frames) != want {
			t.Errorf("%s: %d frames, want %d", firmware, len(frames), want)
		}
	}
}
