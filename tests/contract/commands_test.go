package contract_test

import (
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
)

const (
	refused   = "That command is refused on the radio."
	onceOnly  = "Once only. always and session are refused."
	moreWords = "Add more words. always and session are refused."
)

func standing(words adapter.Standing) option {
	return func(w *world) func() { w.traits.Standing = words; return nil }
}

func TestAnyOtherCommandIsRefusedHoweverItIsSpelt(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.isRefused(refused, "/yolo", "/MODEL big", "!restart", "//!update", "/yolo@hermes", "read @file:.env", "@diff")
	})
}

func TestTheHostGetsItsCommandsInOneSpellingAndAPathAsChat(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for said, handed := range map[string]string{"/STATUS": "/status", "!whoami@bot": "/whoami", "//retry now": "/retry"} {
			w.ada.says(said)
			turn := w.host.gets(w.ada, handed)
			w.equal("taken for a command", turn.isCommand, true)
			turn.ends()
		}
		w.equal("a path taken for a command", w.ada.starts("/etc/hosts is what?").isCommand, false)
	})
}

func TestPlainTextThatTheHostWouldRunIsCheckedAsThatCommand(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.host.change(func() {
			w.host.commands = map[string]string{"go wild": "/yolo", "fine by me": "approve", "odd one": "a/b", "who am i": "/whoami", "halt": "/stop"}
		})
		w.ada.isRefused(refused, "go wild", "fine by me", "odd one")
		w.ada.says("who am i")
		turn := w.host.gets(w.ada, "/whoami")
		w.ada.says("halt")
		w.host.has("stopped " + turn.token)
	})
}

func TestARestartPhraseIsRefusedThoughTheHostCannotBeAsked(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.host.becomes(hanging)
		w.ada.isRefused(refused, "restart gateway", "Please restart the Hermes gateway.")
	})
}

func TestAlwaysAndSessionAreRefusedWithOrWithoutAQuestion(t *testing.T) {
	onBothRadios(t, func(w *world) {
		tries := func() {
			w.ada.isRefused(onceOnly, "/approve always", "/approve session", "/approve all", "/approve immer")
			w.ada.isRefused(moreWords, "always", "Session.", "immer")
		}
		tries()
		w.ada.starts("tidy up").asks("rm x")
		w.ada.isAskedToRun("rm x")
		tries()
		w.host.hasDoneNothing()
	}, perHour(30), standing(adapter.Standing{Words: []string{"immer"}}))
}

func TestShortMessagesAreRefusedWhileTheHostsWordsAreUnreadable(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.isRefused(moreWords, "hello", strings.Repeat("é", 40))
		w.ada.starts(strings.Repeat("é", 41))
	}, standing(adapter.Standing{Unreadable: true}))
}

func TestNewAndResetAreRefusedDuringATurn(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("think hard")
		w.ada.isRefused("Turn still running. /new and /reset refused. Session not reset.", "/new", "/reset")
		turn.answers("Done.")
		w.host.getsNothing()
	}, patient)
}

func TestFiveMessagesWaitInOrderBehindATurn(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("first")
		waiting := []string{"second", "/retry", "/whoami", "fifth", "sixth"}
		w.ada.says(waiting...)
		w.ada.says("one too many")
		w.ada.reads("Not run: queue full. Wait for the answers, or /stop.")
		w.bob.starts("is it free?")
		for _, text := range waiting {
			turn.answers("Done.")
			turn = w.host.gets(w.ada, text)
		}
		turn.ends()
		w.host.getsNothing()
	}, withBob)
}

func TestASlowHostDoesNotReorderMessages(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.host.becomes(hanging)
		w.ada.says("first")
		w.host.becomes(willing)
		w.ada.says("/whoami")
		w.wait(5 * time.Second)
		w.host.gets(w.ada, "first").ends()
		w.host.gets(w.ada, "/whoami")
	})
}

func TestTheGatewayAnswersHelpAndPingDuringATurn(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.starts("think hard")
		w.ada.says("and then?", "/help")
		w.ada.reads("/more /resend [n] /stop /new /undo /retry /ping /urgent /sos /tell /where /checkin /safe /approve /deny /status /whoami - anything else goes to the agent.")
		w.ada.says("/ping")
		ping := w.ada.receives(1)[0]
		for _, fact := range []string{"SNR ", "relays 0", "queue 1", map[string]string{"timed": "sent 1/12", "confirmed": "air 0/108 s"}[w.config.Pace]} {
			w.contains(ping, fact)
		}
		w.host.getsNothing()
	}, patient)
}

