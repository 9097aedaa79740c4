package contract_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
)

const usedUp = "Airtime used up. More in "

// The Meshtastic regions with a duty cycle of 10 % and of 1 %.
const (
	regionEU868 = 3
	regionUA868 = 15
)

func region(code uint32) option {
	return func(w *world) func() {
		return func() {
			w.mesh.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.LoRa.Region = code })
		}
	}
}

// usesUpTheHour has the person ask for long answers until told that no more comes. It returns all that they read.
func (p *person) usesUpTheHour() (read []string) {
	p.w.Helper()
	text, _ := p.w.answerOf(4)
	for round := range 40 {
		p.starts(fmt.Sprint("report ", round)).answers(text)
		read = append(read, p.unreadAfter(time.Minute)...)
		if slices.ContainsFunc(read, func(line string) bool { return strings.HasPrefix(line, usedUp) }) {
			return read
		}
	}
	p.w.Fatalf("never told that the hour is used up: %q", read)
	return nil
}

func TestTheBudgetIsTheOwnersShareAndAtMostHalfTheRegions(t *testing.T) {
	limit := func(seconds float64) func(*world) {
		return func(w *world) { w.equal("seconds an hour", w.gateway.Status().Budget.AirLimit, seconds) }
	}
	onBothRadios(t, limit(108), confirmed)
	onMeshtastic(t, limit(180), confirmed, airtime(10), region(regionEU868))
	onMeshtastic(t, limit(18), confirmed, region(regionUA868))
	onMeshCore(t, limit(180), confirmed, airtime(10), modem("NarrowEU"))
}

func TestTheHourHoldsByTheMediumsOwnCountWithRetriesAndKills(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, _ := w.answerOf(4)
		for round := range 60 {
			if w.ada.status().Unsent < 8 {
				w.ada.says(fmt.Sprint("report ", round))
			}
			for _, turn := range drain(w.host, &w.host.turns) {
				turn.answers(text)
			}
			if w.wait(3 * time.Minute); round%7 == 0 {
				w.killAndRestart()
			}
		}
		w.between("the busiest hour's air", w.busiestHour(), 60*time.Second, 108*time.Second)
	}, confirmed, modem("LongFast"), onMesh(func(o *sim.Options) { o.Loss = 0.2 }))
}

func TestThePersonIsToldOnceHowLongTheBudgetIsOutAndThenGetsTheRest(t *testing.T) {
	onBothRadios(t, func(w *world) {
		read := w.ada.usesUpTheHour()
		var minutes time.Duration
		_, err := fmt.Sscanf(read[len(read)-1], usedUp+"%d min.", &minutes)
		w.must(err)
		told := w.packets()[len(w.packets())-1].at
		w.equal("until shortly before", w.ada.unreadAfter(time.Until(told.Add((minutes-3)*time.Minute))), []string(nil))
		rest := strings.Join(w.ada.unreadAfter(4*time.Minute), "\n")
		w.contains(rest, "4/4 ")
		w.equal("marks of its age", strings.Count(rest, " min ago) "), 1)
		w.equal("told again", strings.Contains(rest, usedUp), false)
	}, confirmed, modem("LongFast"), airtime(1))
}

func TestThePersonIsToldAgainWhenTheNextAnswerHasToWait(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.usesUpTheHour()
		w.equal("the rest arrives", w.within(2*time.Hour, func() bool { return w.ada.status().Unsent == 0 }), true)
		w.ada.unread()
		start := time.Now()
		w.ada.usesUpTheHour()
		w.between("the second line", time.Since(start), 0, 8*time.Minute)
	}, confirmed, modem("LongFast"), airtime(1))
}

func TestAHeldAnswerSavesUpToGoWholeAndSaysItsAgeOnce(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for range 9 {
			w.ada.chats("hello")
			w.wait(5 * time.Minute)
		}
		text, parts := w.answerOf(4)
		w.ada.starts("report").answers(text)
		w.contains(w.ada.receives(1)[0], usedUp)
		w.within(time.Hour, func() bool { return len(w.ada.Received()) > 0 })
		read := w.ada.unreadAfter(time.Minute)
		w.contains(read[0], "ago)")
		w.equal("the rest", read[1:], parts)
	}, confirmed, perHour(10))
}

func TestAShareIsKeptForTheLinesThatExplainASilence(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.usesUpTheHour()
		for range 4 {
			w.ada.says("/help")
			w.wait(10 * time.Second)
		}
		w.ada.unread()
		w.ada.starts("hello").fails()
		w.contains(strings.Join(w.ada.unreadAfter(time.Minute), "\n"), "The agent failed. Send it again.")
		w.between("the hour's air", w.busiestHour(), 80*time.Second, 108*time.Second)
	}, confirmed, modem("LongFast"))
}

func TestASilentNodeReservesOneShortExchangeAndNoMore(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.usesUpTheHour()
		w.between("the hour's air", w.busiestHour(), 80*time.Second, 108*time.Second)
		w.bob.chats("hello")
	}, confirmed, withBob, modem("LongFast"))
}

func TestThePartsAreSpacedOutOnABusyChannel(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.wait(2 * time.Minute)
		w.ada.sends(1, "report")
		text, _ := w.answerOf(4)
		w.host.gets(w.ada, "report").answers(text)
		w.awaitPackets(3)
		// A full part is on air for 0.6 s, and would be followed after 2.5 s.
		w.between("the gap", min(w.gapBefore(1), w.gapBefore(2)), 6*time.Second, time.Minute)
	}, confirmed, modem("MediumFast"), onMesh(func(o *sim.Options) { o.Busy = 0.6 }))
}

