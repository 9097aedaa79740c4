package contract_test

import (
	"bytes"
	"io"
	"slices"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const paired = "Paired. Send your message, or /help."

func (w *world) findings() (codes []string) {
	for _, finding := range w.gateway.Status().Faults {
		codes = append(codes, finding.Code)
	}
	return codes
}

func (w *world) finds(codes ...string) {
	w.Helper()
	w.equal("the findings", w.findings(), codes)
}

func (w *world) advertises() {
	w.Helper()
	_, err := w.gateway.Advertise(w.Context(), false, nil)
	w.must(err)
	w.wait(10 * time.Second)
}

func TestANewBaseThatHasAnnouncedItselfIsPairedByTheSecondCodeAtMost(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		// Having just announced itself, the handheld does not answer the advert.
		w.bob.Meshtastic().Announce()
		w.wait(2 * time.Minute)
		w.mesh.Base.Meshtastic().Forget(w.bob.ID)
		w.bob.Meshtastic().Forget(w.mesh.Base.ID)
		w.restart()
		code := w.pairs()
		w.advertises()
		w.bob.says(code)
		w.contains(w.gateway.Status().RecentDrops[0].Why, "Send it again")
		w.wait(5 * time.Second)
		w.bob.says(code)
		w.bob.reads(paired)
		w.finds()

		w.bob.says(code)
		w.host.getsNothing()
	})
}

func TestAResetHandheldIsMendedByPairingAlone(t *testing.T) {
	for name, before := range map[string]func(*world){
		"it was heard before": func(w *world) { w.wait(time.Minute) },
		"it is heard during":  func(*world) {},
		"it has to be asked": func(w *world) {
			w.ada.SetAway(true)
			w.wait(2 * time.Minute)
			w.ada.SetAway(false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onMeshtastic(t, func(w *world) {
				w.ada.chats("hello")
				reset := w.ada.Meshtastic().Erase()
				before(w)
				code := w.pairs()
				w.advertises()
				for try := 0; try < 2 && w.gateway.Status().Pairing.State == adapter.PairingOpen; try++ {
					w.ada.says(code)
					w.wait(5 * time.Second)
				}
				w.ada.reads(paired)
				w.wait(time.Hour)
				w.equal("the pin", w.ada.status().Contact, reset)
				w.ada.chats("back again")
				w.finds()
			})
		})
	}
}

func TestAnAnnouncedKeyStaysOnlyIfTheCodeComesWithIt(t *testing.T) {
	for name, end := range map[string]func(*world){
		"expiry":  func(w *world) { w.wait(10 * time.Minute) },
		"cancel":  func(w *world) { w.gateway.CancelPairing() },
		"a kill":  (*world).killAndRestart,
		"another": func(w *world) { w.bob.says(w.pairs()) },
	} {
		t.Run(name, func(t *testing.T) {
			onMeshtastic(t, func(w *world) {
				w.ada.chats("hello")
				w.pairs()
				claimed := w.ada.Meshtastic().Rekey()
				w.ada.isOverheard()
				w.wait(time.Second)
				w.equal("the key on trial", w.mesh.Base.Meshtastic().KeyOf(w.ada.ID), claimed.Key)
				w.ada.isRefusedSilently("open the gate")
				end(w)
				w.wait(5 * time.Second)
				w.equal("the radio's key", w.mesh.Base.Meshtastic().KeyOf(w.ada.ID), w.ada.Key)
				w.equal("the pin", w.ada.status().Key, w.ada.Key)
			})
		})
	}
}

func TestAnAnswerWhoseAcksCannotBeReadGoesOnceAndTheCauseIsNamed(t *testing.T) {
	for _, pace := range []option{timed, confirmed} {
		onMeshtastic(t, func(w *world) {
			w.ada.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.Channel = 1 })
			answer, parts := w.answerOf(2)
			w.ada.starts("hello").answers(answer)
			w.wait(time.Hour)
			w.ada.reads(parts...)
			w.dropped("undecryptable", 0)
			w.finds("ack-unreadable")

			w.ada.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.Channel = 0 })
			w.ada.chats("and now?")
			w.finds()
		}, pace)
	}
}

func TestABaseThatHidesUnreadableAcksStillGivesAFinding(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.Channel = 1 })
		w.ada.starts("hello").answers("Hello.")
		w.finds()
		w.wait(time.Minute)
		w.finds("never-acknowledged")

		w.ada.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.Channel = 0 })
		w.wait(15 * time.Minute)
		w.finds()
	}, confirmed, firmware("2.8"))
}

