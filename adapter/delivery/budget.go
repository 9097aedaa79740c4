package delivery

import (
	"math"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/radio"
)

// amount measures the hour in both of its limits.
type amount [2]float64

const (
	packets = iota
	seconds
)

func (a *amount) add(b amount, times float64) {
	for meter := range a {
		a[meter] += times * b[meter]
	}
}

// Spending is one packet, or one acknowledgement that our radio sent by itself.
type Spending struct {
	At   time.Time    `json:"at"`
	Node radio.NodeID `json:"node"`
	// Packets is 1 or, for what max_per_hour does not count, 0.
	Packets int           `json:"packets"`
	Air     time.Duration `json:"air_ns"`
	// Tail is how long after At the firmware may still be transmitting it.
	Tail   time.Duration `json:"tail_ns,omitempty"`
	Notice bool          `json:"notice,omitempty"`
	News   bool          `json:"news,omitempty"`
	Alert  bool          `json:"alert,omitempty"`
	// Lifted spending was under /urgent, and takes nothing from the other nodes.
	Lifted bool `json:"lifted,omitempty"`
}

func (s *Spending) amount() amount  { return amount{float64(s.Packets), s.Air.Seconds()} }
func (s *Spending) ends() time.Time { return s.At.Add(s.Tail + time.Hour) }

// allowance is what an hour holds. A meter that does not bind is infinite.
type allowance struct {
	limit amount
	// reserve is kept for news, and line is the part of it for saying that the hour is used up.
	reserve, line amount
	// short is a message and its one-packet answer.
	short amount
	ack   float64
}

func newAllowance(limits Limits, radio modem) allowance {
	percent := limits.AirtimePercent
	if radio.DutyCycle > 0 {
		percent = min(percent, radio.DutyCycle/2)
	}
	air := time.Hour.Seconds() * percent / 100
	line, short := radio.price(smallestPart, 0), radio.price(shortAnswer, 0)
	a := allowance{
		limit: amount{math.Inf(1), air},
		line:  amount{0, min(line.Air.Seconds(), air/3)},
		ack:   short.AckAir.Seconds(),
		short: amount{1, (short.Air + 2*short.AckAir).Seconds()},
	}
	a.reserve[seconds] = max(air/10, a.line[seconds])
	if limits.MaxPerHour > 0 {
		a.limit[packets] = float64(limits.MaxPerHour)
	}
	if limits.MaxPerHour > 3 {
		a.reserve[packets], a.line[packets] = math.Ceil(a.limit[packets]/10), 1
	}
	return a
}

// forAnswers is the air that the reserve leaves.
func (a allowance) forAnswers() float64 { return a.limit[seconds] - a.reserve[seconds] }

// claim is what one packet asks of the hour.
type claim struct {
	node  radio.NodeID
	class event.Class
	// last says that it tells of the hour's end, and so may take all that is left.
	last   bool
	lifted bool
	// least is its cost if nothing is lost, and worst if the firmware uses every retransmission.
	least, worst amount
	// ahead is what held answers have first call on.
	ahead amount
	// lighter counts the nodes that have had less of the hour, and lines the packets that tell of its end.
	lighter, lines int
	// active counts the nodes that have had any of it.
	active int
}

// tally is the spending that a claim has to fit beside.
type tally struct{ all, lifted, news, notices, own amount }

func (t *tally) add(c claim, s *Spending, times float64) {
	if s.Lifted && !c.lifted {
		t.lifted.add(s.amount(), times)
		return
	}
	t.all.add(s.amount(), times)
	switch {
	case s.News:
		t.news.add(s.amount(), times)
	case s.Node == c.node:
		t.own.add(s.amount(), times)
	}
	if s.Notice {
		t.notices.add(s.amount(), times)
	}
}

// budget is the rolling hour.
type budget struct {
	usual, lifted allowance
	spent         []*Spending
	// urgent are the last day's uses of /urgent.
	urgent  []Urgent
	unsaved bool
}

// Urgent is one use of /urgent.
type Urgent struct {
	Node radio.NodeID `json:"node"`
	At   time.Time    `json:"at"`
}

func (b *budget) spend(s *Spending) { b.spent, b.unsaved = append(b.spent, s), true }

func (b *budget) refund(s *Spending) {
	b.spent, b.unsaved = slices.DeleteFunc(b.spent, func(other *Spending) bool { return other == s }), true
}

