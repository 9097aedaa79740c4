package contract_test

import (
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/meshtastic/wire"
)

func TestTimedPartsKeepTheGapAndAskNoAcknowledgement(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(3)
		turn := w.ada.starts("report")
		turn.answers(text)
		w.ada.reads(parts...)
		for i, packet := range w.packets() {
			w.equal("an acknowledgement asked", packet.WantAck, false)
			if i > 0 {
				w.between("the gap", w.gapBefore(i), 20*time.Second, 20*time.Second)
			}
		}
		w.equal("the turn reported", w.host.learns("sent 3/3")[0].Turn, turn.token)
	})
}

func TestTheGapHoldsAcrossAKill(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.says("/help")
		w.killAndRestart()
		w.ada.chatsAfter(1, "hello")
		w.between("the gap", w.gapBefore(1), 20*time.Second, 33*time.Second)
	})
}

// chatsAfter is chats with earlier texts still unread.
func (p *person) chatsAfter(unread int, text string) {
	p.w.Helper()
	p.starts(text).answers("Re: " + text)
	p.w.equal("the answer", p.receives(unread + 1)[unread], "Re: "+text)
}

func TestALostTimedPartOrQuestionIsSentOnce(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.ada.SetAway(true)
		turn.asks("rm x")
		w.wait(5 * time.Minute)
		turn.answers("Left alone.")
		w.wait(5 * time.Minute)
		w.ada.SetAway(false)
		w.ada.isOverheard()
		w.ada.readsNothing()
		w.equal("packets", len(w.packets()), 2)
		w.ada.says("/resend 1")
		w.ada.reads("Left alone.")
	})
}

func TestAReplyThatWouldBreakTheHourIsNotStartedButKeptForResend(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(3)
		w.ada.starts("one").answers(text)
		w.refuses(w.ada.starts("two").answers(text), "used up")
		w.ada.reads(parts...)
		w.ada.isRefusedSilently("/resend")
		w.wait(time.Until(w.packets()[0].at.Add(time.Hour - 5*time.Second)))
		w.ada.isRefusedSilently("/resend")
		w.ada.says("/resend")
		w.ada.reads(parts...)
	}, perHour(5))
}

func TestTheWholeHourCanBeUsedAndItsCountSurvivesAnything(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for _, upset := range []func(){func() { w.unplug(); w.plugIn() }, w.restart, w.killAndRestart} {
			text, parts := w.answerOf(4)
			w.ada.starts("report").answers(text)
			w.ada.reads(parts...)
			upset()
		}
		w.refuses(w.ada.starts("hello").answers("Hi."), "used up")
		w.equal("packets counted", w.gateway.Status().Budget.PacketsUsed, 12)
	})
}

func TestOneNodeCannotUseUpTheOthersPackets(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for range 8 {
			w.ada.chats("hello")
		}
		w.refuses(w.ada.starts("hello").answers("Hi."), "used up")
		text, parts := w.answerOf(4)
		w.bob.starts("report").answers(text)
		w.bob.reads(parts...)
	}, withBob)
}

func TestATimedReplyIsRefusedWhileTheLinkIsDownAndKeptInMemoryOnly(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("what is the door code?")
		w.unplug()
		w.equal("the reason", turn.answers("It is Sesame.").Reason, notConnected)
		w.plugIn()
		w.ada.readsNothing()
		w.ada.says("/resend")
		w.ada.reads("It is Sesame.")
		w.stop()
		w.equal("on disk", w.disk.holds("Sesame"), false)
	})
}

func TestTheHostLearnsHowManyPartsWentBeforeTheLinkFailed(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(3)
		turn := w.ada.starts("report")
		turn.sends(text)
		w.wait(25 * time.Second)
		w.unplug()
		w.wait(time.Minute)
		w.plugIn()
		w.equal("the reason", w.host.learns("failed 2/3")[0].Reason, notConnected)
		w.refuses(turn.sends(text), "one reply")
		w.ada.reads(parts[:2]...)
	})
}

func TestATimedPartThatMayHaveBeenWrittenIsNotWrittenAgain(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.setFault(func(f *faults) { f.hangsOn = "Hi there." })
		w.ada.starts("hello").answers("Hi there.")
		w.wait(time.Minute)
		w.host.learns("failed 1/1")
		w.equal("packets", len(w.packets()), 1)
	})
}

func TestATimedReplyWaitsTwelveSecondsForAFullQueueAndThenCostsNothing(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.jam(true)
		turn.answers("Hi.")
		w.wait(12*time.Second - time.Millisecond)
		w.host.learns()
		w.wait(time.Millisecond)
		w.contains(w.host.learns("failed 0/1")[0].Reason, "queue stayed full")
		w.jam(false)
		w.ada.readsNothing()
		w.equal("packets counted", w.gateway.Status().Budget.PacketsUsed, 0)
	})
}

func TestATimedReplyIsFinishedHoweverLongTheGap(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(3)
		w.ada.starts("report").answers(text)
		w.equal("the parts", w.ada.unreadAfter(2*time.Hour+time.Minute), parts)
	}, configured(func(c *adapter.Config) { c.MinGap = time.Hour }))
}

func TestTheHourHoldsEvenForAPartThatTheRadioTurnedDown(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.radioRefuses(wire.Reason_REASON_TOO_SOON)
		w.ada.starts("hello").answers("Hi.")
		w.equal("read", w.ada.unreadAfter(61*time.Minute), []string(nil))
		w.contains(w.host.learns("sent 1/1", "failed 1/1")[1].Reason, "used up")
	}, perHour(1))
}
