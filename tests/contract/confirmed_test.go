package contract_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/sim"
	simcore "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/radio"
)

const interrupted = "The agent was interrupted. It may have done part. Ask again."

func relays(count int) option { return onMesh(func(o *sim.Options) { o.Relays = count }) }

func (w *world) timesWritten(text string) (count int) {
	for _, packet := range w.packets() {
		if strings.Contains(packet.Text, text) {
			count++
		}
	}
	return count
}

func TestTheNextPartFollowsTheAcknowledgement(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(4)
		w.ada.starts("report").answers(text)
		w.ada.reads(parts...)
		w.host.learns("delivered 4/4")
		least := 2500 * time.Millisecond
		if w.config.Driver.Unthrottled {
			least = 0
		}
		for i := 1; i < 4; i++ {
			w.between("the gap", w.gapBefore(i), least, 2500*time.Millisecond)
		}
		w.equal("acknowledged", w.ada.status().Delivered, 4)
	}, confirmed)
}

func TestWithNoAcknowledgementTheWaitFitsThePresetAndThePath(t *testing.T) {
	gaps := func(least, most time.Duration, options ...option) {
		onBothRadios(t, func(w *world) {
			text, _ := w.answerOf(2)
			turn := w.ada.starts("report")
			w.ada.SetAway(true)
			turn.answers(text)
			w.awaitPackets(2)
			w.between("the gap", w.gapBefore(1), least, most)
		}, append(options, confirmed, airtime(10))...)
	}
	gaps(2500*time.Millisecond, 3*time.Second)
	gaps(6*time.Second, 45*time.Second, modem("LongFast"), relays(2))
	gaps(12*time.Second, 45*time.Second, modem("LongSlow"))
}

func TestALostPartIsSentAgainAloneAndHoldsUpNoOther(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		text, parts := w.answerOf(3)
		turn := w.ada.starts("report")
		// The relay repeats the first part, so the firmware is content.
		w.mesh.Drop(func(_ sim.Frame, at radio.NodeID) bool { return at == w.ada.ID && len(w.packets()) == 1 })
		turn.answers(text)
		w.wait(time.Minute)
		got := slices.Compact(slices.Sorted(slices.Values(w.ada.unread())))
		w.equal("the parts", got, parts)
		w.equal("copies of the rest", w.timesWritten(parts[1])+w.timesWritten(parts[2]), 2)
		w.host.learns("delivered 3/3")
	}, confirmed, relays(1))
	onMeshCore(t, func(w *world) {
		text, parts := w.answerOf(3)
		turn := w.ada.starts("report")
		w.mesh.Drop(func(_ sim.Frame, at radio.NodeID) bool { return at == w.ada.ID && len(w.packets()) <= 1 })
		turn.answers(text)
		w.ada.reads(parts[1], parts[2], parts[0])
		w.equal("packets", len(w.packets()), 4)
	}, confirmed)
}

func TestOnlyTheRecipientsOwnAcknowledgementCounts(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.ada.SetAway(true)
		turn.answers("Hi.")
		w.awaitPackets(3)
		w.host.learns()
		w.ada.SetAway(false)
		w.wait(2 * time.Minute)
		w.host.learns("delivered 1/1")
	}, confirmed, relays(1))
}

func TestALateAcknowledgementIsHonoured(t *testing.T) {
	onMeshCore(t, func(w *world) {
		w.ada.MeshCore().Configure(func(s *simcore.Settings) { s.LateAcks = 8 * time.Second })
		w.ada.starts("hello").answers("Hi.")
		w.wait(9 * time.Second)
		w.host.learns("delivered 1/1")
	}, confirmed)
}

func TestADeadPathIsFloodedAround(t *testing.T) {
	onMeshCore(t, func(w *world) {
		w.ada.chats("hello")
		w.mesh.Base.MeshCore().BreakPath(w.ada.Key)
		w.notifies(w.ada, "Frost tonight.")
		w.ada.reads("Frost tonight.")
	}, confirmed, notifyingAda, relays(1))
}

func TestALostQuestionIsSentAgainWhileItIsOpenAndNeverStored(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.ada.SetAway(true)
		approval := turn.asks("rm x")
		w.awaitPackets(3)
		w.equal("on disk", w.disk.holds("rm x"), false)
		w.gateway.Withdraw(w.ada.ID, approval.Question)
		w.wait(time.Minute)
		w.equal("copies", w.timesWritten("rm x"), 3)

		turn.asks("rm y")
		w.wait(30 * time.Second)
		w.ada.SetAway(false)
		w.wait(time.Minute)
		w.ada.says(approvalIn(w.ada.unread()))
		w.host.has("ran rm y")
	}, confirmed)
}

