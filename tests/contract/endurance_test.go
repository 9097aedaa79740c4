package contract_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/internal/sim/medium"
)

var full = flag.Bool("full", false, "run the endurance tests at full size")

// week is in hours.
const week = 7 * 24

func sized(slice, whole int) int {
	if *full {
		return whole
	}
	return slice
}

func onPreset(name string, seed int) option {
	return func(w *world) func() {
		preset, err := sim.PresetNamed(name)
		w.must(err)
		w.options.Conditions, w.options.Seed = preset.Conditions, uint64(seed)
		return nil
	}
}

// The disk is slow, so that many of the points fall inside a save.
func TestEnduranceOfAnUpsetAtAnyPointOfAnAnswer(t *testing.T) {
	for name, upset := range map[string]func(*world){
		"kill":   (*world).killAndRestart,
		"reboot": func(w *world) { w.mesh.Base.Reboot() },
		"drop":   func(w *world) { w.mesh.Base.DropClient() },
	} {
		for preset, lasts := range map[string]time.Duration{"long-fast": 16 * time.Second, "lossy-relay": 90 * time.Second} {
			points := sized(4, 200)
			for point := range points {
				after := lasts * time.Duration(point*point) / time.Duration(points*points)
				t.Run(fmt.Sprint(name, "/", preset, "/", after), func(t *testing.T) {
					onBothRadios(t, func(w *world) { w.answersThrough(upset, after) }, confirmed, airtime(10), onPreset(preset, point))
				})
			}
		}
	}
}

func (w *world) answersThrough(upset func(*world), after time.Duration) {
	w.disk.slows(150 * time.Millisecond)
	w.ada.sends(1, "report")
	text, parts := w.answerOf(4)
	turn := w.host.gets(w.ada, "report")
	result := w.gateway.Send(turn.node, turn.token, text)
	turn.ends()
	w.wait(after)
	promised := len(result) > 0 && (<-result).Queued
	upset(w)

	var read []string
	whole := func() bool {
		read = append(read, w.ada.unread()...)
		return !slices.ContainsFunc(parts, func(part string) bool {
			return !slices.ContainsFunc(read, func(text string) bool { return strings.HasSuffix(text, part[len("1/4 "):]) })
		})
	}
	toldWhy := func() bool { return !promised && strings.Contains(strings.Join(read, ""), "The agent was interrupted") }
	// Her radio is heard now and then, which is what ends a pause for a node that seems away.
	for round := 0; !w.within(10*time.Minute, func() bool { return whole() || toldWhy() }); round++ {
		if round == 12 {
			w.Fatalf("promised %v, and read only %q", promised, read)
		}
		w.ada.isOverheard()
	}
	w.ada.sends(1, "report")
	w.wait(time.Minute)
	w.host.getsNothing()
}

// The count is the medium's own, of every frame that the base radio transmits.
func TestEnduranceOfTheBudgetThroughABusyWeek(t *testing.T) {
	// The fastest preset would not come near the default budget.
	for preset, percent := range map[string]float64{"clean": 0.2, "long-fast": 3, "lossy": 3, "lossy-relay": 3, "far": 3, "busy": 3} {
		limit := time.Duration(percent * float64(time.Hour) / 100)
		t.Run(preset, func(t *testing.T) {
			onBothRadios(t, func(w *world) {
				turns := w.staysBusy(20*time.Minute, sized(2, week))
				w.Logf("%d turns; the busiest hour held %v of %v", turns, w.busiestHour(), limit)
				w.between("the busiest hour's air", w.busiestHour(), limit/3, limit)
			}, confirmed, airtime(percent), onPreset(preset, 1), eightAllowed)
		})
	}
}

// On the slowest preset one acknowledgement takes seconds, and the radio sends
// it however full the hour is. So only the texts, retransmissions included, are bound to fit.
func TestEnduranceOfTheBudgetOnTheSlowestPreset(t *testing.T) {
	var texts []medium.Burst
	countTexts := func(w *world) func() {
		texts = nil
		w.options.OnFrame = func(frame sim.Frame) {
			if frame.Kind == "text" && frame.Sender.Name == string(w.mesh.Base.ID) {
				texts = append(texts, frame.Burst)
			}
		}
		return nil
	}
	for _, pace := range []time.Duration{20 * time.Minute, 3 * time.Hour} {
		t.Run(fmt.Sprint(pace), func(t *testing.T) {
			onBothRadios(t, func(w *world) {
				turns := w.staysBusy(pace, sized(2, week))
				w.Logf("%d turns; the busiest hour held %v of texts, and %v in all", turns, busiestHour(texts), w.busiestHour())
				w.between("the busiest hour's texts", busiestHour(texts), time.Second, 108*time.Second)
			}, confirmed, onPreset("slow", 1), eightAllowed, countTexts)
		})
	}
}

func TestLinesAboutABacklogLeaveRoomForTheAnswers(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		const hours = 12
		w.staysBusy(20*time.Minute, hours)
		delivered := slices.DeleteFunc(drain(w.host, &w.host.reports), func(r adapter.Report) bool { return r.Status != "delivered" })
		if len(delivered) < 4*hours {
			w.Fatalf("%d answers arrived in %d hours", len(delivered), hours)
		}
	}, confirmed, onPreset("long-fast", 1), eightAllowed)
}

func TestTheAcknowledgementOfAnUnansweredMessageIsCountedAcrossAKill(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.starts("report")
		spent := w.gateway.Status().Budget.AirUsed
		w.kill()
		w.unplug()
		w.fails(w.tryToStart(), "unplugged")
		w.equal("anything counted", spent > 0, true)
		w.equal("the count", w.gateway.Status().Budget.AirUsed, spent)
	}, confirmed, modem("LongFast"))
}

func eightAllowed(w *world) func() {
	w.options.People = 8
	return func() {
		w.config.Allowed = nil
		for _, node := range w.mesh.People {
			w.config.Allowed, w.config.Notify = append(w.config.Allowed, node.Contact), append(w.config.Notify, node.ID)
		}
	}
}

// staysBusy asks for more than any budget holds, and returns the number of turns. Each person
// writes at that mean pace; every hour or so there is a notice, and a kill, restart, reboot or dropped link.
func (w *world) staysBusy(pace time.Duration, hours int) (turns int) {
	const step = 10 * time.Second
	random := rand.New(rand.NewPCG(1, 1))
	every := func(mean time.Duration) bool { return random.Int64N(int64(mean)) < int64(step) }
	text := func() string { return strings.Repeat("word ", 1+random.IntN(150)) }
	upsets := []func(){w.killAndRestart, w.restart, w.mesh.Base.Reboot, w.mesh.Base.DropClient}
	seen := map[string]bool{}
	for said, end := 0, time.Now().Add(time.Duration(hours)*time.Hour); time.Now().Before(end); w.wait(step) {
		for _, node := range w.mesh.People {
			if every(pace) {
				said++
				node.Say(fmt.Sprint("question ", said))
			}
			if every(8 * time.Hour) {
				<-w.gateway.Send(node.ID, "", text())
			}
		}
		for _, turn := range drain(w.host, &w.host.turns) {
			w.equal("a second turn for "+turn.text, seen[turn.text], false)
			seen[turn.text] = true
			turn.answers(text())
		}
		if every(time.Hour) {
			upsets[random.IntN(len(upsets))]()
		}
	}
	w.stop()
	w.wait(10 * time.Minute)
	w.mesh.Close()
	return len(seen)
}
