package meshtastic_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// The 2.7.26 sequences are those of the captures from real firmware.
func TestEachAcknowledgementAndRefusal(t *testing.T) {
	away := func(r *rig) { r.person.SetAway(true) }
	baseForgets := func(r *rig) { r.Base.Meshtastic().Forget(r.person.ID) }
	peerForgets := func(r *rig) { r.person.Meshtastic().Forget(r.Base.ID) }
	rekey := func(r *rig) { r.Base.Meshtastic().Rekey() }
	ham := func(r *rig) { r.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.Ham = true }) }
	for name, c := range map[string]struct {
		firmware      string
		relays, bytes int
		prepare       func(*rig)
		want          string
		shown         int
	}{
		"direct":          {bytes: 220, want: "queue 0,peer 0", shown: 1},
		"relayed":         {relays: 1, want: "queue 0,us 0,peer 0", shown: 1},
		"implicit only":   {relays: 1, prepare: away, want: "queue 0,us 0"},
		"unanswered":      {prepare: away, want: "queue 0,us 5"},
		"wrong key":       {prepare: rekey, want: "queue 0,peer 6"},
		"too large":       {bytes: 221, want: "queue 7,us 7"},
		"does not parse":  {bytes: 236},
		"ham":             {prepare: ham, want: "queue 34,us 34"},
		"peer lacks key":  {prepare: peerForgets, want: "queue 0,peer 35"},
		"we lack key":     {prepare: baseForgets, want: "queue 39,us 39"},
		"2.7.15 lacks it": {firmware: "2.7.15", prepare: baseForgets, want: "queue 34,us 34"},
		"2.8 relayed":     {firmware: "2.8", relays: 1, want: "queue 0,peer 0", shown: 1},
		"2.8 peer lacks":  {firmware: "2.8", prepare: peerForgets, want: "queue 0,us 5"},
	} {
		t.Run(name, func(t *testing.T) {
			inRig(t, sim.Options{Firmware: c.firmware, Conditions: sim.Conditions{Relays: c.relays}}, func(r *rig) {
				if c.prepare != nil {
					c.prepare(r)
				}
				r.send(r.text(7, strings.Repeat("x", max(c.bytes, 1))))
				r.expect(7, strings.FieldsFunc(c.want, func(c rune) bool { return c == ',' })...)
				if shown := len(r.person.Received()); shown != c.shown {
					r.t.Errorf("shown %d times, want %d", shown, c.shown)
				}
			})
		})
	}
}

func TestThreeTransmissionsThenANAKAsTimedOnRealFirmware(t *testing.T) {
	for modem, want := range map[string]time.Duration{"ShortFast": 16 * time.Second, "LongFast": 29500 * time.Millisecond} {
		inRig(t, sim.Options{Conditions: sim.Conditions{Modem: modem}}, func(r *rig) {
			r.person.SetAway(true)
			r.send(r.text(7, strings.Repeat("x", 200)))
			early, late := r.within(want-time.Second), r.within(2*time.Second)
			if len(onPort(wire.Port_PORT_ROUTING, early)) != 0 || len(onPort(wire.Port_PORT_ROUTING, late)) != 1 || len(r.Base.Bursts()) != 3 {
				t.Errorf("%s: before %v, after %v, on air %v", modem, early, late, r.Base.Bursts())
			}
		})
	}
}

func TestTextsKeepTwoSecondsApart(t *testing.T) {
	inRig(t, sim.Options{}, func(r *rig) {
		r.send(r.text(1, "first"))
		time.Sleep(1500 * time.Millisecond)
		r.send(r.text(2, "too soon"))
		r.expect(2, "queue 0", "us 38")
		r.send(r.text(3, "later"))
		anonymous := r.text(4, "too soon")
		anonymous.From = 0
		r.send(anonymous)
		r.expect(4, "queue 0")
	})
}

