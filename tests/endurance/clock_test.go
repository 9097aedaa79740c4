package endurance_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/rpc"
)

const (
	day  = 24 * time.Hour
	year = 366 * day
)

func (s *site) status(gateway *rpc.Client) (status adapter.Status) {
	result, err := gateway.Status(s.Context())
	s.must(err)
	s.must(json.Unmarshal(result.JSON, &status))
	return status
}

// Each bubble's clock starts in 2000, so two runs on one folder can be given any two dates.
func TestAClockThatJumpsYearsBetweenRunsLosesNothingAndBlocksNothing(t *testing.T) {
	for _, family := range families {
		for name, clocks := range map[string][2]time.Duration{"forward": {0, 27 * year}, "back": {27 * year, 0}, "back an hour": {year, year - time.Hour}} {
			t.Run(fmt.Sprint(family, "/", name), func(t *testing.T) {
				dir := t.TempDir()
				run := func(clock time.Duration, story func(*site, *virtual)) {
					synctest.Test(t, func(t *testing.T) {
						time.Sleep(clock)
						s := newSite(t, family, 1, dir)
						gateway := s.serve()
						s.must(s.connect(gateway.Client))
						story(s, gateway)
					})
				}
				var kept []answer
				var spent float64
				run(clocks[0], func(s *site, gateway *virtual) {
					time.Sleep(time.Minute)
					s.mesh.People[0].SetAway(true)
					s.inject(s.mesh.People[0].Contact, 1, "before")
					time.Sleep(15 * time.Minute)
					if kept, spent = s.owed(), s.status(gateway.Client).Budget.AirUsed; len(kept) != 1 || spent == 0 {
						s.Fatalf("kept %v and spent %v s", kept, spent)
					}
				})
				run(clocks[1], func(s *site, gateway *virtual) {
					if now := s.status(gateway.Client).Budget.AirUsed; now < spent {
						s.Errorf("the hour's count fell from %v s to %v s", spent, now)
					}
					s.locked(func() { s.promised = kept })
					s.expectEverythingOnce(time.Minute)
					s.inject(s.mesh.People[0].Contact, 1, "before")
					s.chat(s.mesh.People[0], "after")
					if s.ran("before") > 0 {
						s.Error("a packet from before the jump ran again")
					}
					time.Sleep(65 * time.Minute)
					if left := s.status(gateway.Client).Budget.AirUsed; left > 0 {
						s.Errorf("%v s are still counted after an hour", left)
					}
				})
			})
		}
	}
}
