package contract_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const (
	nothingToApprove = "Nothing to approve. Not run."
	notConnected     = "The radio is not connected. Nothing was sent."
)

func TestAnApprovedCommandRunsOnce(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		turn.asks("rm *_old_* $(x)")
		approve := w.ada.isAskedToRun("`rm *_old_* $(x)`")
		w.equal("the state", w.ada.status().State, "waiting for approval")
		w.ada.says(approve)
		w.host.has("ran rm *_old_* $(x)")
		w.ada.says(approve) // a resend, to which "Not run" would be untrue
		turn.answers("Done.")
		w.ada.reads("Done.")
		w.ada.isRefused(nothingToApprove, approve, "/deny", "/cancel")
		w.host.hasDoneNothing()
	}, patient)
}

func TestPlainWordsAnswerAnOpenQuestion(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		for _, word := range []string{"Yes", "approve", "/approve once"} {
			turn.asks("rm x")
			w.ada.says(strings.Replace(w.ada.isAskedToRun("rm x"), "/approve", word, 1))
			w.host.has("ran rm x")
		}
		for _, word := range []string{"/deny", "no", "Deny.", "/cancel"} {
			turn.asks("rm x")
			w.ada.isAskedToRun("rm x")
			w.ada.says(word)
			w.host.has("denied rm x")
		}
		turn.ends()
		w.ada.starts("yes")
	}, confirmed)
}

func TestAResentYesApprovesNothing(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.starts("yes").asks("rm -r photos")
		question := w.ada.receives(1)[0]
		w.equal("a code", approval.FindString(question) != "/approve", true)
		w.ada.isRefused(question, "yes")
		w.host.hasDoneNothing()
		w.ada.says(approval.FindString(question))
		w.host.has("ran rm -r photos")
	})
}

func TestAYesThatCrossedTheQuestionApprovesNothingAndNorDoesItsNextCopy(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.ada.SetAway(true)
		turn.asks("rm x")
		w.ada.sends(1, "yes")
		w.ada.SetAway(false)
		w.wait(time.Minute)
		w.ada.sends(2, "yes")
		w.host.hasDoneNothing()
		w.wait(time.Minute)
		questions := w.ada.unread()
		w.ada.says(approval.FindString(questions[len(questions)-1]))
		w.host.has("ran rm x")
	}, confirmed)
}

func TestOtherTextDuringAQuestionRunsNothingAndIsAnsweredOnce(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		for _, text := range []string{"Yes, please", "wait, what is in that folder?", "はい", "tidy up"} {
			turn.asks("rm x")
			question := w.ada.receives(1)[0]
			w.ada.says(text)
			w.contains(w.ada.receives(1)[0], question)
			w.ada.says(text + " now")
			w.ada.readsNothing()
			w.ada.says("/deny")
			w.host.has("denied rm x")
		}
		turn.answers("Left alone.")
		w.host.getsNothing()
	})
}

func TestAVagueWordApprovesNothingAndGetsTheQuestionAgain(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.starts("tidy up").asks("rm x")
		w.ada.isRefused(w.ada.receives(1)[0], "ok")
		w.host.hasDoneNothing()
	})
}

func TestNothingIsAskedUnlessTheHostHoldsExactlyThatCommand(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		other := turn.holds("rm x ")
		other.Command = "rm x"
		w.refusesToAsk(other, "does not hold")
		other.Question = "unknown"
		w.refusesToAsk(other, "does not hold")
		for _, mood := range []mood{refusing, hanging, holdingNothing} {
			w.host.becomes(mood)
			w.refusesToAsk(turn.holds("rm x"), "does not hold")
		}
		w.ada.readsNothing()
	})
}

