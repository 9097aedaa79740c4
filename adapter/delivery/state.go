package delivery

import (
	"math"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/radio"
)

// Hour is the budget as it is stored.
type Hour struct {
	Spent  []Spending `json:"spent"`
	Urgent []Urgent   `json:"urgent,omitempty"`
}

// Kept is a node's kept texts as they are stored, and the key that they were written for.
type Kept struct {
	Key   radio.Key
	Texts []Text
}

// Restore takes what an earlier run stored, before any other call.
func (o *Outbox) Restore(now time.Time, hour Hour, kept map[radio.NodeID]Kept) {
	for _, s := range hour.Spent {
		if o.budget.spent = append(o.budget.spent, &s); s.Packets > 0 || s.Tail > 0 {
			o.modem.lastSent = latest(o.modem.lastSent, s.At)
		}
		if s.Told.After(now) {
			o.route(s.Node).tell(s.At, s.Told)
		}
	}
	o.budget.urgent = hour.Urgent
	o.begin(now)
	for node, kept := range kept {
		r := o.route(node)
		r.key = kept.Key
		for _, text := range kept.Texts {
			text.Node, text.Kept = node, true
			it := &item{Text: text, stalled: true}
			if it.cut(o.layout); it.Left() > 0 {
				o.insert(r, it)
			}
		}
	}
	o.ready.Changed = nil
}

// Hour returns the budget to be stored.
func (o *Outbox) Hour() Hour {
	o.budget.unsaved = false
	hour := Hour{Spent: []Spending{}, Urgent: slices.Clone(o.budget.urgent)}
	for _, s := range o.budget.spent {
		hour.Spent = append(hour.Spent, *s)
	}
	return hour
}

// HourUnsaved reports whether the budget has changed since Hour.
func (o *Outbox) HourUnsaved() bool { return o.budget.unsaved }

// Kept returns a node's texts to be stored.
func (o *Outbox) Kept(node radio.NodeID) Kept {
	r := o.route(node)
	kept := Kept{Key: r.key}
	for _, it := range r.items {
		if text := it.Text; text.Kept {
			text.Done = slices.Clone(text.Done)
			kept.Texts = append(kept.Texts, text)
		}
	}
	return kept
}

// Usage is the rolling hour. PacketLimit is zero where it does not bind.
type Usage struct {
	PacketsUsed int     `json:"packets_used"`
	PacketLimit int     `json:"packet_limit"`
	AirUsed     float64 `json:"air_seconds_used"`
	AirLimit    float64 `json:"air_seconds_limit"`
	// AirByMinute is the seconds spent in each of the last 60 minutes, oldest first.
	AirByMinute []float64 `json:"air_seconds_by_minute"`
	// Answers is how many one-packet answers an hour holds on a good link, or zero before there is a radio.
	Answers int `json:"short_answers_an_hour"`
	// AnswerAir is what each of those takes, and WholePercent the airtime_percent that the longest answer needs.
	AnswerAir    float64 `json:"air_seconds_a_short_answer"`
	WholePercent float64 `json:"percent_for_a_whole_answer"`
	// DutyUntil is the end of the radio's own stop for its duty cycle.
	DutyUntil time.Time `json:"duty_cycle_until,omitzero"`
	// PartBytes is the size of a part, and NeverFits says that not even the smallest can be afforded.
	PartBytes int  `json:"-"`
	NeverFits bool `json:"-"`
}

// Usage is for the owner.
func (o *Outbox) Usage(now time.Time) Usage {
	a := o.budget.usual
	usage := Usage{
		PacketLimit: o.config.Limits.MaxPerHour, AirLimit: a.limit[seconds], AirByMinute: make([]float64, 60),
		Answers: answersAnHour(o.config.Limits, o.modem), PartBytes: o.layout.Bytes,
		AnswerAir: a.short[seconds], WholePercent: PercentFor(o.modem.Info, o.config.PartBytes, o.config.MaxParts),
		NeverFits: o.modem.price(smallestPart, 0).Air.Seconds() > a.forAnswers(),
	}
	if o.modem.dutyUntil.After(now) {
		usage.DutyUntil = o.modem.dutyUntil
	}
	o.budget.forget(now)
	for _, s := range o.budget.spent {
		usage.PacketsUsed += s.Packets
		usage.AirUsed += s.Air.Seconds()
		usage.AirByMinute[59-min(max(now.Sub(s.At)/time.Minute, 0), 59)] += s.Air.Seconds()
	}
	return usage
}

