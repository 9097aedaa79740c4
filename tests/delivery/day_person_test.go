package delivery

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/internal/sim"
)

const (
	// A person acts after nudgeAfter with nothing new on the screen, and gives up after giveUpAfter.
	nudgeAfter  = 2 * time.Minute
	giveUpAfter = 6 * time.Minute
	resends     = 2
	cutMark     = "/more [cut]"
)

// person knows only what their phone shows. The rest of the record is the judge's.
type person struct {
	personPlan
	day   *day
	dice  dice
	index int
	node  *sim.Node
	// toldToWait is when the airtime was said to be back.
	toldToWait time.Duration
	// lastSaid keeps two texts from being typed at one instant.
	lastSaid time.Duration
	// waitingOn is the question that holds up next.
	waitingOn *question
	next      func()
	// quiet people say nothing but what a trial has them say.
	quiet bool

	questions []*question
	screen    []shown
	// commands is when the base heard each.
	commands []transmission
	hour     []fullness
}

// shown is a text on a person's screen.
type shown struct {
	at   time.Duration
	text string
	// of is the question whose answer it holds a piece of, if any; fresh says that some of it is new.
	of *question
	piece
	fresh bool
	lines []line
}

type fullness struct {
	at    time.Duration
	share float64
}

func newPerson(d *day, index int) *person {
	return &person{
		personPlan: d.plan.people[index], day: d, index: index,
		dice: newDice(d.plan.seed, 2+uint64(index)), node: d.site.mesh.People[index],
	}
}

func (p *person) String() string {
	if p == nil {
		return "the silent node"
	}
	return fmt.Sprint("P", p.index+1)
}

func (p *person) begin() {
	for _, walk := range p.walks {
		p.day.at(walk.from, func() { p.setAway(true) })
		p.day.at(walk.to, func() { p.setAway(false) })
	}
	p.nextBurst(p.bursts)
}

func (p *person) setAway(away bool) {
	p.day.notef("-- %v is %s", p, map[bool]string{true: "out of range", false: "back in range"}[away])
	p.node.SetAway(away)
}

func (p *person) inRange(s span) bool { return !slices.ContainsFunc(p.walks, s.overlaps) }

func (p *person) nextBurst(bursts []burst) {
	if len(bursts) > 0 {
		p.day.at(bursts[0].at, func() { p.nextQuestion(bursts[0].questions, bursts[1:]) })
	}
}

func (p *person) nextQuestion(plans []questionPlan, later []burst) {
	if len(plans) == 0 {
		p.nextBurst(later)
		return
	}
	p.day.after(plans[0].typing, func() {
		next := func() { p.nextQuestion(plans[1:], later) }
		switch now := p.day.now(); {
		case now > dayLength:
		case plans[0].patient && now < p.toldToWait:
			next()
		case len(plans) > 1 && plans[1].hasty:
			p.ask(plans[0])
			next()
		default:
			q := p.ask(plans[0])
			p.waitingOn, p.next = q, next
			p.day.after(giveUpAfter, func() { p.moveOn(q) })
		}
	})
}

func (p *person) moveOn(from *question) {
	if from != nil && p.waitingOn == from {
		p.waitingOn = nil
		p.next()
	}
}

func (p *person) ask(plan questionPlan) *question {
	q := &question{questionPlan: plan, number: len(p.day.questions), asker: p, have: make([]bool, plan.bytes/5)}
	p.day.questions, p.questions = append(p.day.questions, q), append(p.questions, q)
	p.say(q.text(), resends, func() bool { return !slices.Contains(q.have, true) })
	p.watch(q, p.day.now(), p.day.now())
	return q
}

// say sends a text again while the phone shows no acknowledgement and it is still wanted.
func (p *person) say(text string, resends int, wanted func() bool) {
	if wait := p.lastSaid + 5*time.Second - p.day.now(); wait > 0 {
		p.day.after(wait, func() { p.say(text, resends, wanted) })
		return
	}
	p.lastSaid = p.day.now()
	p.day.notef("%v says: %s", p, text)
	delivered := p.node.SayTracked(text)
	// About when the phone itself gives up.
	p.day.after(40*time.Second+12*p.day.site.mesh.Airtime(80), func() {
		if resends > 0 && !p.quiet && wanted() && !delivered() {
			p.say(text, resends-1, wanted)
		}
	})
}

// react says something in the time that it takes to read and type.
func (p *person) react(text string, wanted func() bool) {
	p.day.after(p.dice.between(8*time.Second, 25*time.Second), func() {
		if !p.quiet && wanted() {
			p.say(text, resends, wanted)
		}
	})
}

// untilNews is wanted until anything more is shown.
func (p *person) untilNews() func() bool {
	before := len(p.screen)
	return func() bool { return len(p.screen) == before }
}

