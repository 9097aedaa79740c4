package contract_test

import (
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// onBothFirmwares plays a story on Meshtastic 2.7 and on 2.8, which reports fewer failures.
func onBothFirmwares(t *testing.T, story func(*world), options ...option) {
	for _, version := range []string{"2.7.26", "2.8.0"} {
		t.Run(version, func(t *testing.T) { onMeshtastic(t, story, append(options, firmware(version))...) })
	}
}

func (w *world) radioRefuses(reasons ...wire.Reason) {
	w.setFault(func(f *faults) { f.refusals = reasons })
}

func TestAPartIsSentAnewOnceTheFirmwareHasGivenUp(t *testing.T) {
	onBothFirmwares(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.ada.SetAway(true)
		turn.answers("Hi.")
		w.awaitPackets(2)
		w.between("three transmissions", w.gapBefore(1), 14*time.Second, 17*time.Second)
		w.ada.SetAway(false)
		w.ada.reads("Hi.")
	}, confirmed)
}

func TestANodeThatLacksOurKeyIsGivenTimeToLearnIt(t *testing.T) {
	onBothFirmwares(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.ada.Meshtastic().Forget(w.mesh.Base.ID)
		turn.answers("Hi.")
		w.awaitPackets(2)
		w.between("the wait", w.gapBefore(1), 10*time.Second, time.Minute)
		if w.options.Firmware == "2.8.0" {
			// Its radio says nothing, and learns the key at our next announcement.
			w.host.learns()
			w.mesh.Base.Meshtastic().Announce()
		}
		w.ada.reads("Hi.")
		w.host.learns("delivered 1/1")
	}, confirmed)
}

func TestANodeThatHoldsAnotherKeyForUsIsNotTriedForEver(t *testing.T) {
	onBothFirmwares(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.ada.Meshtastic().Submit(addContact(w.ada, w.mesh.Base.ID, w.eve.Key))
		turn.answers("Hi.")
		w.wait(2 * time.Hour)
		reason := w.host.learns("kept 1/1")[0].Reason
		if w.options.Firmware == "2.8.0" {
			w.contains(reason, "does not answer")
			return
		}
		w.contains(reason, "must delete it")
		w.equal("packets", len(w.packets()), 1)
	}, confirmed)
}

func addContact(to *person, id radio.NodeID, key radio.Key) *wire.Packet {
	admin, err := proto.Marshal(&wire.Admin{Body: &wire.Admin_AddContact{AddContact: &wire.Contact{Number: number(id), User: &wire.User{PublicKey: key[:]}}}})
	to.w.must(err)
	return &wire.Packet{To: number(to.ID), Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_ADMIN, Payload: admin}}}
}

func TestAKeyThatOurRadioHasLostIsPutBackAndThePartSentAgain(t *testing.T) {
	story := func(w *world) {
		turn := w.ada.starts("hello")
		if w.isMeshCore() {
			w.mesh.Base.MeshCore().Forget(w.ada.Key)
		} else {
			w.mesh.Base.Meshtastic().Forget(w.ada.ID)
		}
		turn.answers("Hi.")
		w.ada.reads("Hi.")
	}
	everywhere(t, story)
	onBothFirmwares(t, story, confirmed)
}

func TestAPartThatCameTooSoonOrFoundNoRoomIsOfferedAgain(t *testing.T) {
	story := func(w *world) {
		w.radioRefuses(wire.Reason_REASON_TOO_SOON, wire.Reason_REASON_QUEUE_FULL)
		w.ada.starts("hello").answers("Hi.")
		w.ada.reads("Hi.")
		if w.config.MinGap == 0 {
			w.between("after too soon", w.gapBefore(1), 2500*time.Millisecond, 2600*time.Millisecond)
			w.between("after no room", w.gapBefore(2), 10*time.Second, 10100*time.Millisecond)
		}
	}
	onBothFirmwares(t, story, timed)
	onBothFirmwares(t, story, confirmed)
}

func TestWhatTheRadioFindsTooLargeIsGivenUp(t *testing.T) {
	onBothFirmwares(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.radioRefuses(wire.Reason_REASON_TOO_LARGE, wire.Reason_REASON_TOO_LARGE)
		turn.asks("rm x")
		w.wait(time.Second)
		w.host.has("denied rm x")
		turn.answers("Left alone.")
		w.ada.reads("The base radio refused the answer as too large.")
		w.contains(w.host.learns("failed 0/1")[0].Reason, "too_large")
	}, confirmed)
}

func TestTheFirmwaresDutyCycleStopIsWaitedOut(t *testing.T) {
	story := func(w *world) {
		turn := w.ada.starts("hello")
		for range 16 {
			w.queueFiller()
			w.wait(20 * time.Second)
			w.queueFiller()
		}
		turn.answers("Hi.")
		w.wait(50 * time.Minute)
		w.equal("offers", w.timesWritten("Hi."), 1)
		w.wait(15 * time.Minute)
		w.equal("delivered", strings.HasSuffix(strings.Join(w.ada.unread(), ""), " min ago) Hi."), true)
	}
	onBothFirmwares(t, story, timed, modem("LongFast"), region(regionUA868))
	onBothFirmwares(t, story, confirmed, modem("LongFast"), region(regionUA868))
}

func TestARadioThatRefusesEverythingIsNotTriedForEver(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.mesh.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.LoRa.TxEnabled = false })
		w.restart()
		w.ada.sends(1, "hello")
		w.host.gets(w.ada, "hello").answers("Hi.")
		w.wait(time.Hour)
		w.equal("offers, ever more rarely", len(w.packets()), 11)
		w.equal("the fault", w.gateway.Status().Faults[0].Code, "transmit-off")
	}, confirmed)
}

func TestAPartThatWasStoppedStaysStoppedThoughTheRadioRefusesItLate(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.setFault(func(f *faults) {
			f.refusals, f.refusalDelay = []wire.Reason{wire.Reason_REASON_TOO_SOON}, 5*time.Second
		})
		turn.sends("Hi.")
		w.ada.says("/stop")
		w.wait(5 * time.Minute)
		w.ada.reads("Stopped. Dropped 1 unsent part.")
		w.equal("unsent parts", w.ada.status().Unsent, 0)
	})
}