func TestACrowdedChannelHoldsBackANoticeButNoQuestion(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.wait(2 * time.Minute)
		w.ada.sends(1, "tidy up")
		w.notifies(w.ada, "Frost tonight.")
		turn := w.host.gets(w.ada, "tidy up")
		w.gateway.Withdraw(w.ada.ID, turn.asks("rm x").Question)
		turn.asks("rm y")
		w.between("asking again", w.gapBefore(1), 0, 3*time.Second)
		w.wait(5 * time.Minute)
		w.equal("notices", w.timesWritten("Frost"), 0)
		w.wait(6 * time.Minute)
		w.equal("sent in the end", w.timesWritten("Frost") > 0, true)
	}, confirmed, notifyingAda, modem("MediumFast"), onMesh(func(o *sim.Options) { o.Busy = 0.8 }))
}

func TestAnApprovalAndAShortAnswerFitOnTheSlowestPresets(t *testing.T) {
	story := func(w *world) {
		turn := w.ada.starts("tidy up")
		turn.asks("rm x")
		w.ada.says(w.ada.isAskedToRun("rm x"))
		w.host.has("ran rm x")
		turn.answers("Done. 3 GB free.")
		w.ada.reads("Done. 3 GB free.")
		w.between("the hour's air", w.busiestHour(), 0, time.Duration(w.gateway.Status().Budget.AirLimit*float64(time.Second)))
	}
	for name, nodes := range map[string]option{"alone": timed, "shared": withBob} {
		t.Run(name, func(t *testing.T) {
			t.Run("LongSlow", func(t *testing.T) { onBothRadios(t, story, confirmed, nodes, modem("LongSlow")) })
			for _, preset := range []string{"LongFast", "LongModerate"} {
				t.Run(preset+" at 1 %", func(t *testing.T) { onMeshtastic(t, story, confirmed, nodes, modem(preset), region(regionUA868)) })
			}
			t.Run("half of 1 %", func(t *testing.T) { onMeshCore(t, story, confirmed, nodes, modem("LongFast"), airtime(0.5)) })
		})
	}
}

func TestOnTheSlowestPresetAtOnePercentAnHourHoldsAnApprovalOrAShortAnswer(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.chats("is the pump on?")
		w.wait(time.Hour + 5*time.Minute)
		w.ada.starts("tidy up").asks("rm x")
		w.ada.says(w.ada.isAskedToRun("rm x"))
		w.host.has("ran rm x")
		w.between("the hour's air", w.busiestHour(), 0, 18*time.Second)
		w.equal("told of full parts", strings.Contains(w.gateway.Hint(), "Aim for 200 bytes"), false)
	}, confirmed, modem("LongSlow"), region(regionUA868))
}

func TestABudgetTooSmallForOnePacketIsNamed(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.equal("the fault", w.gateway.Status().Faults[0].Code, "airtime")
		w.ada.starts("hello").answers(strings.Repeat("x", 60))
		w.contains(w.host.learns("failed 0/1")[0].Reason, "airtime_percent")
	}, confirmed, modem("LongSlow"), airtime(0.1))
}

func TestTheGatewaysOtherLinesCannotUseUpThatShare(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for range 18 {
			w.ada.isRefused(refused, "/yolo")
		}
		w.ada.says("/yolo")
		w.contains(w.ada.receives(1)[0], usedUp)
		w.ada.isRefusedSilently("/yolo")
		w.ada.starts("hello").fails()
		w.ada.reads("The agent failed. Send it again.")
	}, confirmed, perHour(20))
}

func TestThePersonIsToldWhyAQuestionDoesNotCome(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for range 3 {
			w.ada.chats("hello")
		}
		w.refusesToAsk(w.ada.starts("tidy up").holds("rm x"), "used up")
		w.contains(w.ada.receives(1)[0], usedUp)
	}, confirmed, perHour(4))
}

func TestARefusalForAFullQueueIsToldHoweverLongItHasToWait(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for round := range 13 {
			w.ada.starts(fmt.Sprint("report ", round)).answers("Done.")
			w.wait(30 * time.Second)
		}
		w.ada.says("one more")
		w.wait(time.Minute)
		w.host.getsNothing()
		w.contains(strings.Join(w.ada.unreadAfter(5*time.Hour), "\n"), "ago) Not run: queue full.")
	}, confirmed, perHour(4))
}

func TestOurOwnPacketsDoNotMakeTheChannelBusy(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		text, _ := w.answerOf(4)
		w.beat = 0
		for round := range uint32(6) {
			before := len(w.packets())
			w.ada.sends(round+1, fmt.Sprint("report ", round))
			w.host.gets(w.ada, fmt.Sprint("report ", round)).answers(text)
			w.awaitPackets(before + 4)
			w.between("the gap", w.gapBefore(before+3), 0, 6*time.Second)
			w.wait(5 * time.Second)
		}
	}, confirmed, modem("LongFast"), airtime(10))
}

func TestALightlyUsedChannelSlowsNothing(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		for range 30 {
			w.queueFiller() // about a fifth of the channel
			w.wait(9 * time.Second)
		}
		w.ada.sends(1, "report")
		text, _ := w.answerOf(2)
		w.host.gets(w.ada, "report").answers(text)
		w.awaitPackets(2)
		w.between("the gap", w.gapBefore(1), 0, 6*time.Second)
	}, confirmed, modem("LongFast"))
}