func TestACommandThatCannotBeShownExactlyIsNotAsked(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		for _, command := range []string{"login ***", "login [REDACTED]", "login «redacted»", "login sk-abc...wxyz", "rm …", `rm \u{202e}`} {
			w.refusesToAsk(turn.holds(command), "hidden")
		}
		altered := turn.holds("rm x")
		altered.Altered = true
		w.refusesToAsk(altered, "hidden")
		w.refusesToAsk(turn.holds(" "), "no command")
		w.refusesToAsk(turn.holds("rm `x`"), "Markdown")

		for _, hidden := range []string{"```", "\ufffd", "\xff", "\n", "\t", "\u202e", "\u2028", "\u2029", "\ue000", "\u0378"} {
			w.refusesToAsk(turn.holds("rm "+hidden+"x"), "one-line")
			inReason := turn.holds("rm x")
			inReason.Reason += hidden
			w.refusesToAsk(inReason, "one-line")
		}
		w.ada.readsNothing()
		turn.asks("go test ./...")
	})
}

func TestAQuestionMustFitOnePartToTheByte(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		turn.asks("x")
		w.ada.says("/deny")
		w.ada.receives(1)
		turn.asks("x") // with a code, on either radio
		w.ada.says("/deny")
		longest := strings.Repeat("x", 1+w.partBytes()-len(w.ada.receives(1)[0]))
		w.refusesToAsk(turn.holds(longest+"x"), "shorter one-line command")
		turn.asks(longest)
		w.ada.isAskedToRun(longest)
	})
}

func TestNothingIsAskedWhileTheLinkIsDownOrTheHourUsedUp(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.unplug()
		w.refusesToAsk(turn.holds("rm x"), notConnected)
		w.plugIn()
		turn.answers("No.")
		w.ada.reads("No.")
		w.refusesToAsk(w.ada.starts("try again").holds("rm x"), "used up")
		w.wait(2 * time.Hour)
		w.equal("questions", strings.Contains(strings.Join(w.ada.unread(), ""), "rm x"), false)
	}, perHour(1))
}

func TestAQuestionWaitsTwelveSecondsForAFullQueueAndIsNeverWrittenLater(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.jam(true)
		asked := time.Now()
		w.refusesToAsk(turn.holds("rm x"), "queue stayed full")
		w.between("giving up", time.Since(asked), 12*time.Second, 12*time.Second)
		w.jam(false)
		w.ada.readsNothing()

		w.jam(true)
		time.AfterFunc(10*time.Second, func() { w.jam(false) })
		turn.asks("rm y")
		w.equal("a code on Meshtastic", w.ada.isAskedToRun("rm y") != "/approve", w.isMeshCore())
	})
}

func TestAWriteUnfinishedAtThirteenSecondsIsNotSentAndEndsTheLink(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.setFault(func(f *faults) { f.hangsOn = "rm x" })
		asked := time.Now()
		w.refusesToAsk(turn.holds("rm x"), "failed")
		w.between("giving up", time.Since(asked), 0, 13500*time.Millisecond)
		w.setFault(func(f *faults) { f.hangsOn = "" })
		w.ada.readsNothing()
		w.equal("the link", drain(w.host, &w.host.links), []bool{true, false, true})
		w.ada.isRefused(nothingToApprove, "/approve")
	})
}

func TestAQuestionWaitsOutTheGapFirstInLineUnlessItWouldExpire(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.bob.starts("tidy up")
		text, _ := w.answerOf(2)
		w.bob.says("/help")
		w.ada.starts("report").answers(text)

		hasty := turn.holds("rm x")
		hasty.ExpiresIn = 15 * time.Second
		w.refusesToAsk(hasty, "would expire")
		hasty.ExpiresIn = -time.Second
		w.refusesToAsk(hasty, "expired")
		turn.asks("rm y")
		w.contains(w.packets()[1].Text, "rm y")
		w.between("the gap", w.gapBefore(1), 20*time.Second, 20*time.Second)
	}, withBob)
}

func TestAQuestionOvertakesAPartThatWaitsForRoom(t *testing.T) {
	everywhere(t, func(w *world) {
		report, tidy := w.ada.starts("report"), w.bob.starts("tidy up")
		w.jam(true)
		report.answers("All is well.")
		w.wait(5 * time.Second)
		time.AfterFunc(3*time.Second, func() { w.jam(false) })
		tidy.asks("rm x")
		w.contains(w.packets()[0].Text, "rm x")
		w.ada.reads("All is well.")
	}, withBob)
}

