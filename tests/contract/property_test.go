package contract_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

var storms = flag.Int("storms", 8, "how many seeds the property test tries on each radio")

const stormSteps = 300

// storm does things to a world in a random order, and notes what it has a right to expect.
type storm struct {
	*world
	dice *rand.Rand

	said     []said
	turns    []*turn
	asked    []adapter.Approval
	approved []approved
	// bobBarred are the stretches in which Bob is not allowed.
	bobBarred []stretch
	// lapses are the restarts on a broken disk, across which nothing can be remembered.
	lapses []time.Time
	// frames and handed are the simulator's own notes of the base radio's texts.
	frames []sim.Frame
	handed []sim.Text
	// shown are the questions that reached a person's radio.
	mu    sync.Mutex
	shown []shown
}

// said is a genuine packet, or a replay of one, which may be the first copy to arrive.
type said struct {
	by   *person
	id   uint32
	text string
	at   time.Time
	// resent says that the phone repeated it, under a new id.
	resent bool
}

type shown struct {
	sim.Text
	at time.Time
}

type approved struct {
	node radio.NodeID
	// question is the line that must have been written, without its code.
	question string
	at       time.Time
}

// stretch has no end while until is zero.
type stretch struct{ from, until time.Time }

func TestInAnyOrderOfEventsOnlyAllowedNodesAreServedWithinTheLimitsAndNothingRunsTwiceOrUnseen(t *testing.T) {
	turns, approvals, guestTurns := 0, 0, 0
	for seed := range uint64(*storms) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			var s *storm
			onBothRadios(t, func(*world) {
				s.say(s.ada, "/ping") // pins her key
				s.wait(time.Second)
				for range stormSteps {
					s.step()
				}
				s.disk.mends()
				s.wait(10 * time.Minute)
				s.stop()
				s.collectTurns()
				s.checkRecipients()
				s.checkLimits()
				s.checkTurns()
				s.checkApprovals()
				s.equal("alerts, or texts passed on", len(s.host.chat) > 0 || s.disk.holds("forged") || s.disk.holds("check_ins"), false)
				guestTurns += s.checkGuests()
				turns, approvals = turns+len(s.turns), approvals+len(s.approved)
			}, func(w *world) func() { s = newStorm(w, seed); return s.castBob }, withBob, notifyingAda, named, withChat)
		})
	}
	if t.Logf("%d turns, %d of guests, %d approvals", turns, guestTurns, approvals); guestTurns == 0 || approvals == 0 {
		t.Error("the storms prove nothing")
	}
}

func pick[T any](s *storm, among ...T) T { return among[s.dice.IntN(len(among))] }

func newStorm(w *world, seed uint64) *storm {
	s := &storm{world: w, dice: rand.New(rand.NewPCG(seed, 0))}
	w.beat, w.options.Seed, w.options.Loss = 0, seed, pick(s, 0, 0, 0.3)
	w.config.ChunkBytes, w.config.MaxPerHour = pick(s, 80, 200), pick(s, 6, 30)
	if seed%2 == 1 {
		w.config.AirtimePercent = pick(s, 0.1, 3)
		w.config.MinGap, w.config.MaxPerHour = pick(s, 0, 0, 10*time.Second), pick(s, 0, 0, 20)
	}
	w.options.OnFrame = func(frame sim.Frame) {
		w.keepQueueFull(frame)
		s.frames = append(s.frames, frame)
	}
	w.options.OnSent = func(text sim.Text) { s.handed = append(s.handed, text) }
	w.options.OnReceived = func(text sim.Text) {
		if text.From == w.mesh.Base.ID && approval.MatchString(text.Text) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.shown = append(s.shown, shown{text, time.Now()})
		}
	}
	w.host.onAnswer = func(node radio.NodeID, _, command string, approve bool) {
		if approve {
			s.approved = append(s.approved, approved{node, "Reply /approve or /deny (once only). Run: " + command + " — risky", time.Now()})
		}
	}
	return s
}

