package meshcore_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
	firmware "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/radio"
)

func (r *rig) expectNotSent(packet radio.Packet, cause string) {
	r.Helper()
	before := len(r.mesh.Base.Bursts())
	err := r.trySend(packet)
	if !errors.Is(err, radio.ErrNotSent) || !strings.Contains(err.Error(), cause) {
		r.Errorf("got %v, want a refusal with %q", err, cause)
	}
	time.Sleep(time.Second)
	if len(r.mesh.Base.Bursts()) != before {
		r.Error("the radio transmitted")
	}
}

func TestEveryRetryArrivesUnderOneTimestamp(t *testing.T) {
	onMesh(t, sim.Options{Conditions: sim.Conditions{Relays: 1}}, func(r *rig) {
		r.connect()
		r.person.SetLoss(1)
		packet := r.packet(strings.Repeat("x", 155))
		for range 13 {
			r.expect(packet, radio.Queued, radio.Unanswered)
			packet = r.retry(packet)
		}
		r.person.SetLoss(0)
		packet.Attempt = 0 // a new round
		r.expect(packet, radio.Queued, radio.Delivered)
		if copies := len(unread(r.person)); copies != 14 {
			r.Errorf("%d of 14 tries were new to the mesh", copies)
		}
		sends := r.written(2)
		for i, send := range sends {
			if !bytes.Equal(send[3:], sends[0][3:]) {
				r.Errorf("try %d differs in more than its attempt", i)
			}
		}
	})
}

func TestARetryOnANewConnectionIsCarriedAndShownOnce(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.person.SetLoss(1)
		// Each round starts at another second, and for some a short text has to take a later timestamp.
		var want []string
		for round := range 64 {
			r.connect()
			want = append(want, fmt.Sprint("short answer ", round))
			packet := r.packet(want[round])
			r.expect(packet, radio.Queued, radio.Unanswered)
			r.connect()
			r.expect(r.retry(packet), radio.Queued, radio.Unanswered)
			time.Sleep(time.Second)
		}
		if copies, shown := len(unread(r.person)), r.person.MeshCore().Chat(); copies != 2*len(want) || !slices.Equal(shown, want) {
			r.Errorf("%d copies arrived, and the app shows %q", copies, shown)
		}
	})
}

func TestEqualTextsInOneSecondBothArrive(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		if err := errors.Join(r.trySend(r.packet("ok")), r.trySend(r.packet("ok"))); err != nil {
			r.Fatal(err)
		}
		time.Sleep(time.Minute)
		if texts := unread(r.person); len(texts) != 2 {
			r.Errorf("the person got %q", texts)
		}
	})
}

func TestALateAckCountsAfterTheRadioHasForgottenItsCode(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		r.expect(r.packet("learn the path"), radio.Queued, radio.Delivered)
		far := r.person.MeshCore()
		far.Configure(func(s *firmware.Settings) { s.LateAcks = 20*time.Minute + 30*time.Second })
		slow := r.packet("slow")
		r.expect(slow, radio.Queued, radio.Unanswered)
		far.Configure(func(s *firmware.Settings) { s.LateAcks = 0 })
		for range 9 {
			r.expect(r.packet("quick"), radio.Queued, radio.Delivered)
		}
		if got := within[radio.Receipt](r, time.Hour); len(got) != 1 || got[0] != (radio.Receipt{Ticket: slow.Ticket, Outcome: radio.Delivered, Hops: 1}) {
			r.Errorf("got %+v", got)
		}
	})
}

func TestSuggestedTimeoutsAndADeadPath(t *testing.T) {
	onMesh(t, sim.Options{Conditions: sim.Conditions{Modem: "NarrowUS", Relays: 1}}, func(r *rig) {
		r.connect()
		// Eleven bytes take 162 ms on this modem.
		flood := r.expect(r.packet("eleven byte"), radio.Queued, radio.Delivered)[0].Wait
		direct := r.expect(r.packet("eleven byte"), radio.Queued, radio.Delivered)[0].Wait
		if (flood-3092*time.Millisecond).Abs() > 10*time.Millisecond || (direct-2944*time.Millisecond).Abs() > 10*time.Millisecond {
			r.Errorf("the time-outs are %v by flood and %v direct", flood, direct)
		}
		r.base.BreakPath(r.person.Key)
		packet := r.packet("where are you")
		r.expect(packet, radio.Queued, radio.Unanswered)
		packet = r.retry(packet)
		packet.Reroute = true
		r.expect(packet, radio.Queued, radio.Delivered)

		r.person.SetAway(true)
		packet = r.packet("no acknowledgement wanted")
		packet.WantAck = false
		r.expect(packet, radio.Queued)
	})
}

