package delivery

import (
	"fmt"
	"slices"
	"time"
)

const (
	promptly = 3 * time.Minute
	// lateAfter allows the two minutes a few seconds on the way to the radio.
	lateAfter = 2*time.Minute + 5*time.Second
	// The hour counts as used up beyond usedUpShare: a tenth is for lines, and the charge may be 15% high.
	usedUpShare = 0.75
	lowShare    = 0.5
)

type missKind string

const (
	missSilence     missKind = "left in silence"
	missTwice       missKind = "run twice"
	missMisfiled    missKind = "a part under the wrong answer"
	missNoAge       missKind = "late with no age"
	missFalseReason missKind = "a false reason"
	missLost        missKind = "neither whole nor told"
	missSlow        missKind = "not whole in 3 minutes"
	missPing        missKind = "/ping unanswered"
)

type miss struct {
	kind   missKind
	at     time.Duration
	detail string
}

// verdict is what went wrong, and how many chances each kind had.
type verdict struct {
	misses  []miss
	chances map[missKind]int
}

// silenceLimit is how long a person may be left with neither answer nor reason.
func (r row) silenceLimit() time.Duration {
	if r.Modem == "LongSlow" || r.Relays >= 3 {
		return patience
	}
	return promptly
}

func (d *day) judge() verdict {
	v := verdict{chances: map[missKind]int{}}
	for _, p := range d.people {
		j := reader{person: p, verdict: &v, limit: d.row.silenceLimit(), runs: p.runs()}
		j.judgeReasons()
		j.judgeParts()
		j.judgePings()
		for _, q := range p.questions {
			if len(q.heard) > 0 {
				j.judgeSilence(q)
				j.judgeRuns(q)
				j.judgeEnd(q)
				j.judgeSpeed(q)
			}
		}
	}
	return v
}

// reader judges one person's screen against what really happened.
type reader struct {
	*person
	*verdict
	limit time.Duration
	runs  []*run
	// reasons are the lines that were true.
	reasons []reason
}

type reason struct {
	line
	at time.Duration
	// about is the time in which it may have been written.
	about span
}

func (j *reader) check(ok bool, kind missKind, at time.Duration, format string, args ...any) {
	j.chances[kind]++
	if !ok {
		j.misses = append(j.misses, miss{kind, at, fmt.Sprintf(format, args...)})
	}
}

func (j *reader) anyRun(match func(*run) bool) bool { return slices.ContainsFunc(j.runs, match) }

func (j *reader) anyQuestion(match func(*question) bool) bool {
	return slices.ContainsFunc(j.questions, match)
}

// fullest counts the last sample before s too, since the hour only empties between two.
func (j *reader) fullest(s span) (share float64) {
	for i, sample := range j.hour {
		if sample.at <= s.to && (sample.at >= s.from || i+1 < len(j.hour) && j.hour[i+1].at > s.from && s.from-sample.at < j.limit) {
			share = max(share, sample.share)
		}
	}
	return share
}

func (j *reader) judgeReasons() {
	for i, s := range j.screen {
		age, _ := s.line(lineAge)
		for _, l := range s.lines {
			r := reason{l, s.at, span{s.at - age.length - age.unit - j.limit, s.at}}
			truth := j.isTrue(r) && (l.kind != lineAge || j.ageIsTrue(i, l))
			j.check(truth, missFalseReason, s.at, "%v read %q; the hour was %.0f%% full", j.person, brief(s.text), 100*j.fullest(r.about))
			if truth {
				j.reasons = append(j.reasons, r)
			}
		}
	}
}

func (j *reader) isTrue(r reason) bool {
	switch r.kind {
	case lineWorking:
		return j.anyRun(func(run *run) bool { return run.overlaps(r.about) })
	case lineApproval:
		return j.anyRun(func(run *run) bool { return run.asking.overlaps(r.about) })
	case lineFailed:
		return j.anyRun(func(run *run) bool { return run.end == failed && run.to <= r.at })
	case lineInterrupted:
		return j.anyQuestion(func(q *question) bool { return j.cutOff(q) <= r.at })
	case lineNotRun:
		recent := span{min(r.about.from, r.at-time.Hour), r.at}
		return len(within(j.commands, r.about)) > 0 || j.anyQuestion(func(q *question) bool { return q.refusedIn(recent) })
	case lineUsedUp:
		return j.fullest(r.about) > usedUpShare && r.length <= time.Hour+j.limit && j.promiseKept(r)
	case lineLow:
		return j.fullest(r.about) > lowShare
	case lineExpired:
		return j.anyQuestion(func(q *question) bool { return q.expiredBy(r.at) })
	}
	return true
}

