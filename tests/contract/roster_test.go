package contract_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

func (w *world) trusts(node string) radio.Contact {
	w.Helper()
	contact, err := w.gateway.Trust(node)
	w.must(err)
	w.wait(w.beat)
	return contact
}

func (w *world) forgets(p *person) {
	w.Helper()
	_, err := w.gateway.Forget(string(p.ID))
	w.must(err)
}

func (w *world) pairs() string {
	w.Helper()
	code, _, err := w.gateway.Pair()
	w.must(err)
	return code
}

func (w *world) pairingIs(state string) {
	w.Helper()
	w.equal("the pairing", w.gateway.Status().Pairing.State, state)
}

func TestTheOwnerTrustsAStrangerWithTheKeyThatItWroteWith(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.bob.says("let me in", "please")
		w.equal("strangers", len(w.gateway.Status().Strangers), 1)
		w.equal("the contact", w.trusts(strings.ToUpper(string(w.bob.ID))), w.bob.Contact)
		w.equal("strangers", len(w.gateway.Status().Strangers), 0)
		w.host.getsNothing()
		w.killAndRestart()
		w.bob.chats("thanks")
	})
}

func TestTrustNamesWhatItCannotDo(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		for node, why := range map[string]string{
			"everybody":            "everybody",
			string(w.mesh.Base.ID): "own radio",
			fmt.Sprintf("%s=%s", w.ada.ID, w.eve.Key): "allowed_nodes pins another key",
		} {
			_, err := w.gateway.Trust(node)
			w.fails(err, why)
		}
		_, err := w.gateway.Forget(string(w.eve.ID))
		w.fails(err, "neither allowed nor pinned")
		_, err = w.gateway.Forget("everybody")
		w.fails(err, "everybody")
	}, func(w *world) func() { return func() { w.config.Allowed = []radio.Contact{w.ada.Contact} } })
}

func TestAnAnnouncementOfItsOwnKeyDoesNotCastDoubtOnANode(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.isOverheard()
		w.ada.chats("hello")
		w.wait(time.Minute)
		w.ada.isOverheard()
		w.equal("the other key", w.ada.status().OfferedKey, radio.Key{})
		w.equal("the contact", w.trusts(string(w.ada.ID)), w.ada.Contact)
	})
}

func TestTakingANodeOffTheListIsEnoughEvenIfItWasTrusted(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.chats("hello")
		w.trusts(string(w.ada.ID))
		w.config.Allowed = nil
		w.restart()
		w.ada.isRefusedSilently("still there?")
	})
}

func TestAForgottenNodeLosesAllThatWasUnderWayEvenIfListed(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.chats("what is the door code?")
		turn := w.ada.starts("tidy up")
		w.ada.says("and then?")
		turn.asks("rm x")
		approve := w.ada.isAskedToRun("rm x")
		w.forgets(w.ada)
		w.host.has("denied rm x", "stopped "+turn.token)
		w.refuses(turn.answers("Too late."), "stopped")
		w.ada.isRefusedSilently(approve)

		w.trusts(string(w.ada.ID))
		w.ada.isRefused("No answer is kept.", "/resend")
		w.forgets(w.ada)
		w.killAndRestart()
		w.ada.isRefusedSilently("hello")
	})
}

func TestAnswersKeptForAnOldKeyNeverGoToANewOne(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		turn := w.ada.starts("what is the door code?")
		w.unplug()
		turn.answers("4711")
		reset := w.ada.Meshtastic().Rekey()
		w.trusts(fmt.Sprintf("%s=%s", reset.ID, reset.Key))
		w.equal("on disk", w.disk.holds(`"4711"`), false)
		w.plugIn()
		w.ada.readsNothing()
	}, confirmed)
}

func TestANodeThatIsTrustedAgainCannotReplayItsOldPackets(t *testing.T) {
	onMeshCore(t, func(w *world) {
		w.ada.sends(7, "feed the cat")
		w.host.gets(w.ada, "feed the cat")
		w.config.Allowed = nil
		w.restart()
		w.trusts(string(w.ada.ID))
		w.ada.sends(7, "feed the cat")
		w.host.getsNothing()
	})
}

func TestTheFirstNodeToSendThePairingCodeIsAllowed(t *testing.T) {
	everywhere(t, func(w *world) {
		code := w.pairs()
		w.bob.sends(7, strings.ReplaceAll(code, " ", "-"))
		w.bob.reads("Paired. Send your message, or /help.")
		w.pairingIs(adapter.PairingPaired)
		w.equal("who", w.gateway.Status().Pairing.Paired, w.bob.Contact)
		w.contains(w.disk.record(), "in 9, out ")
		w.eve.isRefusedSilently(code)
		w.wait(10 * time.Minute)
		w.pairingIs(adapter.PairingPaired)
		w.killAndRestart()
		w.bob.sends(7, strings.ReplaceAll(code, " ", "-"))
		w.bob.chats("hello")
		w.equal("the code in the log", strings.Contains(w.logged(), code), false)
	})
}

