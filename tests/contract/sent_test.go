package contract_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/radio"
)

func TestATurnHasOneReplyToItsOwnNode(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.bob.starts("hello")
		for _, other := range []radio.NodeID{w.bob.ID, w.eve.ID, "broadcast", "!ffffffff"} {
			w.refuses(<-w.gateway.Send(other, turn.token, "Psst."), "not running")
		}
		w.refuses(<-w.gateway.Send(w.ada.ID, "made up", "Psst."), "not running")
		w.refuses(turn.sends("<think>Hmm.</think>"), "no text")
		turn.sends("Hi.")
		w.refuses(turn.sends("Hi again."), "one reply")
		turn.ends()
		w.refuses(turn.sends("Hi again."), "not running")
		w.ada.reads("Hi.")
		w.equal("packets", len(w.packets()), 1)
	}, withBob)
}

func TestAnEarlierTurnCannotEndOrAnswerALaterOne(t *testing.T) {
	onBothRadios(t, func(w *world) {
		first := w.ada.starts("one")
		first.ends()
		second := w.ada.starts("two")
		w.refuses(first.answers("One."), "not running")
		second.answers("Two.")
		w.ada.reads("The agent finished with no reply.", "Two.")
	})
}

func TestALongReplyIsCutAndTheHostIsToldSo(t *testing.T) {
	everywhere(t, func(w *world) {
		queued := w.ada.starts("report").answers(strings.Repeat("All is well on the farm. ", 100))
		w.contains(queued.Reason, "cut")
		queued.Reason = ""
		w.equal("the result", queued, adapter.Queued{Queued: true, Parts: 4, Cut: true})
		for i, part := range w.ada.receives(4) {
			ending := map[bool]string{false: "", true: " /more [cut]"}[i == 3]
			if len(part) > w.partBytes() || !strings.HasPrefix(part, fmt.Sprint(i+1, "/4 ")) || !strings.HasSuffix(part, ending) {
				w.Fatalf("part %d is %q", i+1, part)
			}
		}
	})
}

func TestAReplyBecomesPlainTextInWholeSentences(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.starts("report").answers("<think>Be brief.</think>**Run** `a*b_c`, as 2*3*4 is \ufffd. Then open https://example.org/a_b_c now.")
		w.ada.reads("1/2 Run `a*b_c`, as 2*3*4 is ?.", "2/2 Then open https://example.org/a_b_c now.")
	}, smallestParts)
}

func TestNodesTakeTurns(t *testing.T) {
	everywhere(t, func(w *world) {
		text, _ := w.answerOf(3)
		ada, bob := w.ada.starts("report"), w.bob.starts("report")
		ada.answers(text)
		bob.answers(text)
		w.awaitPackets(6)
		for i, packet := range w.packets() {
			w.equal("the recipient", packet.To.ID, []radio.NodeID{w.ada.ID, w.bob.ID}[i%2])
		}
	}, withBob)
}

func TestANodesAnswersFollowOneAnotherThoughAPartIsLost(t *testing.T) {
	onBothRadios(t, func(w *world) {
		first := w.ada.starts("one")
		w.ada.says("two")
		w.mesh.Drop(func(sim.Frame, radio.NodeID) bool { return len(w.packets()) <= 1 })
		first.answers("One.")
		w.host.gets(w.ada, "two").answers("Two.")
		w.wait(time.Minute)
		w.equal("the order", slices.Compact(w.ada.unread()), []string{"One.", "Two."})
	}, confirmed)
}

func TestANoticeGoesOnlyToANodeThatIsAllowedAndNamedForIt(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.chats("hello")
		w.bob.chats("hello")
		w.refuses(w.notifies(w.bob, "Frost tonight."), "notify_nodes")
		w.refuses(w.notifies(w.eve, "Frost tonight."), "notify_nodes")
		w.refuses(w.notifies(w.ada, " "), "no text")
		w.equal("queued", (<-w.gateway.Send(radio.NodeID(strings.ToUpper(string(w.ada.ID))), "", "Frost tonight.")).Queued, true)
		w.ada.reads("Frost tonight.")
		w.equal("packets", len(w.packets()), 3)
		w.ada.says("/resend")
		w.ada.reads("Re: hello")
	}, withBob, func(w *world) func() {
		return func() { w.config.Notify = []radio.NodeID{w.ada.ID, w.eve.ID} }
	})
}