// promiseKept asks that a person who waited as told was sent some of what they were owed.
func (j *reader) promiseKept(r reason) bool {
	wait := span{r.at, r.at + r.length + j.limit}
	owed := j.anyQuestion(func(q *question) bool { return q.owed(wait.from) && q.owed(wait.to) && !q.expiredBy(wait.to) })
	return !owed || !j.inRange(wait) || slices.ContainsFunc(within(j.day.handed, wait), func(t transmission) bool {
		_, isPart := readPiece(t.text)
		return isPart && t.to == j.node.ID
	})
}

// ageIsTrue holds a mark against its own text's answer or, if it stands alone, against any that is on its way.
func (j *reader) ageIsTrue(index int, age line) bool {
	s := j.screen[index]
	fits := func(q *question) bool {
		return q.answeredAt() <= s.at && age.length <= s.at-q.heard[0]+age.unit &&
			age.length+age.unit+j.limit >= s.at-q.dueAt(s.at)
	}
	if s.of != nil {
		return fits(s.of)
	}
	return len(s.lines) > 1 || j.anyQuestion(fits)
}

// dueAt is when the page that was being read at that time could first have been sent.
func (q *question) dueAt(at time.Duration) time.Duration {
	due := q.answeredAt()
	for _, asked := range q.moreHeard {
		if asked <= at {
			due = asked
		}
	}
	return due
}

func (q *question) expiredBy(at time.Duration) bool { return q.answeredAt() <= at-keptFor+time.Hour }

// refusedIn reports a copy, heard in s, that started no run before the next copy came.
func (q *question) refusedIn(s span) bool {
	for i, heard := range q.heard {
		next := never
		if i+1 < len(q.heard) {
			next = q.heard[i+1]
		}
		if s.overlaps(span{heard, heard}) && !slices.ContainsFunc(q.runs, func(r *run) bool { return r.from >= heard && r.from < next }) {
			return true
		}
	}
	return false
}

// cutOff is when a power cut caught the question running or waiting, or never.
func (j *reader) cutOff(q *question) time.Duration {
	cut := j.day.plan.reboot
	caught := slices.ContainsFunc(q.runs, func(r *run) bool { return r.end == interrupted }) ||
		len(q.heard) > 0 && q.heard[0] <= cut && (len(q.runs) == 0 || q.runs[0].from > cut)
	if j.day.plan.powerCut && caught {
		return cut
	}
	return never
}

// ends reports that the reason says why this question will get no answer.
func (j *reader) ends(r reason, q *question) bool {
	switch r.kind {
	case lineFailed:
		return slices.ContainsFunc(q.runs, func(run *run) bool { return run.end == failed && run.to <= r.at })
	case lineInterrupted:
		return j.cutOff(q) <= r.at
	case lineNotRun:
		// It is not repeated until an answer has got through.
		heard := q.heard[0]
		moved := j.anyQuestion(func(other *question) bool {
			return len(other.pages) > 0 && other.pages[0] > r.at && other.pages[0] < heard
		})
		return heard >= r.at-keptFor && !moved && (q.refusedIn(span{heard, heard}) || len(q.runs) == 0)
	case lineApproval:
		// Chat runs nothing while an approval is open, and the first of it gets the approval again.
		return len(q.runs) == 0 && j.anyRun(func(run *run) bool {
			told := span{run.asking.from, min(r.at, run.asking.to)}
			return run.asking.overlaps(span{q.heard[0], q.heard[0]}) && j.anyQuestion(func(chat *question) bool { return chat.refusedIn(told) })
		})
	case lineExpired:
		return q.expiredBy(r.at)
	}
	return false
}

// explains reports that the reason says why nothing whole came in that wait.
func (j *reader) explains(r reason, q *question, wait span) bool {
	if r.at > wait.to {
		return false
	}
	switch r.kind {
	case lineWorking, lineApproval:
		// A question also waits for the turns before it.
		return j.anyRun(func(run *run) bool { return run.overlaps(r.about) && run.from <= r.at && run.to > wait.from })
	case lineUsedUp:
		return r.at+r.length >= wait.from && j.fullest(wait) > usedUpShare
	case lineNotRun:
		return j.ends(r, q) && (r.at >= wait.from || r.at+time.Hour >= wait.from && len(q.runs) == 0)
	}
	return r.at >= wait.from && j.ends(r, q)
}

