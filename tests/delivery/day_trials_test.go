package delivery

import (
	"slices"
	"testing"
	"time"
)

// A trial measures what a whole day would blur. It has one person, the silent node and a fresh hour.
func trial(t *testing.T, c cast, seed uint64, name string, script func(d *day, p *person)) {
	d := play(t, c, plan{seed: seed, people: make([]personPlan, 1)}, func(d *day) {
		d.people[0].quiet = true
		d.pass(time.Minute)
		script(d, d.people[0])
	})
	show(d, name, nil)
}

// askUntilRun returns once the agent has the question, with ten seconds to go.
func askUntilRun(d *day, p *person, bytes int) *question {
	q := p.ask(questionPlan{bytes: bytes, thinking: 10 * time.Second})
	for range 30 {
		if d.await(nudgeAfter, func() bool { return len(q.runs) > 0 }); len(q.runs) > 0 {
			break
		}
		p.say(q.text(), 0, nil)
	}
	return q
}

// leave has the person walk off just before the answer, and stay away that long after it.
func leave(d *day, p *person, length time.Duration) (q *question, left time.Duration) {
	q = askUntilRun(d, p, answerSizes[d.plan.seed%uint64(len(answerSizes))])
	d.pass(9 * time.Second)
	p.setAway(true)
	left = d.now()
	d.pass(length)
	return q, left
}

// awayCost is the share of the budget that an absent node takes in the first hour, and in the dearest of the next two.
func awayCost(t *testing.T, c cast, seed uint64) (first, later float64) {
	trial(t, c, seed, "away for three hours", func(d *day, p *person) {
		_, left := leave(d, p, 3*time.Hour)
		budget := d.service.budget()
		share := func(hour time.Duration) (share float64) {
			s := span{left + hour*time.Hour, left + (hour+1)*time.Hour}
			if budget.AirLimit > 0 {
				share = airIn(d.sent, s).Seconds() / budget.AirLimit
			}
			if budget.PacketLimit > 0 {
				share = max(share, float64(len(within(d.handed, s)))/float64(budget.PacketLimit))
			}
			return share
		}
		first, later = share(0), max(share(1), share(2))
	})
	return first, later
}

// comeBack is the time to the first part: from the return of a person who stays
// silent or, if their radio sends a beacon, from when the base hears it.
func comeBack(t *testing.T, c cast, seed uint64, beacon bool) (took time.Duration) {
	trial(t, c, seed, map[bool]string{false: "back and silent", true: "back and heard"}[beacon], func(d *day, p *person) {
		q, _ := leave(d, p, p.dice.between(5*time.Minute, 90*time.Minute))
		p.setAway(false)
		begun := func() bool { return slices.Contains(q.have, true) }
		since := d.now()
		if beacon {
			since = beaconUntilHeard(d, p, begun)
		}
		took = never
		if d.await(time.Hour, begun); begun() {
			took = d.now() - since
		}
	})
	return took
}

func beaconUntilHeard(d *day, p *person, begun func() bool) (heard time.Duration) {
	before := d.beaconsHeard
	done := func() bool { return d.beaconsHeard > before || begun() }
	for range 30 {
		p.node.Beacon()
		if d.await(65*time.Second, done); done() {
			break
		}
	}
	return d.now()
}

// shortAnswers is how many one-packet answers someone gets who asks for an hour, each half a minute after the last.
func shortAnswers(t *testing.T, c cast, seed uint64) (whole int) {
	trial(t, c, seed, "short answers for an hour", func(d *day, p *person) {
		for end := d.now() + time.Hour; d.now() < end; d.pass(30 * time.Second) {
			q := askUntilRun(d, p, answerSizes[0])
			if d.await(end-d.now(), q.whole); q.whole() && d.now() <= end {
				whole++
			}
		}
	})
	return whole
}

// gainRelay is how many texts are shown for four parts, when the question came
// direct and the answer needs a relay. On odd seeds the way back stays direct.
func gainRelay(t *testing.T, c cast, seed uint64) (texts float64) {
	trial(t, c, seed, "the path gains a relay", func(d *day, p *person) {
		q := askUntilRun(d, p, 4*min(190, c.family.driver.MaxText-20))
		d.pass(9 * time.Second)
		d.setPath(1, int(1-seed%2))
		d.pass(patience)
		if texts = float64(len(p.screen)); !q.whole() {
			texts = unbounded
		}
	})
	return texts
}