func TestAQuestionThatIsStillOpenIsSentAgainWhenItsNodeComesBack(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		w.ada.SetAway(true)
		turn.asks("rm x")
		w.wait(time.Hour)
		w.ada.SetAway(false)
		w.ada.isOverheard()
		w.ada.says(w.ada.isAskedToRun("rm x"))
		w.host.has("ran rm x")
	}, confirmed)
}

func approvalIn(texts []string) string { return approval.FindString(strings.Join(texts, "\n")) }

func TestAnAnswerIsKeptWhileTheLinkIsDownAndMarkedWithItsAge(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.unplug()
		w.equal("the result", turn.answers("Hi."), adapter.Queued{Queued: true, Parts: 1})
		w.wait(12 * time.Minute)
		w.contains(w.host.learns("kept 0/1")[0].Reason, "It is kept")
		w.plugIn()
		w.ada.reads("(12 min ago) Hi.")
		w.host.learns("delivered 1/1")
		w.equal("still on disk", w.disk.holds("Hi."), false)
	}, confirmed)
}

func TestTheAgeStandsAfterALabelOrInALineOfItsOwn(t *testing.T) {
	onBothRadios(t, func(w *world) {
		keeps := func(answer string, held time.Duration) {
			turn := w.ada.starts("report")
			w.unplug()
			turn.answers(answer)
			w.wait(held)
			w.plugIn()
		}
		keeps("The pump is on and the tank is full. The gate is shut and all the sheep are in.", 3*time.Hour)
		w.ada.reads("1/2 (3 h ago) The pump is on and the tank is full.", "2/2 The gate is shut and all the sheep are in.")
		keeps("The pump is on and the tank is full, as it was before noon. The gate is shut and all of the sheep are in the top field.", 5*time.Minute)
		read := w.ada.receives(3)
		w.contains(read[0], "1/3 (5 min ago) The pump")
		w.contains(read[2], "field.")
		// A further part would cut this one short.
		text, parts := w.answerOf(4)
		keeps(text, 5*time.Minute)
		w.ada.reads(append([]string{"(5 min ago) An earlier message follows."}, parts...)...)
		keeps("Hi.", time.Minute)
		w.ada.reads("Hi.")
	}, confirmed, smallestParts)
}

func TestAnAnswerIsKeptFor24Hours(t *testing.T) {
	onBothRadios(t, func(w *world) {
		ada, bob := w.ada.starts("hello"), w.bob.starts("hello")
		w.unplug()
		ada.answers("Hi Ada.")
		w.wait(time.Minute)
		bob.answers("Hi Bob.")
		w.wait(24*time.Hour - 30*time.Second)
		w.host.learns("kept 0/1", "kept 0/1", "failed 0/1")
		w.plugIn()
		w.bob.reads("(23 h ago) Hi Bob.")
		w.ada.reads("An answer expired: it could not reach you in 24 h.")
	}, confirmed, withBob)
}

func TestANodeOutOfRangeCostsBoundedAirAndGetsItsAnswerWhenHeard(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(4)
		turn := w.ada.starts("report")
		w.ada.SetAway(true)
		turn.answers(text)
		w.wait(time.Minute)
		asked := time.Now()
		w.bob.starts("hello").answers("Hi.")
		w.between("Bob's answer", (<-w.bob.Received()).At.Sub(asked), 0, 5*time.Second)

		w.wait(15 * time.Minute)
		w.between("the first hour's air", w.busiestHour(), 0, 108*time.Second/5)
		w.wait(time.Hour)
		for range 4 {
			w.wait(time.Hour)
			w.between("a later hour's air", time.Duration(w.gateway.Status().Budget.AirUsed*float64(time.Second)), 1, 108*time.Second/10)
		}
		w.equal("the state", w.ada.status().State, "away")
		w.host.learns("delivered 1/1", "kept 4/4")

		w.ada.SetAway(false)
		w.ada.isOverheard()
		w.ada.reads(append([]string{"(5 h ago) An earlier message follows."}, parts...)...)
	}, confirmed, withBob)
}

func TestANodeThatIsHeardButDeafIsTriedEverMoreRarely(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.mesh.Base.SetLoss(1)
		turn.answers("Hi.")
		overhearFor := func(minutes int) (packets int) {
			before := len(w.packets())
			for range minutes {
				w.ada.isOverheard()
				w.wait(time.Minute)
			}
			return len(w.packets()) - before
		}
		overhearFor(150)
		// MeshCore has no ping, so there the search itself is by text.
		if packets := overhearFor(120); packets == 0 || packets > map[bool]int{false: 9, true: 9 + 120*60/170}[w.isMeshCore()] {
			w.Fatalf("%d packets in two hours", packets)
		}
		w.mesh.Base.SetLoss(0)
		w.ada.says("/yolo")
		w.wait(5 * time.Second)
		w.ada.reads("(4 h ago) Hi.", refused)
	}, confirmed)
}

