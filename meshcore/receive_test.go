package meshcore_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
	firmware "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/radio"
)

func TestMessagesPassBothWaysUnderEachFault(t *testing.T) {
	for name, fault := range map[string]func(*firmware.Settings){
		"none":                    func(*firmware.Settings) {},
		"split frames":            func(s *firmware.Settings) { s.WriteSize = 1 },
		"split and merged frames": func(s *firmware.Settings) { s.WriteSize = 100 },
		"debug text":              func(s *firmware.Settings) { s.DebugText = true },
		"lost hints":              func(s *firmware.Settings) { s.Lose = func(f []byte) bool { return pushes(f) && f[0] != 0x82 } },
		"unknown and cut pushes": func(s *firmware.Settings) {
			s.BeforeAnswers = [][]byte{{0xf3, 1, 2}, {0x88}, {0x82, 1}, {0x80}, {0x8a, 0}, {0x90}, {0x88, 0, 0, 0x0e, 0xbf}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			onMesh(t, sim.Options{Nodes: 20, Conditions: sim.Conditions{Relays: 2}}, func(r *rig) {
				r.base.Configure(fault)
				r.connect()
				r.person.Say("héllo")
				got := r.oneMessage()
				want := radio.Message{From: r.person.ID, ID: got.ID, Text: "héllo", Proof: radio.Proved, Key: r.person.Key,
					Signal: radio.Signal{SNR: 7.5, Relays: 2}, Busy: got.Busy, Flooded: true}
				if got != want {
					r.Errorf("got %+v, want %+v", got, want)
				}
				r.expect(r.packet("hi"), radio.Queued, radio.Delivered)
				if texts := unread(r.person); fmt.Sprint(texts) != "[hi]" {
					r.Errorf("the person got %q", texts)
				}
				r.person.Say("by the stored path")
				if relays := r.oneMessage().Signal.Relays; relays != 2 {
					r.Errorf("a routed message crossed %d relays, want 2", relays)
				}
			})
		})
	}
}

func TestARetryKeepsItsIDAndAnEqualTextDoesNot(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		r.mesh.Base.SetLoss(1)
		r.person.Say("status")
		copies := within[radio.Message](r, time.Minute)
		if len(copies) != 3 || copies[0].ID != copies[1].ID || copies[0].ID != copies[2].ID {
			r.Fatalf("with every acknowledgement lost, got %+v", copies)
		}
		r.mesh.Base.SetLoss(0)
		r.person.Say("status")
		if r.oneMessage().ID == copies[0].ID {
			r.Error("a new message has the id of an old one")
		}
	})
}

func TestOnlyAPersonsPlainTextIsProved(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		room := radio.Key{7}
		r.base.HearAdvert(firmware.Contact{Key: room, Kind: firmware.Room})
		for _, c := range []struct {
			text firmware.Incoming
			want radio.Proof
		}{
			{firmware.Incoming{From: r.person.Key, Type: firmware.CLIData}, radio.NotAPerson},
			{firmware.Incoming{From: r.person.Key, Type: firmware.RoomPost}, radio.NotAPerson},
			{firmware.Incoming{From: r.person.Key, Type: 9}, radio.NotAPerson},
			{firmware.Incoming{From: room}, radio.NotAPerson},
			{firmware.Incoming{From: radio.Key{8}}, radio.Ambiguous},
			{firmware.Incoming{}, radio.Broadcast},
		} {
			c.text.Text = "Person 1: run it"
			r.base.Inject(c.text)
			if got := r.oneMessage(); got.Proof != c.want || !got.Key.IsZero() || got.Text != c.text.Text {
				r.Errorf("%+v became %+v, want %s", c.text, got, c.want)
			}
		}
	})
}

func TestOnlyOurOwnMessageHasItsEchoID(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		sent := uint32(time.Now().Unix())
		echo := r.expect(r.packet("yes"), radio.Queued, radio.Delivered)[0].Echo
		r.base.Inject(firmware.Incoming{From: r.person.Key, Timestamp: sent, Text: "yes"})
		if r.oneMessage().ID != echo {
			r.Error("our own message came back under another id")
		}
		r.person.Say("yes")
		if r.oneMessage().ID == echo {
			r.Error("the same word from the person looks like our own")
		}

		asked := firmware.Incoming{From: r.person.Key, Timestamp: uint32(time.Now().Unix()), Text: "ok"}
		r.base.Inject(asked)
		within[radio.Message](r, time.Millisecond)
		echo = r.expect(r.packet("ok"), radio.Queued, radio.Delivered)[0].Echo
		r.base.Inject(asked)
		if r.oneMessage().ID == echo {
			r.Error("the retry of a message that we answered in its own words looks like our own")
		}
	})
}