func TestWhileAPairingIsSavedItsCodeIsNeitherChatNorGoodForAnother(t *testing.T) {
	onBothRadios(t, func(w *world) {
		code := w.pairs()
		w.disk.slows(2500 * time.Millisecond)
		w.bob.sends(7, code)
		w.eve.sends(8, code)
		w.bob.sends(7, code)
		w.bob.reads("Paired. Send your message, or /help.")
		w.eve.isRefusedSilently("hello")
	})
}

func TestPairingEndsAfterTenMinutesFiveWrongCodesOrACancel(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for _, c := range []struct {
			state  string
			ending func()
		}{
			{adapter.PairingExpired, func() { w.wait(10 * time.Minute) }},
			{adapter.PairingExpired, w.gateway.CancelPairing},
			{adapter.PairingFailed, func() { w.eve.says("1", "2", "3", "4", "5") }},
		} {
			code := w.pairs()
			c.ending()
			w.pairingIs(c.state)
			w.bob.says(code)
		}
		w.ignoredEverything()
	})
}

func TestNeitherChatNorAResentGuessUsesUpThePairing(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.pairs()
		for range 5 {
			w.ada.chats("hello")
			w.bob.sends(7, "1234 567")
		}
		w.pairingIs(adapter.PairingOpen)
	})
}

func TestThePairingCodeCountsOnlyInAnEncryptedDirectMessage(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		code := w.pairs()
		w.eve.forges(code, func(p *wire.Packet) { p.PkiEncrypted = false })
		w.eve.forges(code, func(p *wire.Packet) { p.To = wire.Broadcast })
		w.pairingIs(adapter.PairingOpen)
		w.ignoredEverything()
	})
}

func TestNobodyIsTrustedOrPairedOnADiskThatWillNotSayItHasSaved(t *testing.T) {
	for name, fault := range map[string]func(*store){"full": (*store).fills, "stuck": (*store).sticks} {
		t.Run(name, func(t *testing.T) {
			onBothRadios(t, func(w *world) {
				fault(w.disk)
				_, err := w.gateway.Trust(string(w.bob.ID))
				w.fails(err, "cannot save")
				w.eve.says(w.pairs())
				w.wait(10 * time.Second)
				w.pairingIs(adapter.PairingFailed)
				w.disk.mends()
				w.bob.isRefusedSilently("hello")
				w.restart()
				w.bob.isRefusedSilently("hello")
				w.eve.isRefusedSilently("hello")
			})
		})
	}
}

func TestANodeIsForgottenAtOnceThoughTheDiskIsFull(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.chats("hello")
		w.disk.fills()
		_, err := w.gateway.Forget(string(w.ada.ID))
		w.fails(err, "could not be saved")
		w.disk.mends()
		w.wait(time.Minute)
		w.killAndRestart()
		w.ada.isRefusedSilently("hello")
	})
}

func TestANodeWhoseSeenPacketsAreUnreadableIsNotTrusted(t *testing.T) {
	onMeshCore(t, func(w *world) {
		w.ada.chats("hello")
		w.config.Allowed = nil
		w.restart()
		w.disk.damages("seen")
		_, err := w.gateway.Trust(string(w.ada.ID))
		w.fails(err, "could run twice")
	})
}

func TestTheHostLearnsWhyAForgottenNodesAnswerDidNotGo(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(2)
		w.ada.starts("report").answers(text)
		w.wait(time.Second)
		w.forgets(w.ada)
		w.ada.reads(parts[0])
		w.contains(w.host.learns("failed 1/2")[0].Reason, "no longer allows")
	})
}

func TestANodeOfAnotherListIsFaultedOnlyUntilItIsAllowed(t *testing.T) {
	onBothRadios(t, func(w *world) {
		faults := w.gateway.Faults()
		w.equal("the faults", len(faults), 2)
		w.contains(faults[0].Problem, "approvers lists "+string(w.bob.ID))
		w.contains(faults[1].Problem, "notify_nodes lists "+string(w.bob.ID))
		w.trusts(string(w.bob.ID))
		w.equal("the faults", w.gateway.Faults(), []radio.Finding{})
	}, func(w *world) func() {
		return func() {
			w.config.Approvers, w.config.Notify = []radio.NodeID{w.bob.ID}, []radio.NodeID{w.ada.ID, w.bob.ID}
		}
	})
}
