package meshcore_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/sim"
	firmware "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/plugindata"
	"radio-dm-gateway/radio"
)

// station is the real gateway, link and data folder on a rig's base radio,
// with an agent that asks to run "reboot" and gives all else one answer.
type station struct {
	*rig
	dir, answer string
	gateway     *adapter.Gateway
	stop        func()

	mu  sync.Mutex
	ran []string
}

func onStation(t *testing.T, options sim.Options, test func(s *station)) {
	t.Helper()
	onMesh(t, options, func(r *rig) {
		s := &station{rig: r, dir: r.TempDir(), answer: "Done."}
		s.start()
		defer func() { s.stop() }()
		test(s)
	})
}

func (s *station) start() {
	log := slog.New(slog.DiscardHandler)
	folder, err := plugindata.Open(s.dir, "test", log)
	if err != nil {
		s.Fatal(err)
	}
	s.gateway, err = adapter.New(adapter.Config{
		Driver: meshcore.Driver, Allowed: []radio.Contact{s.person.Contact}, Limits: delivery.Limits{AirtimePercent: 10}, ChunkBytes: 200, MaxChunks: 4,
	}, adapter.Traits{}, s, folder, log)
	if err != nil {
		s.Fatal(err)
	}
	open, err := link.Start(s.Context(), link.Config{
		Endpoint: link.Endpoint{Driver: meshcore.Driver}, Log: log,
		Dial: func(context.Context, link.Endpoint) (io.ReadWriteCloser, error) { return s.mesh.Base.Connect(), nil },
	}, s.gateway)
	if err != nil {
		s.Fatal(err)
	}
	s.stop = func() { open.Close(); s.gateway.Close(); folder.Close() }
	time.Sleep(time.Second)
}

func (s *station) restart() { s.stop(); s.start() }

func (s *station) run(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ran = append(s.ran, what)
}

func (s *station) expectRan(want ...string) {
	s.Helper()
	time.Sleep(10 * time.Minute)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.ran, want) {
		s.Errorf("the agent ran %q, want %q", s.ran, want)
	}
}

func (s *station) HandleMessage(_ context.Context, m adapter.Message) (bool, error) {
	node, turn, text := m.Node, m.Turn, m.Text
	if text == "reboot" {
		s.gateway.AskApproval(adapter.Approval{Node: node, Turn: turn, Question: turn, Command: text, Reason: "asked"})
		return false, nil
	}
	s.run(text)
	s.gateway.Send(node, turn, s.answer)
	s.gateway.EndTurn(node, turn, false)
	return false, nil
}

func (s *station) Answer(_ context.Context, node radio.NodeID, turn, command string, approve bool) (bool, error) {
	if approve {
		s.run(command)
	}
	s.gateway.EndTurn(node, turn, false)
	return true, nil
}

func (*station) ReadHeldApproval(context.Context, radio.NodeID, string) (string, bool, error) {
	return "reboot", true, nil
}
func (*station) ReadCommand(context.Context, string) (string, error) { return "", nil }
func (*station) Stop(context.Context, radio.NodeID, string) error    { return nil }
func (*station) Delivery(adapter.Report)                             {}
func (*station) Link(bool, string)                                   {}

func TestTheGatewayRunsOnceAndAnswersWholeUnderEachFault(t *testing.T) {
	soon := func(fault func()) { time.AfterFunc(6*time.Second, fault) }
	for name, fault := range map[string]func(s *station){
		"none":         func(*station) {},
		"lost pushes":  func(s *station) { s.lose(func(f []byte) bool { return f[0] == 0x83 || f[0] == 0x82 }) },
		"lost answer":  func(s *station) { s.lose(once(func(f []byte) bool { return f[0] == 6 })) },
		"split frames": func(s *station) { s.base.Configure(func(f *firmware.Settings) { f.WriteSize, f.DebugText = 7, true }) },
		"late acks": func(s *station) {
			s.person.MeshCore().Configure(func(f *firmware.Settings) { f.LateAcks = time.Minute })
		},
		"lost acks": func(s *station) {
			s.mesh.Base.SetLoss(1)
			time.AfterFunc(time.Minute, func() { s.mesh.Base.SetLoss(0) })
		},
		"full queue": func(s *station) {
			s.base.Configure(func(f *firmware.Settings) { f.QueueFull = true })
			time.AfterFunc(time.Minute, func() { s.base.Configure(func(f *firmware.Settings) { f.QueueFull = false }) })
		},
		"dead path":    func(s *station) { soon(func() { s.base.BreakPath(s.person.Key) }) },
		"lost contact": func(s *station) { soon(func() { s.base.Forget(s.person.Key) }) },
		"eviction":     func(s *station) { soon(func() { s.mesh.Base.Connect() }) },
		"reboot":       func(s *station) { soon(s.mesh.Base.Reboot) },
		"stall":        func(s *station) { soon(func() { s.mesh.Base.Stall(true) }) },
	} {
		t.Run(name, func(t *testing.T) {
			onStation(t, sim.Options{Conditions: sim.Conditions{Modem: "NarrowUS", Relays: 1}}, func(s *station) {
				s.answer = strings.Repeat("All is well. ", 44)
				fault(s)
				s.person.Say("how is it")
				s.expectRan("how is it")
				texts := unread(s.person)
				for part := 1; part <= 4; part++ {
					if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, fmt.Sprint(part, "/4 ")) }) {
						s.Errorf("part %d is not among %q", part, texts)
					}
				}
			})
		})
	}
}

func TestARecordedMessageOrApprovalRunsNothing(t *testing.T) {
	onStation(t, sim.Options{}, func(s *station) {
		say := func(timestamp uint32, text string) {
			s.base.Inject(firmware.Incoming{From: s.person.Key, Timestamp: timestamp, Text: text})
			time.Sleep(time.Minute)
		}
		say(1, "hello")
		say(2, "reboot")
		approval := regexp.MustCompile(`/approve \w+ `).FindString(strings.Join(unread(s.person), "\n"))
		say(3, "/approve")
		say(4, approval)
		s.expectRan("hello", "reboot")

		s.restart()
		say(1, "hello")
		say(5, "reboot")
		say(4, approval)
		say(6, approval)
		s.expectRan("hello", "reboot")
	})
}

func TestAnAllowedNodeNeedsNoAdvert(t *testing.T) {
	onStation(t, sim.Options{}, func(s *station) {
		s.stop()
		s.base.Forget(s.person.Key)
		s.start()
		s.person.Say("hello")
		s.expectRan("hello")
		if texts := unread(s.person); !slices.Equal(texts, []string{"Done."}) {
			s.Errorf("the person got %q", texts)
		}
	})
}