func (b *budget) forget(now time.Time) {
	b.spent = slices.DeleteFunc(b.spent, func(s *Spending) bool { return !s.ends().After(now) })
	b.urgent = slices.DeleteFunc(b.urgent, func(u Urgent) bool { return now.Sub(u.At) >= 24*time.Hour })
}

func (b *budget) alerts() int {
	return len(slices.DeleteFunc(slices.Clone(b.spent), func(s *Spending) bool { return !s.Alert }))
}

// uses are a node's, oldest first.
func (b *budget) uses(node radio.NodeID) []Urgent {
	return slices.DeleteFunc(slices.Clone(b.urgent), func(u Urgent) bool { return u.Node != node })
}

func (b *budget) isLifted(now time.Time, node radio.NodeID) bool {
	return slices.ContainsFunc(b.urgent, func(u Urgent) bool { return u.Node == node && now.Sub(u.At) < time.Hour })
}

func (b *budget) allowance(lifted bool) allowance {
	if lifted {
		return b.lifted
	}
	return b.usual
}

// room is how much of a meter a claim may take if nothing is lost.
func (b *budget) room(c claim, t tally, meter int) float64 {
	a := b.allowance(c.lifted)
	free := a.limit[meter] - t.all[meter]
	if c.last {
		return free
	}
	lines := min(float64(c.lines)*a.line[meter], max(math.Floor(a.limit[meter]/2), a.line[meter]))
	room := free - max(a.reserve[meter]-t.news[meter], lines) - c.ahead[meter]
	if t.own[meter] >= 2*a.short[meter] && c.class != event.Line {
		room -= min(float64(c.lighter)*a.short[meter], math.Floor(a.limit[meter]/3))
	}
	switch {
	case c.class == event.Reply && meter == seconds && t.own[seconds]+c.least[seconds] <= a.short[seconds]:
		// Others' messages are acknowledged however full the hour is, and may have taken this node's short exchange.
		return max(room, free-lines-c.ahead[meter])
	case c.class == event.Notice && t.notices[seconds] > rounding:
		// Notices get half the hour between them, though the first always has its chance.
		return min(room, a.limit[meter]/2-t.notices[meter])
	case c.class == event.News && c.ahead == amount{}:
		return max(room, free-lines)
	case c.class == event.News:
		// Beyond the reserve, news would keep a held answer waiting for ever.
		return max(room, min(free-lines, a.reserve[meter]-t.news[meter]))
	}
	return room
}

const rounding = 1e-9

func (b *budget) fits(c claim, t tally) bool {
	a := b.allowance(c.lifted)
	for meter := range a.limit {
		free := min(a.limit[meter], b.lifted.limit[meter]-t.lifted[meter]) - t.all[meter]
		if c.class != event.News {
			free -= a.line[meter]
		}
		if meter == seconds {
			// Our radio acknowledges the next messages of the others who are writing, however full the hour is.
			free -= min(float64(max(c.active-1, 0))*4*a.ack, a.limit[meter]/7)
		}
		if c.worst[meter] > free+rounding || c.least[meter] > 0 && c.least[meter] > b.room(c, t, meter)+rounding {
			return false
		}
	}
	return true
}

func (b *budget) tally(c claim) (t tally) {
	for _, s := range b.spent {
		t.add(c, s, 1)
	}
	return t
}

// fitsAt returns when a claim first fits; zero if it never will.
func (b *budget) fitsAt(now time.Time, c claim) time.Time {
	t, at := b.tally(c), now
	for _, s := range b.spent {
		if b.fits(c, t) {
			return at
		}
		t.add(c, s, -1)
		at = latest(at, s.ends())
	}
	if b.fits(c, tally{}) {
		return at
	}
	// What is ahead of it has to go first, and end its own hour.
	if c.ahead = (amount{}); b.fits(c, tally{}) {
		return at.Add(time.Hour)
	}
	return time.Time{}
}

// left is how many such claims the hour still holds.
func (b *budget) left(c claim) int {
	t := b.tally(c)
	if !b.fits(c, t) {
		return 0
	}
	return int(min(b.room(c, t, packets), b.room(c, t, seconds)/max(c.least[seconds], 0.01)) + rounding)
}

// shares is the air that each node's answers have had.
func (b *budget) shares() map[radio.NodeID]float64 {
	shares := map[radio.NodeID]float64{}
	for _, s := range b.spent {
		if shares[s.Node] += 0; !s.News {
			shares[s.Node] += s.Air.Seconds()
		}
	}
	return shares
}
