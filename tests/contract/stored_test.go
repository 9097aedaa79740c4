package contract_test

import (
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/radio"
)

func TestEachAcceptedMessageAndEachPacketHasItsRow(t *testing.T) {
	everywhere(t, func(w *world) {
		w.eve.says("hello")
		w.ada.chats("héllo")
		w.ada.isRefused(refused, "/yolo")
		w.ada.isRefused(nothingToApprove, "/deny")
		w.equal("the traffic record", w.disk.record(), "in 6, out 10, in 5, out 37, in 5, out 28")
	})
}

func TestADamagedTrafficRecordStopsNothing(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.disk.change(func() { w.disk.recordDamaged = true })
		w.ada.chats("hello")
		w.ada.starts("tidy up").asks("rm x")
		w.equal("faults", len(w.gateway.Status().Faults), 0)
	})
}

func TestEachActWaitsUntilWhatCoversItIsSaved(t *testing.T) {
	everywhere(t, func(w *world) {
		// Saves queue up behind one another, for longer than any one of them may take.
		w.disk.slows(2500 * time.Millisecond)
		awaitTurn := func() {
			w.within(time.Minute, func() (handed bool) {
				w.host.change(func() { handed = len(w.host.turns) > 0 })
				return handed
			})
		}
		w.ada.sends(7, "feed the cat")
		awaitTurn()
		w.host.gets(w.ada, "feed the cat")
		w.killAndRestart()
		w.equal("the pin", w.ada.status().Key, w.ada.Key)
		w.ada.sends(7, "feed the cat")
		w.dropped("seen_before", 1)

		w.wait(quiet)
		turn, before := w.ada.starts("tidy up"), len(w.packets())
		w.disk.slows(2500 * time.Millisecond)
		turn.asks("rm x")
		w.killAndRestart()
		w.equal("counted", w.gateway.Status().Budget.PacketsUsed > before, true)
		w.ada.unreadAfter(quiet)
		w.ada.starts("tidy up").asks("rm y")
		w.equal("a code", w.ada.isAskedToRun("rm y") != "/approve", true)
	})
}

func TestAnAnswerIsOnDiskBeforeTheHostIsToldThatItIsQueued(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.disk.slows(time.Second)
		turn.sends("Hi.")
		w.killAndRestart()
		w.contains(strings.Join(w.ada.unreadAfter(quiet), "\n"), "Hi.")
	}, confirmed)
}

func TestAKillOnASlowDiskLeavesTheAnswerOrWordOfItsLoss(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for seconds := range 6 {
			turn := w.ada.starts("hello")
			w.disk.slows(time.Second)
			w.beat = 100 * time.Millisecond
			w.ada.sends(uint32(2*seconds+1), "hello")
			w.ada.sends(uint32(2*seconds+2), "hello")
			w.beat = time.Second
			w.gateway.Send(turn.node, turn.token, "Hi.")
			w.wait(time.Duration(seconds) * time.Second)
			w.killAndRestart()
			if len(w.ada.unreadAfter(quiet)) == 0 {
				w.Fatalf("a kill after %d s left Ada with nothing", seconds)
			}
		}
	}, confirmed)
}

func TestADamagedDocumentRefusesTheStartRatherThanTrustAnew(t *testing.T) {
	for document, why := range map[string]string{"pins": "pinned keys", "seen": "could run twice", "hour": "hour's count", "outbox": "answers kept"} {
		t.Run(document, func(t *testing.T) {
			onMeshtastic(t, func(w *world) {
				w.ada.chats("hello")
				w.stop()
				w.disk.damages(document)
				w.fails(w.tryToStart(), why)
			}, confirmed)
		})
	}
}

func TestABrokenDiskStillAnswersPinnedNodesButPinsAndAsksNothing(t *testing.T) {
	for name, fault := range map[string]func(*store){"full": (*store).fills, "stuck": (*store).sticks} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(w *world) {
				w.ada.chats("hello")
				fault(w.disk)
				w.ada.says("/ping")
				w.contains(w.ada.receives(1)[0], "fault: disk")
				w.equal("lines in the log", strings.Count(w.logged(), "cannot write the data folder"), 1)
				turn := w.ada.starts("tidy up")
				w.refusesToAsk(turn.holds("rm x"), "cannot write")
				turn.answers("Left alone.")
				w.ada.reads("Left alone.")
				w.ada.isRefused("The gateway cannot write its disk. Command not run.", "/new")
				if !w.isMeshCore() { // where an id is its own pin
					w.bob.isRefusedSilently("hello")
				}

				w.disk.mends()
				w.wait(time.Minute)
				w.equal("faults", len(w.gateway.Status().Faults), 0)
				w.bob.starts("tidy up").asks("rm x")
			}, withBob)
		})
	}
}

func TestWhatAFullDiskMissedIsSavedOnceItMends(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.chats("hello")
		w.disk.fills()
		w.ada.sends(7, "feed the cat")
		w.host.gets(w.ada, "feed the cat").ends()
		w.disk.mends()
		w.bob.starts("tidy up").asks("rm x")
		w.killAndRestart()
		w.ada.sends(7, "feed the cat")
		w.host.getsNothing()
	}, withBob)
}

func TestAStuckDiskHoldsUpNeitherAStopNorTheStatus(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("think hard")
		w.disk.sticks()
		w.ada.says("/stop")
		w.host.has("stopped " + turn.token)
		w.equal("the state", w.ada.status().State, "busy")
	})
}

func TestAKeptAnswerGoesOnlyToItsOwnNodeAndOnlyWhileThatIsAllowed(t *testing.T) {
	onBothRadios(t, func(w *world) {
		ada, bob := w.ada.starts("hello"), w.bob.starts("hello")
		w.unplug()
		bob.answers("Hi Bob.")
		ada.answers("Hi Ada.")
		w.kill()
		w.config.Allowed = []radio.Contact{w.ada.listed()}
		w.start()
		w.ada.reads("Hi Ada.")
		w.equal("packets", len(w.packets()), 1)
	}, confirmed, withBob)
}

func TestWhatOnePaceKeptTheOtherSends(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.unplug()
		turn.answers("Hi.")
		w.stop()
		w.config.Pace, w.config.MinGap, w.config.MaxPerHour = "timed", 20*time.Second, 12
		w.start()
		w.ada.reads("Hi.")
	}, confirmed)
}

func TestAQuestionIsNeverStoredWithTheAnswersBesideIt(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.ada.SetAway(true)
		turn.asks("rm x")
		w.notifies(w.ada, "Frost tonight.")
		w.equal("the notice on disk", w.disk.holds("Frost"), true)
		w.equal("the question on disk", w.disk.holds("rm x"), false)
	}, confirmed, notifyingAda)
}

func TestDisconnectingSavesWhatIsOwedAndThenWritesNothing(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.chats("hello")
		used := w.gateway.Status().Budget.AirUsed
		w.disk.slows(time.Second)
		w.gateway.Close()
		closed := w.disk.snapshot()
		w.ada.says("still there?")
		w.wait(time.Minute)
		w.equal("the disk", w.disk.snapshot().documents, closed.documents)
		w.restart()
		w.equal("the air used", w.gateway.Status().Budget.AirUsed, used)
	}, confirmed)
}

func TestNoApprovalIsAskedWhileAnyDocumentCannotBeSaved(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.disk.change(func() { w.disk.unwritable = "hour" })
		w.ada.chats("hello")
		w.refusesToAsk(w.ada.starts("tidy up").holds("rm x"), "cannot write")
	})
}
