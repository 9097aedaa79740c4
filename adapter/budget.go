package adapter

import (
	"math"
	"slices"
	"time"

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

// spending is one packet, or one acknowledgement that our radio sent by itself.
type spending struct {
	At   time.Time    `json:"at"`
	Node radio.NodeID `json:"node"`
	// Packets is 1 or, for an acknowledgement, 0.
	Packets int           `json:"packets"`
	Air     time.Duration `json:"air_ns"`
	// Tail is how long after At the firmware may still be transmitting it.
	Tail   time.Duration `json:"tail_ns,omitempty"`
	Notice bool          `json:"notice,omitempty"`
}

func (s *spending) amount() amount  { return amount{float64(s.Packets), s.Air.Seconds()} }
func (s *spending) ends() time.Time { return s.At.Add(s.Tail + time.Hour) }

// budget is the rolling hour.
type budget struct {
	spent   []*spending
	unsaved bool
	saving  alarm
}

func (b *budget) spend(s *spending) {
	b.spent, b.unsaved = append(b.current(time.Now()), s), true
}

func (b *budget) refund(s *spending) {
	b.spent = slices.DeleteFunc(b.spent, func(other *spending) bool { return other == s })
	b.unsaved = true
}

func (b *budget) current(now time.Time) []*spending {
	b.spent = slices.DeleteFunc(b.spent, func(s *spending) bool { return !s.ends().After(now) })
	return b.spent
}

// allowance is what an hour holds. A meter that does not bind is infinite.
type allowance struct {
	limit amount
	// reserve is kept for the lines that explain a silence.
	reserve amount
	// shared says that there are other nodes to leave room for.
	shared bool
}

// ceiling is how full the hour may be after a packet of that class.
func (a allowance) ceiling(c class) amount {
	ceiling := a.limit
	switch c {
	case classNews:
	case classLine:
		// So that /ping can say why nothing else comes, and cannot use up the reserve.
		ceiling.add(a.reserve, -0.5)
	default:
		ceiling.add(a.reserve, -1)
	}
	return ceiling
}

// claim is what a text asks of the hour.
type claim struct {
	node  radio.NodeID
	class class
	// promised says that its share was checked when its text was queued, so only the limit may stop it.
	promised bool
	// least is its cost if nothing is lost, and worst if the firmware uses every retransmission.
	least, worst amount
}

// tally is what a claim has to fit beside.
type tally struct{ all, own, notices amount }

func (t *tally) add(c claim, s *spending, times float64) {
	t.all.add(s.amount(), times)
	if s.Node == c.node {
		t.own.add(s.amount(), times)
	}
	if s.Notice {
		t.notices.add(s.amount(), times)
	}
}

func (a allowance) fits(c claim, t tally) bool {
	const rounding = 1e-9
	for meter, ceiling := range a.ceiling(c.class) {
		free := ceiling - t.all[meter] + rounding
		// A node may hold twice what it leaves: two thirds alone, less as others draw.
		greedy := a.shared && c.class != classNews && t.own[meter] > 2*(free-c.least[meter])
		// Notices get half the hour between them, though the first always has its chance.
		looping := c.class == classNotice && t.notices[meter] > rounding && t.notices[meter]+c.least[meter] > ceiling/2
		if c.worst[meter] > free || !c.promised && (greedy || looping) {
			return false
		}
	}
	return true
}

// fitsAt returns when a claim first fits beside what is spent and promised; zero if it never will.
func (b *budget) fitsAt(a allowance, c claim, promised []*spending, now time.Time) time.Time {
	var t tally
	for _, s := range slices.Concat(b.current(now), promised) {
		t.add(c, s, 1)
	}
	at := now
	for _, s := range b.spent {
		if a.fits(c, t) {
			return at
		}
		t.add(c, s, -1)
		at = latest(at, s.ends())
	}
	if a.fits(c, t) {
		return at
	}
	return time.Time{}
}

func unlimited() amount { return amount{math.Inf(1), math.Inf(1)} }
