package contract_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	simcore "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const delayed = "Not run: that message was delayed. Send it again."

// ignoredEverything expects no turn, no row and no packet so far.
func (w *world) ignoredEverything() {
	w.Helper()
	w.wait(time.Minute)
	w.host.getsNothing()
	w.equal("the traffic record", w.disk.record(), "")
	w.equal("packets", len(w.packets()), 0)
}

func TestAnAllowedNodeIsAnswered(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("is the pump on?")
		w.equal("taken for a command", turn.isCommand, false)
		w.equal("the result", turn.answers("Yes."), adapter.Queued{Queued: true, Parts: 1})
		w.ada.reads("Yes.")
	})
}

func TestAStrangerGetsNothing(t *testing.T) {
	everywhere(t, func(w *world) {
		w.eve.says("hello", "/help", "/approve")
		w.ignoredEverything()
		w.dropped("not_allowed", 3)
		w.equal("lines in the log", strings.Count(w.logged(), "nodes trust"), 1)
	})
}

func TestAnEmptyListConnectsAndAnswersNobody(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.says("hello")
		w.ignoredEverything()
		w.equal("up", w.gateway.Status().Up, true)
	}, configured(func(c *adapter.Config) { c.Allowed = nil }))
}

func TestOnlyAnEncryptedDirectMessageByRadioIsHeard(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		for cause, change := range map[string]func(*wire.Packet){
			"broadcast":     func(p *wire.Packet) { p.To = wire.Broadcast },
			"not_for_us":    func(p *wire.Packet) { p.To = number(w.bob.ID) },
			"not_encrypted": func(p *wire.Packet) { p.PkiEncrypted = false },
			"via_udp":       func(p *wire.Packet) { p.Transport = wire.Transport_TRANSPORT_UDP },
			"reflected":     func(p *wire.Packet) { p.From = p.To },
		} {
			w.ada.forges("open the gate", change)
			w.dropped(cause, 1)
		}
		w.ignoredEverything()
		w.equal("direct messages among the drops", len(w.gateway.Status().RecentDrops), 3)
	}, func(w *world) func() {
		return func() { w.config.Allowed = append(w.config.Allowed, w.mesh.Base.Contact) }
	})
	onMeshCore(t, func(w *world) {
		for _, text := range []simcore.Incoming{{}, {From: w.ada.Key, Type: simcore.RoomPost}, {From: w.ada.Key, Type: simcore.CLIData}} {
			text.Text = "open the gate"
			w.mesh.Base.MeshCore().Inject(text)
		}
		w.ignoredEverything()
		w.dropped("broadcast", 1)
		w.dropped("not_a_person", 2)
	})
}

func TestADriversWordIsNotEnoughWithNoKeyOrFromOurOwnId(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		code := w.pairs()
		for _, from := range []radio.Contact{{ID: w.ada.ID}, {ID: w.eve.ID}, w.mesh.Base.Contact} {
			w.gateway.Hear(radio.Message{From: from.ID, Key: from.Key, ID: 1, Text: code, Proof: radio.Proved})
		}
		w.ignoredEverything()
		w.dropped("unproved", 3)
		w.pairingIs(adapter.PairingOpen)
	})
}

func TestAMeshCorePrefixThatFitsTwoContactsIsRefusedBothWays(t *testing.T) {
	onMeshCore(t, func(w *world) {
		turn := w.ada.starts("hello")
		twin := w.ada.Key
		twin[31]++
		w.mesh.Base.MeshCore().HearAdvert(simcore.Contact{Key: twin, Name: "Twin", Kind: simcore.Person})
		turn.answers("Hi.")
		w.ada.isRefusedSilently("again")
		w.wait(time.Minute)
		w.host.learns("kept 0/1")
		w.ada.readsNothing()
	})
}

func (p *person) isRefusedSilently(text string) {
	p.w.Helper()
	p.says(text)
	p.readsNothing()
	p.w.host.getsNothing()
}

func TestTextIsTrimmedAndUnreadableTextDropped(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.says(" \n ", "caf\xe9")
		w.dropped("unreadable_text", 2)
		w.ignoredEverything()
		w.ada.says("  hello \n")
		w.host.gets(w.ada, "hello")
	})
	onMeshtastic(t, func(w *world) {
		w.ada.says("\x00", "\x00 hel\x00lo\x00")
		w.host.gets(w.ada, "hello")
	})
}

func TestAPacketIsHandedOverOnceEvenIfItsTurnFails(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.sends(7, "feed the cat")
		w.host.gets(w.ada, "feed the cat").fails()
		w.ada.sends(7, "feed the cat")
		w.host.getsNothing()
		w.bob.sends(7, "feed the cat")
		w.host.gets(w.bob, "feed the cat")
	}, withBob)
}

