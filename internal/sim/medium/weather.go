package medium

import (
	"math/rand/v2"
	"slices"
	"time"
)

// Fades and strangers set no timers: they are worked out when a station looks,
// so an idle mesh costs nothing.

// Fades makes each link die and come back, both ways at once. The two
// durations are means of exponential times; the zero Fades is none.
type Fades struct{ Alive, Dead time.Duration }

type fade struct {
	Fades
	rand  *rand.Rand
	dead  bool
	until time.Duration
}

func newFade(fades Fades, source *rand.Rand) *fade {
	if fades.Dead <= 0 {
		return nil
	}
	wasDead := source.Float64()*float64(fades.Alive+fades.Dead) < float64(fades.Alive)
	return &fade{Fades: fades, rand: rand.New(rand.NewPCG(source.Uint64(), 0)), dead: wasDead}
}

func (f *fade) deadAt(now time.Duration) bool {
	if f == nil {
		return false
	}
	for f.until <= now {
		f.dead = !f.dead
		mean := f.Alive
		if f.dead {
			mean = f.Dead
		}
		f.until += exponential(f.rand, mean)
	}
	return f.dead
}

const strangerFrameBytes = 80

// strangers are foreign radios in range of some stations. They too listen
// first, so they spoil only frames from a station that they cannot hear.
type strangers struct {
	rand     *rand.Rand
	air, gap time.Duration
	// next is when the next frame is ready, and until when the last one ends.
	next, until time.Duration
	// heldUntil is the end of the last frame that they heard from a station.
	heldUntil time.Duration
}

func (m *Medium) addStrangers(near, far []*Station) {
	air := m.Modem.Airtime(strangerFrameBytes)
	crowd := &strangers{
		rand: rand.New(rand.NewPCG(m.Rand.Uint64(), 0)),
		air:  air,
		gap:  time.Duration(float64(air) / (m.options.Busy / 2)),
	}
	crowd.next = exponential(crowd.rand, crowd.gap)
	for _, station := range slices.Concat(near, far) {
		station.strangers = append(station.strangers, crowd)
	}
}

// lastEnd is when the latest frame that has started by now ends.
func (s *strangers) lastEnd(now time.Duration) time.Duration {
	// Arrivals have no memory, so a long stretch that nobody watched can be skipped.
	if horizon := now - 32*s.gap; max(s.next, s.heldUntil) < horizon {
		s.next = horizon + exponential(s.rand, s.gap)
	}
	for {
		start := max(s.next, s.until, s.heldUntil)
		if start > now {
			return s.until
		}
		s.until = start + s.air
		s.next += exponential(s.rand, s.gap)
	}
}

func exponential(source *rand.Rand, mean time.Duration) time.Duration {
	return time.Duration(source.ExpFloat64() * float64(mean))
}