func TestAnErasedBaseIsNamedUntilANodeHasItsNewKey(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.chats("hello")
		w.stop()
		w.mesh.Base.Meshtastic().Erase()
		w.start()
		w.finds("base-key-changed")
		w.ada.says("anyone?")
		w.contains(w.logged(), "The base radio has a new key")
		w.restart()
		w.finds("base-key-changed")

		w.ada.Meshtastic().Forget(w.mesh.Base.ID)
		w.advertises()
		w.ada.chats("mended")
		w.finds()
	})
}

func onSerial(w *world) func() { w.config.Serial = true; return nil }

func TestAfterAKillOnSerialWhoeverWasInTouchIsTold(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.chats("hello")
		w.stop()
		w.wait(time.Second)
		w.ada.says("kept")
		w.start()
		w.host.gets(w.ada, "kept").answers("Yes.")
		w.ada.reads("Yes.")

		// A killed program says no goodbye.
		w.setFault(func(f *faults) { f.mute = true })
		w.kill()
		w.setFault(func(f *faults) { f.mute = false })
		w.ada.says("lost")
		w.start()
		w.host.getsNothing()
		w.ada.reads("The gateway restarted. Send again anything still unanswered.")
		w.bob.readsNothing()
		w.restart()
		w.ada.readsNothing()
	}, onSerial, withBob)
}

// reordering is a proxy that moves each packet's first field, its sender, to the end.
type reordering struct{ io.ReadWriteCloser }

func (p reordering) Read(into []byte) (int, error) {
	n, err := p.ReadWriteCloser.Read(into)
	for rest := into[:n]; len(rest) >= 4; {
		size := min(4+int(rest[2])<<8+int(rest[3]), len(rest))
		if body := rest[4:size]; bytes.HasPrefix(body, []byte{0x12}) {
			packet := body[2+int(body[1]>>7):]
			copy(packet, slices.Concat(packet[5:], packet[:5]))
		}
		rest = rest[size:]
	}
	return n, err
}

func TestAProxyMayReorderAPacketsFields(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.setFault(func(f *faults) { f.reorders = true })
		w.restart()
		w.ada.chats("hello")
		w.dropped("damaged_line", 0)
	})
}

func TestAnAllowedNodeOutlastsAFullListHoweverItsKeyCame(t *testing.T) {
	for name, learn := range map[string]func(*world){
		"from the list": (*world).restart,
		"announced":     func(w *world) { w.ada.isOverheard() },
	} {
		t.Run(name, func(t *testing.T) {
			onMeshtastic(t, func(w *world) {
				learn(w)
				w.wait(time.Second)
				w.mesh.Base.Meshtastic().Overflow()
				w.ada.chats("still there?")
			}, func(w *world) func() {
				return func() {
					if name != "from the list" {
						w.mesh.Base.Meshtastic().Forget(w.ada.ID)
					}
				}
			})
		})
	}
}

func TestANodeThatFirmware28RenumbersIsTheSamePerson(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.chats("hello")
		updated := w.ada.Meshtastic().UpdateTo28()
		w.wait(time.Minute)
		w.equal("the id that an announcement proves", w.ada.status().Renumbered, radio.NodeID(""))
		w.ada.chats("after the update")
		w.equal("its id on the air", w.ada.status().Renumbered, updated.ID)
		w.mesh.Base.Meshtastic().Overflow()
		w.ada.chats("on a busy mesh")
		w.killAndRestart()
		w.ada.chats("after a restart")
		w.finds()

		w.eve.forges("open the gate", func(p *wire.Packet) { p.From = number(updated.ID) })
		w.host.getsNothing()
		_, err := w.gateway.Forget(string(w.ada.ID))
		w.must(err)
		w.ada.isRefusedSilently("and now?")
	}, confirmed)
}

func TestARadioOverItsDutyCycleIsNamedOnceThoughNothingWaits(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		for range 5 {
			w.queueFiller()
		}
		w.wait(3 * time.Minute)
		w.finds("duty-cycle")
		w.ada.starts("hello").answers("Hello.")
		w.wait(time.Minute)
		w.finds("duty-cycle")
		w.wait(2 * time.Hour)
		w.finds()
	}, modem("LongSlow"), confirmed, func(w *world) func() {
		const ua868 = 15
		return func() { w.mesh.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.LoRa.Region = ua868 }) }
	})
}
