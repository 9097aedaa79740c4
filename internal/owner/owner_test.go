package owner_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/internal/owner/ownertest"
	"radio-dm-gateway/internal/sim"
	simcore "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/radio"
)

func borrow(r *ownertest.Rig) *owner.Session {
	session, err := owner.Open(r.Context(), owner.Request{
		DataDir: r.Home.DataDir(), Fallback: owner.TakeRadio, Command: "test", System: r.System,
		Settings: func() (settings.Settings, error) { return r.Settings(), nil },
	})
	r.Must(err)
	return session
}

func startPairing(ctx context.Context, r *ownertest.Rig, session *owner.Session) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := session.Pair(ctx, r.Console, time.Hour)
		done <- err
	}()
	return done
}

func TestTheNodeThatSendsTheCodeIsPinned(t *testing.T) {
	ownertest.Families(t, func(t *testing.T, options sim.Options) {
		ownertest.Virtual(t, options, func(r *ownertest.Rig) {
			r.Configure(r.Nobody()...)
			session, stranger := borrow(r), r.Mesh.People[1]
			done := startPairing(r.Context(), r, session)
			code := r.Code()
			stranger.Say("0000 0000")
			r.Shown(fmt.Sprintf("from %s .*not the code", stranger.ID))
			r.Person.Say(code)
			r.Must(<-done)
			session.Close(r.Context())
			time.Sleep(time.Minute)
			if nodes := r.Stored().Nodes; len(nodes) != 1 || nodes[0].Contact != r.Person.Contact || !nodes[0].Allowed {
				r.Errorf("stored %+v", nodes)
			}
			if told, leaked := ownertest.Heard(r.Person), ownertest.Heard(stranger); len(told) != 1 || !strings.HasPrefix(told[0], "Paired") || leaked != nil {
				r.Errorf("the person heard %q and the stranger %q", told, leaked)
			}
		})
	})
}

func TestPairingEndsWithItsCause(t *testing.T) {
	for cause, provoke := range map[string]func(*ownertest.Rig, *owner.Session, context.CancelFunc){
		"no message was accepted in 10m": func(*ownertest.Rig, *owner.Session, context.CancelFunc) {},
		"canceled":                       func(_ *ownertest.Rig, _ *owner.Session, cancel context.CancelFunc) { cancel() },
		"5 messages had the wrong code": func(r *ownertest.Rig, _ *owner.Session, _ context.CancelFunc) {
			for guess := range 5 {
				r.Person.Say(fmt.Sprint(guess))
				time.Sleep(10 * time.Second)
			}
		},
	} {
		t.Run(cause, func(t *testing.T) {
			ownertest.Virtual(t, sim.Options{}, func(r *ownertest.Rig) {
				r.Configure(r.Nobody()...)
				session := borrow(r)
				defer session.Close(r.Context())
				ctx, cancel := context.WithCancel(r.Context())
				defer cancel()
				done := startPairing(ctx, r, session)
				code := r.Code()
				provoke(r, session, cancel)
				if err := <-done; err == nil || !strings.Contains(err.Error(), cause) {
					r.Error(err)
				}
				r.Person.Say(code)
				time.Sleep(time.Minute)
				if now, _ := session.Inspect(r.Context()); len(now.Nodes) > 0 || ownertest.Heard(r.Person) != nil {
					r.Errorf("the code outlived its window: %+v", now.Nodes)
				}
			})
		})
	}
}

func TestAReplacedPairLeavesTheNewWindowOpen(t *testing.T) {
	ownertest.Virtual(t, sim.Options{}, func(r *ownertest.Rig) {
		r.Configure(r.Nobody()...)
		session := borrow(r)
		defer session.Close(r.Context())
		first := startPairing(r.Context(), r, session)
		r.Code()
		time.Sleep(time.Second)
		_, err := owner.Ask(r.Context(), session, control.Pair, struct{}{})
		r.Must(err)
		err = <-first
		if now, _ := session.Inspect(r.Context()); err == nil || !strings.Contains(err.Error(), "replaced") || now.Pairing.State != adapter.PairingOpen {
			r.Error(err, now.Pairing)
		}
	})
}

func TestWhatWaitedInTheRadioGetsOneLineAndIsNotLeftInterrupted(t *testing.T) {
	ownertest.Families(t, func(t *testing.T, options sim.Options) {
		for _, delivery := range []string{"confirmed", "timed"} {
			ownertest.Virtual(t, options, func(r *ownertest.Rig) {
				r.Configure("confirmed", delivery)
				borrow(r).Close(r.Context())
				r.Person.Say("anyone there?")
				time.Sleep(time.Minute)
				borrow(r).Close(r.Context())

				next := borrow(r)
				time.Sleep(10 * time.Minute)
				next.Close(r.Context())
				// A MeshCore radio cannot date its backlog.
				want := map[string]string{"meshtastic": "The radio link works.", "meshcore": "Not run: that message was delayed."}[options.Radio]
				if told := ownertest.Heard(r.Person); len(told) != 1 || !strings.HasPrefix(told[0], want) {
					r.Errorf("in %s the person heard %q", delivery, told)
				}
			})
		}
	})
}

