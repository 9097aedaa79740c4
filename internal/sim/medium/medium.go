// Package medium simulates the air between LoRa radios, whatever their firmware.
//
// The mesh is a row of tiers: the base, the relays of each hop, then the people.
// A station hears its own tier and the two beside it, is deaf while it sends and
// listens before it talks. Frames that overlap at a station are both lost there,
// unless one is strong enough to capture it.
//
// One lock owns the medium and all firmware on it. Callbacks run under it, one
// at a time, and must not block. Any other goroutine enters through Do; every
// other method, except Close, must be called from a callback or inside Do.
package medium

import (
	"math/rand/v2"
	"slices"
	"time"
)

// Options describes a mesh. The same options and inputs give the same run.
type Options struct {
	Seed  uint64
	Modem Modem
	// Relays is how many a frame crosses between the base and the people.
	Relays int
	People int
	// Woven puts two relays at each hop, gives links the unequal strengths that
	// capture needs, and makes Loss that of 128 bytes: longer frames fare worse.
	Woven bool
	// Loss is the chance, 0 to 1, that a frame is lost, for each link and direction.
	Loss  float64
	Fades Fades
	// Busy is the share, 0 to 1, of each station's air that strangers fill.
	// Half of their frames are hidden from any one neighbour.
	Busy float64
	// OnFrame, if set, sees each frame as it starts.
	OnFrame func(Frame)
}

// Medium is the air, its stations and their clock.
type Medium struct {
	clock
	Modem  Modem
	Base   *Station
	Relays []*Station
	People []*Station
	// Rand is the seeded source for the medium and its firmware.
	Rand *rand.Rand
	// Drop, if set, loses the frames for which it returns true.
	Drop func(frame Frame, at *Station) bool

	options Options
	// tiers are the base and the relays, by their distance from the base.
	tiers [][]*Station
}

// New lays out a mesh. Close stops it.
func New(options Options) *Medium {
	m := &Medium{Modem: options.Modem, Rand: rand.New(rand.NewPCG(options.Seed, 0)), options: options}
	m.start()
	m.Base = &Station{medium: m}
	m.tiers = [][]*Station{{m.Base}}
	width := 1
	if options.Woven {
		width = 2
	}
	for hop := range options.Relays {
		m.tiers = append(m.tiers, m.addTier(width, m.tiers[hop]))
		m.Relays = append(m.Relays, m.tiers[hop+1]...)
	}
	m.People = m.addTier(options.People, m.tiers[options.Relays])
	if options.Busy > 0 {
		tiers := slices.Concat([][]*Station{nil}, m.tiers, [][]*Station{m.People, nil})
		for i := 1; i < len(tiers); i++ {
			m.addStrangers(tiers[i-1], tiers[i])
		}
	}
	return m
}

func (m *Medium) addTier(size int, before []*Station) (tier []*Station) {
	for range size {
		tier = append(tier, m.AddStation(slices.Concat(tier, before)...))
	}
	return tier
}

// AddStation adds a station that hears those neighbours.
func (m *Medium) AddStation(neighbours ...*Station) *Station {
	station := &Station{medium: m}
	for _, other := range neighbours {
		m.join(station, other)
	}
	return station
}

func (m *Medium) join(a, b *Station) {
	there := m.newLink(b)
	back := *there
	back.to = a
	a.links, b.links = append(a.links, there), append(b.links, &back)
}

func (m *Medium) newLink(to *Station) *link {
	l := &link{to: to, loss: m.options.Loss, fade: newFade(m.options.Fades, m.Rand)}
	if m.options.Woven {
		l.strength = m.Rand.Float64() * strengthRange
	}
	return l
}

// Hops is the most relays that a frame has to cross.
func (m *Medium) Hops() int { return m.options.Relays }

// SetPath moves the people, so that a frame crosses out relays on its way to
// them and back on its way from them, Hops at most. Relays beyond both go off the air.
func (m *Medium) SetPath(out, back int) {
	isPerson := func(l *link) bool { return slices.Contains(m.People, l.to) }
	far := max(out, back)
	for hop, tier := range m.tiers {
		for _, station := range tier {
			station.links = slices.DeleteFunc(station.links, isPerson)
			if hop > 0 {
				station.Away = hop > far
			}
		}
	}
	for _, person := range m.People {
		person.links = slices.DeleteFunc(person.links, func(l *link) bool { return !isPerson(l) })
		for _, station := range m.tiers[far] {
			m.join(person, station)
		}
		for _, station := range m.tiers[min(out, back)] {
			if out < back {
				station.links = append(station.links, m.newLink(person))
			} else if back < out {
				person.links = append(person.links, m.newLink(station))
			}
		}
	}
}

// Quiet reports that no station is sending, or has a frame queued.
func (m *Medium) Quiet() bool {
	return !slices.ContainsFunc(slices.Concat(m.tiers[0], m.Relays, m.People), func(s *Station) bool {
		return len(s.queue) > 0 || s.busyUntil > m.now
	})
}

// Frame is one transmission.
type Frame struct {
	Sender *Station
	Burst
	Bytes int
	// Kind is a short lower-case word for observers: "text", "ack", "position".
	Kind string
	// Payload is the firmware's own. Every receiver gets the same value and must not change it.
	Payload any
}

// Burst is a stretch of time on air.
type Burst struct {
	Start time.Time
	Air   time.Duration
}

// End is when the burst stops.
func (b Burst) End() time.Time { return b.Start.Add(b.Air) }
