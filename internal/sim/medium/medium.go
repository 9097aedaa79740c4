// Package medium simulates the air between LoRa radios, whatever their firmware.
//
// The mesh is a chain: the base, each relay in turn, then the people, who also
// hear each other. A station hears only its neighbours, is deaf while it sends
// and listens before it talks. Frames that overlap at a station are both lost there.
//
// One lock owns the medium and all firmware on it. Callbacks run under it, one
// at a time, and must not block. Any other goroutine enters through Do; every
// other method, except Close, must be called from a callback or inside Do.
package medium

import (
	"math/rand/v2"
	"time"
)

// Options describes a mesh. The same options and inputs give the same run.
type Options struct {
	Seed   uint64
	Modem  Modem
	Relays int
	People int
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
}

// New lays out a mesh. Close stops it.
func New(options Options) *Medium {
	m := &Medium{Modem: options.Modem, Rand: rand.New(rand.NewPCG(options.Seed, 0)), options: options}
	m.start()
	m.Base = &Station{medium: m}
	tiers := [][]*Station{nil, {m.Base}}
	for range options.Relays {
		relay := m.AddStation(tiers[len(tiers)-1]...)
		m.Relays = append(m.Relays, relay)
		tiers = append(tiers, []*Station{relay})
	}
	for range options.People {
		m.People = append(m.People, m.AddStation(append(m.People[:len(m.People):len(m.People)], tiers[len(tiers)-1]...)...))
	}
	if options.Busy > 0 {
		tiers = append(tiers, m.People, nil)
		for i := 1; i < len(tiers); i++ {
			m.addStrangers(tiers[i-1], tiers[i])
		}
	}
	return m
}

// AddStation adds a station that hears those neighbours.
func (m *Medium) AddStation(neighbours ...*Station) *Station {
	station := &Station{medium: m}
	for _, other := range neighbours {
		fade := newFade(m.options.Fades, m.Rand)
		station.links = append(station.links, &link{to: other, loss: m.options.Loss, fade: fade})
		other.links = append(other.links, &link{to: station, loss: m.options.Loss, fade: fade})
	}
	return station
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
