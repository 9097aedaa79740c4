package medium

import (
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

var longFast = Modem{SpreadFactor: 11, BandwidthKHz: 250, CodingRate: 5, Preamble: 16}

// inMesh runs test in virtual time; heard lists the ends of the frames that each station received.
func inMesh(t *testing.T, options Options, test func(m *Medium, heard map[*Station][]time.Time)) {
	t.Helper()
	synctest.Test(t, func(*testing.T) {
		options.Modem = longFast
		m := New(options)
		defer m.Close()
		heard := map[*Station][]time.Time{}
		for _, s := range slices.Concat([]*Station{m.Base}, m.Relays, m.People) {
			s.Receive = func(Frame) { heard[s] = append(heard[s], m.Now()) }
		}
		test(m, heard)
	})
}

func send(m *Medium, from *Station, thenWait time.Duration) {
	m.Do(func() { from.Send(&Outgoing{Bytes: 80}) })
	time.Sleep(thenWait)
	m.Do(func() {})
}

func TestAirtimeMatchesWhatFirmwareCounted(t *testing.T) {
	for want, modem := range map[int64]Modem{189: {7, 250, 5, 16}, 1993: longFast, 8626: {12, 125, 5, 16}, 13246: {12, 125, 8, 16}} {
		if got := modem.Airtime(235).Milliseconds(); got < want-1 || got > want {
			t.Errorf("%v: %d ms, want %d", modem, got, want)
		}
	}
}

func TestOnlyNeighboursHearAndOnlyWhenTheFrameEnds(t *testing.T) {
	inMesh(t, Options{Relays: 1, People: 1}, func(m *Medium, heard map[*Station][]time.Time) {
		start := time.Now()
		send(m, m.Base, time.Minute)
		if len(heard) != 1 || !heard[m.Relays[0]][0].Equal(start.Add(longFast.Airtime(80))) {
			t.Errorf("heard %v", heard)
		}
		if m.Base.AirSince(start) != longFast.Airtime(80) || m.Base.AirSince(start.Add(1)) != 0 {
			t.Errorf("bursts %v", m.Base.Bursts())
		}
	})
}

func TestNeighboursTakeTurnsButHiddenStationsCollide(t *testing.T) {
	for relays, want := range []int{2, 0} {
		inMesh(t, Options{Relays: relays, People: 1}, func(m *Medium, heard map[*Station][]time.Time) {
			send(m, m.Base, 100*time.Millisecond)
			send(m, m.People[0], time.Minute)
			if len(heard) != want {
				t.Errorf("%d relays: %d stations heard a frame, want %d", relays, len(heard), want)
			}
		})
	}
}

func TestAStationThatIsAwayNeitherHearsNorIsHeard(t *testing.T) {
	inMesh(t, Options{People: 1}, func(m *Medium, heard map[*Station][]time.Time) {
		m.People[0].Away = true
		send(m, m.Base, time.Minute)
		send(m, m.People[0], time.Minute)
		if len(heard) != 0 {
			t.Errorf("heard %v", heard)
		}
	})
}

func TestDeliveryRatesFollowTheOptions(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		want    float64
	}{
		"loss":  {Options{Loss: 0.2}, 0.8},
		"fades": {Options{Fades: Fades{Alive: time.Minute, Dead: 15 * time.Second}}, 0.8},
		"woven": {Options{Loss: 0.2, Woven: true}, math.Pow(0.8, 80.0/lossBytes)},
		// Pure ALOHA against the hidden half: two frame lengths at 7.5%.
		"busy": {Options{Busy: 0.15}, math.Exp(-0.15)},
	} {
		const frames = 4000
		c.options.People = 1
		var runs [2][]time.Time
		for i := range runs {
			inMesh(t, c.options, func(m *Medium, heard map[*Station][]time.Time) {
				for range frames {
					send(m, m.Base, time.Minute)
				}
				runs[i] = heard[m.People[0]]
			})
		}
		if got := float64(len(runs[0])) / frames; math.Abs(got-c.want) > 0.02 {
			t.Errorf("%s: %.3f arrived, want %.3f", name, got, c.want)
		}
		if !slices.EqualFunc(runs[0], runs[1], time.Time.Equal) {
			t.Errorf("%s: one seed gave two runs", name)
		}
	}
}

func TestAPathCanChangeAndDifferByDirection(t *testing.T) {
	for _, c := range []struct {
		out, back                    int
		hearsBase, heardByBase, idle bool
	}{{0, 0, true, true, true}, {1, 1, false, false, false}, {1, 0, false, true, false}, {0, 1, true, false, false}} {
		inMesh(t, Options{Relays: 1, People: 1}, func(m *Medium, heard map[*Station][]time.Time) {
			m.Do(func() { m.SetPath(c.out, c.back) })
			send(m, m.Base, time.Minute)
			send(m, m.People[0], time.Minute)
			if len(heard[m.People[0]]) == 1 != c.hearsBase || len(heard[m.Base]) == 1 != c.heardByBase || len(heard[m.Relays[0]]) == 2 == c.idle {
				t.Errorf("%+v: heard %v", c, heard)
			}
		})
	}
}

func TestInAWovenMeshTheStrongerFrameSurvivesAnOverlap(t *testing.T) {
	for lead, want := range map[float64]int{captureMargin: 1, -captureMargin: 1, captureMargin - 1: 0} {
		inMesh(t, Options{Relays: 1, People: 1, Woven: true}, func(m *Medium, heard map[*Station][]time.Time) {
			m.Base.links[1].strength, m.People[0].links[1].strength = lead, 0
			send(m, m.Base, 100*time.Millisecond)
			send(m, m.People[0], time.Minute)
			if got := len(heard[m.Relays[1]]); got != want {
				t.Errorf("with a lead of %v dB the second relay heard %d frames, want %d", lead, got, want)
			}
		})
	}
}
