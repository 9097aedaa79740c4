package contract_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/radio"
)

// prose is an answer of about that many parts, in which every sentence names its subject.
func (w *world) prose(subject string, parts float64) string {
	var text strings.Builder
	for i := 1; float64(text.Len()) < (parts-0.25)*float64(w.partBytes()); i++ {
		fmt.Fprintf(&text, "Point %d of %s. ", i, subject)
	}
	return strings.TrimSpace(text.String())
}

// readsAllOf expects every sentence of a text among what has been read.
func (w *world) readsAllOf(read []string, text string) {
	w.Helper()
	joined := regexp.MustCompile(`(^| )\d/\d |( \(\d+ parts? left\))? /more \[cut\]`).ReplaceAllString(strings.Join(read, " "), " ")
	joined = strings.Join(strings.Fields(regexp.MustCompile(`\((re: .*?|\d+ \w+ ago|earlier answer)\) (An earlier message follows.)?`).ReplaceAllString(joined, "")), " ")
	for _, sentence := range strings.SplitAfter(text, ". ") {
		w.contains(joined, strings.TrimSpace(sentence))
	}
}

func TestAResentPartCannotBeTakenForAnotherAnswers(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.starts("child dose?").answers(w.prose("child", 1.6))
		child := w.ada.receives(2)
		// The adult's answer has been written, and has not arrived.
		turn := w.ada.starts("adult dose?")
		w.ada.SetAway(true)
		turn.answers(w.prose("adult", 1.6))
		w.ada.sends(1, "/resend 2")
		w.ada.SetAway(false)
		read := w.ada.receives(3)
		w.equal("the part", read[2], "2/2 (re: child dose?) "+child[1][len("2/2 "):])

		w.ada.starts("infant dose?").answers(w.prose("infant", 1.6))
		infant := w.ada.receives(2)
		w.ada.says("/resend 2")
		w.ada.reads("2/2 (re: infant dose?) " + infant[1][len("2/2 "):])
	}, perHour(30))
}

func TestResendNeverMeansANotice(t *testing.T) {
	everywhere(t, func(w *world) {
		text, parts := w.answerOf(2)
		w.ada.starts("report").answers(text)
		w.ada.reads(parts...)
		w.notifies(w.ada, "Frost tonight.")
		w.ada.reads("Frost tonight.")
		w.ada.says("/resend 2")
		w.ada.reads(parts[1])
	}, notifyingAda)
}

func TestTheRestOfEachOfTwoCutAnswersIsKept(t *testing.T) {
	onBothRadios(t, func(w *world) {
		north, south := w.prose("north", 4.6), w.prose("south", 4.6)
		w.ada.starts("north route?").answers(north)
		first := w.ada.receives(4)
		w.ada.starts("south route?").answers(south)
		second := w.ada.receives(4)
		w.ada.says("/more")
		w.readsAllOf(append(second, w.ada.receives(1)...), south)
		w.ada.says("/more")
		rest := w.ada.receives(1)
		w.contains(rest[0], "(re: north route?) ")
		w.readsAllOf(append(first, rest...), north)
		w.ada.isRefused("No cut answer is kept.", "/more")
	}, confirmed)
}

func TestAnAnswerBehindAHeldOneIsReportedAsKeptAndShowsItsAge(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for _, text := range []string{"one", "two", "three"} {
			w.ada.chats(text)
		}
		w.ada.starts("four").answers("Held.")
		w.ada.starts("five").answers("Behind it.")
		w.wait(time.Minute)
		w.host.learns("delivered 1/1", "delivered 1/1", "delivered 1/1", "kept 0/1", "kept 0/1")
		w.contains(w.ada.receives(1)[0], "Airtime used up.")
		w.wait(70 * time.Minute)
		read := strings.Join(w.ada.unread(), "|")
		w.equal(read, regexp.MustCompile(`^\(\d\d min ago\) Held\.\|\(\d\d min ago\) Behind it\.$`).MatchString(read), true)
	}, perHour(4))
}

func TestAPersonWhoWasAwayFor25HoursHearsThatTheAnswerExpired(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("report")
		w.ada.SetAway(true)
		turn.answers("All is well.")
		w.wait(25 * time.Hour)
		w.equal("the text on disk", w.disk.holds("All is well."), false)
		w.restart()
		w.ada.SetAway(false)
		w.ada.isOverheard()
		w.contains(w.ada.receives(1)[0], "An answer expired")
	})
}

func TestATextThatWasKeptFor400DaysIsNotSent(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("report")
		w.unplug()
		turn.answers("All is well.")
		w.stop()
		w.disk.change(func() {
			for name, content := range w.disk.documents {
				w.disk.documents[name] = []byte(strings.ReplaceAll(string(content), `"2000-01-01T`, `"1998-11-27T`))
			}
		})
		w.start()
		w.ada.reads("An answer expired: it could not reach you in 24 h.")
		w.equal("the text on disk", w.disk.holds("All is well."), false)
	})
}

