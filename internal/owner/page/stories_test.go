package page_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/internal/owner/ownertest"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic/wire"
)

type story struct {
	name       string
	play       func(r *rig)
	cause, fix string
	// state is the first node's. where is the part of the page that explains, if not its top.
	state, where string
	// later are the history's cause and fix, where they differ.
	later []string
}

var stories = []story{
	{name: "hour used", cause: "allowance is used up", fix: "max_per_hour", state: "hour used up", later: []string{"allowance for this hour is used up", "max_per_hour"}, play: func(r *rig) {
		r.restart(map[string]any{"max_per_hour": 3})
		r.answer(r.asks(r.Person, "one"), 4)
		time.Sleep(3 * time.Minute)
	}},
	{name: "just out of range", cause: "out of range", fix: "Move the radio", state: "not acknowledging", play: func(r *rig) {
		r.restart(map[string]any{"delivery": "timed"})
		turn := r.asks(r.Person, "one")
		r.Person.SetAway(true)
		r.answer(turn, 4)
		time.Sleep(time.Minute)
	}},
	{name: "long out of range", cause: "out of range", fix: "Move the radio", state: "out of range", play: func(r *rig) {
		turn := r.asks(r.Person, "one")
		r.Person.SetAway(true)
		r.answer(turn, 4)
		time.Sleep(17 * time.Minute)
	}},
	{name: "answer expired", cause: "kept for 24 hours and could not be delivered", fix: "Ask again", play: func(r *rig) {
		turn := r.asks(r.Person, "one")
		r.Person.SetAway(true)
		r.answer(turn, 1)
		time.Sleep(25 * time.Hour)
	}},
	{name: "agent failed", cause: "The agent failed", fix: "host's log", state: "unanswered", play: func(r *rig) {
		r.answer(r.asks(r.Person, "one"), 1)
		time.Sleep(time.Minute)
		turn := r.asks(r.Person, "two")
		r.running.Rules.EndTurn(turn.Node, turn.Turn, true)
		time.Sleep(time.Minute)
	}},
	{name: "no reply", cause: "finished with no reply", fix: "host's log", state: "unanswered", play: func(r *rig) {
		turn := r.asks(r.Person, "one")
		r.running.Rules.EndTurn(turn.Node, turn.Turn, false)
		time.Sleep(time.Minute)
	}},
	{name: "agent stuck", cause: "The agent is slow", fix: "/stop", state: "busy", play: func(r *rig) {
		r.asks(r.Person, "one")
		time.Sleep(12 * time.Minute)
	}},
	{name: "host refused", cause: "host refused it", fix: "host's log", state: "refused", play: func(r *rig) {
		r.refuses.Store(true)
		r.says(r.Person, "one")
	}},
	{name: "interrupted", cause: "stopped during the turn", fix: "send the message again", state: "unanswered", play: func(r *rig) {
		r.asks(r.Person, "one")
		r.restart(nil)
		time.Sleep(time.Minute)
	}},
	{name: "approval open", cause: "the person's approval", fix: "/approve", state: "waiting for approval", later: []string{"the person's approval", "send the message again"}, play: func(r *rig) {
		r.askApproval(r.asks(r.Person, "one"), "ls")
		time.Sleep(time.Minute)
	}},
	{name: "approval expired", cause: "The question expired", fix: "answer the question sooner", where: "timeline", state: "idle", play: func(r *rig) {
		turn := r.asks(r.Person, "one")
		r.askApproval(turn, "ls")
		time.Sleep(5*time.Minute + time.Second)
		r.answer(turn, 1)
		time.Sleep(time.Minute)
	}},
	{name: "chat during a question", cause: "while a question was open", fix: "then send it again", play: func(r *rig) {
		r.askApproval(r.asks(r.Person, "one"), "ls")
		time.Sleep(10 * time.Second)
		r.says(r.Person, "two")
	}},
	{name: "queue full", cause: "Too many of this node's messages", fix: "/stop", play: func(r *rig) {
		for i := range 7 {
			r.says(r.Person, fmt.Sprint(i))
		}
	}},
	{name: "link down", cause: "The link is down", fix: "power", state: "waiting for the link", later: []string{"The link went down", "power"}, play: func(r *rig) {
		turn := r.asks(r.Person, "one")
		r.unplug()
		r.answer(turn, 2)
		time.Sleep(time.Minute)
	}},
	{name: "radio hangs", cause: "the radio", fix: "power", later: []string{"The link went down", "power"}, play: func(r *rig) {
		r.off.Store(true)
		r.Mesh.Base.Stall(true)
		time.Sleep(time.Minute)
	}},
	{name: "delayed", cause: "waited over ten minutes", fix: "Send it again", state: "refused", play: func(r *rig) {
		r.unplug()
		r.says(r.Person, "one")
		time.Sleep(15 * time.Minute)
		r.off.Store(false)
		time.Sleep(3 * time.Minute)
	}},
	{name: "radio off at the start", cause: "the radio cannot be reached", fix: "doctor", play: func(r *rig) {
		r.off.Store(true)
		r.restart(nil)
	}},
	{name: "damaged pins", cause: "pins.json", fix: "doctor", play: func(r *rig) {
		r.stop()
		r.Must(os.WriteFile(filepath.Join(r.Home.DataDir(), "pins.json"), []byte("{"), 0o600))
		r.restart(nil)
	}},
	{name: "gateway stopped", cause: "No gateway is running", fix: "Start the agent's host", play: (*rig).stop},
	{name: "paused", cause: "lent out until Sun 2 Jan", fix: "pause 0", later: []string{"lent out", "pause 0"}, play: func(r *rig) {
		time.Sleep(time.Until(time.Date(2000, 1, 1, 23, 0, 0, 0, time.Local)))
		r.running.Link.Pause(24 * time.Hour)
	}},
	{name: "pair has the radio", cause: "no agent", fix: "Let that command finish", later: []string{"The pair command took the radio, with no agent", "Start the agent's host"}, play: func(r *rig) {
		r.command = "pair"
		r.restart(nil)
	}},
	{name: "nobody allowed", cause: "No node is allowed", fix: "radio-dm-gateway pair", later: []string{"No message from an allowed node", "radio-dm-gateway pair"}, play: func(r *rig) {
		r.restart(map[string]any{"allowed_nodes": ""})
	}},
	{name: "stranger", cause: "is not allowed, so its message", fix: "radio-dm-gateway pair", later: []string{"Any other node's is not recorded", "radio-dm-gateway pair"}, play: func(r *rig) {
		r.says(r.Mesh.People[1], "one")
	}},
	{name: "node was reset", cause: "could not be read as its own", fix: "nodes trust", state: "refused", later: []string{"did not use the key", "radio-dm-gateway pair"}, play: func(r *rig) {
		r.Person.Meshtastic().Rekey()
		r.Person.Meshtastic().Announce()
		time.Sleep(10 * time.Second)
		r.says(r.Person, "one")
	}},
	{name: "base was reset", cause: "base radio has a new key", fix: "Delete the base", play: func(r *rig) {
		r.answer(r.asks(r.Person, "one"), 1)
		time.Sleep(time.Minute)
		r.Mesh.Base.Meshtastic().Rekey()
		r.restart(nil)
		r.says(r.Person, "two")
	}},
	{name: "wrong key on the node", cause: "holds another key", fix: "Delete the base", state: "has a wrong key", play: func(r *rig) {
		turn := r.asks(r.Person, "one")
		base, _ := strconv.ParseUint(string(r.Mesh.Base.ID[1:]), 16, 32)
		own, _ := strconv.ParseUint(string(r.Person.ID[1:]), 16, 32)
		contact := &wire.Contact{Number: uint32(base), User: &wire.User{PublicKey: r.Mesh.People[1].Key[:]}}
		admin, _ := proto.Marshal(&wire.Admin{Body: &wire.Admin_AddContact{AddContact: contact}})
		r.Person.Meshtastic().Submit(&wire.Packet{To: uint32(own), Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_ADMIN, Payload: admin}}})
		r.answer(turn, 1)
		time.Sleep(time.Minute)
	}},
	{name: "auto-reply loop", cause: "faster than a person", fix: "automatic replies", state: "paused", play: func(r *rig) {
		r.restart(map[string]any{"airtime_percent": 10})
		for round := range 9 {
			r.Person.Say(fmt.Sprint("private ", round))
			if time.Sleep(500 * time.Millisecond); len(r.turns) > 0 {
				r.answer(<-r.turns, 1)
				<-r.Person.Received()
			}
		}
	}},
	{name: "transmitter off", cause: "The radio refused", fix: "doctor", state: "radio refuses", play: func(r *rig) {
		turn := r.asks(r.Person, "one")
		r.Mesh.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.LoRa.TxEnabled = false })
		r.answer(turn, 1)
		time.Sleep(10 * time.Minute)
	}},
	{name: "duty cycle", cause: "region's duty cycle", fix: "faster preset", state: "duty cycle used up", play: func(r *rig) {
		const onePercentRegion = 15
		r.Mesh.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.LoRa.Region = onePercentRegion })
		r.restart(nil)
		turn := r.asks(r.Person, "one")
		for range 400 {
			r.Mesh.Base.Meshtastic().Submit(&wire.Packet{To: wire.Broadcast, Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: 256, Payload: make([]byte, 200)}}})
			time.Sleep(time.Second)
		}
		r.answer(turn, 1)
		time.Sleep(time.Minute)
	}},
	{name: "disk broken", cause: "cannot", fix: "writable", play: func(r *rig) {
		r.Must(os.WriteFile(filepath.Join(r.Home.DataDir(), "seen"), nil, 0o600))
		turn := r.asks(r.Person, "one")
		r.askApproval(turn, "ls")
		r.answer(turn, 1)
		time.Sleep(time.Minute)
	}},
}