func TestNoUpsetInTheMiddleOfAnAnswerLosesAPartOrStartsASecondTurn(t *testing.T) {
	for name, upset := range map[string]func(*world){
		"kill":    (*world).killAndRestart,
		"restart": (*world).restart,
		"reboot":  func(w *world) { w.mesh.Base.Reboot() },
		"drop":    func(w *world) { w.mesh.Base.DropClient() },
	} {
		t.Run(name, func(t *testing.T) {
			onBothRadios(t, func(w *world) {
				for after := time.Duration(0); after < 8*time.Second; after += after/2 + 90*time.Millisecond {
					text, parts := w.answerOf(4)
					w.ada.starts("report").answers(text)
					w.wait(after)
					upset(w)
					w.wait(150 * time.Second)
					got := w.ada.unread()
					w.equal("the parts", slices.Compact(slices.Sorted(slices.Values(got))), parts)
					if len(got) > 5 {
						w.Fatalf("an upset after %v showed %d parts", after, len(got))
					}
				}
			}, confirmed)
		})
	}
}

func TestAKeptAnswerKeepsItsAgeItsRestAndItsReportAcrossAKill(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("report")
		w.unplug()
		turn.answers("Well. " + strings.Repeat("x", 60))
		w.kill()
		w.wait(12 * time.Minute)
		w.start()
		w.contains(strings.Join(w.ada.unreadAfter(quiet), "\n"), "(12 min ago) ")
		w.equal("the turn reported", w.host.learns("kept 0/1", "delivered 1/1")[1].Turn, turn.token)
		w.ada.says("more")
		w.contains(w.ada.receives(1)[0], "xxx")
	}, confirmed, smallestParts, configured(func(c *adapter.Config) { c.MaxChunks = 1 }))
}

func (p *person) unreadAfter(wait time.Duration) []string {
	p.w.wait(wait)
	return p.unread()
}

func TestAKeptNoticeIsNotSentToANodeThatNoLongerWantsThem(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.chats("hello")
		w.unplug()
		w.notifies(w.ada, "Frost tonight.")
		w.kill()
		w.config.Notify = nil
		w.start()
		w.ada.readsNothing()
	}, confirmed, notifyingAda)
}

func TestAConfirmedAnswerOutlastsAFullQueueAndAFailedWrite(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.jam(true)
		turn.answers("Hi there.")
		w.wait(30 * time.Second)
		w.setFault(func(f *faults) { f.hangsOn = "Hi there." })
		w.jam(false)
		w.awaitPackets(1)
		w.setFault(func(f *faults) { f.hangsOn = "" })
		w.ada.reads("Hi there.")
	}, confirmed)
}

func TestCommandsDuringATurnGetOneShortLine(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("think hard")
		w.wait(time.Second / 2)
		w.ada.says("and then?", "/status")
		w.ada.reads("Working. Turn is 2 s old, 1 waiting.")
		w.ada.says("/undo")
		w.ada.reads("Turn still running. /undo refused.")
		turn.answers("Done.")
		w.host.gets(w.ada, "and then?").answers("Nothing.")
		w.host.getsNothing()
	}, patient)
}

func TestAFailedOrWordlessTurnGetsOneShortLine(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.starts("hello").fails()
		w.ada.reads("The agent failed. Send it again.")
		w.ada.starts("hello").ends()
		w.ada.reads("The agent finished with no reply.")
		turn := w.ada.starts("hello")
		turn.sends("Hi.")
		turn.fails()
		w.ada.reads("Hi.")
	})
}

func TestTheLineForAFailedTurnIsKeptLikeAnAnswer(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.unplug()
		turn.fails()
		w.kill()
		w.wait(20 * time.Minute)
		w.start()
		w.ada.reads("(20 min ago) The agent failed. Send it again.")
		w.host.learns()
	}, confirmed)
}

func TestASlowAgentGetsOneShortLineAfter45SecondsAndOneMoreIfItSeemsStuck(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("think hard")
		w.wait(time.Until(turn.at.Add(44 * time.Second)))
		w.equal("packets", len(w.packets()), 0)
		w.wait(time.Second)
		w.equal("told", len(w.packets()), 1)
		w.wait(time.Hour)
		w.ada.reads("Still working. /stop cancels.", "Still working after 10 min. It may be stuck. /stop cancels.")
	})
}

func TestTimeSpentOnAQuestionIsNotTheAgents(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		turn.asks("rm x")
		w.wait(3 * time.Minute)
		approve := w.ada.isAskedToRun("rm x")
		w.ada.says("/status")
		w.ada.reads("Waiting for your approval. Turn is 3 min old, 0 waiting.")
		w.ada.says(approve)
		w.wait(20 * time.Second)
		w.ada.readsNothing()
		w.ada.reads("Still working. /stop cancels.")

		turn.asks("rm y")
		w.ada.says(w.ada.isAskedToRun("rm y"))
		w.wait(3 * time.Minute)
		w.ada.readsNothing()
	}, confirmed)
}