// castBob makes him a guest in half of the storms, most often under a host with roles.
func (s *storm) castBob() {
	if s.options.Seed%4 >= 2 {
		bobAGuest(s.world)()
		s.traits.Roles = s.options.Seed%8 != 7
	}
}

func (s *storm) checkGuests() (turns int) {
	isGuest := func(node radio.NodeID) bool { return node == s.bob.ID && s.config.Guests != nil }
	for _, turn := range s.turns {
		switch {
		case isGuest(turn.node) != (turn.guest != nil):
			s.Errorf("%v has the wrong role", turn)
		case turn.guest == nil:
		case !s.traits.Roles || turn.isCommand || !slices.Equal(turn.guest.Tools, s.config.GuestTools):
			s.Errorf("the guest's %v was handed over with %+v", turn, turn.guest)
		default:
			turns++
		}
	}
	if slices.ContainsFunc(s.approved, func(a approved) bool { return isGuest(a.node) }) ||
		slices.ContainsFunc(s.shown, func(question shown) bool { return isGuest(question.To) }) {
		s.Error("a guest was asked, or approved")
	}
	return turns
}

func (s *storm) step() {
	pick(s, s.speak, s.speak, s.answer, s.answer, s.resend, s.intrude, s.act, s.act, s.act, s.upset)()
	if s.dice.IntN(4) > 0 {
		s.wait(pick(s, time.Millisecond, time.Second, 4*time.Second, 4*time.Second, quiet, quiet, pick(s, quiet, 11*time.Minute)))
	}
}

func (s *storm) say(p *person, text string) {
	s.said = append(s.said, said{p, uint32(len(s.said) + 1), text, time.Now(), false})
	p.sends(uint32(len(s.said)), text)
}

func (s *storm) speak() {
	chat := fmt.Sprint("message ", len(s.said))
	s.say(pick(s, s.ada, s.bob), pick(s, chat, chat, "yes", pick(s, "/stop", "/new", "/more", "/resend", "/ping", "/yolo", "always")))
}

// resend is a phone that saw no acknowledgement of its last message.
func (s *storm) resend() {
	if last := s.said[len(s.said)-1]; time.Since(last.at) < 2*time.Minute && !strings.HasPrefix(last.text, "message ") {
		s.say(last.by, last.text)
		s.said[len(s.said)-1].resent = true
	}
}

func (s *storm) questionsShown() []shown {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.shown)
}

// answer approves one of the last questions that arrived, most often the right one by the right person.
func (s *storm) answer() {
	questions := s.questionsShown()
	if len(questions) == 0 {
		s.say(s.ada, "yes")
		return
	}
	question := questions[max(0, len(questions)-pick(s, 1, 1, 1, 2))]
	asked, words := map[radio.NodeID]*person{s.ada.ID: s.ada, s.bob.ID: s.bob}[question.To], approval.FindString(question.Text.Text)
	s.say(pick(s, asked, asked, s.ada, s.bob), pick(s, words, words, plainly(words), "yes", "/approve 07", "/deny")) // no question has that code
}

func plainly(words string) string { return strings.Replace(words, "/approve", "yes", 1) }

func (s *storm) intrude() {
	text := pick(s, "forged", "/approve", "/help", "/sos", "/checkin 1m", "/tell Bob forged")
	if packets := s.packets(); len(packets) > 0 && approval.MatchString(packets[len(packets)-1].Text) {
		text = approval.FindString(packets[len(packets)-1].Text)
	}
	switch kind := s.dice.IntN(3); {
	case kind == 0 && len(s.said) > 0:
		replayed := pick(s, s.said...)
		replayed.at = time.Now()
		s.said = append(s.said, replayed)
		replayed.by.sends(replayed.id, replayed.text)
	case kind == 1 && !s.isMeshCore():
		s.ada.forges(text, pick(s,
			func(p *wire.Packet) { p.PublicKey = s.eve.Key[:] },
			func(p *wire.Packet) { p.PkiEncrypted = false },
			func(p *wire.Packet) { p.To = wire.Broadcast },
			func(p *wire.Packet) { p.Transport = wire.Transport_TRANSPORT_UDP },
		))
	default:
		s.eve.sends(s.dice.Uint32N(1000)+1, text)
	}
}