func TestMoreGivesTheRestOfACutAnswer(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.isRefused("No cut answer is kept.", "/more")
		w.ada.chats("more")

		answer := strings.Repeat("All is well on the farm. ", 5) + "The end."
		w.ada.starts("report").answers(answer)
		var pages []string
		for _, asking := range []string{"/more", "More"} {
			page, cut := strings.CutSuffix(w.ada.receives(1)[0], " /more [cut]")
			w.equal("cut", cut, true)
			page, counted := strings.CutSuffix(page, " (1 part left)")
			w.equal("told what is left", counted, len(pages) == 1)
			pages = append(pages, page)
			w.ada.says(asking)
		}
		w.equal("the pages", strings.Join(append(pages, w.ada.receives(1)...), " "), answer)
		w.ada.isRefused("No cut answer is kept.", "/more")
	}, smallestParts, configured(func(c *adapter.Config) { c.MaxChunks = 1 }))
}

func TestResendRepeatsTheLastAnswerOrOnePart(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.isRefused("No answer is kept.", "/resend")
		w.ada.chats("an older one")
		text, parts := w.answerOf(2)
		w.ada.starts("report").answers(text)
		w.ada.reads(parts...)
		w.ada.says("/resend 2")
		w.ada.reads(parts[1])
		w.ada.says("resend")
		w.ada.reads(parts...)
		w.ada.isRefused("No such part. The last is 2.", "/resend 3")
	})
}

func TestResendDoesNotDoubleAPartThatIsStillToCome(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(2)
		w.ada.starts("report").answers(text)
		w.wait(time.Second)
		w.ada.says("/resend 2")
		w.ada.reads(parts...)
	})
}

func TestStopEndsTheTurnItsQuestionAndWhatWaits(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.ada.says("and then?")
		turn.asks("rm x")
		approve := w.ada.isAskedToRun("rm x")
		w.ada.says("/stop")
		w.host.has("denied rm x", "stopped "+turn.token)
		w.refusesToAsk(turn.holds("rm y"), "stopped")
		w.refuses(turn.answers("Too late."), "stopped")
		w.ada.reads("Stopped. Dropped 1 waiting message.")
		w.ada.isRefused("Nothing to approve. Not run.", approve)
		w.ada.isRefused("Nothing to stop.", "/stop")
	})
}

func TestStopDropsThatNodesUnsentParts(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(3)
		w.ada.starts("report").answers(text)
		w.wait(time.Second)
		w.bob.starts("hello").answers("Hi.")
		w.ada.says("/stop")
		w.ada.reads(parts[0], "Stopped. Dropped 2 unsent parts.")
		w.bob.reads("Hi.")
		w.host.learns("failed 1/3", "delivered 1/1")
	}, withBob)
}

func TestAStoppedTurnThatNeverEndsIsClosedAfterThirtySeconds(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.starts("think hard")
		stopped := time.Now()
		w.ada.says("/stop", "never mind", "/stop", "think hard")
		w.dropped("stopped", 1)
		w.wait(time.Minute)
		w.between("closing", w.host.gets(w.ada, "think hard").at.Sub(stopped), 30*time.Second, 31*time.Second)
	})
}

func TestStopReachesAMessageAtAnyPointOfItsHandOver(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.host.slows(3 * time.Second)
		w.ada.says("still being read", "/stop")
		w.wait(10 * time.Second)
		w.host.becomes(busy)
		w.ada.says("/whoami", "/stop") // being turned down
		w.host.slows(0)
		w.wait(3 * time.Second)
		w.equal("the state", w.ada.status().State, "idle")
		w.ada.says("being offered again", "/stop")
		w.host.becomes(willing)
		w.wait(10 * time.Second)
		w.host.getsNothing()
		w.host.hasDoneNothing()

		w.host.becomes(hanging)
		w.ada.says("/retry", "/stop")
		w.wait(5 * time.Second)
		w.host.has("stopped " + w.host.gets(w.ada, "/retry").token)
	})
}
