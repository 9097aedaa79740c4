// Package delivery measures how soon and how surely answers cross a simulated
// mesh, in virtual time. docs/delivery.md gives the method.
package delivery

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/radio"
)

const (
	answersPerConversation = 6
	// thinking lets the question's own acknowledgements die down.
	thinking = time.Minute
	patience = 10 * time.Minute
)

var answerSizes = []int{120, 380, 760}

// measure plays conversations, each on a mesh with a seed of its own.
func measure(t *testing.T, f family, r row, p policy, seed uint64, answers int) (c cell) {
	for conversation := uint64(0); len(c.answers) < answers; conversation++ {
		synctest.Test(t, func(t *testing.T) {
			info := f.describe(t, r.Modem)
			var shown sync.Map
			mesh := f.newMesh(t, sim.Options{
				Seed: seed<<32 + conversation, Conditions: r.Conditions,
				OnReceived: func(text sim.Text) { shown.Store(text.Text, true) },
			})
			defer mesh.Close()
			at := site{mesh: mesh, info: info, driver: f.driver, readerHas: func(text string) bool {
				_, has := shown.Load(text)
				return has
			}}
			for number := range answersPerConversation {
				c.answers = append(c.answers, exchange(t, p, at, number))
			}
		})
	}
	return c
}

// inbox is an agent that leaves its turns to the caller.
type inbox chan turn

func (i inbox) run(turn turn, _ string) { i <- turn }
func (inbox) decided(radio.NodeID)      {}

// exchange starts the policy anew, so each answer has the hour's budget whole.
func exchange(t *testing.T, p policy, at site, number int) outcome {
	mesh, turns := at.mesh, make(inbox, 100)
	at.disk, at.agent = &memoryDisk{}, turns
	s := p.start(t, at)
	defer s.close()
	turn := ask(t, mesh, turns, fmt.Sprintf(questionFormat, number))
	drain(mesh.People[0])

	words, start := answerWords(number), time.Now()
	s.answer(turn, strings.Join(words, " ")+".")

	result := read(words, start, watchScreen(mesh.People[0], words))
	for _, burst := range mesh.Base.Bursts() {
		if !burst.Start.Before(start) {
			result.air += burst.Air
		}
	}
	return result
}

// ask repeats the question, as a person would, until it has reached the agent.
func ask(t *testing.T, mesh *sim.Mesh, turns inbox, question string) turn {
	time.Sleep(thinking)
	for range 100 {
		mesh.People[0].Say(question)
		select {
		case turn := <-turns:
			time.Sleep(thinking)
			return turn
		case <-time.After(2 * time.Minute):
		}
	}
	t.Fatal("the question never arrived")
	return turn{}
}

// watchScreen is all that a reader is shown in time. One who has read up to a cut asks for the rest.
func watchScreen(reader *sim.Node, words []string) (shown []sim.Text) {
	var askMore <-chan time.Time
	for timeout := time.After(patience); ; {
		select {
		case text := <-reader.Received():
			if shown = append(shown, text); !stopsAtCut(shown, words) {
				askMore = nil
			} else if askMore == nil {
				askMore = time.After(5 * time.Second)
			}
		case <-askMore:
			reader.Say("/more")
			askMore = time.After(time.Minute)
		case <-timeout:
			return shown
		}
	}
}

// stopsAtCut reports that the first word which is missing follows a cut.
func stopsAtCut(shown []sim.Text, words []string) bool {
	has := func(wanted string) bool {
		return slices.ContainsFunc(shown, func(text sim.Text) bool { return strings.Contains(text.Text, wanted) })
	}
	if !has(cutMark) {
		return false
	}
	missing := slices.IndexFunc(words, func(word string) bool { return !has(word) })
	return missing > 0 && has(words[missing-1]+" "+cutMark)
}

func drain(node *sim.Node) (texts []sim.Text) {
	for len(node.Received()) > 0 {
		texts = append(texts, <-node.Received())
	}
	return texts
}

// answerWords are all different and five bytes apart, so the reader can tell
// what has arrived however a policy cuts and labels it.
func answerWords(turn int) []string {
	words := make([]string, answerSizes[turn%len(answerSizes)]/5)
	for i := range words {
		words[i] = fmt.Sprintf("%c%03d", 'a'+turn, i)
	}
	return words
}

// read judges an answer by what the reader's radio showed.
func read(words []string, start time.Time, shown []sim.Text) outcome {
	result := outcome{wholeAfter: never}
	have, furthest := map[int]bool{}, -1
	for _, text := range shown {
		before, last := len(have), -1
		for word := range strings.FieldsSeq(text.Text) {
			if i, found := slices.BinarySearch(words, strings.TrimSuffix(word, ".")); found {
				have[i], last = true, i
			}
		}
		switch {
		case last < 0: // a notice
		case len(have) == before:
			result.copies++
		case last < furthest:
			result.late++
		}
		furthest = max(furthest, last)
		if len(have) == len(words) {
			result.wholeAfter = min(result.wholeAfter, text.At.Sub(start))
		}
	}
	return result
}
