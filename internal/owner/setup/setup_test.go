package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/hostconfig/hermesconfig"
	"radio-dm-gateway/internal/hostconfig/install"
	"radio-dm-gateway/internal/owner/ownertest"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/radio"
)

const ownersOwn = "# My agent.\nmodel:\n  default: local   # the small one\n"

func machine(r *ownertest.Rig, typed ...string) Machine {
	m := Machine{
		Install: r.Install, DataDir: r.Home.DataDir(), System: r.System, Console: r.Console,
		Ports: func() []string { return []string{"/dev/printer", "/dev/radio"} },
		Browse: func(context.Context) ([]Found, error) {
			r.Error("the network was searched unasked")
			return nil, nil
		},
	}
	if typed != nil {
		m.Terminal = strings.NewReader(strings.Join(typed, "\r\n") + "\r\n")
	}
	return m
}

func start(r *ownertest.Rig, m Machine, answers Answers) <-chan error {
	done := make(chan error, 1)
	go func() { done <- Run(r.Context(), m, answers) }()
	return done
}

// dialing records each address that is opened, and fails those that are given an error.
func dialing(m *Machine, failures map[string]error) *[]string {
	var opened []string
	dial := m.System.Dial
	m.System.Dial = func(ctx context.Context, endpoint link.Endpoint) (io.ReadWriteCloser, error) {
		opened = append(opened, endpoint.Address)
		if err := failures[endpoint.Address]; err != nil {
			return nil, err
		}
		return dial(ctx, endpoint)
	}
	return &opened
}

func TestFromAPortToAPairedNodeWithNotices(t *testing.T) {
	ownertest.Families(t, func(t *testing.T, options sim.Options) {
		ownertest.Virtual(t, options, func(r *ownertest.Rig) {
			r.Put("config.yaml", ownersOwn)
			m := machine(r, "7", "2", options.Radio, "maybe", "", "", " Y ", "y", "", "")
			opened := dialing(&m, nil)
			done := start(r, m, Answers{Wait: time.Hour})
			r.Person.Say(r.Code())
			r.Must(<-done)

			read := r.Settings()
			config, _ := r.Install.Read()
			if !slices.Equal(*opened, []string{"/dev/radio"}) || read.ApprovalParts != 3 || read.Endpoint.Transport != link.Serial || !strings.EqualFold(read.Driver.Name, options.Radio) ||
				read.Pace != "confirmed" || !read.PositionForAgent || !slices.Equal(read.Notify, []radio.NodeID{r.Person.ID}) || len(config.Findings) > 0 {
				r.Errorf("opened %v, with %v:\n%s", *opened, config.Findings, r.Config())
			}
			if !strings.HasPrefix(r.Config(), ownersOwn) || !r.Stored().Nodes[0].Allowed {
				r.Error(r.Config())
			}
			r.Shown(`(?s)no number 7.*108 seconds.*Answer y or n.*whole profile.*reminder.*the terminal.*hermes gateway run`)
		})
	})
}

func TestItNamesEachDropAndAnswersTheFirstMessage(t *testing.T) {
	ownertest.Families(t, func(t *testing.T, options sim.Options) {
		ownertest.Virtual(t, options, func(r *ownertest.Rig) {
			done := start(r, machine(r), Answers{URL: r.URL, Allow: []string{strings.ToUpper(string(r.Person.ID))}, Yes: true, Wait: time.Hour})
			r.Shown("send any direct message")
			r.Mesh.People[1].Say("me too")
			r.Shown(fmt.Sprintf(`from %s \(not_allowed\).*nodes trust`, r.Mesh.People[1].ID))
			r.Person.Say("hello")
			r.Must(<-done)
			time.Sleep(time.Minute)
			if told := ownertest.Heard(r.Person); len(told) != 1 || !strings.HasPrefix(told[0], "The radio link works") {
				r.Errorf("the person heard %q", told)
			}
			if !strings.Contains(r.Config(), string(r.Person.ID)) || len(r.Settings().Notify) != 1 || r.Settings().PositionForAgent {
				r.Error(r.Config())
			}
		})
	})
}