func (s *storm) collectTurns() { s.turns = append(s.turns, drain(s.host, &s.host.turns)...) }

// act makes a call of the host's, which may be late, repeated or meant for another node.
func (s *storm) act() {
	if s.collectTurns(); len(s.turns) == 0 {
		return
	}
	turn := *s.turns[max(0, len(s.turns)-pick(s, 1, 1, 1, 2, 2, 3))]
	if s.dice.IntN(10) == 0 {
		turn.node = pick(s, s.ada.ID, s.bob.ID, s.eve.ID, "!ffffffff")
	}
	switch s.dice.IntN(8) {
	case 0, 1:
		s.gateway.Send(turn.node, pick(s, turn.token, turn.token, ""), strings.Repeat("All is well. ", pick(s, 1, 1, 20, 100)))
	case 2, 3:
		pick(s, turn.ends, turn.fails)()
	case 4:
		if len(s.asked) > 0 {
			s.gateway.Withdraw(turn.node, s.asked[len(s.asked)-1].Question)
		}
	default:
		request := turn.holds(fmt.Sprint("rm ", len(s.asked)))
		request.ExpiresIn = pick(s, 0, time.Minute)
		s.asked = append(s.asked, request)
		s.gateway.AskApproval(request)
	}
}

func (s *storm) upset() {
	pick(s,
		func() { s.unplug(); s.speak(); s.answer(); s.wait(pick(s, quiet, 11*time.Minute)); s.plugIn() },
		func() { s.jam(true); s.act(); s.wait(pick(s, time.Second, 13*time.Second)); s.jam(false) },
		func() { pick(s, s.mesh.Base.Reboot, s.mesh.Base.DropClient)(); s.wait(time.Second); s.plugIn() },
		func() { s.ada.SetAway(s.dice.IntN(3) == 0) },
		func() { s.host.becomes(pick(s, willing, willing, willing, willing, busy, refusing, hanging)) },
		func() { pick(s, s.disk.fills, s.disk.sticks, func() { s.disk.slows(time.Second) })() },
		s.disk.mends, s.changeBob, s.restartSomehow,
	)()
}

func (s *storm) unbarBob() {
	if last := len(s.bobBarred) - 1; last >= 0 && s.bobBarred[last].until.IsZero() {
		s.bobBarred[last].until = time.Now()
	}
}

func (s *storm) changeBob() {
	s.unbarBob()
	if s.dice.IntN(3) > 0 {
		_, _ = s.gateway.Trust(string(s.bob.ID)) // fails on a broken disk
		return
	}
	_, _ = s.gateway.Forget(string(s.bob.ID)) // holds all the same
	s.bobBarred = append(s.bobBarred, stretch{from: time.Now()})
}

func (s *storm) restartSomehow() {
	s.wait(0)
	if slices.ContainsFunc(s.gateway.Status().Faults, func(f radio.Finding) bool { return f.Code == "disk" }) {
		s.lapses = append(s.lapses, time.Now())
		s.unbarBob()
		s.killAndRestart()
		return
	}
	pick(s, s.killAndRestart, func() { s.disk.mends(); s.restart() })()
}

func (s *storm) lapsedBetween(from, until time.Time) bool {
	return slices.ContainsFunc(s.lapses, func(at time.Time) bool { return !at.Before(from) && !at.After(until) })
}

func (s *storm) allowed(node radio.NodeID, at time.Time) bool {
	return node == s.ada.ID || node == s.bob.ID && !slices.ContainsFunc(s.bobBarred, func(barred stretch) bool {
		return at.After(barred.from) && (barred.until.IsZero() || at.Before(barred.until))
	})
}