// answersAnHour is how many one-packet answers those limits hold on a good link.
func answersAnHour(limits Limits, radio modem) int {
	if radio.Cost == nil {
		return 0
	}
	a := newAllowance(limits, radio)
	return int(min(a.limit[packets]-a.reserve[packets], a.forAnswers()/a.short[seconds]))
}

// PercentFor is the whole percentage of an hour that holds an answer of so many full parts, however often each is retransmitted.
func PercentFor(info radio.Info, partBytes, parts int) float64 {
	cost := modem{Info: info}.price(partBytes, 0)
	air := time.Duration(parts*cost.Transmissions) * (cost.Air + ackOfAck(cost))
	return math.Ceil(100 * air.Hours() / 0.9)
}

// Progress is how one node's deliveries stand.
type Progress struct {
	// Unsent counts the parts on their way. Sent counts those that asked for an acknowledgement, and Acked those that got one.
	Unsent, Sent, Acked int
	Away                bool
	// Held is why its oldest held text waits, perhaps Until a known time.
	Held  event.Reason
	Until time.Time
	// LiftedUntil is the end of its /urgent.
	LiftedUntil time.Time
	// AckUnreadable says that its last acknowledgement came under a channel that our radio lacks.
	AckUnreadable bool
}

// Progress is for the owner.
func (o *Outbox) Progress(now time.Time, node radio.NodeID) Progress {
	r := o.route(node)
	progress := Progress{Sent: r.sent, Acked: min(r.acked, r.sent), Away: r.away(now), AckUnreadable: r.ackUnreadable}
	for _, it := range slices.Backward(r.items) {
		if progress.Unsent += it.Left(); it.held != "" {
			progress.Held, progress.Until = it.held, it.heldUntil
		}
	}
	if uses := o.budget.uses(node); o.budget.isLifted(now, node) {
		progress.LiftedUntil = uses[len(uses)-1].At.Add(time.Hour)
	}
	return progress
}

// Room is what suits a reply to a node now.
type Room struct {
	// Bytes arrive soon, and leave most of the hour.
	Bytes int
	// Packets is how many full parts the hour still holds. With none, the next may go after Wait.
	Packets int
	Wait    time.Duration
}

// Room is for the agent.
func (o *Outbox) Room(now time.Time, node radio.NodeID) Room {
	const soon, share = 15 * time.Second, 5
	o.begin(now)
	r := o.route(node)
	cost, c := o.modem.price(o.layout.Bytes, r.relays), emptyPlan(o).claimOf(r, event.Reply)
	c.least = amount{1, (cost.Air + ackOfAck(cost)).Seconds()}
	c.worst, c.untold = c.least, false
	for _, it := range r.items {
		if it.Class == event.Reply {
			c.ahead.add(c.least, float64(it.Left()))
		}
	}
	room := Room{Packets: o.budget.left(c), Wait: max(o.budget.fitsAt(now, c).Sub(now), 0)}
	each := max(cost.RoundTrip, o.gapEnds(r).Sub(o.modem.lastSent), time.Second)
	count := max(min(int(soon/each), room.Packets/share, o.layout.Most), 1)
	room.Bytes = o.layout.Holds(count)
	return room
}

// Recipient is the node that a packet went to, or "".
func (o *Outbox) Recipient(ticket uint64) radio.NodeID {
	if t := o.tries[ticket]; t != nil {
		return t.route.node
	}
	return ""
}
