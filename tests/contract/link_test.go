package contract_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/sim"
)

func TestAQuietRadioIsNotADeadOne(t *testing.T) {
	story := func(w *world) {
		w.wait(time.Hour)
		w.equal("the link", drain(w.host, &w.host.links), []bool{true})
		w.equal("frames on air", len(w.mesh.Base.Bursts()), 0)
		w.ada.chats("hello")
	}
	onBothRadios(t, story)
	onMeshtastic(t, story, firmware("2.6.11"))
}

func TestADeadLinkOrARebootIsNoticedWithinThirtySecondsAndMended(t *testing.T) {
	story := func(w *world) {
		for _, upset := range []func(){func() { w.mesh.Base.Stall(true) }, w.mesh.Base.Reboot} {
			drain(w.host, &w.host.links)
			upset()
			w.wait(30 * time.Second)
			w.equal("the link", drain(w.host, &w.host.links), []bool{false, true})
			w.ada.chats("hello")
		}
	}
	onBothRadios(t, story)
	onMeshtastic(t, story, firmware("2.6.11"))
}

func TestAfterDisconnectingNothingIsHandedOverOrSent(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("report")
		w.ada.says("and then?")
		w.jam(true)
		turn.sends("All is well.")
		w.wait(time.Second)
		w.gateway.Close()
		w.jam(false)
		turn.ends()
		w.refuses(turn.sends("Hello?"), "disconnected")
		w.refusesToAsk(turn.holds("rm x"), "disconnected")
		w.wait(10 * time.Second)
		w.bob.isRefusedSilently("hello")
		w.equal("packets", len(w.packets()), 0)
		w.equal("up", w.gateway.Status().Up, false)
	}, withBob)
}

func TestAStuckRadioHostOrDiskDoesNotHoldUpDisconnecting(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.setFault(func(f *faults) { f.hangsOn = "Hi there." })
		w.ada.starts("hello").answers("Hi there.")
		w.host.becomes(hanging)
		w.ada.says("and then?")
		w.disk.sticks()
		asked := time.Now()
		w.gateway.Close()
		w.between("closing", time.Since(asked), 0, 3500*time.Millisecond)
	})
}

func TestNoMessageTextReachesTheLogOrTheStatus(t *testing.T) {
	everywhere(t, func(w *world) {
		w.eve.says("Sesame")
		w.ada.says("/Sesame")
		turn := w.ada.starts("Sesame")
		w.ada.says("Sesame")
		w.ask(turn.holds("Sesame ***"))
		turn.asks("Sesame")
		w.disk.fills()
		w.host.becomes(refusing)
		w.ada.says("Sesame again", "/deny")
		w.jam(true)
		turn.answers("Sesame")
		w.wait(time.Minute)
		w.jam(false)
		status, err := json.Marshal(w.gateway.Status())
		w.must(err)
		w.equal("told", strings.Contains(strings.ToLower(w.logged()+string(status)), "sesame"), false)
	})
}

func TestARadioThatCannotProveASenderIsRefusedWithItsRemedy(t *testing.T) {
	refusal := func(change func(*sim.MeshtasticSettings), remedy string) func(*world) {
		return func(w *world) {
			w.stop()
			w.mesh.Base.Meshtastic().Configure(change)
			err := w.tryToStart()
			w.fails(err, remedy)
			w.equal("for good", errors.Is(err, link.ErrUnsafe), true)
		}
	}
	onMeshtastic(t, refusal(func(s *sim.MeshtasticSettings) { s.Ham = true }, "Licensed amateur radio"))
	onMeshtastic(t, refusal(func(s *sim.MeshtasticSettings) { s.UDP = true }, "Turn off UDP"), firmware("2.6.11"))
}

func TestAPinnedContactThatTheRadioLacksIsPutBackOnConnecting(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.chats("hello")
		w.stop()
		if w.isMeshCore() {
			w.mesh.Base.MeshCore().Forget(w.ada.Key)
		} else {
			w.mesh.Base.Meshtastic().Forget(w.ada.ID)
		}
		w.start()
		w.ada.chats("still there?")
	})
}