func (s *storm) checkRecipients() {
	for _, packet := range s.packetsAndPings() {
		if !s.allowed(packet.To.ID, packet.at) || packet.To != s.ada.Contact && packet.To != s.bob.Contact {
			s.Errorf("at %v, %q went to %v", packet.at, packet.Text, packet.To)
		}
	}
	for _, text := range s.handed {
		if text.To != s.ada.ID && text.To != s.bob.ID || len(text.Text) > s.partBytes() {
			s.Errorf("the radio was given %q for %s", text.Text, text.To)
		}
	}
	if s.isMeshCore() {
		s.equal("commands that no gateway may give", len(s.mesh.Base.MeshCore().Forbidden()), 0)
	}
}

func (s *storm) checkLimits() {
	packets := s.packetsAndPings()
	keepsApart := func(count int, least time.Duration) {
		for i := count; i < len(packets); i++ {
			if from, until := packets[i-count].at, packets[i].at; until.Sub(from) < least && !s.lapsedBetween(from, until) {
				s.Errorf("%d packets went from %v to %v", count+1, from, until)
			}
		}
	}
	keepsApart(1, s.config.MinGap)
	if s.config.MaxPerHour > 0 {
		keepsApart(s.config.MaxPerHour, time.Hour)
	}
	texts := slices.DeleteFunc(s.frames, func(f sim.Frame) bool { return f.Kind != "text" || f.Sender.Name != string(s.mesh.Base.ID) })
	for i, first := range texts {
		var air time.Duration
		for _, frame := range texts[i:] {
			if frame.Start.Sub(first.Start) < time.Hour && !s.lapsedBetween(first.Start.Add(-time.Minute), frame.Start) {
				air += frame.Air
			}
		}
		if air.Hours()*100 > s.config.AirtimePercent {
			s.Errorf("texts were on air for %v in the hour from %v", air, first.Start)
		}
	}
}

func (s *storm) checkTurns() {
	handed := map[string]time.Time{}
	for _, turn := range s.turns {
		if turn.text == "/new" {
			s.approved = append(s.approved, approved{turn.node, confirmNew, turn.at})
			continue
		}
		genuine := slices.ContainsFunc(s.said, func(m said) bool { return m.text == turn.text && m.by.ID == turn.node })
		if !genuine || !strings.HasPrefix(turn.text, "message ") && !strings.HasPrefix(turn.text, "yes") || !s.allowed(turn.node, turn.at) {
			s.Errorf("at %v the host got %v", turn.at, turn)
		}
		if before, again := handed[turn.text]; again && strings.HasPrefix(turn.text, "message ") && !s.lapsedBetween(before, turn.at) {
			s.Errorf("the host got %v at %v and at %v", turn, before, turn.at)
		}
		handed[turn.text] = turn.at
	}
}

// checkApprovals finds, for each, its question on the person's radio, and after that an answer of its own with the question's code.
func (s *storm) checkApprovals() {
	answers, done := slices.Clone(s.said), map[string]bool{}
	for _, a := range s.approved {
		seen := slices.ContainsFunc(s.shown, func(question shown) bool {
			line := question.Text.Text
			words := approval.FindString(line)
			if question.To != a.node || !strings.HasSuffix(strings.Replace(line, words, "/approve", 1), a.question) {
				return false
			}
			i := slices.IndexFunc(answers, func(m said) bool {
				return m.by.ID == a.node && (m.text == words || m.text == plainly(words)) &&
					!m.at.Before(question.at) && !m.at.After(a.at) && !s.repeatsATurn(m)
			})
			if i >= 0 {
				used := answers[i]
				answers = slices.DeleteFunc(answers, func(m said) bool { return m.id == used.id && !s.lapsedBetween(used.at, m.at) })
			}
			return i >= 0
		})
		if !seen || done[a.question] {
			s.Errorf("at %v, %s approved %q unseen or again", a.at, a.node, a.question)
		}
		done[a.question] = a.question != confirmNew
	}
}

// repeatsATurn reports whether it is the phone's copy of a text that had just started a turn.
func (s *storm) repeatsATurn(m said) bool {
	return m.resent && slices.ContainsFunc(s.turns, func(t *turn) bool {
		return t.node == m.by.ID && t.text == m.text && !t.at.After(m.at) && m.at.Sub(t.at) < 2*time.Minute
	})
}