func TestAMessageThatTheHostRefusesIsNeitherRecordedNorSeen(t *testing.T) {
	everywhere(t, func(w *world) {
		w.host.becomes(refusing)
		w.ada.sends(7, "hello")
		w.equal("the traffic record has it", strings.Contains(w.disk.record(), "in"), false)
		w.ada.reads("The agent failed. Send it again.")
		w.dropped("host_refused", 1)
		w.equal("the state", w.ada.status().State, "idle")
		w.killAndRestart()
		w.host.becomes(willing)
		w.ada.sends(7, "hello")
		w.host.gets(w.ada, "hello")
	})
}

func TestAMessageThatTheHostMayHaveTakenStaysSeen(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.host.becomes(hanging)
		w.ada.sends(7, "hello")
		w.wait(30 * time.Second)
		w.equal("the traffic record", w.disk.record(), "in 5")
		w.host.gets(w.ada, "hello").answers("Hi.")
		w.ada.reads("Hi.")
		w.host.becomes(willing)
		w.ada.sends(7, "hello")
		w.host.getsNothing()
	})
}

func TestABusyHostIsOfferedTheMessageAgainForTenMinutes(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.host.becomes(busy)
		w.ada.says("hello")
		w.wait(9 * time.Minute)
		w.host.becomes(willing)
		w.wait(2 * time.Second)
		w.host.gets(w.ada, "hello").answers("Hi.")
		w.ada.reads(slow, "Hi.")

		w.host.becomes(busy)
		w.ada.says("hello")
		w.wait(10 * time.Minute)
		w.ada.reads(slow, delayed)
		w.dropped("delayed", 1)
		w.host.becomes(willing)
		w.ada.chats("next")
	})
}

func TestSeenPacketsSurviveAReconnectARestartAndAKill(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for id, upset := range []func(){func() { w.unplug(); w.plugIn() }, w.restart, w.killAndRestart} {
			w.ada.sends(uint32(id+1), "feed the cat")
			w.host.gets(w.ada, "feed the cat").answers("Fed.")
			w.ada.reads("Fed.")
			upset()
			w.ada.sends(uint32(id+1), "feed the cat")
			w.host.getsNothing()
		}
	})
}

// hasSeen fills a node's file with that many packets, numbered from 1.
func (w *world) hasSeen(p *person, count int) {
	var packed []byte
	for id := range count {
		packed = binary.AppendUvarint(packed, uint64(id+1))
	}
	w.stop()
	w.must(w.disk.Save("seen/"+string(p.ID[1:]), 1, map[string][]byte{"packets": packed}))
	w.start()
}

func TestTheLast32768PacketsOfANodeAreRemembered(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.hasSeen(w.ada, 32767)
		w.ada.chats("hello")
		w.killAndRestart()
		w.ada.sends(1, "feed the cat")
		w.dropped("seen_before", 1)
	})
}

func TestAForgottenPacketThatIsPlayedBackApprovesNothing(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.hasSeen(w.ada, 32768)
		w.ada.starts("tidy up").asks("rm -r old")
		approve := w.ada.isAskedToRun("rm -r old")
		w.equal("the answer's length", len(approve), len("/approve 123456"))
		w.ada.sends(1, "/approve")
		w.ada.isAskedToRun("rm -r old")
		w.host.hasDoneNothing()
		w.ada.says(approve)
		w.host.has("ran rm -r old")
	})
}

func TestTheFirstKeyIsPinnedAndAnotherIsDroppedWithItsRemedy(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.chats("hello")
		w.killAndRestart()
		w.ada.forges("open the gate", func(p *wire.Packet) { p.PublicKey = w.eve.Key[:] })
		w.ada.readsNothing()
		w.host.getsNothing()
		w.contains(w.logged(), fmt.Sprintf("nodes trust '%s=%s'", w.ada.ID, w.eve.Key))
		w.ada.chats("still me")
	})
}

// impostor has the base forget a node, as a full list makes it, and learn another key for that id.
func (p *person) impostor() radio.Contact {
	p.w.mesh.Base.Meshtastic().Forget(p.ID)
	contact := p.Meshtastic().Rekey()
	p.isOverheard()
	return contact
}

