package contract_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/meshtastic/wire"
)

func TestTimedPartsKeepTheGapAndAreAcknowledged(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(3)
		turn := w.ada.starts("report")
		turn.answers(text)
		w.ada.reads(parts...)
		for i, packet := range w.packets() {
			w.equal("an acknowledgement asked", packet.WantAck, true)
			if i > 0 {
				w.between("the gap", w.gapBefore(i), 20*time.Second, 20*time.Second)
			}
		}
		w.equal("the turn reported", w.host.learns("delivered 3/3")[0].Turn, turn.token)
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

func TestAPersonWhoWasOutOfRangeLearnsOfTheQuestionWithTheAnswer(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.ada.SetAway(true)
		approval := turn.holds("rm x")
		approval.ExpiresIn = time.Minute
		w.ask(approval)
		w.wait(time.Minute)
		turn.answers("Left alone.")
		w.wait(10 * time.Minute)
		w.ada.SetAway(false)
		w.ada.isOverheard()
		// A retry keeps its text for two minutes, so that a MeshCore app shows it once.
		want := regexp.MustCompile(`^\((8|9|10) min ago\) An approval did not reach you in time. That command did not run.\n\(10 min ago\) Left alone.$`)
		if got := strings.Join(w.ada.receives(2), "\n"); !want.MatchString(got) {
			w.Errorf("read %q", got)
		}
	}, perHour(30))
}

func TestWithTheDefaultsAnUpsetEndsInTheWholeAnswerOrATrueReason(t *testing.T) {
	t.Run("dropped link", func(t *testing.T) {
		onBothRadios(t, func(w *world) {
			text, parts := w.answerOf(3)
			turn := w.ada.starts("report")
			turn.sends(text)
			w.wait(25 * time.Second)
			w.unplug()
			w.wait(time.Minute)
			w.plugIn()
			w.ada.reads(parts...)
			w.host.learns("kept 2/3", "delivered 3/3")
			w.refuses(turn.sends(text), "one reply")
		})
	})
	t.Run("restart", func(t *testing.T) {
		onBothRadios(t, func(w *world) {
			text, parts := w.answerOf(3)
			w.ada.starts("report").answers(text)
			w.wait(25 * time.Second)
			w.killAndRestart()
			w.ada.reads(parts...)
		})
	})
	t.Run("four parts at three an hour", func(t *testing.T) {
		onBothRadios(t, func(w *world) {
			text, parts := w.answerOf(4)
			w.ada.starts("report").answers(text)
			w.equal("read", w.ada.unreadAfter(65*time.Minute), append(parts[:3:3], "(60 min ago) An earlier message follows.", parts[3]))
		}, perHour(3))
	})
}

func TestAFullHourIsExplainedAndItsCountSurvivesAnything(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for _, upset := range []func(){func() { w.unplug(); w.plugIn() }, w.restart, w.killAndRestart} {
			text, parts := w.answerOf(3)
			w.ada.starts("report").answers(text)
			w.ada.reads(parts...)
			upset()
		}
		w.ada.chats("hello")
		w.ada.starts("and now?").answers("Hi.")
		w.contains(w.ada.receives(1)[0], usedUp)
		w.ada.says("/ping")
		w.contains(w.ada.receives(1)[0], "sent 11/12")
		w.equal("the hour after", w.ada.unreadAfter(time.Hour), []string{"(56 min ago) Hi."})
	})
}

func TestOneNodeCannotUseUpTheOthersPackets(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for range 9 {
			w.ada.chats("hello")
		}
		w.ada.starts("hello").answers("Hi.")
		w.contains(w.ada.receives(1)[0], usedUp)
		w.bob.chats("hello")
	}, withBob)
}

func TestATimedReplyWaitsTwelveSecondsForAFullQueueAndThenCostsNothing(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.jam(true)
		turn.answers("Hi.")
		w.wait(12 * time.Second)
		w.equal("packets counted", w.gateway.Status().Budget.PacketsUsed, 0)
		w.jam(false)
		w.ada.reads("Hi.")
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
		w.equal("read", w.ada.unreadAfter(59*time.Minute), []string(nil))
		w.contains(w.host.learns("kept 0/1")[0].Reason, "used up")
		w.ada.reads("(60 min ago) Hi.")
	}, perHour(1))
}