func TestOnlyTheNodeThatWasAskedCanAnswer(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		turn.asks("rm x")
		approve := w.ada.isAskedToRun("rm x")
		w.bob.isRefused(nothingToApprove, approve)
		w.eve.isRefusedSilently(approve)
		w.host.hasDoneNothing()

		misdirected := turn.holds("rm y")
		misdirected.Node = w.bob.ID
		w.refusesToAsk(misdirected, "not running")
	}, withBob)
}

func TestOnlyAnApproverIsAsked(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.refusesToAsk(w.bob.starts("tidy up").holds("rm x"), "may not approve")
		w.bob.readsNothing()
		w.ada.starts("tidy up").asks("rm x")
	}, withBob, func(w *world) func() {
		return func() { w.config.Approvers = []radio.NodeID{w.ada.ID} }
	})
}

func TestANodeHasOneOpenQuestion(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		turn.asks("rm x")
		second := turn.holds("rm y")
		w.refusesToAsk(second, "still open")
		w.gateway.Withdraw(w.ada.ID, second.Question)
		w.ada.says(w.ada.isAskedToRun("rm x"))
		w.host.has("ran rm x")
	})
}

func TestAQuestionClosesWhenWithdrawnExpiredOrItsTurnEnds(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.gateway.Withdraw(w.ada.ID, turn.asks("rm x").Question)
		w.ada.isRefused(nothingToApprove, w.ada.isAskedToRun("rm x"))

		brief := turn.holds("rm y")
		brief.ExpiresIn = 10 * time.Second
		w.ask(brief)
		w.ada.isRefused(nothingToApprove, w.ada.isAskedToRun("rm y"))
		w.host.has("denied rm y")

		turn.asks("rm z")
		approve := w.ada.isAskedToRun("rm z")
		turn.ends()
		w.ada.reads("The agent finished with no reply.")
		w.ada.isRefused(nothingToApprove, approve)
		w.refusesToAsk(turn.holds("rm z"), "not running")
		w.host.hasDoneNothing()
	}, patient, confirmed)
}

func TestAQuestionWithdrawnWhileItWaitsIsNeverWritten(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		withdrawnAfter := func(wait time.Duration) {
			approval := turn.holds("rm x")
			time.AfterFunc(wait, func() { w.gateway.Withdraw(w.ada.ID, approval.Question) })
			w.refusesToAsk(approval, "withdrawn")
		}
		w.disk.slows(time.Second)
		withdrawnAfter(time.Second / 2) // for the disk
		w.disk.mends()
		w.wait(5 * time.Second)
		w.jam(true)
		withdrawnAfter(5 * time.Second) // for room
		w.jam(false)
		w.ada.readsNothing()
		w.ada.says("/help")
		withdrawnAfter(5 * time.Second) // for the gap
		w.ada.receives(1)
	})
}

func TestAnAnswerThatCameBeforeTheQuestionDoesNotCount(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.ada.says("/help")
		asked := w.gateway.AskApproval(turn.holds("rm x"))
		w.ada.says("/approve", "/deny")
		w.equal("sent", (<-asked).Sent, true)
		w.ada.receives(2)
		w.host.hasDoneNothing()
	})
}

func TestAnEarlyAnswerDoesNotCountForHavingBeenHeldUp(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.host.becomes(hanging)
		w.ada.says("this takes five seconds to read", "/approve")
		w.host.becomes(willing)
		turn.asks("rm x")
		w.ada.receives(2)
		w.host.hasDoneNothing()
	})
}

func TestAnAnswerFromABacklogDoesNotCount(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.starts("tidy up").asks("rm x")
		approve := w.ada.isAskedToRun("rm x")
		w.unplug()
		w.ada.says(approve)
		w.plugIn()
		approve = w.ada.isAskedToRun("rm x")
		w.host.hasDoneNothing()
		w.ada.says(approve)
		w.host.has("ran rm x")
	})
}

func TestASecondCopyOfAnApprovalDoesNotRunTheNextCommand(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		turn.asks("rm x")
		first := w.ada.isAskedToRun("rm x")
		w.ada.says(first)
		w.host.has("ran rm x")

		turn.asks("rm y")
		question := w.ada.receives(1)[0]
		w.ada.isRefused(question, first, "yes")
		w.host.hasDoneNothing()
		w.ada.says(approval.FindString(question))
		w.host.has("ran rm y")
	})
}