// watch nudges the gateway whenever nothing has come for two minutes.
func (p *person) watch(q *question, asked, since time.Duration) {
	p.day.at(since+nudgeAfter, func() {
		now, last := p.day.now(), since
		if len(p.screen) > 0 {
			last = max(last, p.screen[len(p.screen)-1].at)
		}
		switch {
		case p.quiet || q.whole() || now >= asked+giveUpAfter || now < p.toldToWait || q != p.questions[len(p.questions)-1]:
			return
		case last > since:
			p.watch(q, asked, last)
			return
		case p.dice.chance(0.4):
			p.say("/ping", 1, p.untilNews())
		case slices.Contains(q.have, true):
			p.say("/more", 1, p.untilNews())
		default:
			p.say(q.text(), 1, p.untilNews())
		}
		p.watch(q, asked, now)
	})
}

func (p *person) read(text string) {
	d := p.day
	d.notef("%v reads: %s", p, brief(text))
	s := shown{at: d.now(), text: text}
	var found bool
	if s.piece, found = readPiece(text); found {
		s.of = d.questions[s.question]
	}
	s.lines = readLines(s.before + " " + s.after)
	if s.of != nil && s.of.asker == p {
		s.fresh = p.readAnswer(s.of, s.piece)
	}
	repeated := slices.ContainsFunc(p.screen[max(0, len(p.screen)-3):], func(old shown) bool {
		return old.text == text && s.at-old.at < nudgeAfter
	})
	p.screen = append(p.screen, s)
	if !repeated && d.now() < dayLength {
		for _, l := range s.lines {
			p.heed(l, strings.Contains(text, "/urgent"))
		}
	}
}

func (p *person) readAnswer(q *question, got piece) (fresh bool) {
	for i := got.first; i <= got.last; i++ {
		fresh, q.have[i] = fresh || !q.have[i], true
	}
	if strings.Contains(got.after, cutMark) && !slices.Contains(q.cuts, got.last+1) {
		q.cuts = append(q.cuts, got.last+1)
	}
	page, end := len(q.pages), len(q.have)
	if page < len(q.cuts) {
		end = q.cuts[page]
	}
	if !fresh || slices.Contains(q.have[:end], false) {
		return fresh
	}
	q.pages = append(q.pages, p.day.now())
	if q.whole() {
		p.moveOn(q)
	} else if q == p.questions[len(p.questions)-1] {
		p.react("/more", func() bool { return !slices.Contains(q.have[end:], true) })
	}
	return fresh
}

func (p *person) heed(l line, namesUrgent bool) {
	switch q := p.waitingOn; l.kind {
	case lineApproval:
		reply := strings.TrimSpace("/approve " + l.code)
		if p.dice.chance(0.2) {
			reply = "/deny"
		}
		p.react(reply, p.untilNews())
	case lineUsedUp:
		p.toldToWait = p.day.now() + l.length
		if namesUrgent && p.dice.chance(0.15) {
			p.toldToWait = 0
			p.react("/urgent", p.untilNews())
		}
	case lineFailed, lineInterrupted, lineNotRun:
		if q != nil && p.dice.chance(0.7) {
			p.react(q.text(), func() bool { return !slices.Contains(q.have, true) })
		}
	}
}

// wasHeard takes /more for the answer of which a page was last read to its end.
func (p *person) wasHeard(text string) {
	now := p.day.now()
	if q := p.day.questionIn(text); q != nil {
		q.heard = append(q.heard, now)
		return
	}
	p.commands = append(p.commands, transmission{at: now, text: text})
	for _, s := range slices.Backward(p.screen) {
		if q := s.of; q != nil && s.fresh {
			if text == "/more" && !q.whole() && len(q.moreHeard) < len(q.pages) {
				q.moreHeard = append(q.moreHeard, now)
			}
			return
		}
	}
}

func (p *person) runs() (runs []*run) {
	for _, q := range p.questions {
		runs = append(runs, q.runs...)
	}
	return runs
}

// owed reports that the agent has answered, and that the reader lacks a page which they asked for.
func (q *question) owed(at time.Duration) bool {
	for page, asked := range append([]time.Duration{q.answeredAt()}, q.moreHeard...) {
		if asked <= at && (page >= len(q.pages) || q.pages[page] > at) {
			return true
		}
	}
	return false
}

// bytesOwed is what is missing of the oldest answer that can still be kept.
func (p *person) bytesOwed() (bytes int) {
	now := p.day.now()
	for _, q := range p.questions {
		if len(q.pages) <= len(q.moreHeard) && q.owed(now) && now-q.answeredAt() < keptFor {
			for _, has := range q.have {
				if !has {
					bytes += 5
				}
			}
			return bytes
		}
	}
	return 0
}