func TestADelayedMessageDoesNotCountAsTheFirst(t *testing.T) {
	ownertest.Virtual(t, sim.Options{Radio: "meshcore"}, func(r *ownertest.Rig) {
		r.Configure()
		r.Person.Say("from last week")
		time.Sleep(time.Hour)
		session := borrow(r)
		defer session.Close(r.Context())
		if _, err := session.AwaitMessage(r.Context(), r.Console, time.Minute); !errors.Is(err, owner.ErrNobodyCame) {
			r.Error(err)
		}
		r.Shown(`\(delayed\): .*Send it again`)
	})
}

func TestAdvertReachesTheAirAndOnlyMeshCoreTakesAPosition(t *testing.T) {
	ownertest.Families(t, func(t *testing.T, options sim.Options) {
		ownertest.Virtual(t, options, func(r *ownertest.Rig) {
			r.Configure()
			session := borrow(r)
			defer session.Close(r.Context())
			before := len(r.Mesh.Base.Bursts())
			link, err := owner.Ask(r.Context(), session, control.Advertise, control.Advert{})
			time.Sleep(10 * time.Second)
			if sent := len(r.Mesh.Base.Bursts()) - before; err != nil || sent != 1 || !strings.Contains(link, options.Radio) {
				r.Error(link, err, sent)
			}
			_, err = owner.Ask(r.Context(), session, control.Advertise, control.Advert{Position: &radio.Position{Latitude: 51.5}})
			if (err == nil) != (options.Radio == "meshcore") {
				r.Error(err)
			}
		})
	})
}

func TestANewBaseIsPairedByTheFirstCode(t *testing.T) {
	for _, regionLater := range []bool{false, true} {
		ownertest.Virtual(t, sim.Options{}, func(r *ownertest.Rig) {
			r.Configure(r.Nobody()...)
			base := r.Mesh.Base.Meshtastic()
			base.Forget(r.Person.ID)
			r.Person.Meshtastic().Forget(r.Mesh.Base.ID)
			if regionLater {
				base.Configure(func(s *sim.MeshtasticSettings) { s.LoRa.Region = 0 })
			}
			session := borrow(r)
			defer session.Close(r.Context())
			done := startPairing(r.Context(), r, session)
			code := r.Code()
			if regionLater {
				r.Shown("could not announce itself: the radio does not transmit")
				base.Configure(func(s *sim.MeshtasticSettings) { s.LoRa.Region = 1 })
				r.Mesh.Base.Reboot()
			}
			time.Sleep(10 * time.Second)
			r.Person.Say(code)
			r.Must(<-done)
		})
	}
}

func TestPairingBesideARunningGatewayLeavesItTheRadio(t *testing.T) {
	r := ownertest.New(t, sim.Options{})
	r.Configure(r.Nobody()...)
	running := r.Serve("serve")
	session, err := owner.Open(r.Context(), owner.Request{DataDir: r.Home.DataDir()})
	r.Must(err)
	defer session.Close(r.Context())
	done := startPairing(r.Context(), r, session)
	r.Person.Say(r.Code())
	r.Must(<-done)
	if status := running.Status(); status.Link.Reconnects > 0 || !slices.ContainsFunc(status.Nodes, func(n adapter.NodeStatus) bool { return n.Contact == r.Person.Contact }) {
		r.Errorf("%+v", status)
	}
}

func TestTheConsoleKeepsTextAsTextAndSpellsCommands(t *testing.T) {
	var screen strings.Builder
	owner.Console{Out: &screen, Program: "hermes radio-dm-gateway"}.Say("%s %d. Run: radio-dm-gateway pair", "a\x1b[2J\nb\u009b\u202e", 7)
	if want := "a\ufffd[2J\ufffdb\ufffd\ufffd 7. Run: hermes radio-dm-gateway pair\n"; screen.String() != want {
		t.Errorf("got %q", screen.String())
	}
}

func TestPairNamesAFullTableAndLeavesNoStrangerBehind(t *testing.T) {
	ownertest.Virtual(t, sim.Options{Radio: "meshcore"}, func(r *ownertest.Rig) {
		base := r.Mesh.Base.MeshCore()
		room := len(base.Contacts()) + 1
		base.SetAutoAdd(false)
		base.Configure(func(s *simcore.Settings) { s.MaxContacts = room })
		r.Configure(r.Nobody()...)
		session := borrow(r)
		done := startPairing(r.Context(), r, session)
		r.Code()
		for i := range byte(2) {
			base.HearAdvert(simcore.Contact{Key: radio.Key{1, i}, Kind: simcore.Person})
			time.Sleep(time.Second)
		}
		r.Shown("contact table is full")
		if err := <-done; !errors.Is(err, owner.ErrNobodyCame) || !strings.Contains(err.Error(), "contact table is full") {
			r.Errorf("got %v", err)
		}

		ctx, interrupt := context.WithCancel(r.Context())
		done = startPairing(ctx, r, session)
		time.Sleep(time.Second)
		base.HearAdvert(simcore.Contact{Key: radio.Key{2}, Kind: simcore.Person})
		time.Sleep(time.Second)
		during := len(base.Contacts())
		interrupt()
		if err := <-done; !errors.Is(err, context.Canceled) {
			r.Errorf("got %v", err)
		}
		session.Close(ctx)
		if after := len(base.Contacts()); during != room || after != room-1 {
			r.Errorf("%d contacts while pairing and %d after it, want %d and %d", during, after, room, room-1)
		}
	})
}
