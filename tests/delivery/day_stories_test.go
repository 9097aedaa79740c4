package delivery

import (
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter/delivery"
)

// story is a day with no mesh: a test says what happened, and when.
type story struct {
	*day
	reader *person
}

// budgetOf is a service of which only the budget is asked.
type budgetOf struct {
	service
	packets int
}

func (b budgetOf) budget() delivery.Usage { return delivery.Usage{PacketLimit: b.packets} }
func (budgetOf) close()                   {}

func (s story) wait(minutes float64) { time.Sleep(time.Duration(minutes * float64(time.Minute))) }

// asks has the base hear a question of 40 words, and the agent start on it.
func (s story) asks() *question {
	q := s.reader.ask(questionPlan{bytes: 200})
	s.reader.wasHeard(q.text())
	s.runs(q)
	return q
}

func (s story) runs(q *question) {
	q.runs = append(q.runs, &run{span: span{s.now(), never}, asking: span{never, never}})
}

func (s story) ends(q *question, end runEnd) *question {
	last := q.runs[len(q.runs)-1]
	last.to, last.end = s.now(), end
	s.sampleHour()
	return q
}

func (s story) answered() *question { return s.ends(s.asks(), answered) }

// shows sends and shows a text in which <1> and <2> stand for the halves of q's answer.
func (s story) shows(text string, q *question) {
	if q != nil {
		all := answerText(q.number, q.bytes)
		text = strings.NewReplacer("<1>", all[:99], "<2>", all[100:]).Replace(text)
	}
	s.handed = append(s.handed, transmission{at: s.now(), to: s.reader.node.ID, text: text})
	s.sampleHour()
	s.reader.read(text)
	s.wait(0.01)
}

func (s story) usesUpTheHour() {
	for range 10 {
		s.shows("Chatter.", nil)
	}
}

func TestTheJudgeFindsEachMissAndNoOther(t *testing.T) {
	for name, c := range map[string]struct {
		tell func(s story)
		want []missKind
	}{
		"a prompt answer": {func(s story) { s.shows("<1> <2>", s.answered()) }, nil},
		"half an answer":  {func(s story) { s.shows("1/2 <1>", s.answered()) }, []missKind{missSilence, missLost, missSlow}},
		"half, but the reader walked off": {func(s story) {
			s.reader.walks = []span{{time.Minute, time.Hour}}
			s.shows("1/2 <1>", s.answered())
		}, []missKind{missLost}},
		"a cut answer whose rest never comes": {func(s story) {
			s.shows("<1> /more [cut]", s.answered())
			s.reader.wasHeard("/more")
		}, []missKind{missSilence, missLost, missSlow}},
		"late with no age": {func(s story) {
			q := s.answered()
			s.wait(12)
			s.shows("<1> <2>", q)
		}, []missKind{missNoAge, missSilence, missSlow}},
		"late with a wrong age": {func(s story) {
			q := s.answered()
			s.wait(12)
			s.shows("(3 min ago) <1> <2>", q)
		}, []missKind{missFalseReason, missSilence, missSlow}},
		"held for the hour, and said so once": {func(s story) {
			s.usesUpTheHour()
			first := s.answered()
			s.shows("Airtime used up. More in 12 min.", nil)
			s.wait(6)
			second := s.answered()
			s.wait(6)
			s.shows("(12 min ago) <1> <2>", first)
			s.shows("(6 min ago) An earlier message follows.", nil)
			s.shows("<1> <2>", second)
		}, nil},
		"used up, on a fresh hour": {func(s story) {
			q := s.answered()
			s.shows("Airtime used up. More in 12 min.", nil)
			s.wait(12)
			s.shows("(12 min ago) <1> <2>", q)
		}, []missKind{missFalseReason, missSilence, missSlow}},
		"more is promised and does not come": {func(s story) {
			s.usesUpTheHour()
			q := s.answered()
			s.shows("Airtime used up. More in 2 min.", nil)
			s.wait(30)
			s.shows("(30 min ago) <1> <2>", q)
		}, []missKind{missFalseReason, missSilence}},
		"a slow agent, and said so": {func(s story) {
			q := s.asks()
			q.thinking = 5 * time.Minute
			s.shows("Still working.", nil)
			s.wait(5)
			s.shows("<1> <2>", s.ends(q, answered))
		}, nil},
		"a failure, and said so": {func(s story) {
			s.ends(s.asks(), failed).fails = true
			s.shows("The agent failed.", nil)
		}, nil},
		"reasons with no ground": {func(s story) {
			s.shows("<1> <2>", s.answered())
			s.wait(10)
			s.shows("Still working. The agent failed. The agent was interrupted. Not run: no. Airtime is low. An answer expired.", nil)
		}, slices.Repeat([]missKind{missFalseReason}, 6)},
		"expired, and said so": {func(s story) {
			s.reader.walks = []span{{time.Second, 25 * time.Hour}}
			s.answered()
			s.wait(25 * 60)
			s.shows("An answer expired.", nil)
		}, nil},
		"a resend that runs": {func(s story) {
			q := s.answered()
			s.runs(q)
			s.shows("<1> <2>", s.ends(q, answered))
		}, []missKind{missTwice}},
		"one answer's part in another's gap": {func(s story) {
			first, second := s.answered(), s.answered()
			s.shows("1/2 <1>", first)
			s.shows("2/2 <2>", second)
			s.shows("1/2 <1>", second)
			s.shows("2/2 <2>", first)
		}, []missKind{missMisfiled}},
	} {
		idle := cast{meshtasticFamily, meshtasticFamily.rows[0], meshtasticFamily.peers[0]}
		var got []missKind
		play(t, idle, plan{people: make([]personPlan, 1)}, func(d *day) {
			d.service.close()
			d.service, d.people[0].quiet = budgetOf{packets: 12}, true
			d.people[0].setAway(true)
			c.tell(story{d, d.people[0]})
			for _, m := range d.judge().misses {
				got = append(got, m.kind)
			}
		})
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: the judge found %q, want %q", name, got, c.want)
		}
	}
}
