package medium

import (
	"math"
	"slices"
	"time"
)

const (
	// A frame survives another that is captureMargin dB weaker. Links differ by up to strengthRange dB.
	captureMargin = 6
	strengthRange = 20
	// lossBytes is the length at which a woven mesh loses exactly Options.Loss.
	lossBytes = 128
)

// Station is one radio's transceiver.
type Station struct {
	// Name is for observers; the firmware sets it to the node's id.
	Name string
	// Receive, if set, gets each frame that arrived intact, as it ends.
	Receive func(Frame)
	// Away takes the station out of everyone's range. It still transmits.
	Away bool

	medium    *Medium
	links     []*link
	strangers []*strangers
	queue     []*Outgoing
	// waiting is the listen that is to come, if any.
	waiting *Event
	// busyUntil is the end of the last frame that the station sent or sensed.
	busyUntil time.Duration
	incoming  []*reception
	sent      []Burst
	sensed    []Burst
}

type link struct {
	to   *Station
	loss float64
	fade *fade
	// strength is in dB.
	strength float64
}

type reception struct {
	link    *link
	end     time.Duration
	spoiled bool
}

// Outgoing is a frame that waits for its turn.
type Outgoing struct {
	Bytes   int
	Kind    string
	Payload any
	// Priority puts it ahead of lower ones in the station's queue.
	Priority int
	// Delay, if set, is waited before listening. If the channel is then busy,
	// it is drawn and waited again from the end of what was heard.
	Delay func() time.Duration
	// Yields draws Delay anew after every frame that the station sends or senses, even one that ends within it.
	Yields bool
	// Sent, if set, is called as the frame ends.
	Sent func()
}

// Send queues a frame.
func (s *Station) Send(frame *Outgoing) {
	place := len(s.queue)
	for place > 0 && s.queue[place-1].Priority < frame.Priority {
		place--
	}
	s.queue = slices.Insert(s.queue, place, frame)
	s.contend(0)
}

// Queue is the frames that have not started, next first. It must not be changed.
func (s *Station) Queue() []*Outgoing { return s.queue }

// Withdraw removes the queued frames that match.
func (s *Station) Withdraw(match func(*Outgoing) bool) { s.queue = slices.DeleteFunc(s.queue, match) }

// SetLoss sets the loss on every link from this station, in that direction only.
func (s *Station) SetLoss(loss float64) {
	for _, link := range s.links {
		link.loss = loss
	}
}

// Bursts is all that the station has transmitted, oldest first. It must not be changed.
func (s *Station) Bursts() []Burst { return s.sent }

// AirSince is the time on air of the station's frames that started at or after since.
func (s *Station) AirSince(since time.Time) time.Duration { return airSince(s.sent, since) }

// Utilisation is the share, 0 to 1, of the last minute in which the station
// sent or sensed a frame. Strangers count at their mean.
func (s *Station) Utilisation() float64 {
	since := s.medium.Now().Add(-time.Minute)
	share := (s.AirSince(since) + airSince(s.sensed, since)).Minutes()
	if !s.Away {
		share += s.medium.options.Busy
	}
	return min(share, 1)
}

func airSince(bursts []Burst, since time.Time) (air time.Duration) {
	for i := len(bursts) - 1; i >= 0 && !bursts[i].Start.Before(since); i-- {
		air += bursts[i].Air
	}
	return air
}

func (s *Station) contend(after time.Duration) {
	if s.waiting != nil || len(s.queue) == 0 {
		return
	}
	if s.queue[0].Yields {
		after = max(after, s.busyUntil-s.medium.now)
	}
	if delay := s.queue[0].Delay; delay != nil {
		after += delay()
	}
	s.waiting = s.medium.After(after, s.listen)
}

func (s *Station) listen() {
	s.waiting = nil
	if busyFor := max(s.busyUntil, s.strangersUntil()) - s.medium.now; busyFor > 0 {
		s.contend(busyFor)
	} else if len(s.queue) > 0 {
		next := s.queue[0]
		s.queue = slices.Delete(s.queue, 0, 1)
		s.transmit(next)
	}
}

func (s *Station) strangersUntil() (end time.Duration) {
	if s.Away {
		return 0
	}
	for _, crowd := range s.strangers {
		end = max(end, crowd.lastEnd(s.medium.now))
	}
	return end
}

func (s *Station) transmit(out *Outgoing) {
	m := s.medium
	frame := Frame{Sender: s, Burst: Burst{m.Now(), m.Modem.Airtime(out.Bytes)}, Bytes: out.Bytes, Kind: out.Kind, Payload: out.Payload}
	start, end := m.now, m.now+frame.Air
	s.sent = append(s.sent, frame.Burst)
	s.busyUntil = end
	receptions := make([]*reception, 0, len(s.links))
	if !s.Away {
		for _, crowd := range s.strangers {
			crowd.heldUntil = max(crowd.heldUntil, end)
		}
		for _, link := range s.links {
			if !link.to.Away && !link.fade.deadAt(start) {
				receptions = append(receptions, link.to.sense(link, frame.Burst))
			}
		}
	}
	if m.options.OnFrame != nil {
		m.options.OnFrame(frame)
	}
	m.After(frame.Air, func() {
		for _, r := range receptions {
			if to := r.link.to; r.intact(start, frame.Bytes) && to.Receive != nil && (m.Drop == nil || !m.Drop(frame, to)) {
				to.Receive(frame)
			}
		}
		if out.Sent != nil {
			out.Sent()
		}
	})
	s.contend(frame.Air)
}

func (s *Station) sense(from *link, burst Burst) *reception {
	now := s.medium.now
	sending := len(s.sent) > 0 && s.sent[len(s.sent)-1].End().After(burst.Start)
	r := &reception{link: from, end: now + burst.Air, spoiled: sending}
	s.incoming = slices.DeleteFunc(s.incoming, func(other *reception) bool { return other.end <= now })
	for _, other := range s.incoming {
		lead := from.strength - other.link.strength
		r.spoiled = r.spoiled || lead < captureMargin
		other.spoiled = other.spoiled || -lead < captureMargin
	}
	s.incoming = append(s.incoming, r)
	s.busyUntil = max(s.busyUntil, now+burst.Air)
	for len(s.sensed) > 0 && burst.Start.Sub(s.sensed[0].Start) > time.Minute {
		s.sensed = s.sensed[1:]
	}
	s.sensed = append(s.sensed, burst)
	if len(s.queue) > 0 && s.queue[0].Yields {
		s.waiting.Cancel()
		s.waiting = nil
		s.contend(0)
	}
	return r
}

// intact is asked as the frame ends.
func (r *reception) intact(start time.Duration, bytes int) bool {
	to := r.link.to
	for _, crowd := range to.strangers {
		// One that starts at this very instant has waited for the frame.
		if crowd.lastEnd(to.medium.now-1) > start {
			return false
		}
	}
	loss := r.link.loss
	if to.medium.options.Woven {
		loss = 1 - math.Pow(1-loss, float64(bytes)/lossBytes)
	}
	return !r.spoiled && !to.Away && to.medium.Rand.Float64() >= loss
}
