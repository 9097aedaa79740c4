package meshtastic_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

type pairingConn interface {
	radio.Conn
	radio.Pairer
	Advertise(ctx context.Context, flood bool, position *radio.Position) (string, error)
}

// onMesh is the driver on a simulated base.
type onMesh struct {
	*testing.T
	*sim.Mesh
	person *sim.Node
	conn   pairingConn
}

func withMesh(t *testing.T, options sim.Options, arrange, test func(*onMesh)) {
	t.Run(fmt.Sprint(options.Firmware, "/", options.Relays), func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			mesh, err := sim.New(options)
			m := &onMesh{T: t, Mesh: mesh}
			m.must(err)
			defer mesh.Close()
			if m.person = mesh.People[0]; arrange != nil {
				arrange(m)
			}
			conn, err := meshtastic.Driver.Open(t.Context(), mesh.Base.Connect())
			m.must(err)
			defer conn.Close()
			m.conn = conn.(pairingConn)
			test(m)
		})
	})
}

func (m *onMesh) must(err error) {
	if m.Helper(); err != nil {
		m.Fatal(err)
	}
}

// expect checks the messages, the announcements and the last receipt of the next minute.
func (m *onMesh) expect(want string) {
	m.Helper()
	time.Sleep(time.Minute)
	var got []string
	var last radio.Outcome
	for len(m.conn.Events()) > 0 {
		switch e := (<-m.conn.Events()).(type) {
		case radio.Message:
			got = append(got, string(e.Proof))
		case radio.Receipt:
			last = e.Outcome
		case radio.Heard:
			if e.From == m.person.ID && !e.Announced.IsZero() {
				got = append(got, "announced")
			}
		}
	}
	if story := strings.TrimSpace(strings.Join(append(got, string(last)), " ")); story != want {
		m.Errorf("got %q, want %q", story, want)
	}
}

func (m *onMesh) send(packet radio.Packet) {
	packet.To, packet.WantAck, packet.Relays = m.person.Contact, true, radio.UnknownRelays
	m.must(m.conn.Send(m.Context(), packet))
}

func (m *onMesh) try(key radio.Key) func(context.Context) error {
	undo, err := m.conn.Try(m.Context(), radio.Contact{ID: m.person.ID, Key: key})
	m.must(err)
	return undo
}

func (m *onMesh) holds(want radio.Key) {
	if m.Helper(); m.Base.Meshtastic().KeyOf(m.person.ID) != want {
		m.Errorf("the radio holds %q, want %q", m.Base.Meshtastic().KeyOf(m.person.ID), want)
	}
}

func eachPath(firmwares ...string) (all []sim.Options) {
	for _, firmware := range firmwares {
		all = append(all, sim.Options{Firmware: firmware}, sim.Options{Firmware: firmware, Conditions: sim.Conditions{Relays: 1}})
	}
	return all
}

func TestAPingIsAnsweredUnseenAndWithinItsPrice(t *testing.T) {
	for _, options := range eachPath("2.6.11", "2.7.26", "2.8") {
		withMesh(t, options, nil, func(m *onMesh) {
			for _, away := range []bool{false, false, false, true, true} {
				m.person.SetAway(away)
				before := len(m.Base.Bursts())
				m.send(radio.Packet{Ping: true})
				time.Sleep(time.Minute)
				var answered bool
				for len(m.conn.Events()) > 0 {
					receipt, _ := (<-m.conn.Events()).(radio.Receipt)
					answered = answered || receipt.Outcome == radio.Delivered
				}
				var air time.Duration
				for _, burst := range m.Base.Bursts()[before:] {
					air += burst.Air
				}
				if answered == away || air > m.conn.Info().Cost(1, 0).PingAir || len(m.person.Received()) > 0 {
					m.Errorf("away %v: answered %v, %v on air, %d shown", away, answered, air, len(m.person.Received()))
				}
			}
		})
	}
}

func TestAnAcknowledgementUnderAnotherChannelIsRecognised(t *testing.T) {
	for _, options := range eachPath("2.7.4", "2.7.26") {
		withMesh(t, options, func(m *onMesh) {
			m.person.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.Channel = 1 })
		}, func(m *onMesh) {
			m.send(radio.Packet{Text: "arrives"})
			m.expect("ack_unreadable")

			// Its refusal of our own acknowledgement is not taken for news of a text that was lost.
			m.Drop(func(frame sim.Frame, at radio.NodeID) bool { return at == m.person.ID && frame.Kind == "text" })
			m.send(radio.Packet{Text: "lost"})
			m.person.Say("hello")
			m.expect([]string{"proved unanswered", "proved relayed"}[options.Relays])
		})
	}
}