func play(t *testing.T, options sim.Options, allowed int, test func(*rig)) {
	ownertest.Virtual(t, options, func(base *ownertest.Rig) {
		r := newRig(base, base.Mesh.People[:allowed])
		r.restart(nil)
		test(r)
	})
}

func (r *rig) expect(what, text string, wanted ...string) {
	r.Helper()
	for _, words := range wanted {
		if !strings.Contains(text, words) {
			r.Errorf("%s lacks %q:\n%s", what, words, text)
		}
	}
	for _, words := range []string{"private", "deadline exceeded", "dial unix", "EOF"} {
		if strings.Contains(text, words) {
			r.Errorf("%s has %q:\n%s", what, words, text)
		}
	}
}

func TestEachSilenceHasItsCauseAndCure(t *testing.T) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			play(t, sim.Options{People: 2}, 1, func(r *rig) {
				s.play(r)
				now, wanted := r.look(), []string{s.cause, s.fix}
				if s.where == "" {
					s.where = "alerts"
					r.expect("the top of the page", fmt.Sprint(now.Findings), wanted...)
				}
				if blamed := strings.Contains(fmt.Sprint(now.Findings), "out of range"); blamed != strings.Contains(s.name, "out of range") && s.name != "answer expired" {
					t.Errorf("range is wrongly blamed or spared: %v", now.Findings)
				}
				r.expect("the page", r.show(map[string][]string{s.where: wanted}), wanted...)
				if s.state != "" && now.Nodes[0].State != s.state {
					t.Errorf("the node is %q, not %q", now.Nodes[0].State, s.state)
				}
				if len(now.Nodes) > 0 && now.Nodes[0].Name != "Person 1" {
					t.Errorf("the node is named %q", now.Nodes[0].Name)
				}
				if s.later != nil {
					wanted = s.later
				}
				r.expect("the history", r.nextDay(), wanted...)
			})
		})
	}
}

