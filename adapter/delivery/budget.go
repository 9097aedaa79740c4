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

// shareOf goes by the limit that it comes nearest.
func (a amount) shareOf(limit amount) float64 {
	return max(a[packets]/limit[packets], a[seconds]/limit[seconds])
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
	// Told is the time until which it told the node that the hour is used up.
	Told time.Time `json:"told_until,omitzero"`
}

func (s *Spending) amount() amount  { return amount{float64(s.Packets), s.Air.Seconds()} }
func (s *Spending) ends() time.Time { return s.At.Add(s.Tail + time.Hour) }

// allowance is what an hour holds. A meter that does not bind is infinite.
type allowance struct {
	limit amount
	// reserve is kept from answers: one node's slot, and the rest for news. mostKept bounds all that is kept.
	reserve, slot, mostKept amount
	// short is a message and its one-packet answer, and line the least that one of our own lines takes.
	short, line amount
	// acks is the air that our radio takes to acknowledge a burst of messages.
	acks float64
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
		short: amount{1, (short.Air + 2*short.AckAir).Seconds()},
		acks:  4 * short.AckAir.Seconds(),
	}
	a.reserve[seconds] = max(air/10, a.line[seconds])
	a.slot[seconds] = min(a.short[seconds], a.reserve[seconds])
	// On a slow preset a few short packets are more than a sixth.
	a.mostKept[seconds] = max(air/6, min(a.reserve[seconds]+3*a.short[seconds], air/3))
	if limits.MaxPerHour > 0 {
		a.limit[packets] = float64(limits.MaxPerHour)
	}
	if limits.MaxPerHour > 3 {
		a.reserve[packets], a.mostKept[packets] = math.Ceil(a.limit[packets]/10), math.Floor(a.limit[packets]/4)
		a.slot[packets], a.line[packets] = 1, 1
	}
	return a
}

// forAnswers is the air that the reserve leaves.
func (a allowance) forAnswers() float64 { return a.limit[seconds] - a.reserve[seconds] }

// claim is what one packet asks of the hour.
type claim struct {
	node  radio.NodeID
	class event.Class
	// tells says that it tells of the hour's end, and untold that the person would have to be told if it waited.
	tells, untold bool
	// fresh says that it has not been held, and overdue that the time that the person was given has come.
	fresh, overdue bool
	// unheard says that the node has not acknowledged the last packet.
	unheard, lifted bool
	// least is its cost if nothing is lost, and worst if the firmware uses every retransmission.
	least, worst amount
	// ahead is what the answers before it need: those that are held, and those that are going now.
	ahead, going amount
	slots        slots
	// acks is the air to leave for acknowledging what others write next.
	acks float64
}

// slots are the short packets kept so that each node can be told that the hour is used up.
// Those that are due are of the nodes that do not know it now, and of these the active ones have used the hour.
type slots struct{ all, due, active amount }

// tally is the spending that a claim has to fit beside.
type tally struct {
	all, lifted, news, notices, own amount
	// hourLines told of a whole hour. Each leaves the hour when its node needs the next, and so is that node's slot.
	hourLines float64
}

func (t *tally) add(c *claim, s *Spending, times float64) {
	if s.Lifted && !c.lifted {
		t.lifted.add(s.amount(), times)
		return
	}
	t.all.add(s.amount(), times)
	switch {
	case !s.Told.IsZero():
		if s.Told.Sub(s.At) >= time.Hour-lateAfter {
			t.hourLines += times
		}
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

func (b *budget) alerts(node radio.NodeID) int {
	return len(slices.DeleteFunc(slices.Clone(b.spent), func(s *Spending) bool { return !s.Alert || s.Node != node }))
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

// room is how much of a meter a claim may take if nothing is lost. The line that says that the hour is
// used up may take anything. All else leaves each node's slot, the share for news and what held answers
// wait for; but nobody is told that the hour is used up while more than mostKept of it is free.
func (b *budget) room(c claim, t tally, meter int) float64 {
	a := b.allowance(c.lifted)
	free, most := a.limit[meter]-t.all[meter]-c.going[meter], a.mostKept[meter]
	slots, due := min(c.slots.all[meter]-t.hourLines*a.slot[meter], most), min(c.slots.due[meter], most)
	forNews := max(a.reserve[meter]-a.slot[meter]-t.news[meter], 0)
	kept := min(max(slots, 0)+forNews, most) + c.ahead[meter]
	if c.untold {
		kept = min(kept, most)
	}
	switch room := free - kept; {
	case c.tells && c.unheard:
		return free - due
	case c.tells:
		return free
	case c.overdue:
		return max(room, free-min(c.slots.active[meter], most))
	case c.class == event.News && c.ahead == amount{}:
		return max(room, free-max(slots, due), min(free-due, forNews))
	case c.class == event.News:
		// Beyond its share, news would keep a held answer waiting for ever.
		return max(room, min(free-due, forNews))
	case c.class == event.Reply && c.fresh && t.own[seconds]+c.least[seconds] <= a.short[seconds]:
		// A node that has had nothing gets one short answer.
		return max(room, free-due+amount{0, a.slot[seconds]}[meter])
	case c.class == event.Notice && t.notices[seconds] > rounding:
		// Notices get half the hour between them, though the first always has its chance.
		return min(room, a.limit[meter]/2-t.notices[meter])
	default:
		return room
	}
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
			// Our radio acknowledges the others' messages however full the hour is.
			free -= c.acks
		}
		if c.worst[meter] > free+rounding || c.least[meter] > 0 && c.least[meter] > b.room(c, t, meter)+rounding {
			return false
		}
	}
	return true
}

func (b *budget) tally(c claim) (t tally) {
	for _, s := range b.spent {
		t.add(&c, s, 1)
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
		t.add(&c, s, -1)
		at = latest(at, s.ends())
	}
	if b.fits(c, tally{}) {
		return at
	}
	// What is ahead of it has to go first, and end its own hour.
	if c.ahead, c.going = (amount{}), (amount{}); b.fits(c, tally{}) {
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