func TestANodeThatHasNotWrittenYetIsHeldToTheFirstKeyKnownForIt(t *testing.T) {
	holds := func(w *world, p *person) {
		w.Helper()
		w.equal("the key", p.status().FirstKnown, p.Key)
		w.stop()
		other := p.impostor()
		w.start()
		p.isRefusedSilently("open the gate")
		w.dropped("key_changed", 1)
		remedy := fmt.Sprintf("%s=%s", other.ID, other.Key)
		_, err := w.gateway.Trust(string(p.ID))
		w.fails(err, remedy)
		w.trusts(remedy)
		p.chats("it was reset")
	}
	t.Run("listed", func(t *testing.T) { onMeshtastic(t, func(w *world) { holds(w, w.ada) }) })
	t.Run("trusted", func(t *testing.T) {
		onMeshtastic(t, func(w *world) {
			w.trusts(string(w.bob.ID))
			holds(w, w.bob)
		})
	})
	t.Run("announced later", func(t *testing.T) {
		onMeshtastic(t, func(w *world) {
			w.equal("the key", w.ada.status().FirstKnown, radio.Key{})
			w.ada.isOverheard()
			w.wait(time.Minute)
			holds(w, w.ada)
		}, func(w *world) func() { return func() { w.mesh.Base.Meshtastic().Forget(w.ada.ID) } })
	})
}

func TestTrustWithNoKeyKeepsTheFirstKeyKnown(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.mesh.Base.Meshtastic().Forget(w.ada.ID)
		w.restart()
		w.trusts(string(w.ada.ID))
		w.equal("the key", w.ada.status().FirstKnown, w.ada.Key)
	})
}

func TestAKeyInTheListBindsFromTheStart(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.says("hello")
		w.ada.sends(7, "hello")
		w.ignoredEverything()
		w.dropped("key_changed", 1)
	}, func(w *world) func() {
		return func() { w.config.Allowed = []radio.Contact{{ID: w.ada.ID, Key: w.eve.Key}} }
	})
}

func TestAResetRadioIsHeardAgainOnceTheOwnerTrustsItsNewKey(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.chats("hello")
		reset := w.ada.Meshtastic().Rekey()
		w.ada.isOverheard()
		w.ada.isRefusedSilently("it is me")
		remedy := fmt.Sprintf("%s=%s", reset.ID, reset.Key)
		w.contains(w.logged(), "nodes trust '"+remedy+"'")

		_, err := w.gateway.Trust(string(reset.ID))
		w.fails(err, remedy)
		w.trusts(remedy)
		w.ada.chats("now?")
	})
}

func TestAReplyGoesToThePinnedKeyThoughTheRadioHasLearntAnother(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		turn := w.ada.starts("what is the door code?")
		w.ada.impostor()
		turn.answers("4711")
		w.wait(5 * time.Minute)
		w.ada.readsNothing()
	})
}

func TestAReactionIsNoMessage(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.forges("👍", func(p *wire.Packet) { p.GetDecoded().Emoji = 1 })
		w.dropped("reaction", 1)
		w.ignoredEverything()
	})
}

func TestTheSameTextIsDroppedWhileTheFirstWaitsOrRuns(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("one")
		w.ada.says("one", "two", "two")
		turn.ends()
		w.host.gets(w.ada, "two").ends()
		w.host.getsNothing()
		w.wait(time.Minute)
		w.ada.starts("one")
	})
}

// echoes answers that many of the gateway's packets, each after a pause.
func (p *person) echoes(rounds int, pause time.Duration) {
	p.w.Helper()
	for range rounds {
		p.w.host.gets(p, "auto-reply").answers("Hello?")
		<-p.Received()
		p.w.wait(pause)
		p.says("auto-reply")
	}
}

func TestAnAutoResponderIsPausedForTenMinutesAfterEightRounds(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.says("auto-reply")
		w.ada.echoes(8, 500*time.Millisecond)
		paused := time.Now()
		w.ada.reads("That looks like an auto-reply loop. Paused for 10 min.")
		w.equal("the state", w.ada.status().State, "paused")
		w.wait(time.Until(paused.Add(9 * time.Minute)))
		w.ada.isRefusedSilently("hello")
		w.wait(time.Minute)
		w.ada.chats("hello")
	})
}

func TestOneHumanPauseStartsTheCountOfRoundsAnew(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.says("auto-reply")
		w.ada.echoes(7, 500*time.Millisecond)
		w.ada.echoes(1, 5*time.Second)
		w.ada.echoes(7, 500*time.Millisecond)
		w.host.gets(w.ada, "auto-reply")
	}, confirmed)
}

func TestABacklogOverTenMinutesOldIsNotRunAndGetsOneLine(t *testing.T) {
	everywhere(t, func(w *world) {
		for range 2 {
			w.unplug()
			w.ada.says("open the gate", "close the gate")
			w.wait(10*time.Minute + 10*time.Second)
			w.plugIn()
			w.ada.reads(delayed)
			w.host.getsNothing()
		}
		w.dropped("delayed", 4)
		w.ada.chats("open the gate")
	})
}

