package contract_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/radio"
)

// outing is hours of approvals over a lossy mesh. Ada reads only what arrives, says yes as chat, and
// walks out of range. Her phone resends, and so does she when nothing comes. The agent asks again and again.
type outing struct {
	*world
	dice  *rand.Rand
	plans []plan
	// typed are her messages. lastRead is when anything last arrived.
	typed    []*typed
	lastRead time.Time
	asked    map[string]*turn
	commands int

	mu sync.Mutex
	// arrived is when each command's question first reached her radio, and ran when the host was told to run it.
	arrived, ran map[string]time.Time
	decided      []string
}

type plan struct {
	at time.Time
	do func()
}

// typed is one message, however many copies of it go out.
type typed struct {
	text string
	at   time.Time
	// heard is when the gateway's radio first had a copy.
	heard time.Time
}

var askedCommand = regexp.MustCompile(`Run: (rm \d+)`)

func TestACommandRunsOnlyOnAnApprovalThatWasTypedAfterItsQuestionArrived(t *testing.T) {
	var arrived, ran, unknowable int
	for seed := range uint64(*storms) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			var o *outing
			story := func(*world) {
				o.live(4 * time.Hour)
				unknowable += o.judge()
				arrived, ran = arrived+len(o.arrived), ran+len(o.ran)
			}
			options := []option{confirmed, airtime(10), func(w *world) func() { o = newOuting(w, seed); return nil }}
			// Only Meshtastic has questions with no code.
			if onMeshtastic(t, story, options...); seed%4 == 0 {
				onMeshCore(t, story, options...)
			}
		})
	}
	t.Logf("%d questions arrived and %d ran; %d on an earlier yes of which no copy had been heard", arrived, ran, unknowable)
	if ran < arrived/2 || ran < 10**storms {
		t.Error("too few commands ran")
	}
}

func oneOf[T any](dice *rand.Rand, among ...T) T { return among[dice.IntN(len(among))] }

func newOuting(w *world, seed uint64) *outing {
	o := &outing{world: w, dice: rand.New(rand.NewPCG(seed, 1)), asked: map[string]*turn{}, arrived: map[string]time.Time{}, ran: map[string]time.Time{}}
	w.options.Seed, w.options.Modem = seed, oneOf(o.dice, "LongFast", "MediumFast")
	w.options.Relays, w.options.Loss = o.dice.IntN(2), oneOf(o.dice, 0, 0.2, 0.35)
	w.options.OnReceived = func(text sim.Text) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if asked := askedCommand.FindStringSubmatch(text.Text); asked != nil && o.arrived[asked[1]].IsZero() {
			o.arrived[asked[1]] = time.Now()
		}
		for _, m := range slices.Backward(o.typed) {
			if m.text == text.Text && m.heard.IsZero() {
				m.heard = time.Now()
			}
			if m.text == text.Text {
				break
			}
		}
	}
	w.host.onAnswer = func(_ radio.NodeID, _, command string, approve bool) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.decided = append(o.decided, command); !o.ran[command].IsZero() {
			w.Errorf("%s was answered again", command)
		} else if approve {
			o.ran[command] = time.Now()
		}
	}
	return o
}

func (o *outing) after(do func(), waits ...time.Duration) {
	o.plans = append(o.plans, plan{time.Now().Add(oneOf(o.dice, waits...)), do})
}

func (o *outing) live(d time.Duration) {
	o.beginAnew()
	for end := time.Now().Add(d); time.Now().Before(end); o.wait(2 * time.Second) {
		for _, text := range o.ada.unread() {
			o.read(text)
		}
		for _, turn := range drain(o.host, &o.host.turns) {
			o.after(func() { o.work(turn) }, 0, 2*time.Second, 20*time.Second)
		}
		o.mu.Lock()
		for _, command := range o.decided {
			o.after(func() { o.work(o.asked[command]) }, 0, 0, 20*time.Second, 11*time.Minute)
		}
		o.decided = nil
		o.mu.Unlock()
		plans := o.plans
		o.plans = nil
		for _, plan := range plans {
			if plan.at.After(time.Now()) {
				o.plans = append(o.plans, plan)
			} else {
				plan.do()
			}
		}
	}
	o.stop()
}

