package link

import (
	"context"
	"io"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

// echo is an Observer that sends each live, proved message back.
type echo struct {
	t    *testing.T
	conn radio.Conn
}

func (e *echo) LinkUp(conn radio.Conn) { e.conn = conn }
func (*echo) LinkDown(error)           {}
func (e *echo) Hear(event radio.Event) {
	if m, ok := event.(radio.Message); ok && m.Proof == radio.Proved && !m.Backlog {
		reply := radio.Packet{To: radio.Contact{ID: m.From, Key: m.Key}, Text: m.Text, WantAck: true, Relays: m.Signal.Relays}
		if err := e.conn.Send(e.t.Context(), reply); err != nil {
			e.t.Error(err)
		}
	}
}

func TestSimulatedRadioAnswersBeforeAndAfterAReboot(t *testing.T) {
	for _, firmware := range []string{"2.6.11", "2.7.26", "2.8.0"} {
		for name, connect := range map[string]func(*sim.Node) io.ReadWriteCloser{"tcp": (*sim.Node).Connect, "serial": (*sim.Node).ConnectSerial} {
			t.Run(firmware+" "+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { echoAcrossReboot(t, firmware, connect) })
			})
		}
	}
}

func echoAcrossReboot(t *testing.T, firmware string, connect func(*sim.Node) io.ReadWriteCloser) {
	mesh, err := sim.New(sim.Options{Firmware: firmware})
	if err != nil {
		t.Fatal(err)
	}
	defer mesh.Close()
	dial := func(context.Context, Endpoint) (io.ReadWriteCloser, error) { return connect(mesh.Base), nil }
	l, err := Start(t.Context(), Config{Endpoint: Endpoint{Driver: meshtastic.Driver}, Dial: dial, Log: slog.New(slog.DiscardHandler)}, &echo{t: t})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	for reboots := range 2 {
		mesh.People[0].Say("hello")
		time.Sleep(time.Hour)
		if echoes, state := len(mesh.People[0].Received()), l.State(); echoes != reboots+1 || !state.Up || state.Reconnects != reboots {
			t.Fatalf("after %d reboots: %d echoes, %+v", reboots, echoes, state)
		}
		mesh.Base.Reboot()
		time.Sleep(time.Minute)
	}
}