func TestARepeatedIDIsIgnoredAndThenNotShown(t *testing.T) {
	inRig(t, sim.Options{}, func(r *rig) {
		r.send(r.text(7, "once"))
		r.expect(7, "queue 0", "peer 0")
		r.send(r.text(7, "twice"))
		r.expect(7)
		r.client = newClient(r.t, r.Base.Connect())
		r.handshake(1)
		r.send(r.text(7, "thrice"))
		r.expect(7, "queue 0", "peer 0")
		if shown := len(r.person.Received()); shown != 1 {
			t.Errorf("shown %d times", shown)
		}
	})
}

func TestTheDutyCycleRefusesOnlyOnceItIsPassed(t *testing.T) {
	inRig(t, sim.Options{Conditions: sim.Conditions{Modem: "LongSlow"}}, func(r *rig) {
		r.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.LoRa.Region = 15 })
		for id := uint32(1); id <= 4; id++ {
			packet := r.text(id, strings.Repeat("x", 200))
			packet.WantAck = false
			r.send(packet)
			if id < 4 {
				r.expect(id, "queue 0")
			}
		}
		r.expect(4, "queue 9", "notification", "us 9")
	})
}

func TestAPeerThatLackedOurKeyLearnsIt(t *testing.T) {
	inRig(t, sim.Options{}, func(r *rig) {
		r.person.Meshtastic().Forget(r.Base.ID)
		r.send(r.text(1, "hello"))
		r.expect(1, "queue 0", "peer 35")
		r.send(r.text(2, "hello"))
		r.expect(2, "queue 0", "peer 0")
	})
}

func TestTheFirstKeyWinsUntilAContactReplacesIt(t *testing.T) {
	inRig(t, sim.Options{}, func(r *rig) {
		fresh := r.person.Meshtastic().Rekey()
		r.person.Meshtastic().Announce()
		r.person.Say("it's me")
		frames := r.within(30 * time.Second)
		if len(onPort(wire.Port_PORT_NODEINFO, frames)) != 1 || len(onPort(wire.Port_PORT_UNKNOWN, frames)) != 1 || len(r.Base.Received()) != 0 {
			t.Errorf("want the announcement and one encrypted packet, got %v", frames)
		}
		add := func(key radio.Key, verified bool) {
			r.admin(&wire.Admin{Body: &wire.Admin_AddContact{AddContact: &wire.Contact{
				Number: number(r.person), User: &wire.User{PublicKey: key[:]}, Verified: verified,
			}}})
		}
		add(fresh.Key, true)
		add(r.person.Key, false)
		r.person.Say("it's me")
		if texts := onPort(wire.Port_PORT_TEXT, r.within(time.Second)); len(texts) != 1 || !texts[0].PkiEncrypted || radio.Key(texts[0].PublicKey) != fresh.Key {
			t.Errorf("got %v", texts)
		}
		r.send(r.text(7, "to the old key"))
		r.expect(7, "queue 34", "us 34")
	})
}

func TestOldFirmwareFallsBackToTheChannelKey(t *testing.T) {
	for firmware, want := range map[string]int{"2.7.13": 1, "2.7.15": 0} {
		inRig(t, sim.Options{Firmware: firmware}, func(r *rig) {
			r.person.Meshtastic().Forget(r.Base.ID)
			r.person.Say("hello")
			if texts := onPort(wire.Port_PORT_TEXT, r.within(time.Second)); len(texts) != want || want == 1 && texts[0].PkiEncrypted {
				t.Errorf("%s: got %v", firmware, texts)
			}
		})
	}
}

func TestAFullQueueSaysWhenItHasRoom(t *testing.T) {
	inRig(t, sim.Options{Conditions: sim.Conditions{Modem: "LongFast"}}, func(r *rig) {
		for range 17 {
			r.send(&wire.Packet{To: wire.Broadcast, Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_STORE_FORWARD}}})
		}
		frames := r.within(time.Minute)
		if last := frames[len(frames)-1]; !slices.ContainsFunc(frames, func(frame *wire.FromRadio) bool {
			return frame.GetQueueStatus().GetFree() > 0 && frame.GetQueueStatus().GetPacketId() == 0
		}) {
			t.Errorf("the radio's last word is %v", last)
		}
	})
}
