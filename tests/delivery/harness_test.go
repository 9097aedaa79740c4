// Package delivery measures how soon and how surely answers cross a simulated
// mesh, in virtual time. docs/delivery.md gives the method.
package delivery

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/internal/gateway/link"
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

// A policy is one way to get an answer to a reader.
type policy interface {
	name() string
	// attach connects to the base radio. The question arrives after it returns.
	attach(t *testing.T, base link.Config, reader radio.Contact) sender
}

// A sender serves one question, so each answer starts with the hour's budget whole.
type sender interface {
	// answer may return at once, and must return when ctx ends.
	answer(ctx context.Context, text string)
	close()
}

// A family is a kind of radio with the policies that run on it.
type family struct {
	sim    string
	driver radio.Driver
	peers  []policy
	rows   []row
	// targets apply to every row.
	targets []target
}

type row struct {
	name string
	sim.Conditions
	targets []target
}

// measure plays conversations, each on a mesh with a seed of its own.
func measure(t *testing.T, f family, r row, p policy, seed uint64, answers int) (c cell) {
	for conversation := uint64(0); len(c.answers) < answers; conversation++ {
		synctest.Test(t, func(t *testing.T) {
			mesh, err := sim.New(sim.Options{Radio: f.sim, Seed: seed<<32 + conversation, Conditions: r.Conditions})
			if err != nil {
				t.Fatal(err)
			}
			defer mesh.Close()
			base := link.Config{
				Endpoint: link.Endpoint{Driver: f.driver},
				Dial:     func(context.Context, link.Endpoint) (io.ReadWriteCloser, error) { return mesh.Base.Connect(), nil },
				Log:      slog.New(slog.DiscardHandler),
			}
			for turn := range answersPerConversation {
				c.answers = append(c.answers, exchange(t, mesh, p.attach(t, base, mesh.People[0].Contact), turn))
			}
		})
	}
	return c
}

func exchange(t *testing.T, mesh *sim.Mesh, s sender, turn int) outcome {
	defer s.close()
	ask(t, mesh, fmt.Sprintf("Question %d: how is the weather on the pass?", turn))
	drain(mesh.People[0])

	words, start := answerWords(turn), time.Now()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	s.answer(ctx, strings.Join(words, " ")+".")
	<-ctx.Done()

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
