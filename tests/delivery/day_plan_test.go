package delivery

import (
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	dayLength        = 8 * time.Hour
	approvalCommand  = "systemctl restart weather"
	approvalLifetime = 5 * time.Minute
	slowAgent        = time.Minute
)

// A plan is all of a day that does not depend on the policy. Its times count from the day's start.
type plan struct {
	seed uint64
	// people are those who speak; one more allowed node never does.
	people []personPlan
	paths  []path
	reboot time.Duration
	// powerCut restarts the gateway with its radio.
	powerCut bool
}

type personPlan struct {
	bursts []burst
	walks  []span
}

type burst struct {
	at        time.Duration
	questions []questionPlan
}

type span struct{ from, to time.Duration }

func (s span) overlaps(other span) bool { return s.from <= other.to && other.from <= s.to }

type path struct {
	at        time.Duration
	out, back int
}

type questionPlan struct {
	bytes    int
	thinking time.Duration
	// fails is for the first run only.
	fails, approval bool
	// typing is the time from the last answer to this question; hasty does not wait for that answer.
	typing time.Duration
	hasty  bool
	// patient is left unasked by someone who has been told to wait for airtime.
	patient bool
}

// ordinary says that the agent itself is no reason to wait.
func (q questionPlan) ordinary() bool { return !q.fails && !q.approval && q.thinking < slowAgent }

type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) chance(share float64) bool { return d.Float64() < share }

func (d dice) between(least, most time.Duration) time.Duration {
	return least + time.Duration(d.Int64N(int64(most-least)))
}

// otherRelays is where a row's path goes when it changes: a short one gains a relay, a long one loses one.
func otherRelays(relays int) int {
	if relays < 2 {
		return relays + 1
	}
	return relays - 1
}

// planDay gives any six days running each number of people, with and without a power cut.
func planDay(seed uint64, relays int) plan {
	d := newDice(seed, 1)
	p := plan{seed: seed, reboot: d.between(0, dayLength), powerCut: seed%2 == 1}
	for range 1 + seed%3 {
		p.people = append(p.people, planPerson(d))
	}
	other := otherRelays(relays)
	changes := []path{{out: other, back: other}, {out: other, back: relays}, {out: relays, back: other}}
	for at := d.between(0, 3*time.Hour); at < dayLength; at += d.between(time.Hour, 3*time.Hour) {
		change := changes[d.IntN(len(changes))]
		change.at = at
		at += d.between(10*time.Minute, 45*time.Minute)
		p.paths = append(p.paths, change, path{at, relays, relays})
	}
	return p
}

func planPerson(d dice) (p personPlan) {
	for at := d.between(0, 20*time.Minute); at < dayLength; at += d.between(2*time.Minute, 20*time.Minute) {
		b := burst{at: at}
		for range 1 + d.IntN(5) {
			q := planQuestion(d)
			b.questions = append(b.questions, q)
			at += q.typing + q.thinking + time.Minute
		}
		p.bursts = append(p.bursts, b)
	}
	for at := d.between(0, 4*time.Hour); at < dayLength; at += d.between(time.Hour, 4*time.Hour) {
		walk := span{at, at + d.between(5*time.Minute, 90*time.Minute)}
		p.walks, at = append(p.walks, walk), walk.to
	}
	return p
}

func planQuestion(d dice) questionPlan {
	q := questionPlan{
		bytes: answerSizes[d.IntN(len(answerSizes))], thinking: d.between(time.Second, 30*time.Second),
		fails: d.chance(0.04), approval: d.chance(0.06),
		typing: d.between(20*time.Second, 90*time.Second), hasty: d.chance(0.1), patient: d.chance(0.5),
	}
	if d.chance(0.05) {
		q.thinking = d.between(slowAgent, 6*time.Minute)
	}
	return q
}

func clock(at time.Duration) string {
	return fmt.Sprintf("%d:%02d:%04.1f", at/time.Hour, at/time.Minute%60, (at % time.Minute).Truncate(100*time.Millisecond).Seconds())
}
