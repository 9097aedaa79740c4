package delivery

import (
	"math"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/radio"
)

// route is one node's texts, and what we know of the way there.
type route struct {
	node   radio.NodeID
	policy *Policy
	// key is the one that its texts were written for; open says that it may be sent to.
	key           radio.Key
	allowed, open bool
	items         []*item

	relays int
	// heardDirect says that its last message came with no relay, whatever the way there needs.
	heardDirect bool
	// repeats is the mean of the firmware's retransmissions of a packet.
	repeats float64
	// losses is the share of its packets that are tries of a part after the first.
	losses float64
	// The packet of lastTicket has the path until busyUntil.
	lastTicket          uint64
	lastSent, busyUntil time.Time
	pausedUntil         time.Time
	// silent are the packets since the node was last heard to hear us.
	silent []*try
	// mostSilent is how many of them max_per_hour can spare.
	mostSilent int
	// refusals counts the packets in a row that our own radio would not take, the last for refused.
	refusals int
	refused  event.Reason
	retried  *part
	// lost is why it is only searched for, or "". searches counts those packets since it last acknowledged a text.
	lost     event.Reason
	lostAt   time.Time
	searches int
	// trials counts the times that it was tried for being overheard, the last at trialAt.
	trials  int
	trialAt time.Time
	onTrial bool

	told

	sent, acked   int
	ackUnreadable bool
}

func (r *route) furtherRelays() int { return max(r.relays-1, 0) }

// expected is what something costs on this route, given its cost if nothing is lost.
func (r *route) expected(least amount) amount {
	tries := 1 / max(1-r.losses, 0.25)
	return amount{tries * least[packets], tries * (1 + r.repeats) * least[seconds]}
}

// rerouteAfter is in packets.
func (r *route) rerouteAfter(cost radio.Cost) int {
	return min(r.policy.RerouteAfter/max(cost.Transmissions, 1), r.mostSilent)
}

func (r *route) seemsDead(cost radio.Cost) bool {
	return r.lost != "" || len(r.silent) >= r.rerouteAfter(cost)
}

// clearAt is when the next packet may follow one that has not been acknowledged.
func (r *route) clearAt(t *try) time.Time {
	trips := r.policy.RoundTrips
	if t.packet.Once {
		trips = 1
	} else if t.cost.AcksAck {
		trips = r.policy.RepeatedAckTrips[min(uint(r.relays), 3)]
	}
	return t.at.Add(time.Duration(trips * float64(t.cost.RoundTrip)))
}

// await starts the waits for a packet that was just written.
func (r *route) await(t *try) {
	policy := r.policy
	r.lastTicket, r.busyUntil = t.packet.Ticket, r.clearAt(t)
	if r.lost != "" {
		r.searches++
		return
	}
	r.silent = append(r.silent, t)
	if past := len(r.silent) - r.rerouteAfter(t.cost) - policy.PauseAfter - policy.PausePerRelay*r.furtherRelays(); past >= 0 {
		r.pausedUntil = r.busyUntil.Add(doubled(policy.FirstPause, past, policy.LongestPause))
	}
}

// overspent reports whether the node's silence has cost all that it may, given the hour's limit.
func (r *route) overspent(now time.Time, limit amount) bool {
	if len(r.silent) == 0 {
		return false
	}
	// One more looks for another route, and a path that is known to lose packets gets more still.
	last, spared := r.silent[len(r.silent)-1], int(math.Round(r.expected(amount{float64(r.mostSilent + 1)})[packets]))
	switch {
	case now.Sub(r.silent[0].at) >= r.policy.SilentFor, r.onTrial && len(r.silent) >= r.policy.TrialPackets:
		return true
	case len(r.silent)*last.cost.Transmissions >= r.policy.SilentTransmissions*(2+r.furtherRelays())/2:
		return true
	case len(r.silent) < min(r.policy.RerouteAfter/max(last.cost.Transmissions, 1)+r.policy.PausePerRelay*r.furtherRelays(), spared):
		return false
	}
	spent := r.silence()
	spent.add(last.spent.amount(), 1) // as a guess at the next
	return spent.shareOf(limit) > r.policy.SilentShare
}

// silence is what the packets that it has not acknowledged cost.
func (r *route) silence() (spent amount) {
	for _, t := range r.silent {
		spent.add(t.spent.amount(), 1)
	}
	return spent
}

// lose stops its texts until the node is heard.
func (r *route) lose(now time.Time, reason event.Reason) {
	if r.lost, r.lostAt = reason, now; len(r.silent) > 0 {
		r.lostAt = r.silent[0].at
	}
	r.startOver()
}

// startOver takes the parts that were never acknowledged as not having gone.
func (r *route) startOver() {
	for _, it := range r.items {
		it.cutFor, it.agedAt = 0, time.Time{}
		for _, p := range it.waiting() {
			p.due, p.round, p.latest = time.Time{}, 0, 0
		}
	}
}

// away reports whether it has been lost for long enough to say so.
func (r *route) away(now time.Time) bool {
	return r.lost == event.PeerWrongKey || r.lost != "" && now.Sub(r.lostAt) >= lateAfter
}

// searchAt is when the next packet of that cost may look for the node.
func (r *route) searchAt(cost, limit amount) time.Time {
	every := func(share float64) time.Duration {
		anHour := max(math.Floor(share/cost.shareOf(limit)), 1)
		return max(time.Duration(float64(time.Hour)/anHour), r.policy.ShortestSearch)
	}
	share := r.policy.SearchShare
	steady := every(share)
	first := steady / time.Duration(r.policy.SearchHeadStart)
	switch {
	case steady == time.Hour && r.searches > 0:
		// So dear a search gets one early try, and no more.
		first = steady
	case r.lastSent.Sub(r.lostAt) < time.Hour:
		steady = every(min(max(r.policy.FirstHourShare-r.silence().shareOf(limit), share*2/3), share))
	}
	return r.lastSent.Add(doubled(first, r.searches, steady))
}

// resume sends its texts again.
func (r *route) resume() {
	if r.lost != "" {
		r.startOver()
	}
	r.lost, r.silent, r.pausedUntil = "", nil, time.Time{}
}

// found follows a message from the node, or its acknowledgement of a text.
func (r *route) found() {
	r.resume()
	r.searches, r.trials, r.onTrial = 0, 0, false
}

// overheard follows a packet that anyone could have sent in the node's name.
func (r *route) overheard(now time.Time) {
	switch {
	case r.lost == "" && r.refusals == 0:
		r.pausedUntil = time.Time{}
	case r.lost == "":
	case r.trials == 0 || now.Sub(r.trialAt) >= doubled(r.policy.TrialWait, r.trials-1, time.Hour):
		if r.resume(); r.trials == 0 {
			r.searches = 0
		}
		r.trials, r.trialAt, r.onTrial = r.trials+1, now, true
	}
}

// heads are the texts that may go next. A node's answers go one after another, so that their labels cannot be confused.
func (r *route) heads() (heads []*item) {
	var reply, notice *item
	for _, it := range r.items {
		switch {
		case !it.paged():
			heads = append(heads, it)
		case it.Class == event.Reply && reply == nil:
			reply, heads = it, append(heads, it)
		case it.Class == event.Notice && notice == nil:
			notice = it
		}
	}
	if notice != nil && reply == nil {
		heads = append(heads, notice)
	}
	return heads
}

func (r *route) count(class event.Class) (count int) {
	for _, it := range r.items {
		if it.Class == class {
			count++
		}
	}
	return count
}
