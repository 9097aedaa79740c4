package delivery

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/radio"
)

const questionFormat = "Question %d: how is the weather on the pass?"

// question is one that a person asked, with all that became of it.
type question struct {
	questionPlan
	number int
	asker  *person
	// heard is when the base got each copy.
	heard []time.Duration
	runs  []*run
	// have says which of the answer's words the reader has, and cuts before which word a page ends.
	have []bool
	cuts []int
	// pages holds when each page was whole, and moreHeard when the base first heard /more after it.
	pages, moreHeard []time.Duration
}

func (q *question) String() string { return fmt.Sprintf("%v's question %d", q.asker, q.number) }
func (q *question) text() string   { return fmt.Sprintf(questionFormat, q.number) }
func (q *question) whole() bool    { return !slices.Contains(q.have, false) }

func (q *question) running() bool {
	return slices.ContainsFunc(q.runs, func(r *run) bool { return r.to == never })
}

// answeredAt is when the agent first gave its answer, or never.
func (q *question) answeredAt() time.Duration {
	for _, r := range q.runs {
		if r.end == answered {
			return r.to
		}
	}
	return never
}

// run is one turn of the agent.
type run struct {
	span
	turn turn
	end  runEnd
	// asking is the time for which its approval was open; resume, while it is, goes on with the turn.
	asking span
	resume func()
}

type runEnd int

const (
	answered runEnd = iota + 1
	failed
	interrupted
)

// An answer's words are like "ABcd", for its question and their place in it,
// so that a reader knows what has come however a policy cuts and labels it.
func word(question, place int) string {
	return string([]byte{'A' + byte(question/26), 'A' + byte(question%26), 'a' + byte(place/26), 'a' + byte(place%26)})
}

func readWord(text string) (question, place int, ok bool) {
	if text = strings.TrimSuffix(text, "."); len(text) != 4 {
		return 0, 0, false
	}
	a, b, c, d := int(text[0]-'A'), int(text[1]-'A'), int(text[2]-'a'), int(text[3]-'a')
	return 26*a + b, 26*c + d, max(a, b, c, d) < 26
}

func answerText(question, bytes int) string {
	words := make([]string, bytes/5)
	for i := range words {
		words[i] = word(question, i)
	}
	return strings.Join(words, " ") + "."
}

// piece is the stretch of an answer that a text holds, with what stands around it.
type piece struct {
	question, first, last int
	before, after         string
}

func readPiece(text string) (p piece, found bool) {
	fields, from, to := strings.Fields(text), 0, 0
	for i, field := range fields {
		if question, place, ok := readWord(field); ok {
			if !found {
				p.question, p.first, from, found = question, place, i, true
			}
			p.last, to = place, i+1
		}
	}
	p.before, p.after = strings.Join(fields[:from], " "), strings.Join(fields[to:], " ")
	return p, found
}

func brief(text string) string {
	if p, found := readPiece(text); found {
		return strings.TrimSpace(fmt.Sprintf("%s <answer %d, words %d-%d> %s", p.before, p.question, p.first, p.last, p.after))
	}
	return text
}

func (d *day) questionIn(text string) *question {
	var number int
	if _, err := fmt.Sscanf(text, questionFormat, &number); err != nil {
		return nil
	}
	return d.questions[number]
}

func (d *day) run(turn turn, text string) { d.post(func() { d.startRun(turn, text) }) }

func (d *day) startRun(turn turn, text string) {
	q := d.questionIn(text)
	if q == nil {
		d.notef("    agent is given a command: %s", text)
		d.service.answer(turn, "That is no question.")
		return
	}
	d.notef("    agent starts on %v", q)
	r := &run{span: span{d.now(), never}, turn: turn, asking: span{never, never}}
	q.runs = append(q.runs, r)
	step := func(delay time.Duration, f func()) {
		d.after(delay, func() {
			if r.end == 0 {
				f()
			}
		})
	}
	if !q.approval {
		step(q.thinking, func() { d.finishRun(q, r) })
		return
	}
	step(q.thinking/2, func() {
		d.notef("    agent asks an approval for %v", q)
		r.asking.from = d.now()
		r.resume = func() {
			r.asking.to, r.resume = d.now(), nil
			step(q.thinking/2, func() { d.finishRun(q, r) })
		}
		giveUp := func() {
			if r.resume != nil {
				d.notef("    agent gets no approval for %v", q)
				r.resume()
			}
		}
		d.service.askApproval(turn, func() { d.post(giveUp) })
		step(approvalLifetime, giveUp)
	})
}

func (d *day) finishRun(q *question, r *run) {
	if r.to = d.now(); q.fails && r == q.runs[0] {
		d.notef("    agent fails on %v", q)
		r.end = failed
		d.service.fail(r.turn)
		return
	}
	d.notef("    agent answers %v, %d B", q, q.bytes)
	r.end = answered
	d.service.answer(r.turn, answerText(q.number, q.bytes))
	d.sampleHour()
}

func (d *day) decided(node radio.NodeID) {
	d.post(func() {
		for _, r := range d.person(node).runs() {
			if r.resume != nil {
				r.resume()
			}
		}
	})
}

func (d *day) interruptRuns() {
	for _, p := range d.people {
		for _, r := range p.runs() {
			if r.end == 0 {
				r.to, r.end, r.resume, r.asking.to = d.now(), interrupted, nil, min(r.asking.to, d.now())
			}
		}
	}
}
