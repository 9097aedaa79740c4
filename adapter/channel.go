package adapter

import (
	"time"

	"radio-dm-gateway/radio"
)

const (
	// The firmware holds back its own chatter at these shares of the channel, and so do we.
	busyChannel    = 25
	crowdedChannel = 40
	// loadLifetime outlasts two of the radio's reports.
	loadLifetime = 150 * time.Second
)

// channelLoad is the share of the channel that others fill, in percent.
type channelLoad struct {
	others float64
	until  time.Time
}

func (g *Gateway) noteLoad(load radio.Load) {
	now := time.Now()
	var ours time.Duration
	for _, s := range g.budget.current(now) {
		if now.Sub(s.At) < time.Minute+s.Tail {
			// The radio also hears each of our packets repeated or acknowledged.
			ours += 2 * s.Air
		}
	}
	g.air.channel = channelLoad{others: load.ChannelBusy - 100*ours.Minutes(), until: now.Add(loadLifetime)}
}

// giveWayUntil spaces packets out on a busy channel, and holds notices back on a crowded one.
func (g *Gateway) giveWayUntil(out *outgoing, next *part) time.Time {
	load := g.air.channel
	switch {
	case load.others < busyChannel || out.class == classQuestion:
		return time.Time{}
	case load.others >= crowdedChannel && out.class == classNotice:
		return earliest(load.until, out.made.Add(roundLimit))
	}
	// We take a tenth of the channel at 25 % and a twentieth at 50 %.
	pause := time.Duration(load.others / 2.5 * float64(g.cost(out.to, len(next.text)).Air))
	return earliest(load.until, g.air.lastSent.Add(pause))
}
