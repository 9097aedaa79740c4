package endurance_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

// The folders in testdata/format1 stand for users' folders, and are never edited. The first release's binary
// wrote them, against this site's mesh and with max_chunks 3, and was killed at 19:30 on 4 January 2027:
//
//	ada   has part 1 of a cut answer, and a notice waits
//	bob   was paired, and has part 1 of an answer
//	cleo  is listed, and was forgotten
//	dan   has asked for a part again
//	eve   has a question open
//	finn  has not heard that his turn failed
func TestAFolderOfTheFirstReleaseOpensWithAllThatItMeant(t *testing.T) {
	hours := map[string][2]float64{"meshtastic": {13, 1.595}, "meshcore": {15, 0.851}}
	for _, family := range families {
		t.Run(family, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "data")
			if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "format1", family))); err != nil {
				t.Fatal(err)
			}
			synctest.Test(t, func(t *testing.T) {
				time.Sleep(time.Until(time.Date(2027, 1, 4, 19, 35, 0, 0, time.UTC)))
				s := newSite(t, family, 6, dir)
				people := s.mesh.People
				ada, bob, cleo, dan, eve, finn := people[0], people[1], people[2], people[3], people[4], people[5]
				s.settings["allowed_nodes"] = []radio.NodeID{ada.ID, cleo.ID, dan.ID, eve.ID, finn.ID}
				s.settings["notify_nodes"], s.settings["chunk_bytes"] = ada.ID, 100
				reads := func(person *sim.Node, want ...string) {
					t.Helper()
					time.Sleep(45 * time.Second)
					s.locked(func() {
						if got := s.read[person.ID]; !slices.Equal(got, want) {
							t.Errorf("read %q, want %q", got, want)
						}
						delete(s.read, person.ID)
					})
				}

				gateway := s.serve()
				s.must(s.connect(gateway.Client))
				// The first packet may have been charged already.
				if used, was := s.status(gateway.Client).Budget, hours[family]; math.Abs(float64(used.PacketsUsed)-was[0]-0.5) > 0.5 || used.AirUsed < was[1]-0.001 {
					t.Errorf("the hour has %d packets and %.3f s, and had %v", used.PacketsUsed, used.AirUsed, was)
				}
				reads(ada, "2/3 (4 min ago) Step 2 of the north route follows the marked path. Step 3 of",
					"3/3 the north route follows the marked path. /more [cut]", "(4 min ago) 1/2 of the tank is left.")
				reads(bob, "2/3 (4 min ago) Step 2 of the south route follows the marked path.", "3/3 Step 3 of the south route follows the marked path.")
				reads(dan, "(4 min ago) 2/3 Step 2 of the east route follows the marked path.")
				reads(eve, "The agent was interrupted. It may have done part. Ask again.")
				reads(finn, "(4 min ago) The agent failed. Send it again.")

				s.inject(ada.Contact, 10, "/more")
				reads(ada, "1/2 Step 4 of the north route follows the marked path.", "2/2 Step 5 of the north route follows the marked path.")
				s.inject(bob.Contact, 10, "/resend 1")
				reads(bob, "1/3 Step 1 of the south route follows the marked path.")

				// The question that was open may still be answered, so the next has a code.
				s.inject(eve.Contact, 10, "wait for more tidying")
				turn := <-gateway.waiting
				_, err := gateway.AskApproval(t.Context(), rpc.AskApproval{Node: turn.Node, Turn: turn.Turn, Question: "ls", Command: "ls"})
				s.must(err)
				s.await("a question with a code", time.Minute, func() (coded bool) {
					s.locked(func() { coded = regexp.MustCompile(`/approve \d`).MatchString(fmt.Sprint(s.read[eve.ID])) })
					return coded
				})

				// A packet that was seen, a forgotten node, and another key under a pinned id.
				s.inject(ada.Contact, 1, "wait for north")
				s.inject(cleo.Contact, 10, "hello again")
				want := map[string]int{"seen_before": 1, "not_allowed": 1}
				if family == "meshtastic" {
					s.inject(radio.Contact{ID: dan.ID, Key: cleo.Key}, 10, "it is me")
					want["key_changed"] = 1
				}
				reads(cleo)
				if drops := s.status(gateway.Client).Drops; fmt.Sprint(drops) != fmt.Sprint(want) {
					t.Errorf("dropped %v, want %v", drops, want)
				}
				s.chat(bob, "paired")
			})
		})
	}
}