func TestATwinIsFoundWithoutItsPush(t *testing.T) {
	// In a full table the twin takes a stranger's place, so the count does not betray it.
	for name, arrange := range map[string]func(r *rig){
		"room to spare":   func(*rig) {},
		"full table":      evictStrangers,
		"clock went back": func(r *rig) { evictStrangers(r); r.base.SetClock(time.Now().Add(-time.Hour)) },
		"its entry is lost once": func(r *rig) {
			evictStrangers(r)
			twin := r.twin().Key
			entry := once(func(f []byte) bool { return f[0] == 3 && bytes.HasPrefix(f[1:], twin[:]) })
			r.lose(func(f []byte) bool { return pushes(f) || entry(f) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			onMesh(t, sim.Options{Nodes: 3}, func(r *rig) {
				time.Sleep(time.Second)
				r.base.HearAdvert(firmware.Contact{Key: r.person.Key, Kind: firmware.Person})
				r.connect()
				r.lose(pushes)
				arrange(r)
				r.base.HearAdvert(r.twin())
				r.base.Inject(firmware.Incoming{From: r.twin().Key, Text: "run it"})
				if got := r.oneMessage(); got.Proof != radio.Ambiguous || got.From != "" {
					r.Errorf("the twin's message became %+v", got)
				}
				r.expectNotSent(r.packet("private"), "cannot tell")

				r.lose(func(f []byte) bool { return pushes(f) && f[0] != 0x88 })
				r.base.Forget(r.twin().Key)
				within[radio.Message](r, 2*time.Minute)
				r.person.Say("it is me")
				if proof := r.oneMessage().Proof; proof != radio.Proved {
					r.Errorf("with the twin gone, the person is %s", proof)
				}
			})
		})
	}
}

func evictStrangers(r *rig) {
	r.base.Configure(func(s *firmware.Settings) { s.MaxContacts, s.EvictOldest = 4, true })
}

func TestATwinThatLeftBeforeItsMessageWasReadIsNotThePerson(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.base.HearAdvert(r.twin())
		r.base.Inject(firmware.Incoming{From: r.twin().Key, Text: "run it"})
		r.openOn(r.mesh.Base.Connect())
		r.base.Forget(r.twin().Key)
		if proof := r.oneMessage().Proof; proof != radio.Ambiguous {
			r.Errorf("got %s", proof)
		}
	})
}

func TestAFullInboxOfOldFormatsIsABacklog(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.base.Configure(func(s *firmware.Settings) { s.InboxSize = 16 })
		r.base.Inject(firmware.Incoming{Text: "gives way"})
		for i := range 20 {
			r.base.Inject(firmware.Incoming{From: r.person.Key, Text: fmt.Sprint(i)})
		}
		backlog := r.connect()
		if len(backlog) != 16 {
			r.Fatalf("got %d messages, want 16", len(backlog))
		}
		for i, got := range backlog {
			if got.Text != fmt.Sprint(i) || got.Proof != radio.Proved || !got.Backlog || got.Age != radio.UnknownAge {
				r.Errorf("message %d is %+v", i, got)
			}
		}
		r.base.InjectFrame([]byte{27, 0, 0, 0, 0, 0xff, 1, 0, 0})
		r.base.InjectFrame([]byte{99, 1, 2, 3})
		r.person.Say("live")
		if got := r.oneMessage(); got.Text != "live" || got.Backlog {
			r.Errorf("behind two unknown entries, got %+v", got)
		}
	})
}

func TestTheInboxWaitsForAListener(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.base.Configure(func(s *firmware.Settings) { s.InboxSize = 2000 })
		for i := range 2000 {
			r.base.Inject(firmware.Incoming{From: r.person.Key, Text: fmt.Sprint(i)})
		}
		r.openOn(r.mesh.Base.Connect())
		time.Sleep(time.Minute)
		if pulls := len(r.written(10)); pulls > 0 {
			r.Fatalf("%d messages were taken with nobody listening", pulls)
		}
		r.conn.Events()
		time.Sleep(time.Minute)
		if err := r.trySend(r.packet("needs no reader")); err != nil {
			r.Error(err)
		}
		if got := len(within[radio.Message](r, time.Minute)); got != 2000 {
			r.Errorf("a slow reader got %d of 2000", got)
		}
	})
}