func TestAQuestionCarriesACodeForTenMinutesAfterTheLastRestartOrNot(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		hasCode := func(want bool) {
			w.Helper()
			w.ada.unreadAfter(quiet)
			w.ada.starts("tidy up").asks("rm x")
			w.equal("a two-digit code", regexp.MustCompile(`^/approve \d\d$`).MatchString(w.ada.isAskedToRun("rm x")), want)
		}
		hasCode(false)
		w.killAndRestart()
		hasCode(true)
		w.ada.says("/deny")
		w.wait(9*time.Minute + 50*time.Second - quiet)
		w.killAndRestart()
		hasCode(true)
		w.ada.says("/deny")
		w.wait(10 * time.Minute)
		w.killAndRestart()
		hasCode(false)
	})
}

func TestACodeIsNotUsedAgainSoon(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		var codes []string
		for range 60 {
			turn := w.ada.starts("tidy up")
			turn.asks("rm x")
			code := w.ada.isAskedToRun("rm x")
			w.equal("used among the last 16", slices.Contains(codes[max(0, len(codes)-16):], code), false)
			codes = append(codes, code)
			w.ada.says("/deny")
			turn.answers("Left alone.")
			w.ada.unreadAfter(2 * time.Minute)
			w.restart()
		}
	}, confirmed)
}

func TestEveryMeshCoreQuestionCarriesALongCode(t *testing.T) {
	onMeshCore(t, func(w *world) {
		w.ada.starts("tidy up").asks("rm x")
		question := w.ada.receives(1)[0]
		w.equal("six digits", regexp.MustCompile(`/approve \d{6} `).MatchString(question), true)
		w.ada.isRefused(question, "/approve")
		w.host.hasDoneNothing()
	})
}

func TestThePersonLearnsOfAnApprovalThatTheHostDidNotTake(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		gone := turn.asks("rm x")
		w.host.change(func() { delete(w.host.held, gone.Question) })
		w.ada.isRefused(nothingToApprove, w.ada.isAskedToRun("rm x"))

		turn.asks("rm y")
		w.host.becomes(hanging)
		w.ada.says(w.ada.isAskedToRun("rm y"))
		w.ada.reads("The agent did not confirm that. It may have run.")
	})
}

func TestDisconnectingRefusesAQuestionThatWaits(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.ada.says("/help")
		asked := w.gateway.AskApproval(turn.holds("rm x"))
		w.wait(time.Second)
		w.gateway.Close()
		w.equal("the verdict", <-asked, adapter.Asked{Reason: "The gateway is disconnected. Nothing was sent."})
	})
}

func TestAnEarlierQuestionsFateDoesNotTouchTheNext(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		earlier := turn.holds("rm x")
		earlier.ExpiresIn = 10 * time.Second
		w.host.becomes(hanging)
		w.gateway.AskApproval(earlier)
		w.wait(time.Second)
		w.gateway.Withdraw(w.ada.ID, earlier.Question)
		w.host.becomes(willing)
		turn.asks("rm y")
		w.ada.says(w.ada.isAskedToRun("rm y"))
		w.host.has("ran rm y")
	})
}

func TestAQuestionThatIsAboutToBeRepeatedIsRepeatedOnce(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.starts("tidy up").asks("rm x")
		w.ada.says("ok", "sure", "fine")
		w.ada.receives(2)
	})
}

func TestAQuestionThatTheRadioTurnsDownAfterItClosedIsNotOfferedAgain(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.radioRefuses(wire.Reason_REASON_TOO_SOON)
		w.setFault(func(f *faults) { f.refusalDelay = time.Second })
		w.gateway.Withdraw(w.ada.ID, turn.asks("rm x").Question)
		w.ada.readsNothing()
	})
}

func TestADenialOfWhatTheHostHasLetGoGetsNoLine(t *testing.T) {
	everywhere(t, func(w *world) {
		approval := w.ada.starts("tidy up").asks("rm x")
		w.ada.isAskedToRun("rm x")
		w.host.change(func() { delete(w.host.held, approval.Question) })
		w.ada.says("/deny")
		w.ada.readsNothing()
	})
}
