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
			var shown sync.Map
			mesh := f.newMesh(t, sim.Options{
				Seed: seed<<32 + conversation, Conditions: r.Conditions,
				OnReceived: func(text sim.Text) { shown.Store(text.Text, true) },
			})
			defer mesh.Close()
			at := site{mesh: mesh, driver: f.driver, readerHas: func(text string) bool {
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
	ask(t, mesh, fmt.Sprintf(questionFormat, number))
	drain(mesh.People[0])

	words, start := answerWords(number), time.Now()
	if len(turns) > 0 {
		s.answer(<-turns, strings.Join(words, " ")+".")
	}
	time.Sleep(patience)

	result := read(words, start, drain(mesh.People[0]))
	for _, burst := range mesh.Base.Bursts() {
		if !burst.Start.Before(start) {
			result.air += burst.Air
		}
	}
	return result
}

// ask repeats the question, as a person would, until it has crossed the mesh.
func ask(t *testing.T, mesh *sim.Mesh, question string) {
	time.Sleep(thinking)
	drain(mesh.Base)
	for range 100 {
		mesh.People[0].Say(question)
		select {
		case <-mesh.Base.Received():
			time.Sleep(thinking)
			return
		case <-time.After(2 * time.Minute):
		}
	}
	t.Fatal("the question never arrived")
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