func TestAWholeAnswerShowsItsOwnPartsAndRaisesNothing(t *testing.T) {
	ownertest.Families(t, func(t *testing.T, options sim.Options) {
		play(t, options, 1, func(r *rig) {
			turn := r.asks(r.Person, "question, long enough that no MeshCore radio could doubt it")
			time.Sleep(time.Minute) // The line that says so is no part of the answer.
			r.answer(turn, 3)
			time.Sleep(time.Minute)
			r.Person.Say("/ping" + strings.Repeat(" ", 55))
			time.Sleep(time.Minute)
			now := r.look()
			x, figures := now.Nodes[0].Latest, now.History.Figures
			if len(now.Findings) > 0 || x.Outcome != "delivered" || x.Parts < 3 || x.Arrived != x.Parts || x.Tries != x.Parts || x.AgentSeconds != 64 {
				t.Errorf("%v\n%+v", now.Findings, x)
			}
			if ping := now.History.Exchanges[1]; ping.Outcome != "delivered" || figures.Answers != 1 || figures.Whole != 1 || figures.Median > 15 || figures.Air == 0 {
				t.Errorf("%+v\n%+v", figures, ping)
			}
		})
	})
}

func TestAnAnswerThatWaitedOverARestartSaysWhyItWasLate(t *testing.T) {
	play(t, sim.Options{People: 1}, 1, func(r *rig) {
		turn := r.asks(r.Person, "one")
		r.unplug()
		r.answer(turn, 2)
		time.Sleep(10 * time.Minute)
		r.off.Store(false)
		r.restart(nil)
		time.Sleep(time.Minute)
		r.expect("the history", r.nextDay(), "DELIVERED  Answer delivered after 10 min: 2 parts", "It had to wait: The radio is not connected.", "1 of 1 answer arrived whole")
	})
}