func TestTheLineAboutASlowAgentNeverFollowsItsAnswer(t *testing.T) {
	onBothRadios(t, func(w *world) {
		ada, bob := w.ada.starts("think hard"), w.bob.starts("think hard")
		w.unplug()
		w.wait(3 * time.Minute)
		ada.sends("Done.")
		bob.fails()
		w.plugIn()
		w.ada.reads("Done.")
		w.bob.reads("The agent failed. Send it again.")

		w.bob.starts("again").sends("Done.")
		w.wait(3 * time.Minute)
		w.bob.reads("Done.")
	}, confirmed, withBob)
}

func TestAnInterruptedTurnGetsOneShortLine(t *testing.T) {
	everywhere(t, func(w *world) {
		for _, upset := range []func(){w.killAndRestart, w.restart} {
			w.ada.starts("think hard")
			upset()
			w.ada.reads(interrupted)
			w.host.getsNothing()
			upset()
			w.ada.readsNothing()
		}
	})
}

func TestATurnThatWasAnsweredOrStoppedWasNotInterrupted(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.starts("hello").sends("Hi.")
		w.ada.reads("Hi.")
		w.killAndRestart()
		w.ada.starts("think hard")
		w.ada.says("/stop")
		w.killAndRestart()
		w.ada.reads("Stopped.")
	}, confirmed)
}

func TestTheGapAndTheCountBindConfirmedDeliveryWhereTheyAreSet(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text, parts := w.answerOf(4)
		w.ada.starts("report").answers(text)
		w.wait(50 * time.Minute)
		w.equal("the first hour", w.ada.unread(), append(parts[:3:3], "Airtime used up. More in 60 min."))
		w.between("the gap", w.gapBefore(1), 30*time.Second, 30*time.Second)
		w.wait(20 * time.Minute)
		w.equal("copies of the last part", w.timesWritten(parts[3][4:]), 1)
	}, confirmed, perHour(4), configured(func(c *adapter.Config) { c.MinGap = 30 * time.Second }))
}

func TestANewLinkWaitsForTheReceiptOfAPartInFlight(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.starts("hello").answers("Hi.")
		w.wait(500 * time.Millisecond)
		w.mesh.Base.DropClient()
		w.wait(2 * time.Minute)
		w.ada.reads("Hi.")
		w.equal("copies", w.timesWritten("Hi."), 1)
	}, confirmed, modem("LongFast"), relays(1))
}

func TestANodeThatIsAwayIsTriedAgainForANewNoticeOrQuestion(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		for _, news := range []func(){func() { w.notifies(w.ada, "Thaw.") }, func() { turn.asks("rm x") }} {
			w.ada.SetAway(true)
			w.notifies(w.ada, "Frost tonight.")
			w.wait(2 * time.Hour)
			w.ada.SetAway(false)
			news()
			w.contains(strings.Join(w.ada.unreadAfter(time.Minute), "\n"), "Frost tonight.")
		}
	}, confirmed, notifyingAda)
}

func TestTheHostLearnsOfEachAnswerThatIsKept(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("one")
		w.ada.says("two")
		w.unplug()
		turn.answers("One.")
		w.host.gets(w.ada, "two").answers("Two.")
		w.host.learns("kept 0/1", "kept 0/1")
		w.equal("the delivery", w.gateway.Status().Delivery, "confirmed")
		w.equal("the radio's nodes", len(w.gateway.RadioNodes()), 0)
	}, confirmed)
}

func TestAnAcknowledgementThatComesAfterAStopOrVeryLateChangesNothing(t *testing.T) {
	onMeshCore(t, func(w *world) {
		w.ada.MeshCore().Configure(func(s *simcore.Settings) { s.LateAcks = 20 * time.Minute })
		w.ada.starts("hello").answers("Hi.")
		w.wait(0)
		w.ada.sends(1, "/stop")
		w.wait(16 * time.Minute)
		w.bob.says("/help")
		w.wait(time.Hour)
		w.host.learns("failed 1/1")

		w.ada.MeshCore().Configure(func(s *simcore.Settings) { s.LateAcks = 5 * time.Second })
		w.ada.starts("hello").answers("Hi.")
		w.wait(0)
		w.ada.sends(2, "/stop")
		w.wait(time.Minute)
		w.host.learns("failed 1/1")
	}, confirmed, withBob)
}

func TestARadioWhoseQueueNeverEmptiesIsNotTriedForEver(t *testing.T) {
	onMeshCore(t, func(w *world) {
		turn := w.ada.starts("hello")
		w.jam(true)
		turn.answers("Hi.")
		w.wait(15 * time.Minute)
		w.host.learns("kept 0/1")
	}, confirmed)
}