func TestAFractionThatStartsAKeptAnswerIsNoLabel(t *testing.T) {
	everywhere(t, func(w *world) {
		turn := w.ada.starts("dose?")
		w.unplug()
		turn.answers("1/2 tablet every 6 h.")
		w.wait(12 * time.Minute)
		w.restart()
		w.ada.reads("(12 min ago) 1/2 tablet every 6 h.")
	})
}

func TestCodeKeepsTheBackticksThatAPhoneNeeds(t *testing.T) {
	onBothRadios(t, func(w *world) {
		turn := w.ada.starts("tidy up")
		for command, shown := range map[string]string{
			"rm -r a/*.log b/*.log": "`rm -r a/*.log b/*.log`", "rm -r app/__pycache__": "`rm -r app/__pycache__`", "rm old_log": "rm old_log",
		} {
			turn.asks(command)
			w.ada.says(w.ada.isAskedToRun(shown))
			w.host.has("ran " + command)
		}
		turn.answers("Edit `pkg/__init__.py` first, then `main.py`.")
		w.ada.reads("Edit `pkg/__init__.py` first, then main.py.")
	}, confirmed)
}

func TestTheSameTextIsAResendUntilItsAnswerHasArrived(t *testing.T) {
	const text = "add 10 litres to the tank"
	everywhere(t, func(w *world) {
		turn := w.ada.starts(text)
		w.ada.SetAway(true)
		turn.answers("Added.")
		w.wait(8 * time.Second)
		w.ada.sends(1, text)
		w.killAndRestart()
		w.ada.sends(2, text)
		w.host.getsNothing()
		w.ada.SetAway(false)
		w.wait(time.Minute)
		w.equal("read", slices.Compact(w.ada.unread()), []string{"Added."})
		w.ada.starts(text)
	})
}

func TestAnyTextIsDeletedWhateverTheSettingsHaveBecome(t *testing.T) {
	const secret = "The key is under the stone."
	for name, change := range map[string]func(*world){
		"forgotten": func(w *world) {
			_, err := w.gateway.Forget(string(w.ada.ID))
			w.must(err)
		},
		"forgotten after leaving the list": func(w *world) {
			w.config.Allowed = nil
			w.restart()
			_, err := w.gateway.Forget(string(w.ada.ID))
			w.must(err)
		},
		"no more notices": func(w *world) { w.config.Notify = nil; w.restart() },
		"off the list":    func(w *world) { w.config.Allowed = nil; w.restart(); w.wait(24 * time.Hour) },
		"another family of radios": func(w *world) {
			w.stop()
			ours, theirs := "outbox/"+strings.TrimPrefix(string(w.ada.ID), "!"), "outbox/"+strings.Repeat("ab", 32)
			if w.isMeshCore() {
				theirs = "outbox/aabbccdd"
			}
			w.disk.change(func() { w.disk.documents[theirs] = w.disk.documents[ours]; delete(w.disk.documents, ours) })
			w.start()
			w.wait(24 * time.Hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			everywhere(t, func(w *world) {
				w.ada.chats("hello")
				w.ada.SetAway(true)
				w.notifies(w.ada, secret)
				w.equal("kept", w.disk.holds(secret), true)
				change(w)
				w.wait(time.Second)
				w.equal("still on disk", w.disk.holds(secret), false)
			}, notifyingAda)
		})
	}
}

func TestANodeThatIsTrustedAgainGetsItsKeptAnswerAndItsRest(t *testing.T) {
	everywhere(t, func(w *world) {
		text := w.prose("the route", 4.6)
		turn := w.ada.starts("route?")
		w.unplug()
		turn.answers(text)
		w.config.Allowed = nil
		w.restart()
		w.ada.readsNothing()
		_, err := w.gateway.Trust(string(w.ada.ID))
		w.must(err)
		read := w.ada.receives(4)
		w.ada.says("/more")
		w.readsAllOf(append(read, w.ada.receives(1)...), text)
	})
}

func TestAKeptAnswerIsCutAnewForSmallerParts(t *testing.T) {
	onBothRadios(t, func(w *world) {
		text := w.prose("the route", 1.5)
		turn := w.ada.starts("route?")
		w.unplug()
		turn.answers(text)
		w.config.ChunkBytes = 64
		w.restart()
		read := w.ada.receives(4)
		w.ada.says("/more")
		w.wait(time.Minute)
		read = append(read, w.ada.unread()...)
		w.readsAllOf(read, text)
		w.equal("a part is too long", slices.ContainsFunc(read, func(part string) bool { return len(part) > 64 }), false)
	}, confirmed)
}

// liftable are the limits under /urgent that settings give when the owner has written none.
var liftable = configured(func(c *adapter.Config) { c.Lifted.AirtimePercent = 10 })

func (p *person) chatsUntilHeld() {
	p.w.Helper()
	for i := 0; ; i++ {
		p.starts(fmt.Sprint("question ", i)).answers("The answer.")
		if line := p.receives(1)[0]; line != "The answer." {
			p.w.contains(line, "Airtime used up.")
			return
		}
	}
}