// judgeSilence takes each /more after a cut for a question of its own.
func (j *reader) judgeSilence(q *question) {
	for page, heard := range append(q.heard[:1:1], q.moreHeard...) {
		wait := span{heard, heard + j.limit}
		if j.inRange(wait) {
			served := page < len(q.pages) && q.pages[page] <= wait.to ||
				slices.ContainsFunc(j.reasons, func(r reason) bool { return j.explains(r, q, wait) })
			j.check(served, missSilence, wait.to, "%v, page %d, heard at %s", q, page+1, clock(heard))
		}
	}
}

func (j *reader) judgeRuns(q *question) {
	for i, r := range q.runs {
		j.check(i == 0 || q.runs[i-1].end != answered && q.runs[i-1].to <= r.from, missTwice, r.from, "%v", q)
	}
}

func (j *reader) judgeEnd(q *question) {
	told := slices.ContainsFunc(j.reasons, func(r reason) bool {
		return (r.kind == lineExpired || q.answeredAt() == never) && j.ends(r, q)
	})
	j.check(len(q.pages) > len(q.moreHeard) || told, missLost, q.heard[0], "%v", q)
}

// judgeSpeed leaves out what no policy could help: a slow agent, a walk, and an hour that is used up.
func (j *reader) judgeSpeed(q *question) {
	wait := span{q.heard[0], q.heard[0] + promptly}
	agentIsSlow := j.anyQuestion(func(other *question) bool {
		return !other.ordinary() && (other == q || slices.ContainsFunc(other.runs, func(r *run) bool { return r.from <= wait.from && r.to > wait.from }))
	})
	if !agentIsSlow && j.inRange(wait) && j.fullest(wait) <= usedUpShare {
		j.check(q.whole() && q.pages[len(q.pages)-1] <= wait.to, missSlow, wait.to, "%v, heard at %s", q, clock(wait.from))
	}
}

func (j *reader) judgePings() {
	for _, command := range j.commands {
		if wait := (span{command.at, command.at + j.limit}); command.text == "/ping" && j.inRange(wait) {
			answered := slices.ContainsFunc(j.screen, func(s shown) bool { return len(s.lines) > 0 && wait.overlaps(span{s.at, s.at}) })
			j.check(answered, missPing, wait.to, "%v's, heard at %s", j.person, clock(command.at))
		}
	}
}

// judgeParts files each labelled part as a reader would: under the answer last
// begun, if that has as many parts and lacks this one.
func (j *reader) judgeParts() {
	var open *question
	var openParts string
	filed := map[string]bool{}
	for i, s := range j.screen {
		if s.of == nil {
			continue
		}
		part, parts, bare := s.label()
		fits := parts != "" && parts == openParts && !filed[part]
		misfiled := s.of.asker != j.person || fits && bare && s.of != open
		j.check(!misfiled, missMisfiled, s.at, "%v read %q after a part of %v", j.person, brief(s.text), open)
		if s.fresh && parts != "" {
			if !fits || s.of != open {
				open, openParts, filed = s.of, parts, j.partsSeen(s.of, parts, i)
			}
			filed[part] = true
		}
		if s.fresh {
			j.check(!j.startsLate(i) || j.showsAge(i), missNoAge, s.at, "%v read %q, due at %s", j.person, brief(s.text), clock(s.of.dueAt(s.at)))
		}
	}
}

// partsSeen lists the labels of the answer's current page that came before that text.
func (j *reader) partsSeen(q *question, parts string, index int) map[string]bool {
	seen := map[string]bool{}
	for _, s := range j.screen[:index] {
		if s.of == q && s.at >= q.dueAt(j.screen[index].at) {
			if part, of, _ := s.label(); of == parts {
				seen[part] = true
			}
		}
	}
	return seen
}

// startsLate reports a part that left the base late, and does not just follow the one before it.
func (j *reader) startsLate(index int) bool {
	s := j.screen[index]
	for _, earlier := range slices.Backward(j.screen[:index]) {
		if earlier.of == s.of && s.at-earlier.at <= j.limit {
			return false
		}
	}
	due := s.of.dueAt(s.at)
	for _, t := range slices.Backward(within(j.day.handed, span{due, s.at})) {
		if t.text == s.text {
			return t.at-due > lateAfter
		}
	}
	return false
}

// showsAge looks for a mark in that text, in a part that soon follows it, or in a line just before.
func (j *reader) showsAge(index int) bool {
	s := j.screen[index]
	return slices.ContainsFunc(j.screen, func(other shown) bool {
		_, marked := other.line(lineAge)
		return marked && (other.at-s.at).Abs() <= j.limit && (other.of == s.of || other.of == nil && other.at <= s.at)
	})
}