func TestAKeptNodeOutlastsAFullList(t *testing.T) {
	for _, firmware := range []string{"2.6.4", "2.7.26"} {
		withMesh(t, sim.Options{Firmware: firmware}, nil, func(m *onMesh) {
			m.must(m.conn.Keep(m.Context(), m.person.Contact))
			m.Base.Meshtastic().Overflow()
			m.person.Say("hello")
			m.expect("proved")
		})
	}
}

func TestAnAdvertIntroducesTwoNewRadios(t *testing.T) {
	for _, options := range eachPath("2.6.11", "2.7.26", "2.8") {
		withMesh(t, options, func(m *onMesh) {
			m.Base.Meshtastic().Forget(m.person.ID)
			m.person.Meshtastic().Forget(m.Base.ID)
		}, func(m *onMesh) {
			_, err := m.conn.Advertise(m.Context(), false, nil)
			m.must(err)
			m.expect("announced")
			m.person.Say("hello")
			m.expect("proved")
		})
	}
}

func TestAnAdvertThatCannotGoSaysWhy(t *testing.T) {
	const ua868 = 15
	for region, want := range map[uint32]string{0: "does not transmit", ua868: "duty_limit"} {
		withMesh(t, sim.Options{Conditions: sim.Conditions{Modem: "LongSlow"}}, func(m *onMesh) {
			m.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.LoRa.Region = region })
		}, func(m *onMesh) {
			var err error
			for try := 0; try < 20 && err == nil; try++ {
				_, err = m.conn.Advertise(m.Context(), false, nil)
				time.Sleep(time.Minute)
			}
			if err == nil || !strings.Contains(err.Error(), want) {
				m.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestAResetNodeIsAskedForItsKeyAndReadOnTrial(t *testing.T) {
	withMesh(t, sim.Options{}, nil, func(m *onMesh) {
		m.must(m.conn.Keep(m.Context(), m.person.Contact))
		reset := m.person.Meshtastic().Rekey()
		m.person.Say("code")
		m.expect("undecryptable")
		m.try(radio.Key{})
		m.expect("announced")

		undo := m.try(reset.Key)
		if m.conn.Keep(m.Context(), m.person.Contact) == nil {
			m.Error("the old key was kept during the trial")
		}
		m.person.Say("code")
		m.expect("proved")
		m.must(m.conn.Keep(m.Context(), reset))
		m.must(undo(m.Context()))
		m.holds(reset.Key)
	})
}

func TestAKeyThatTheOwnerSettlesOnEndsAnothersTrial(t *testing.T) {
	withMesh(t, sim.Options{}, nil, func(m *onMesh) {
		m.try(radio.Key{1})
		undo := m.try(radio.Key{2})
		m.must(m.conn.Keep(m.Context(), radio.Contact{ID: m.person.ID, Key: radio.Key{1}}))
		m.must(undo(m.Context()))
		m.holds(radio.Key{1})
	})
}

func TestTrialsLeaveNothingBehindInAnyOrder(t *testing.T) {
	for _, kept := range []bool{false, true} {
		for _, backwards := range []bool{false, true} {
			withMesh(t, sim.Options{}, nil, func(m *onMesh) {
				if kept {
					m.must(m.conn.Keep(m.Context(), m.person.Contact))
				}
				if m.try(m.person.Key) != nil {
					m.Error("the key that the radio holds has an undo")
				}
				undos := []func(context.Context) error{m.try(radio.Key{1}), m.try(radio.Key{2})}
				if m.holds(radio.Key{2}); backwards {
					slices.Reverse(undos)
				}
				for _, undo := range undos {
					m.must(undo(m.Context()))
				}
				m.holds(m.person.Key)
				m.Base.Meshtastic().Overflow()
				m.holds(map[bool]radio.Key{true: m.person.Key}[kept])
			})
		}
	}
}

func TestASerialLineLosesWhatComesAfterAKillButNotAfterAGoodbye(t *testing.T) {
	for _, killed := range []bool{false, true} {
		withMesh(t, sim.Options{}, nil, func(m *onMesh) {
			line := m.Base.ConnectSerial()
			first, err := meshtastic.Driver.Open(m.Context(), line)
			if m.must(err); killed {
				_ = line.Close()
			}
			_ = first.Close()
			m.person.Say("hello")
			time.Sleep(time.Minute)
			next, err := meshtastic.Driver.Open(m.Context(), m.Base.ConnectSerial())
			m.must(err)
			defer next.Close()
			m.conn = next.(pairingConn)
			m.expect(map[bool]string{false: "proved"}[killed])
		})
	}
}
