package meshcore_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/internal/sim"
	firmware "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/radio"
)

func (r *rig) expectEnd(cause string) {
	r.Helper()
	start := time.Now()
	within[radio.Load](r, time.Minute)
	if err := r.conn.Err(); err == nil || !strings.Contains(err.Error(), cause) || time.Since(start) > 20*time.Second {
		r.Errorf("after %v the session's error is %v, want %q", time.Since(start), err, cause)
	}
}

func TestInfo(t *testing.T) {
	onMesh(t, sim.Options{Nodes: 400, Conditions: sim.Conditions{Modem: "NarrowEU"}}, func(r *rig) {
		r.base.Forget(r.base.Contacts()[1].Key)
		r.base.HearAdvert(r.twin())
		r.connect()
		info := r.conn.Info()
		got := fmt.Sprint(info.Self == r.mesh.Base.ID, "|", info.Name, "|", info.Firmware, "|", info.Region, "|", info.Modem, "|", info.DutyCycle)
		for _, finding := range info.Findings {
			got += "|" + finding.Code
		}
		if want := "true|Base|v1.17.1 Simulator|869.618 MHz|SF8, 62.5 kHz, CR 4/5|10|contacts-full|prefix-twins"; got != want {
			r.Errorf("got  %s\nwant %s", got, want)
		}
		r.base.HearAdvert(firmware.Contact{Key: radio.Key{1}, Name: "Not stored", Kind: firmware.Person})
		if heard := within[radio.Heard](r, time.Second); len(heard) != 1 || heard[0].Kind != "advert" || heard[0].Announced != (radio.Key{1}) {
			r.Errorf("heard %+v", heard)
		}
		if nodes := r.conn.Nodes(); len(nodes) != 351 || !slices.ContainsFunc(nodes, func(n radio.Node) bool { return n.Name == "Not stored" }) {
			r.Errorf("%d nodes are known, want 350 contacts and a stranger", len(nodes))
		}
	})
}

func TestFindingsFollowTheTable(t *testing.T) {
	onMesh(t, sim.Options{Nodes: 348}, func(r *rig) {
		r.connect()
		expect := func(want string) {
			r.Helper()
			time.Sleep(time.Minute)
			var codes []string
			for _, finding := range r.conn.Info().Findings {
				codes = append(codes, finding.Code)
			}
			if got := strings.Join(codes, " "); got != want {
				r.Errorf("found %q, want %q", got, want)
			}
		}
		expect("")
		r.base.HearAdvert(r.twin())
		expect("contacts-full prefix-twins")
		r.base.Forget(r.twin().Key)
		expect("")
	})
}

func TestOpenGivesUpOnWhatIsNoRadio(t *testing.T) {
	for name, peer := range map[string]func(net.Conn){
		"deaf":    func(net.Conn) {},
		"mute":    func(c net.Conn) { _, _ = io.Copy(io.Discard, c) },
		"hang-up": func(c net.Conn) { c.Close() },
	} {
		for _, patience := range []time.Duration{time.Second, time.Hour} {
			synctest.Test(t, func(t *testing.T) {
				ours, theirs := net.Pipe()
				go peer(theirs)
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				start := time.Now()
				if _, err := meshcore.Driver.Open(ctx, ours); err == nil || time.Since(start) > min(patience, 10*time.Second) {
					t.Errorf("%s: got %v after %v", name, err, time.Since(start))
				}
			})
		}
	}
}

func TestHandshakeSurvivesALostFrame(t *testing.T) {
	for _, code := range []byte{13, 2, 3} {
		onMesh(t, sim.Options{Nodes: 5}, func(r *rig) {
			r.lose(once(func(f []byte) bool { return f[0] == code }))
			r.connect()
			if nodes := len(r.conn.Nodes()); nodes != 6 {
				r.Errorf("with a frame %d lost, %d of 6 contacts are known", code, nodes)
			}
		})
	}
}

func TestTheClockIsSetOnlyWhenBehind(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for behind, sets := range map[time.Duration]int{3 * year: 1, time.Hour: 1, 3 * time.Second: 1, time.Second: 0, 0: 0, -year: 0} {
		onMesh(t, sim.Options{}, func(r *rig) {
			r.base.SetClock(time.Now().Add(-behind))
			r.connect()
			r.person.Say("at any time")
			if got := len(r.written(6)); got != sets || r.oneMessage().Proof != radio.Proved {
				r.Errorf("a clock %v behind was set %d times, or the message was not proved", behind, got)
			}
		})
	}
}

func TestAnAdvertAfterAPowerCutIsNotTakenForAReplay(t *testing.T) {
	for name, fallBehind := range map[string]func(r *rig){
		"before the session": func(r *rig) { r.mesh.Base.Reboot(); r.connect() },
		// As when the machine learns the time only after it has connected.
		"during it": func(r *rig) { r.base.SetClock(time.Now().Add(-time.Hour)) },
	} {
		onMesh(t, sim.Options{}, func(r *rig) {
			var adverts atomic.Int32
			r.person.Connect()
			r.person.MeshCore().Configure(func(s *firmware.Settings) {
				s.Lose = func(frame []byte) bool {
					if frame[0] == 0x80 {
						adverts.Add(1)
					}
					return true
				}
			})
			advertise := func() {
				if _, err := r.conn.Advertise(r.Context(), false, nil); err != nil {
					r.Fatal(err)
				}
				time.Sleep(time.Minute)
			}
			r.connect()
			time.Sleep(time.Hour)
			advertise()
			fallBehind(r)
			advertise()
			if got := adverts.Load(); got != 2 {
				r.Errorf("%s: the person's radio took %d of 2 adverts", name, got)
			}
		})
	}
}