func TestTrustEndsTheAdviceToTrust(t *testing.T) {
	play(t, sim.Options{People: 2}, 1, func(r *rig) {
		r.restart(map[string]any{"allowed_nodes": string(r.Person.ID)})
		r.answer(r.asks(r.Person, "first"), 1)
		time.Sleep(time.Minute)
		reset := r.Person.Meshtastic().Rekey()
		r.Person.Meshtastic().Announce()
		time.Sleep(10 * time.Second)
		r.says(r.Person, "one")
		r.says(r.Mesh.People[1], "one")
		for _, node := range []string{fmt.Sprintf("%s=%s", reset.ID, reset.Key), string(r.Mesh.People[1].ID)} {
			_, err := r.running.Rules.Trust(node)
			r.Must(err)
		}
		time.Sleep(time.Minute)
		if now := r.look(); len(now.Findings)+len(now.Gateway.RecentDrops) > 0 {
			t.Error(now.Findings, now.Gateway.RecentDrops)
		}
	})
}

func TestAmongFortyNodesTheOneThatIsAskedComesFirst(t *testing.T) {
	play(t, sim.Options{People: 40}, 40, func(r *rig) {
		asked := r.Mesh.People[26]
		r.askApproval(r.asks(asked, "one"), "ls")
		r.answer(r.asks(r.Person, "two"), 1)
		r.show(map[string][]string{"nodes li:first-child": {string(asked.ID), "Waiting for approval"}, "nodes": {"34 more nodes"}})
		if first := r.look().Nodes[0]; first.ID != asked.ID {
			t.Errorf("%+v", first)
		}
	})
}

// TestADayOnALossyMesh is also the picture in the manual.
func TestADayOnALossyMesh(t *testing.T) {
	preset, _ := sim.PresetNamed("lossy-relay")
	play(t, sim.Options{People: 3, Seed: 1, Conditions: preset.Conditions}, 3, func(r *rig) {
		people, answers := r.Mesh.People, 0
		// A person says it again if the radio got nothing through.
		ask := func(person *sim.Node) {
			for second := 0; len(r.turns) == 0; second++ {
				if second%120 == 0 {
					person.Say(fmt.Sprint("private ", time.Now().Unix()))
				}
				time.Sleep(time.Second)
			}
		}
		for hour := range 22 {
			for i := range []int{1, 2, 0, 1, 3, 0, 0}[hour%7] {
				ask(people[(hour+i)%3])
				time.Sleep(time.Duration(3+hour%9) * time.Second)
				r.answer(<-r.turns, 1+(hour+i)%3)
				answers++
				time.Sleep(12 * time.Minute)
			}
			time.Sleep(45 * time.Minute)
		}
		ask(people[2])
		turn := <-r.turns
		people[2].SetAway(true)
		time.Sleep(5 * time.Second)
		r.answer(turn, 2)
		time.Sleep(6 * time.Minute)
		ask(people[0])
		turn = <-r.turns
		time.Sleep(7 * time.Second)
		r.askApproval(turn, "df -h")
		time.Sleep(20 * time.Second)
		for r.look().Nodes[0].State == "waiting for approval" {
			people[0].Say("/approve")
			time.Sleep(12 * time.Second)
		}
		r.answer(turn, 3)
		time.Sleep(4 * time.Minute)
		r.show(map[string][]string{"figures": {"arrived whole"}, "timeline": {"Part 3", "Held"}})
		if f := r.look().History.Figures; f.Whole != answers+1 || f.Pending != 1 || f.P95 < f.Median {
			t.Errorf("%d answers: %+v", answers+1, f)
		}
	})
}