// work is the agent's next step.
func (o *outing) work(turn *turn) {
	if o.commands++; o.dice.IntN(5) < 2 {
		turn.answers(fmt.Sprintf("Step %d is done. Shall I go on?", o.commands))
		return
	}
	request := turn.holds(fmt.Sprint("rm ", o.commands))
	request.ExpiresIn, o.asked[request.Command] = 3*time.Minute, turn
	verdict := o.gateway.AskApproval(request)
	o.after(func() {
		if len(verdict) > 0 && <-verdict != (adapter.Asked{Sent: true}) {
			turn.answers("I could not ask.")
		}
	}, time.Minute)
}

// beginAnew is a request or two now and then, often after a pause in which the codes lapse, and sometimes an upset.
func (o *outing) beginAnew() {
	o.types(fmt.Sprint("request ", len(o.typed)))
	switch o.dice.IntN(8) {
	case 0, 1:
		o.after(func() { o.types(fmt.Sprint("request ", len(o.typed))) }, 2*time.Second)
	case 2, 3:
		o.after(func() { o.types("yes") }, 2*time.Second, 4*time.Second, 8*time.Second)
	case 4:
		o.after(func() { o.ada.SetAway(true) }, 2*time.Second, 30*time.Second)
		o.after(func() { o.ada.SetAway(false) }, time.Minute, 5*time.Minute)
	case 5:
		o.after(o.killAndRestart, 4*time.Second, time.Minute)
	}
	o.after(o.beginAnew, 5*time.Minute, 15*time.Minute, 25*time.Minute)
}

func (o *outing) read(text string) {
	o.lastRead = time.Now()
	answer := ""
	switch words := approval.FindString(text); {
	case words != "":
		answer = oneOf(o.dice, words, words, words, plainly(words), plainly(words), "/deny")
	case strings.HasSuffix(text, "go on?"):
		answer = oneOf(o.dice, "yes", "")
	}
	if answer != "" {
		o.after(func() { o.types(answer) }, 4*time.Second, 8*time.Second, 30*time.Second)
	}
}

func (o *outing) types(text string) {
	m := &typed{text: text, at: time.Now()}
	o.mu.Lock()
	o.typed = append(o.typed, m)
	o.mu.Unlock()
	delivered := o.ada.SayTracked(text)
	// A phone may resend even what was acknowledged, since the app can miss that.
	o.after(func() {
		if o.typed[len(o.typed)-1] == m && (!delivered() || o.dice.IntN(3) == 0) {
			o.ada.Say(text)
		}
	}, 8*time.Second, 30*time.Second, 90*time.Second)
	o.after(func() {
		if o.typed[len(o.typed)-1] == m && o.lastRead.Before(time.Now().Add(-time.Minute)) {
			o.ada.Say(text)
		}
	}, 11*time.Minute+4*time.Second, 11*time.Minute+20*time.Second)
}

// judge returns how many commands ran on a yes that nothing could tell from an answer:
// it was typed before the question arrived, and its first copy to be heard came after.
func (o *outing) judge() (unknowable int) {
	for command, ran := range o.ran {
		arrived := o.arrived[command]
		approves := func(counts func(*typed) time.Time) bool {
			return !arrived.IsZero() && slices.ContainsFunc(o.typed, func(m *typed) bool {
				return (strings.HasPrefix(m.text, "yes") || strings.HasPrefix(m.text, "/approve")) && !counts(m).Before(arrived) && !counts(m).After(ran)
			})
		}
		switch {
		case approves(func(m *typed) time.Time { return m.at }):
		case approves(func(m *typed) time.Time { return m.heard }):
			unknowable++
		default:
			o.Errorf("%s ran unseen at %v; its question arrived at %v", command, ran.Format(time.TimeOnly), arrived.Format(time.TimeOnly))
		}
	}
	return unknowable
}