func TestEvictionByAnotherClientEndsTheSession(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		r.mesh.Base.Connect()
		r.expectEnd("EOF")
	})
}

func TestAStalledRadioEndsTheSession(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		r.mesh.Base.Stall(true)
		r.expectEnd("did not answer")
	})
}

func TestProbeNoticesARebootOnSerial(t *testing.T) {
	for _, version := range []string{"1.17.1", "1.7.0"} {
		onMesh(t, sim.Options{Firmware: version}, func(r *rig) {
			r.openOn(r.mesh.Base.ConnectSerial())
			time.Sleep(time.Hour)
			if err := r.conn.Probe(r.Context()); err != nil {
				r.Fatal(err)
			}
			r.mesh.Base.Reboot()
			time.Sleep(10 * time.Second)
			if r.conn.Probe(r.Context()) == nil {
				r.Errorf("%s: the reboot went unnoticed", version)
			}
			r.expectEnd("rebooted")
		})
	}
}

func TestKeep(t *testing.T) {
	onMesh(t, sim.Options{Nodes: 3}, func(r *rig) {
		r.connect()
		keep := func() error { return r.conn.Keep(r.Context(), radio.Contact{ID: r.person.ID}) }
		r.expect(r.packet("learn the path"), radio.Queued, radio.Delivered)
		want := r.base.Contacts()[0]
		want.Favourite = true
		if err := errors.Join(keep(), keep()); err != nil || len(r.written(9)) != 1 || r.base.Contacts()[0] != want {
			r.Fatalf("after %d writes the contact is %+v, want %+v; %v", len(r.written(9)), r.base.Contacts()[0], want, err)
		}
		// It is deleted, and no push says so. Then strangers crowd the table.
		r.base.Forget(r.person.Key)
		time.Sleep(2 * time.Minute)
		evictStrangers(r)
		for i := range byte(9) {
			r.base.HearAdvert(firmware.Contact{Key: radio.Key{2, i}, Kind: firmware.Person})
		}
		r.person.Say("still here")
		if proof := r.oneMessage().Proof; proof != radio.Proved || len(r.written(9)) != 2 {
			r.Errorf("the message is %s, after %d additions", proof, len(r.written(9)))
		}

		r.base.Forget(r.person.Key)
		r.base.Configure(func(s *firmware.Settings) { s.MaxContacts, s.EvictOldest = 2, false })
		if err := keep(); err == nil || !strings.Contains(err.Error(), "contact table is full") {
			r.Errorf("got %v", err)
		}
	})
}

func TestAnIdleSessionIsCheapAndReportsLoad(t *testing.T) {
	onMesh(t, sim.Options{Nodes: 349, Conditions: sim.Conditions{Modem: "LongSlow"}}, func(r *rig) {
		time.Sleep(10 * time.Second)
		r.connect()
		var bytesRead int
		r.lose(func(f []byte) bool { bytesRead += 3 + len(f); return false })
		loads := within[radio.Load](r, time.Hour)
		r.lose(nil)
		if bytesRead > 40_000 || len(loads) != 60 || loads[59].ChannelBusy != 0 || len(r.mesh.Base.Bursts()) > 0 {
			r.Errorf("an idle hour took %d bytes and gave %d loads", bytesRead, len(loads))
		}
		if err := r.trySend(r.packet(strings.Repeat("x", 155))); err != nil {
			r.Fatal(err)
		}
		loads = within[radio.Load](r, time.Minute)
		var air time.Duration
		for _, burst := range append(r.mesh.Base.Bursts(), r.person.Bursts()...) {
			air += burst.Air
		}
		// The radio counts in whole seconds.
		if len(loads) != 1 || math.Abs(loads[0].ChannelBusy*0.6-air.Seconds()) > 2 {
			r.Errorf("got %+v for %v on air", loads, air)
		}
	})
}

func TestAdvertise(t *testing.T) {
	onMesh(t, sim.Options{Conditions: sim.Conditions{Relays: 1}}, func(r *rig) {
		r.connect()
		far := r.person.MeshCore()
		far.Forget(r.mesh.Base.Key)
		advertise := func(flood bool, position *radio.Position) (contactsAfar int) {
			link, err := r.conn.Advertise(r.Context(), flood, position)
			if want := "meshcore://contact/add?name=Base&public_key=" + string(r.mesh.Base.ID) + "&type=1"; err != nil || link != want {
				r.Fatalf("got %q, %v", link, err)
			}
			time.Sleep(time.Minute)
			return len(far.Contacts())
		}
		place := radio.Position{Latitude: -33.865143, Longitude: 151.2099}
		if advertise(false, nil) != 0 || advertise(true, &place) != 1 {
			r.Error("only a flood should cross the repeater")
		}
		if got := r.written(38); len(got) != 2 || !bytes.Equal(got[1], []byte{38, 0, 0, 0}) {
			r.Errorf("sharing the position was not turned off again: %v", got)
		}
		for _, latitude := range []float64{90.1, math.NaN()} {
			if _, err := r.conn.Advertise(r.Context(), true, &radio.Position{Latitude: latitude}); err == nil {
				r.Errorf("latitude %v was taken", latitude)
			}
		}
		r.conn.Close()
		synctest.Wait()
		r.openOn(r.person.Connect())
		if got := r.conn.Nodes()[0].Position; got == nil || *got != place {
			r.Errorf("the person sees the base at %v", got)
		}
	})
}