func TestANoticeNeedsAPinnedKey(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.refuses(w.notifies(w.ada, "Frost tonight."), "no pinned key")
		w.ignoredEverything()
	}, notifyingAda)
}

func TestAReplyGoesBeforeANotice(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.chats("hello")
		w.bob.says("/help")
		w.notifies(w.ada, "Frost tonight.")
		w.bob.starts("hello").answers("Hi.")
		w.ada.reads("Frost tonight.")
		w.equal("the one before it", w.packets()[2].Text, "Hi.")
	}, notifyingAda, withBob)
}

func TestNoticesLeaveHalfTheHourForAnswers(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.chats("hello")
		for i := range 7 {
			w.equal("queued", w.notifies(w.ada, fmt.Sprint("Alarm ", i)).Queued, true)
		}
		w.ada.receives(6)
		w.ada.chats("hello")
		w.equal("the rest", w.ada.unreadAfter(time.Hour), []string{"(60 min ago) Alarm 6"})
	}, notifyingAda)
}

func TestTenNoticesAndTenAnswersAreKeptForANode(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.chats("hello")
		w.mesh.Base.SetLoss(1)
		for i := range 10 {
			w.ada.sends(uint32(i+1), fmt.Sprint("report ", i))
			w.equal("queued", w.notifies(w.ada, fmt.Sprint("Alarm ", i)).Queued, true)
			w.host.gets(w.ada, fmt.Sprint("report ", i)).answers(fmt.Sprint("Report ", i))
			w.wait(11 * time.Minute)
		}
		w.refuses(w.notifies(w.ada, "Alarm"), "Too many")
		w.ada.sends(11, "report")
		w.host.getsNothing()
		w.dropped("queue_full", 1)
	}, confirmed, notifyingAda)
}

func TestAskingForMoreCannotPileUpAnswers(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.starts("report").answers(strings.Repeat("All is well on the farm. ", 200))
		w.ada.receives(4)
		w.mesh.Base.SetLoss(1)
		w.beat = time.Millisecond
		for id := range uint32(12) {
			w.ada.sends(id+1, "/more")
		}
		w.equal("one page", w.ada.status().Unsent, 4)
	}, confirmed, smallestParts)
}

func TestTheGatewaysOwnLinesDoNotPileUp(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.says("/help", "/yolo", "/yolo", "/more", "/resend", "always", "/undo x")
		w.equal("the lines", w.ada.receives(5)[1:], []string{refused, "No cut answer is kept.", "No answer is kept.", moreWords})
	})
}

func TestTheAgentIsToldTheRoomThatItHas(t *testing.T) {
	onBothRadios(t, func(w *world) {
		hint := w.gateway.Hint()
		w.contains(hint, fmt.Sprintf("Aim for %d bytes, which is one packet; past %d bytes", w.partBytes(), 4*(w.partBytes()-4)))
		w.contains(hint, "ask any question in it")
		w.contains(hint, "cannot message the person later")
		w.config.Notify = []radio.NodeID{w.ada.ID}
		w.restart()
		w.contains(w.gateway.Hint(), string(w.ada.ID))
	})
}

func TestANoticeWaitsForAKeyThatIsPinnedAndOnDisk(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.refuses(w.notifies(w.ada, "Tea at six"), "no pinned key")
		w.disk.slows(2 * time.Second)
		w.ada.sends(1, "hello")
		w.refuses(w.notifies(w.ada, "Tea at six"), "no pinned key")
		w.wait(10 * time.Second)
		w.equal("queued", w.notifies(w.ada, "Tea at six").Queued, true)
	}, notifyingAda)
}
