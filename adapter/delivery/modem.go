package delivery

import (
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/radio"
)

// modem is our own radio, and the channel as it sees it.
type modem struct {
	// Info outlives the link.
	radio.Info
	up bool
	// writing is the one packet being handed to it.
	writing *try
	// The last packet has the channel to itself until busyUntil.
	lastTicket           uint64
	lastSent, busyUntil  time.Time
	lastAcked, lastAlert bool
	// dutyUntil is the end of the firmware's own duty-cycle stop.
	dutyUntil time.Time
	// others is the percentage of the channel that others fill, as believed until loadUntil.
	others    float64
	loadUntil time.Time
}

// price is zero until a radio has said what it is.
func (m modem) price(bytes, relays int) radio.Cost {
	if m.Cost == nil {
		return radio.Cost{}
	}
	return m.Cost(bytes, relays)
}

func (m *modem) noteLoad(now time.Time, load radio.Load, spent []*Spending) {
	const twoReports = 150 * time.Second
	var ours time.Duration
	for _, s := range spent {
		if now.Sub(s.At) < time.Minute+s.Tail {
			// The radio also hears each of our packets repeated or acknowledged.
			ours += 2 * s.Air
		}
	}
	m.others, m.loadUntil = load.ChannelBusy-100*ours.Minutes(), now.Add(twoReports)
}

// giveWayUntil spaces packets out on a busy channel, and holds notices back on a crowded one.
func (m *modem) giveWayUntil(it *item, air time.Duration, policy *Policy) time.Time {
	switch {
	case m.others < policy.BusyChannel || it.Class == event.Question || it.Class == event.Alert:
		return time.Time{}
	case m.others >= policy.CrowdedChannel && it.Class == event.Notice:
		return earliest(m.loadUntil, it.Made.Add(lineLifetime))
	}
	// We take a tenth of the channel at 25 % and a twentieth at 50 %.
	return earliest(m.loadUntil, m.lastSent.Add(time.Duration(m.others/2.5*float64(air))))
}

// freePath lets the next packet go, if t was the last.
func (m *modem) freePath(t *try) {
	if t.route.lastTicket == t.packet.Ticket {
		t.route.busyUntil = time.Time{}
	}
	if m.lastTicket == t.packet.Ticket {
		m.busyUntil = time.Time{}
	}
}