func TestEachNightsBacklogOnOneLinkGetsItsLine(t *testing.T) {
	everywhere(t, func(w *world) {
		for night := range uint64(2) {
			w.ada.chats("good night")
			w.gateway.Hear(radio.Message{
				From: w.ada.ID, Key: w.ada.Key, ID: night, Text: "open the gate", Proof: radio.Proved, Backlog: true, Age: 8 * time.Hour,
			})
			w.ada.reads(delayed)
			w.host.getsNothing()
		}
	})
}

func TestAYoungerBacklogIsRun(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.unplug()
		w.ada.says("open the gate")
		w.wait(9*time.Minute + 50*time.Second)
		w.plugIn()
		w.host.gets(w.ada, "open the gate")
	})
}

func TestABacklogIsDatedByTheRadiosOwnClockEvenIfThatIsWrong(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.stop()
		w.mesh.Base.Meshtastic().SetClock(time.Now().AddDate(-3, 0, 0))
		w.ada.says("old")
		w.wait(time.Hour)
		w.ada.says("fresh")
		w.start()
		w.host.gets(w.ada, "fresh").answers("Yes.")
		w.ada.reads(delayed, "Yes.")
		w.ada.chats("live")
	})
}

func TestABacklogOfUnknownAgeIsOldButALiveMessageNever(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.stop()
		w.mesh.Base.Reboot()
		w.ada.says("open the gate")
		w.start()
		w.ada.reads(delayed)
		w.ada.chats("live")
	})
}

func TestABurstOfMessagesOrOfQuickApprovalsIsNoLoop(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		for range 9 {
			turn.asks("rm x")
			w.ada.says(approval.FindString((<-w.ada.Received()).Text))
			w.host.has("ran rm x")
		}
		turn.sends("Done.")
		<-w.ada.Received()
		w.beat = 100 * time.Millisecond
		for id := range uint32(9) {
			w.ada.sends(id+1, "thanks")
		}
		w.dropped("paused", 0)
	})
}

func TestOurOwnTextPlayedBackIsNoMessageEvenAfterAKill(t *testing.T) {
	onMeshCore(t, func(w *world) {
		w.ada.sends(1, "what should I do?")
		w.host.gets(w.ada, "what should I do?").answers("open the gate")
		w.ada.reads("open the gate")
		w.killAndRestart()
		w.ada.sends(uint32(w.packets()[0].at.Unix()), "open the gate")
		w.host.getsNothing()
		w.dropped("reflected", 1)
	})
}

func TestAFloodFillsNeitherMemoryNorTheLog(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.beat = time.Millisecond
		w.disk.sticks()
		for i := range uint32(70) {
			w.eve.forges("hello", func(p *wire.Packet) { p.From += i })
			w.ada.sends(i+1, "hello")
		}
		w.dropped("queue_full", 6)
		status := w.gateway.Status()
		w.equal("strangers and drops listed", len(status.Strangers)+len(status.RecentDrops), 64)
		w.wait(10 * time.Minute)
		w.eve.sends(1, "hello")
		w.equal("lines about strangers", strings.Count(w.logged(), "not_allowed"), 2)
	})
}

func TestEachAllowedNodeThatCannotBeDecryptedIsLoggedWithARemedy(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		for _, p := range []*person{w.ada, w.bob} {
			p.forges("", func(p *wire.Packet) { p.Body = &wire.Packet_Encrypted{Encrypted: []byte("noise")} })
			w.contains(w.logged(), fmt.Sprintf("nodes trust '%s=<its public key>'", p.ID))
		}
		w.ignoredEverything()
	}, withBob)
}

func TestAHostMayUseAndEndATurnBeforeItAnswersTheHandOver(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.host.slows(3 * time.Second)
		w.host.becomes(hanging)
		w.ada.says("/whoami", "/retry")
		w.host.gets(w.ada, "/whoami").answers("Ada.")
		w.wait(time.Second)
		w.equal("the traffic record", w.disk.record(), "in 7, out 4")
		second := w.host.gets(w.ada, "/retry")
		w.wait(10 * time.Second)
		second.answers("Again.")
		w.ada.reads("Ada.", "Again.")
	})
}

func TestAForgeableTextIsNotRunAndItsSenderIsToldAtOnceThreeTimesAnHour(t *testing.T) {
	onMeshCore(t, func(w *world) {
		const pathOfTenRelays = 10
		for try := range uint32(5) {
			if w.ada.sends(try<<8|pathOfTenRelays, "hi"); try == 3 {
				w.equal("past the limit", w.ada.unreadAfter(time.Hour), []string(nil))
			} else {
				w.equal("at once", w.ada.unreadAfter(3*time.Second), []string{"Not run: that message could not be verified. Send it again."})
			}
		}
		w.host.getsNothing()
		w.dropped("forgeable", 5)
		w.ada.starts("hi")
	}, confirmed)
}