func TestUrgentLiftsAFullHourForThatNodeAlone(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.chatsUntilHeld()
		w.contains(w.packets()[len(w.packets())-1].Text, "/urgent lifts it.")
		w.ada.says("/urgent")
		w.ada.reads("Limits lifted for an hour. 2 more /urgent today.", "The answer.")
		w.killAndRestart()
		text, parts := w.answerOf(4)
		began := time.Now()
		w.ada.starts("first aid?").answers(text)
		w.ada.reads(parts...)
		w.between("four parts with no gap", time.Since(began)-quiet, 0, 15*time.Second)
		w.ada.says("/urgent")
		w.contains(w.ada.receives(1)[0], "The limits stay lifted for 5")

		w.bob.chatsUntilHeld()
		w.wait(time.Hour)
		w.equal("lifted an hour later", w.ada.status().LiftedUntil.IsZero(), true)
	}, liftable, withBob)
}

func TestUrgentWorksThreeTimesADayRestartOrNot(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for left := 2; left >= 0; left-- {
			w.ada.isRefused(fmt.Sprintf("Limits lifted for an hour. %d more /urgent today.", left), "/urgent")
			w.killAndRestart()
			w.wait(time.Hour)
		}
		w.ada.isRefused("/urgent works three times a day. The next is in 20 h.", "/urgent")
		w.ada.chatsUntilHeld()
		w.equal("offered", strings.Contains(w.packets()[len(w.packets())-1].Text, "/urgent"), false)
		w.wait(21 * time.Hour)
		w.ada.unread()
		w.ada.isRefused("Limits lifted for an hour. 0 more /urgent today.", "/urgent")
	}, liftable)
}

func TestUrgentPassesNoLimitThatTheOwnerWrote(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.isRefused("The owner's settings allow no more airtime.", "/urgent")
		w.ada.chatsUntilHeld()
		w.equal("offered", strings.Contains(w.packets()[len(w.packets())-1].Text, "/urgent"), false)
	})
	onBothRadios(t, func(w *world) {
		w.ada.isRefused("Limits lifted for an hour. 2 more /urgent today.", "/urgent")
		w.ada.chatsUntilHeld()
		w.ada.says("/urgent", "/ping")
		w.wait(30 * time.Minute)
		w.equal("over the owner's max_per_hour", len(w.packetsAndPings()) > 12, false)
	}, liftable, configured(func(c *adapter.Config) { c.Lifted.MaxPerHour = c.MaxPerHour }))
}

func TestUrgentNeverPassesHalfTheDutyCycle(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.says("/urgent")
		text, _ := w.answerOf(4)
		for i := range 10 {
			w.ada.starts(fmt.Sprint("question ", i)).answers(text)
			w.wait(5 * time.Minute)
		}
		w.between("the hour's air", w.busiestHour(), 108*time.Second, 180*time.Second)
	}, confirmed, liftable, modem("LongModerate"), region(regionEU868))
}

func TestEachTurnIsToldWhatSuitsTheLinkAndWhatIsLeftOfTheHour(t *testing.T) {
	onBothRadios(t, func(w *world) {
		suits := fmt.Sprintf("Up to %d bytes suit the radio link now. ", w.partBytes())
		// The count is true: that many answers go, and the next one waits.
		for left := 10; left > 0; left-- {
			turn := w.ada.starts(fmt.Sprint("question ", left))
			w.contains(turn.context, fmt.Sprintf("%sThe hour has room for %d more packet", suits, left))
			turn.answers("The answer.")
			w.ada.reads("The answer.")
		}
		turn := w.ada.starts("one more")
		w.contains(turn.context, suits+"The hour's airtime is used up, so the reply will wait about 57 min.")
		turn.answers("The last.")
		w.wait(55 * time.Minute)
		w.contains(w.ada.receives(1)[0], "Airtime used up.")
		w.wait(3 * time.Minute)
		w.contains(w.ada.receives(1)[0], "The last.")
	})
	onBothRadios(t, func(w *world) {
		w.contains(w.ada.starts("hello").context, fmt.Sprintf("Up to %d bytes", 4*(w.partBytes()-len("1/4 "))))
	}, confirmed)
}

func TestNothingIsWrittenAfterDisconnecting(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.disk.slows(time.Second)
		w.ada.says("hello")
		w.wait(10 * time.Second)
		turn := w.host.gets(w.ada, "hello")
		// The disk is busy, and the save of this packet waits ahead of the answer's.
		w.notifies(w.bob, "Frost tonight.")
		w.ada.sends(1, "/help")
		w.gateway.Send(turn.node, turn.token, "Hi.")
		w.stop()
		stored := w.disk.snapshot()
		w.wait(time.Minute)
		w.equal("the folder is as it was", reflect.DeepEqual(w.disk.snapshot().documents, stored.documents), true)
	}, func(w *world) func() {
		return func() {
			w.beat, w.config.Allowed, w.config.Notify = 0, append(w.config.Allowed, w.bob.Contact), []radio.NodeID{w.bob.ID}
		}
	})
}