func TestAFailedRadioIsAskedForAgain(t *testing.T) {
	ownertest.Virtual(t, sim.Options{}, func(r *ownertest.Rig) {
		m := machine(r, "1", "", "udp://x", "'radio.local'", "1", "n", "n", "", "", "", "")
		dialing(&m, map[string]error{"/dev/printer": link.ErrPortBusy})
		r.Must(Run(r.Context(), m, Answers{}))
		r.Shown(`(?s)another program has the serial port.*"udp://".*run: radio-dm-gateway pair`)
		if read := r.Settings(); read.Endpoint.String() != "tcp://radio.local:4403" || read.Pace != "timed" || strings.Contains(r.Config(), "approvals") {
			r.Error(r.Config())
		}
	})
}

func TestBadInputNamesItsCauseAndChangesNothing(t *testing.T) {
	yes := Answers{URL: "tcp://radio", Yes: true}
	for cause, arrange := range map[string]func(*ownertest.Rig, *Machine) Answers{
		"give --url, --delivery, --[no-]approvals, --[no-]notices": func(*ownertest.Rig, *Machine) Answers { return Answers{} },
		"give --[no-]notices (": func(*ownertest.Rig, *Machine) Answers {
			return Answers{URL: yes.URL, Confirmed: new(true), Approvals: new(false)}
		},
		"name the radio with --url": func(*ownertest.Rig, *Machine) Answers { return Answers{Yes: true} },
		"--allow: ": func(*ownertest.Rig, *Machine) Answers {
			return Answers{URL: yes.URL, Yes: true, Allow: []string{"*"}}
		},
		"the input ended": func(_ *ownertest.Rig, m *Machine) Answers {
			m.Terminal = strings.NewReader("y\n")
			return Answers{URL: yes.URL}
		},
		"may not open": func(_ *ownertest.Rig, m *Machine) Answers {
			dialing(m, map[string]error{"radio:4403": link.ErrPortForbidden})
			return yes
		},
		"no radio answers": func(*ownertest.Rig, *Machine) Answers { return Answers{URL: "meshcore+tcp://radio", Yes: true} },
		"ham mode": func(r *ownertest.Rig, _ *Machine) Answers {
			r.Mesh.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.Ham = true })
			return yes
		},
		"line 2": func(r *ownertest.Rig, _ *Machine) Answers {
			r.Put("config.yaml", "a: 1\n b: [\n")
			return yes
		},
		"max_chunks": func(r *ownertest.Rig, _ *Machine) Answers {
			r.Configure("delivery", "max_chunks")
			return yes
		},
		"read-only": func(r *ownertest.Rig, _ *Machine) Answers {
			r.Must(os.Chmod(r.Home.ConfigPath(), 0o400))
			return yes
		},
		"has not been set up": func(r *ownertest.Rig, m *Machine) Answers {
			m.Install = install.Hermes(r.Home + "/none")
			return yes
		},
	} {
		t.Run(cause, func(t *testing.T) {
			ownertest.Virtual(t, sim.Options{}, func(r *ownertest.Rig) {
				r.Put("config.yaml", ownersOwn)
				m := machine(r)
				answers := arrange(r, &m)
				before := r.Config()
				if err := Run(r.Context(), m, answers); err == nil || !strings.Contains(err.Error(), cause) || r.Config() != before {
					r.Errorf("%v\n%s", err, r.Config())
				}
			})
		})
	}
}

func TestSharingIsOfferedAndOffUnlessChosen(t *testing.T) {
	for typed, want := range map[string]string{"": "off", "y,": "127.0.0.1:4404", "y,y": "0.0.0.0:4404"} {
		ownertest.Virtual(t, sim.Options{}, func(r *ownertest.Rig) {
			answers := Answers{URL: r.URL, Confirmed: new(true), Approvals: new(true), Notices: new(false), Position: new(false), Offline: true}
			r.Must(Run(r.Context(), machine(r, strings.Split(typed, ",")...), answers))
			r.Must(Run(r.Context(), machine(r), Answers{Yes: true, Offline: true}))
			if got := r.Settings().Summary()["share"]; got != want {
				r.Errorf("%q gives %s", typed, got)
			}
			r.Must(Run(r.Context(), machine(r), Answers{Yes: true, Offline: true, Share: "off"}))
			if r.Settings().Share.Address.IsValid() {
				r.Error(r.Config())
			}
		})
	}
}

func TestAFileChangedMeanwhileIsKept(t *testing.T) {
	ownertest.Virtual(t, sim.Options{}, func(r *ownertest.Rig) {
		m := machine(r)
		keyboard, keys := io.Pipe()
		m.Terminal = keyboard
		done := start(r, m, Answers{URL: r.URL, Confirmed: new(true), Approvals: new(true), Position: new(false)})
		r.Shown("Turn notices on")
		r.Put("config.yaml", ownersOwn)
		fmt.Fprint(keys, "\n\n")
		if err := <-done; !errors.Is(err, hermesconfig.ErrChanged) || r.Config() != ownersOwn {
			r.Error(err, r.Config())
		}
	})
}

