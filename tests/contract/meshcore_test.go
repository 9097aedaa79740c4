package contract_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/sim"
	simcore "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/radio"
)

const unverified = "Not run: that message could not be verified. Send it again."

// saysUnluckily waits for a second whose timestamp gives a true text the form of a path return.
func (p *person) saysUnluckily(text string) {
	path := byte((5+len(text)+15)/16*16 - 6)
	p.w.setPhoneClocks(true)
	p.w.wait(time.Duration(path-byte(time.Now().Unix())) * time.Second)
	p.says(text)
}

func TestEachDoubtedTrueTextIsAnsweredAtOnceAndNamedUntilOneIsTaken(t *testing.T) {
	onMeshCore(t, func(w *world) {
		for _, text := range []string{"yes", "What's next?"} {
			w.ada.saysUnluckily(text)
			w.equal("at once", w.ada.unreadAfter(time.Second), []string{unverified})
			w.finds("message-unreadable")
			w.contains(w.gateway.Status().Faults[0].Fix, "Send it again")
		}
		w.host.getsNothing()
		w.ada.chats("What's next?")
		w.finds()
	}, confirmed)
}

func TestARightCodeAndAStopAreNeverDoubted(t *testing.T) {
	onMeshCore(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		turn.asks("rm old")
		w.ada.saysUnluckily(w.ada.isAskedToRun("rm old"))
		w.host.has("ran rm old")
		w.ada.saysUnluckily("/stop")
		w.host.has("stopped " + turn.token)
		w.dropped("forgeable", 0)
		w.finds()
	}, confirmed, patient)
}

func TestADoubtedTextInABacklogIsAnsweredAndTheOthersRun(t *testing.T) {
	onMeshCore(t, func(w *world) {
		w.ada.chats("hello")
		w.setPhoneClocks(true)
		w.wait(time.Duration(40-byte(time.Now().Unix())) * time.Second)
		w.unplug()
		long := "How is the weather on the ridge, and in the valley tomorrow?"
		w.ada.says("What's next?", long)
		w.plugIn()
		w.equal("at once", w.ada.unreadAfter(time.Second), []string{unverified})
		w.host.gets(w.ada, long)
	}, confirmed)
}

func (w *world) baseContacts() (keys []radio.Key) {
	for _, contact := range w.mesh.Base.MeshCore().Contacts() {
		keys = append(keys, contact.Key)
	}
	return keys
}

// autoAddOff leaves the base with Ada as its only contact.
func autoAddOff(w *world) func() {
	return func() {
		base := w.mesh.Base.MeshCore()
		base.SetAutoAdd(false)
		base.Forget(w.bob.Key)
		base.Forget(w.eve.Key)
	}
}

func TestWithAutoAddOffOnlyTheNodeThatSendsTheCodeStays(t *testing.T) {
	onMeshCore(t, func(w *world) {
		w.bob.isOverheard()
		w.equal("the contacts outside a window", w.baseContacts(), []radio.Key{w.ada.Key})
		code := w.pairs()
		for i := range byte(20) {
			w.mesh.Base.MeshCore().HearAdvert(simcore.Contact{Key: radio.Key{1, i}, Kind: simcore.Room})
			w.wait(time.Second)
		}
		w.eve.isOverheard()
		w.bob.isOverheard()
		w.bob.saysUnluckily(strings.ReplaceAll(code, " ", " - ") + ".")
		w.pairingIs(adapter.PairingPaired)
		w.bob.reads("Paired. Send your message, or /help.")
		w.equal("the contacts", w.baseContacts(), []radio.Key{w.ada.Key, w.bob.Key})
		w.setPhoneClocks(false)
		w.bob.chats("hello")
	}, confirmed, autoAddOff)
}

func TestAContactStoredForAPairingGoesHoweverTheWindowEnds(t *testing.T) {
	for name, end := range map[string]func(*world){
		"it expires":        func(w *world) { w.wait(10 * time.Minute) },
		"it is cancelled":   func(w *world) { w.gateway.CancelPairing() },
		"the gateway stops": func(w *world) { w.gateway.CancelPairing(); w.stop() },
	} {
		t.Run(name, func(t *testing.T) {
			onMeshCore(t, func(w *world) {
				w.pairs()
				w.eve.isOverheard()
				w.equal("the contacts", w.baseContacts(), []radio.Key{w.ada.Key, w.eve.Key})
				end(w)
				w.wait(time.Second)
				w.equal("the contacts", w.baseContacts(), []radio.Key{w.ada.Key})
			}, autoAddOff)
		})
	}
}

func TestATableThatFillsIsNamedAndNoContactIsDeletedForAPairing(t *testing.T) {
	onMeshCore(t, func(w *world) {
		base := w.mesh.Base.MeshCore()
		base.SetAutoAdd(true)
		for i := range 349 {
			base.HearAdvert(simcore.Contact{Key: radio.Key{1, byte(i), byte(i >> 8)}, Kind: simcore.Person})
		}
		w.wait(time.Second)
		w.finds("contacts-full")
		before, code := w.baseContacts(), w.pairs()
		w.bob.isOverheard()
		w.contains(w.gateway.Status().Pairing.Why, "contact table is full")
		w.equal("the contacts", w.baseContacts(), before)

		base.Forget(before[9])
		w.bob.isOverheard()
		w.bob.says(code)
		w.pairingIs(adapter.PairingPaired)
	}, autoAddOff)
}

func TestAnAnswerToAFloodedQuestionGoesOnceHoweverSoonItComes(t *testing.T) {
	for relays := 1; relays <= 2; relays++ {
		onMeshCore(t, func(w *world) {
			for round := range 16 {
				w.ada.MeshCore().ResetPath(w.mesh.Base.Key)
				question := fmt.Sprint("question ", round)
				w.ada.Say(question)
				for text := range w.mesh.Base.Received() {
					if text.Text == question {
						break
					}
				}
				w.wait(time.Duration(1+round) * 200 * time.Millisecond)
				answer := strings.Repeat("All is well. ", 10) + question
				w.host.gets(w.ada, question).answers(answer)
				w.ada.reads(answer)
				w.equal("texts sent", len(w.packets()), round+1)
			}
		}, confirmed, airtime(10), modem("NarrowUS"), onMesh(func(o *sim.Options) { o.Relays = relays }))
	}
}

func TestAPartThatIsSentAgainAfterAReconnectIsShownOnce(t *testing.T) {
	onMeshCore(t, func(w *world) {
		turn := w.ada.starts("report")
		w.wait(5 * time.Second)
		w.ada.SetLoss(1)
		answer, parts := w.answerOf(3)
		turn.answers(answer)
		w.awaitPackets(1)
		w.unplug()
		w.wait(3 * time.Second)
		w.ada.SetLoss(0)
		w.plugIn()
		w.equal("copies of the first part", len(slices.DeleteFunc(w.ada.receives(4), func(text string) bool { return text != parts[0] })), 2)
		w.equal("what the app shows", slices.Sorted(slices.Values(w.ada.MeshCore().Chat())), parts)
	}, confirmed)
}

func TestAnAdvertIsTakenAfterAPowerCut(t *testing.T) {
	onMeshCore(t, func(w *world) {
		w.wait(time.Hour)
		w.advertises()
		before := w.ada.MeshCore().Contacts()[0]
		w.mesh.Base.Reboot()
		w.wait(10 * time.Second)
		w.advertises()
		w.equal("a newer advert was stored", w.ada.MeshCore().Contacts()[0] != before, true)
	})
}
