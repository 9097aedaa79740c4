package endurance_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"radio-dm-gateway/rpc"
)

// The sites run side by side because each mostly waits out the radio's gaps.
func TestAKillAtAnyPointDamagesNothingRunsNothingTwiceAndLosesNoAnswer(t *testing.T) {
	t.Parallel()
	var sites sync.WaitGroup
	for i := range sized(4, 20) {
		family := families[i%2]
		sites.Go(func() {
			t.Run(fmt.Sprint(family, i/2), func(t *testing.T) {
				killOften(newSite(t, family, 3, onDisk(t)), rand.New(rand.NewPCG(uint64(i), 1)), sized(4, 50))
			})
		})
	}
	sites.Wait()
}

// onDisk avoids the temporary folder, which may be in memory.
func onDisk(t *testing.T) string {
	const parent = "../../bin"
	if err := os.MkdirAll(parent, 0o755); err != nil {
		t.Fatal(err)
	}
	dir, err := os.MkdirTemp(parent, "endurance-") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func killOften(s *site, random *rand.Rand, kills int) {
	// The first exchange pins a key, and shows that the site works at all.
	gateway := s.spawn()
	s.must(s.connect(gateway.Client))
	s.chat(s.mesh.People[0], "first")
	s.must(gateway.Close())

	say := func(number int) {
		s.inject(s.mesh.People[number%len(s.mesh.People)].Contact, uint32(number), fmt.Sprintf("question %d", number))
	}
	midWrite, said := 0, 0
	for range kills {
		// Half the delays are under a millisecond, which is where a save is under way.
		delay := time.Duration(random.ExpFloat64() * random.ExpFloat64() * float64(2*time.Millisecond))
		step := []string{"launched", "said", "said", handedOver, handedOver, queued, written, received}[random.IntN(8)]
		if len(s.owed()) > 6 {
			step, delay = received, 100*delay
		} else if step == "launched" {
			delay *= 10
		}
		gateway := s.spawn()
		kill := sync.OnceFunc(func() { time.AfterFunc(delay, func() { _ = gateway.Kill() }) })
		unreached := time.AfterFunc(10*time.Second, kill)
		s.locked(func() {
			s.happened = func(reached string) {
				if reached == step {
					kill()
				}
			}
		})
		s.note("launched", func() {})
		err := s.connect(gateway.Client)
		if refusal, refused := errors.AsType[*rpc.Error](err); refused {
			s.Fatalf("the folder does not open after a kill: %v", refusal)
		}
		if err == nil {
			time.Sleep(100 * time.Millisecond) // Sooner, a message might count as the radio's backlog.
			said++
			// The last packets come again, as they do when an acknowledgement is lost.
			for number := max(1, said-3); number <= said; number++ {
				say(number)
			}
			s.note("said", func() {})
		}
		<-gateway.Done()
		unreached.Stop()
		if err := gateway.Close(); err == nil || err.Error() != "signal: killed" {
			s.Fatalf("the gateway ended with %v", err)
		}
		if _, found := s.files()["replacement.tmp"]; found {
			midWrite++
		}
	}

	s.locked(func() { s.happened = nil })
	gateway = s.spawn()
	s.must(s.connect(gateway.Client))
	time.Sleep(time.Second)
	for number := 1; number <= said; number++ {
		say(number)
	}
	s.expectEverythingOnce(5 * time.Minute)
	s.chat(s.mesh.People[0], "last")
	s.expectEverythingOnce(5 * time.Minute)
	s.locked(func() {
		s.Logf("%d kills, %d inside a write; %d messages, %d turns, %d answers promised and read", kills, midWrite, said+2, len(s.turns), len(s.promised))
	})
}