func TestASecondRunKeepsWhatTheOwnerChose(t *testing.T) {
	ownertest.Virtual(t, sim.Options{}, func(r *ownertest.Rig) {
		r.Configure("delivery: confirmed", "delivery: timed\n      approval_parts: 1\n      notify_nodes: [\"!00000007\"]", "allowed_nodes", "Allowed-Nodes", "300", "900")
		before := r.Config()
		r.Must(Run(r.Context(), machine(r), Answers{Yes: true, Offline: true}))
		if r.Config() != before || r.Opened.Load() > 0 {
			r.Error(r.Config())
		}
		r.Must(Run(r.Context(), machine(r), Answers{Yes: true, Offline: true, Allow: []string{"0xAABBCCDD"}, Notices: new(false)}))
		read := r.Settings()
		if !slices.Contains(read.Allowed, r.Person.Contact) || !strings.Contains(r.Config(), `"!aabbccdd"`) || len(read.Notify) > 0 {
			r.Error(r.Config())
		}
	})
}

func TestNoticesReachANodePairedEarlierWithoutOpeningTheRadio(t *testing.T) {
	ownertest.Virtual(t, sim.Options{}, func(r *ownertest.Rig) {
		done := start(r, machine(r), Answers{URL: r.URL, Yes: true, Wait: time.Hour})
		r.Person.Say(r.Code())
		r.Must(<-done)
		r.Must(Run(r.Context(), machine(r), Answers{Yes: true, Offline: true, Notices: new(true)}))
		if !slices.Equal(r.Settings().Notify, []radio.NodeID{r.Person.ID}) || r.Opened.Load() != 1 {
			r.Error(r.Config())
		}
	})
}

func TestTheNetworkIsSearchedOnRequest(t *testing.T) {
	ownertest.Virtual(t, sim.Options{}, func(r *ownertest.Rig) {
		m := machine(r, "n", "3", "", "", "", "", "", "")
		m.Browse = func(context.Context) ([]Found, error) {
			return []Found{{"tcp://127.0.0.9:4403", "shortname=\x1b[2J"}}, nil
		}
		r.Must(Run(r.Context(), m, Answers{}))
		if got := r.Settings().Endpoint.String(); got != "tcp://127.0.0.9:4403" || strings.ContainsRune(r.Screen(), '\x1b') {
			r.Errorf("%s\n%q", got, r.Screen())
		}
	})
}

func TestBesideARunningGatewayTheRadioIsNotOpened(t *testing.T) {
	r := ownertest.New(t, sim.Options{})
	r.Configure("delivery:", "approval_parts: 3\n      delivery:")
	r.Serve("serve")
	done := start(r, machine(r), Answers{Yes: true, Notices: new(false), Wait: time.Hour})
	r.Shown("send any direct message")
	r.Person.Say("hello")
	r.Must(<-done)
	if strings.Contains(r.Screen(), "restart") {
		r.Error("nothing has changed:", r.Screen())
	}
	r.Must(Run(r.Context(), machine(r), Answers{URL: "tcp://other", Yes: true, Wait: time.Hour}))
	r.Shown("(?s)have not been tried.*hermes gateway run")
	if r.Opened.Load() > 0 {
		r.Error("the radio was opened")
	}
}

func TestEachPortIsListedOnceByItsStableName(t *testing.T) {
	dev := t.TempDir()
	err := os.MkdirAll(filepath.Join(dev, "serial/by-id"), 0o700)
	for _, name := range []string{"ttyUSB0", "ttyUSB1", "ttyACM0", "ttyS0"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dev, name), nil, 0o600))
	}
	for name, device := range map[string]string{"usb-CP2102": "ttyUSB1", "usb-#1": "ttyACM0", "usb-gone": "ttyUSB9"} {
		err = errors.Join(err, os.Symlink(filepath.Join(dev, device), filepath.Join(dev, "serial/by-id", name)))
	}
	if got, want := portsIn(dev), []string{dev + "/serial/by-id/usb-CP2102", dev + "/ttyUSB0", dev + "/ttyACM0"}; err != nil || !slices.Equal(got, want) {
		t.Error(got, err)
	}
}
