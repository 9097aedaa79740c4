package contract_test

import (
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
)

func TestAnAcknowledgementEndsTheWaitForTheRoundTrip(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(2)
		w.ada.starts("report").answers(text)
		w.ada.reads(parts...)
		roundTrip := w.gateway.Status().Radio.Cost(len(parts[0]), 2).RoundTrip
		w.between("the gap", w.gapBefore(1), 2500*time.Millisecond, roundTrip)
	}, confirmed, modem("LongFast"), relays(2), airtime(10))
}

func TestMeshCoreNeedsNoGapAfterAnAcknowledgement(t *testing.T) {
	onMeshCore(t, func(w *world) {
		text, parts := w.answerOf(2)
		w.ada.starts("report").answers(text)
		w.ada.reads(parts...)
		w.between("the gap", w.gapBefore(1), 0, time.Second)
	}, confirmed)
}

func TestMeshCoreSendsAPartAgainAtTheTimeOutThatTheRadioSuggests(t *testing.T) {
	onMeshCore(t, func(w *world) {
		text, _ := w.answerOf(1)
		turn := w.ada.starts("report")
		w.ada.SetAway(true)
		turn.answers(text)
		w.awaitPackets(2)
		air := w.gateway.Status().Radio.Cost(len(text), 0).Air
		suggested := 500*time.Millisecond + 6*air + 250*time.Millisecond
		w.between("the gap", w.gapBefore(1), suggested-time.Second, suggested+time.Second)
	}, confirmed, modem("LongFast"), airtime(10))
}

func TestANodeThatHasFallenSilentLeavesTheChannelToOthers(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		text, _ := w.answerOf(1)
		ada := w.ada.starts("report")
		w.ada.SetAway(true)
		ada.answers(text)
		w.awaitPackets(3)
		w.beat = 0
		w.bob.sends(1, "hello")
		w.host.gets(w.bob, "hello").answers("Hi.")
		w.awaitPackets(4)
		w.between("Bob's wait", w.gapBefore(3), 2500*time.Millisecond, 3*time.Second)
	}, confirmed, withBob, modem("LongFast"), relays(1), airtime(10))
}

func TestOnMeshCoreAPartFollowsAnAcknowledgementAtOnce(t *testing.T) {
	onMeshCore(t, func(w *world) {
		text, parts := w.answerOf(2)
		w.ada.starts("hello").answers(text)
		w.ada.reads(parts...)
		w.between("the gap", w.gapBefore(1), 0, 2*time.Second)
	}, confirmed)
}

func TestALineIsNotKeptForANodeThatIsAway(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.ada.SetAway(true)
		turn.answers("Hi.")
		w.wait(5 * time.Minute)
		w.ada.sends(1, "/help")
		w.wait(11 * time.Minute)
		w.equal("the state", w.ada.status().State, "away")
		w.equal("unsent parts", w.ada.status().Unsent, 1)
	}, confirmed)
}

func TestOn28APartIsNotRepeatedWhileItsAcknowledgementIsOnItsWay(t *testing.T) {
	frames := 0
	onMeshtastic(t, func(w *world) {
		text, parts := w.answerOf(4)
		w.wait(time.Minute)
		w.ada.starts("report").answers(text)
		w.ada.reads(parts...)
		w.host.learns("delivered 4/4")
		w.mesh.Close()
		w.equal("texts on the air", frames, 4)
	}, confirmed, modem("LongFast"), relays(2), firmware("2.8.0"), func(w *world) func() {
		w.options.OnFrame = func(frame sim.Frame) {
			if frame.Kind == "text" && frame.Bytes > 200 && frame.Sender.Name == string(w.mesh.Base.ID) {
				frames++
			}
		}
		return nil
	})
}

func TestOn28APartThatIsLostTwiceGetsTheFirmwaresRepeats(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.ada.SetAway(true)
		turn.answers("Hi.")
		w.awaitPackets(3)
		packets := w.packets()
		w.equal("sent once", []bool{packets[0].Once, packets[1].Once, packets[2].Once}, []bool{true, true, false})
		w.ada.SetAway(false)
		w.ada.reads("Hi.")
	}, confirmed, relays(1), firmware("2.8.0"))
}
