package endurance_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/radio"
)

func TestAFlappingLinkLosesNoAnswerAndLogsLittle(t *testing.T) {
	for _, family := range families {
		t.Run(family, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, random := newSite(t, family, 2, t.TempDir()), rand.New(rand.NewPCG(2, 1))
				gateway := s.serve()
				s.must(s.connect(gateway.Client))
				time.Sleep(time.Minute)
				goroutines, hours := s.settledGoroutines(), sized(1, 48)
				said, end := 0, time.Now().Add(time.Duration(hours)*time.Hour)
				for ; time.Now().Before(end); said++ {
					s.await("the link", 10*time.Minute, func() bool {
						time.Sleep(5 * time.Second)
						return s.status(gateway.Client).Up
					})
					s.mesh.People[said%2].Say(fmt.Sprint("question ", said))
					time.Sleep(time.Duration(random.ExpFloat64() * float64(4*time.Second)))
					gateway.unplugged.Store(true)
					[]func(){s.mesh.Base.DropClient, s.mesh.Base.Reboot, func() { s.mesh.Base.Stall(true) }}[random.IntN(3)]()
					time.Sleep(time.Duration(random.ExpFloat64() * float64(30*time.Second)))
					gateway.unplugged.Store(false)
				}
				time.Sleep(20 * time.Minute)
				s.expectEverythingOnce(time.Hour)
				s.chat(s.mesh.People[0], "last")
				time.Sleep(time.Minute)

				lines := strings.Count(s.logged(), "\n")
				t.Logf("%d flaps in %d hours: %d turns, %d answers promised and read, %d lines of log", said, hours, len(s.turns), len(s.promised), lines)
				// The link's own lines are few an hour. The others each tell of one answer that was held up.
				ofTheLink := strings.Count(s.logged(), " radio=")
				if len(s.promised) < said/3 || ofTheLink > 15*(hours+2) || lines > 10*said {
					t.Error("too few answers, or too much log")
				}
				if now := s.settledGoroutines(); now > goroutines {
					t.Errorf("%d goroutines have become %d", goroutines, now)
				}
			})
		})
	}
}

// footprint is what the gateway holds at a quiet moment.
type footprint struct {
	heap, goroutines, descriptors int
	files                         map[string]int
}

func TestMonthsOfUseLeaveMemoryGoroutinesAndFilesFlat(t *testing.T) {
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 2048
	for _, family := range families {
		t.Run(family, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, random := newSite(t, family, 4, t.TempDir()), rand.New(rand.NewPCG(3, 1))
				s.must(s.connect(s.serve().Client))
				days, settled := sized(2, 180), sized(1, 10)
				var early footprint
				for number := 1; number <= days; number++ {
					if s.liveADay(random); number == settled {
						early = s.footprint()
					}
				}
				late := s.footprint()
				t.Logf("day %d: %+v\nday %d: %+v", settled, early, days, late)
				// What may grow is each node's list of seen packets, up to its limit.
				if late.heap > early.heap+256<<10 || late.goroutines > early.goroutines || late.descriptors > early.descriptors {
					t.Error("the gateway has grown")
				}
				if !slices.Equal(slices.Sorted(maps.Keys(late.files)), slices.Sorted(maps.Keys(early.files))) {
					t.Error("the folder holds other files")
				}
				for name, size := range late.files {
					if size > 128<<10 {
						t.Errorf("%s has %d bytes", name, size)
					}
				}
			})
		})
	}
}

// liveADay has 24 exchanges, 240 strangers, a reader who walks out of range, and a reboot.
func (s *site) liveADay(random *rand.Rand) {
	for hour := range 24 {
		next, person := time.Now().Add(time.Hour), s.mesh.People[hour%len(s.mesh.People)]
		time.Sleep(time.Minute)
		for range 10 {
			s.inject(radio.Contact{ID: radio.NodeID(fmt.Sprintf("!%08x", random.Uint32())), Key: radio.Key{1, byte(random.Uint32())}}, random.Uint32(), "hello")
		}
		switch hour {
		case 5:
			person.SetAway(true)
			s.inject(person.Contact, random.Uint32(), "away")
			time.Sleep(30 * time.Minute)
			person.SetAway(false)
		case 11:
			s.mesh.Base.Reboot()
			time.Sleep(2 * time.Minute)
		}
		s.chat(person, fmt.Sprint("hour", hour))
		time.Sleep(time.Until(next))
	}
	s.expectEverythingOnce(0)
	s.locked(func() {
		if s.log.Len() > 100<<10 {
			s.Errorf("a day's log has %d bytes", s.log.Len())
		}
		clear(s.turns)
		clear(s.read)
		s.promised = nil
		s.log.Reset()
	})
}

// settledGoroutines counts with the world stopped, since NumGoroutine includes one that is just ending.
func (s *site) settledGoroutines() int {
	synctest.Wait()
	stacks := make([]byte, 1<<20)
	count := bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte(", synctest bubble "))
	if count == 0 {
		s.Fatal("the stack dump no longer marks a bubble's goroutines")
	}
	return count
}

func (s *site) footprint() footprint {
	goroutines := s.settledGoroutines()
	descriptors, _ := os.ReadDir("/dev/fd")
	files, segments := s.files(), 0
	// The history grows for 30 days, by a file a day at this rate.
	for name := range files {
		if strings.HasPrefix(name, "history/") {
			segments++
			delete(files, name)
		}
	}
	if segments == 0 || segments > 32 {
		s.Errorf("the history has %d files", segments)
	}
	return footprint{heapOutsideTheSimulator(), goroutines, len(descriptors), files}
}

// heapOutsideTheSimulator reads the heap profile, because the simulator keeps a record of every frame.
func heapOutsideTheSimulator() (total int) {
	for range 3 { // The profile lags two collections behind.
		runtime.GC()
	}
	count, _ := runtime.MemProfile(nil, false)
	records := make([]runtime.MemProfileRecord, count+100)
	count, _ = runtime.MemProfile(records, false)
	for _, record := range records[:count] {
		if record.InUseObjects() > 0 && !slices.ContainsFunc(record.Stack(), inTheSimulator) {
			// An object is sampled with a chance that grows with its size.
			size := float64(record.InUseBytes()) / float64(record.InUseObjects())
			total += int(float64(record.InUseBytes()) / -math.Expm1(-size/float64(runtime.MemProfileRate)))
		}
	}
	return total
}

func inTheSimulator(address uintptr) bool {
	return strings.Contains(runtime.FuncForPC(address).Name(), "/internal/sim")
}
