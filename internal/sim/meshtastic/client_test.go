package meshtastic_test

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic/wire"
)

func (c *client) isClosed() bool {
	select {
	case <-c.closed:
		return true
	case <-time.After(time.Second):
		return false
	}
}

func TestTheNonceChoosesWhatTheHandshakeHolds(t *testing.T) {
	inRig(t, sim.Options{Nodes: 800}, func(r *rig) {
		for nonce, want := range map[uint32][2]int{5: {802, 10}, 69420: {1, 10}, 69421: {802, 0}} {
			var got [2]int
			frames := r.handshake(nonce)
			for _, frame := range frames {
				if frame.GetNode() != nil {
					got[0]++
				} else if frame.GetConfig() != nil {
					got[1]++
				}
			}
			if got != want || !slices.ContainsFunc(frames, func(f *wire.FromRadio) bool { return f.GetConfigComplete() == nonce }) {
				t.Errorf("nonce %d: %v nodes and configs, want %v", nonce, got, want)
			}
		}
	})
}

func TestACrowdIsHeardAndShowsInTheTelemetry(t *testing.T) {
	inRig(t, sim.Options{Nodes: 800, Conditions: sim.Conditions{Modem: "LongFast"}}, func(r *rig) {
		frames := r.within(10 * time.Minute)
		report := &wire.Telemetry{}
		for _, packet := range onPort(wire.Port_PORT_TELEMETRY, frames) {
			if packet.From == number(r.Base) {
				_ = proto.Unmarshal(packet.GetDecoded().Payload, report)
			}
		}
		if busy := report.GetMetrics().GetChannelBusy(); len(frames) < 50 || busy < 2 || busy > 25 {
			t.Errorf("%d frames, channel %.1f%% busy", len(frames), busy)
		}
	})
}

func TestASocketIsClosedByARivalARebootAndIdleness(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"rival":  func(r *rig) { r.Base.Connect() },
		"reboot": func(r *rig) { r.Base.Reboot() },
		"idle":   func(*rig) { time.Sleep(15 * time.Minute) },
	} {
		inRig(t, sim.Options{}, func(r *rig) {
			if end(r); !r.isClosed() {
				t.Errorf("%s: still open", name)
			}
		})
	}
}

func TestTheBacklogKeepsTheNewestTextsWithTheRadiosTime(t *testing.T) {
	inRig(t, sim.Options{}, func(r *rig) {
		r.person.Say("undated")
		if texts := onPort(wire.Port_PORT_TEXT, r.within(time.Second)); texts[0].RxTime != 0 {
			t.Errorf("dated by an unset clock: %v", texts)
		}
		r.admin(&wire.Admin{Body: &wire.Admin_SetTime{SetTime: 1_800_000_000}})
		r.write(&wire.ToRadio{Body: &wire.ToRadio_Disconnect{Disconnect: true}})
		for i := range 50 {
			time.Sleep(10 * time.Second)
			r.person.Say(fmt.Sprint(i))
		}
		time.Sleep(time.Hour)
		texts := onPort(wire.Port_PORT_TEXT, newClient(r.t, r.Base.Connect()).handshake(1))
		if last := texts[len(texts)-1]; len(texts) != 32 || string(last.GetDecoded().Payload) != "49" || last.RxTime != 1_800_000_501 {
			t.Errorf("%d texts, ending with %v", len(texts), last)
		}
	})
}

func TestASerialLineOutlivesARebootButGoesQuiet(t *testing.T) {
	inRig(t, sim.Options{}, func(r *rig) {
		var raw bytes.Buffer
		line := r.Base.ConnectSerial()
		c := newClient(r.t, struct {
			io.Reader
			io.WriteCloser
		}{io.TeeReader(line, &raw), line})
		c.handshake(1)
		r.Base.Reboot()
		r.person.Say("hello")
		c.write(&wire.ToRadio{Body: &wire.ToRadio_Heartbeat{Heartbeat: &wire.Heartbeat{}}})
		if frames := c.within(5 * time.Second); len(frames) != 2 || !frames[0].GetRebooted() || frames[1].GetQueueStatus() == nil {
			t.Errorf("got %v", frames)
		}
		if !bytes.Contains(raw.Bytes(), []byte("\x1b[34mDEBUG")) {
			t.Error("no log text")
		}
		if texts := onPort(wire.Port_PORT_TEXT, c.handshake(2)); len(texts) != 1 {
			t.Errorf("after a new handshake: %v", texts)
		}
	})
}

func TestJunkIsSkippedButAStrayMarkerHidesAFrame(t *testing.T) {
	for junk, answers := range map[string]int{"\xc3\xc3 noise": 1, "\x94\xc3\xff\xff": 1, "\x94": 0, "\x94\xc3\x00\x06": 0} {
		inRig(t, sim.Options{}, func(r *rig) {
			_, _ = io.WriteString(r.stream, junk)
			r.write(&wire.ToRadio{Body: &wire.ToRadio_Heartbeat{Heartbeat: &wire.Heartbeat{}}})
			if frames := r.within(time.Second); len(frames) != answers {
				t.Errorf("after %q: %v", junk, frames)
			}
		})
	}
}

func TestAStalledStreamLosesNothing(t *testing.T) {
	inRig(t, sim.Options{}, func(r *rig) {
		r.Base.Stall(true)
		r.send(r.text(7, "hello"))
		r.expect(7)
		r.Base.Stall(false)
		r.expect(7, "queue 0", "peer 0")
	})
}