func TestRoundTripCoversACleanPathAndLittleMore(t *testing.T) {
	for _, path := range []sim.Conditions{{Modem: "NarrowEU"}, {Modem: "NarrowUS", Relays: 1}, {Modem: "LongFast", Relays: 3}} {
		onMesh(t, sim.Options{Conditions: path}, func(r *rig) {
			r.connect()
			r.expect(r.packet("learn the path"), radio.Queued, radio.Delivered)
			var longest time.Duration
			for range 50 {
				start := time.Now()
				if err := r.trySend(r.packet(strings.Repeat("x", 155))); err != nil {
					r.Fatal(err)
				}
				for event := range r.conn.Events() {
					if receipt, is := event.(radio.Receipt); is && receipt.Outcome != radio.Queued {
						break
					}
				}
				longest = max(longest, time.Since(start))
			}
			cost, bursts := r.conn.Info().Cost(155, path.Relays), r.mesh.Base.Bursts()
			if longest > cost.RoundTrip || longest < cost.RoundTrip*3/4 || (cost.Air-bursts[len(bursts)-1].Air).Abs() > time.Millisecond {
				r.Errorf("%+v: priced at %+v; took up to %v, with %v on air", path, cost, longest, bursts[len(bursts)-1].Air)
			}
		})
	}
}

func TestSendRefusesWhatCouldGoAstray(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		for _, text := range []string{"", "cut\x00short", strings.Repeat("x", 156)} {
			r.expectNotSent(r.packet(text), "1 to 155 bytes")
		}
		packet := r.packet("private")
		packet.To.Key[9]++
		r.expectNotSent(packet, "given with another")

		r.base.HearAdvert(firmware.Contact{Key: r.person.Key, Kind: firmware.Room})
		r.expectNotSent(r.packet("private"), "not a person")
		r.base.Forget(r.person.Key)
		r.expect(r.packet("private"), radio.KeyMissing)
		r.base.HearAdvert(r.twin())
		r.expectNotSent(r.packet("private"), "cannot tell")
	})
}

func TestSendWaitsForRoomAndNeverWritesLate(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		r.base.Configure(func(s *firmware.Settings) { s.QueueFull = true })
		r.expectNotSent(r.packet("gives up"), "deadline")
		time.AfterFunc(5*time.Second, func() { r.base.Configure(func(s *firmware.Settings) { s.QueueFull = false }) })
		r.expect(r.packet("waits"), radio.Queued, radio.Delivered)

		r.mesh.Base.Stall(true)
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		if err := r.conn.Send(ctx, r.packet("called back")); !errors.Is(err, radio.ErrNotSent) {
			r.Errorf("got %v", err)
		}
		r.mesh.Base.Stall(false)
		r.expect(r.packet("next"), radio.Queued, radio.Delivered)
		if texts := strings.Join(unread(r.person), ","); texts != "waits,next" {
			r.Errorf("the person got %s", texts)
		}
	})
}

func TestALostAnswerEndsTheSessionAndClaimsNothing(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		r.lose(func(f []byte) bool { return f[0] == 6 })
		if err := r.trySend(r.packet("went out")); err == nil || errors.Is(err, radio.ErrNotSent) {
			r.Errorf("got %v", err)
		}
		r.expectEnd("did not answer")
		r.expectNotSent(r.packet("too late"), "did not answer")
	})
}

func TestAReceiptShowsThePath(t *testing.T) {
	for relays := range 3 {
		onMesh(t, sim.Options{Conditions: sim.Conditions{Relays: relays}}, func(r *rig) {
			r.connect()
			for _, route := range []string{"by flood", "by the stored path"} {
				if hops := r.expect(r.packet(route), radio.Queued, radio.Delivered)[1].Hops; hops != relays+1 {
					r.Errorf("%s over %d relays: %d hops", route, relays, hops)
				}
			}
			r.lose(func(f []byte) bool { return f[0] == 0x88 })
			packet := r.packet("by flood, unlogged")
			packet.Reroute = true
			if hops := r.expect(packet, radio.Queued, radio.Delivered)[1].Hops; hops != 0 {
				r.Errorf("an unknown path has %d hops", hops)
			}
		})
	}
}

func TestAnAnswerThatWaitsOutBusyMeetsNothingOnItsWay(t *testing.T) {
	for _, path := range []sim.Conditions{{Modem: "NarrowEU"}, {Modem: "NarrowUS", Relays: 1}, {Modem: "LongFast", Relays: 2}} {
		onMesh(t, sim.Options{Conditions: path}, func(r *rig) {
			r.connect()
			var pathCame atomic.Pointer[time.Time]
			pathCame.Store(new(time.Now()))
			r.lose(func(f []byte) bool {
				if f[0] == 0x81 {
					pathCame.Store(new(time.Now()))
				}
				return false
			})
			leastSpare := time.Hour
			for round := range 100 {
				flooded := round%2 == 0
				if flooded {
					r.person.MeshCore().ResetPath(r.mesh.Base.Key)
				}
				r.person.Say("What is the weather on the ridge?")
				var question radio.Message
				for event := range r.conn.Events() {
					if question, _ = event.(radio.Message); question.Text != "" {
						break
					}
				}
				time.Sleep(question.Busy)
				if spare := time.Since(*pathCame.Load()); flooded {
					if leastSpare = min(leastSpare, spare); spare > question.Busy {
						r.Fatalf("%+v: the person's path had not come after %v", path, question.Busy)
					}
				}
				r.expect(r.packet(strings.Repeat("x", 155)), radio.Queued, radio.Delivered)
			}
			if roundTrip := r.conn.Info().Cost(1, path.Relays).RoundTrip; leastSpare > roundTrip/2 {
				r.Errorf("%+v: the wait ended at least %v after the path had come", path, leastSpare)
			}
		})
	}
}
