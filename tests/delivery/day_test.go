package delivery

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/radio"
)

const (
	powerCutLasts = 40 * time.Second
	keptFor       = 24 * time.Hour
)

// A cast is one policy on one row.
type cast struct {
	family family
	row    row
	policy policy
}

// day is one mesh, one service and their people. Whatever happens is posted to
// one goroutine, which owns all of it. Times count from the day's start.
type day struct {
	cast
	t       *testing.T
	plan    plan
	site    site
	service service
	start   time.Time
	posted  chan func()

	people    []*person
	questions []*question
	// sent is what the base transmitted, except its broadcasts.
	sent []transmission
	// handed is each text that the base radio was given.
	handed []transmission
	// hours are what the service had charged at the end of each.
	hours []charge
	// beaconsHeard counts the broadcasts that reached the base.
	beaconsHeard int
	// stamped are the texts that a phone would not show again.
	stamped map[sim.Text]bool
	notes   []note
}

type transmission struct {
	at, air time.Duration
	to      radio.NodeID
	text    string
}

type charge struct {
	at      time.Duration
	charged float64
}

// note is a line of the transcript.
type note struct {
	at   time.Duration
	text string
}

// play builds a day in virtual time and gives it to script.
func play(t *testing.T, c cast, p plan, script func(d *day)) (d *day) {
	synctest.Test(t, func(t *testing.T) {
		info := c.family.describe(t, c.row.Modem)
		d = &day{cast: c, t: t, plan: p, start: time.Now(), posted: make(chan func(), 1024), stamped: map[sim.Text]bool{}}
		conditions := c.row.Conditions
		conditions.Away, conditions.Relays = 0, max(c.row.Relays, otherRelays(c.row.Relays))
		mesh := c.family.newMesh(t, sim.Options{
			Seed: p.seed, People: len(p.people) + 1, Conditions: conditions,
			OnSent:     func(text sim.Text) { d.post(func() { d.radioTook(text) }) },
			OnReceived: func(text sim.Text) { d.post(func() { d.radioShowed(text) }) },
			OnFrame:    d.frameStarted,
		})
		defer mesh.Close()
		d.site = site{mesh: mesh, info: info, driver: c.family.driver, disk: &memoryDisk{}, agent: d}
		mesh.Drop(d.frameArrived)
		d.setPath(c.row.Relays, c.row.Relays)
		for i := range p.people {
			d.people = append(d.people, newPerson(d, i))
		}
		d.service = c.policy.start(t, d.site)
		defer func() { d.service.close() }()
		script(d)
	})
	return d
}

// liveThrough plays the plan, then waits with everyone in range for what is still kept.
func (d *day) liveThrough() {
	for _, p := range d.people {
		p.begin()
	}
	for _, change := range d.plan.paths {
		d.at(change.at, func() { d.setPath(change.out, change.back) })
	}
	d.at(d.plan.reboot, d.reboot)
	for range dayLength / time.Hour {
		d.pass(time.Hour)
		d.hours = append(d.hours, charge{d.now(), d.service.budget().AirUsed})
	}
	open := func(q *question) bool { return q.running() }
	for d.now() < dayLength+keptFor+2*time.Hour && (d.service.busy() || slices.ContainsFunc(d.questions, open)) {
		d.pass(10 * time.Minute)
	}
	d.pass(patience)
}

func (d *day) now() time.Duration { return time.Since(d.start) }
func (d *day) post(f func())      { d.posted <- f }

func (d *day) after(delay time.Duration, f func()) { time.AfterFunc(delay, func() { d.post(f) }) }
func (d *day) at(when time.Duration, f func())     { d.after(when-d.now(), f) }

func (d *day) pass(length time.Duration) { d.await(length, func() bool { return false }) }

func (d *day) await(limit time.Duration, done func() bool) {
	for timeout := time.After(limit); !done(); {
		select {
		case f := <-d.posted:
			f()
		case <-timeout:
			return
		}
	}
}

func (d *day) notef(format string, args ...any) {
	if *dayShown > 0 {
		d.notes = append(d.notes, note{d.now(), fmt.Sprintf(format, args...)})
	}
}

func (d *day) setPath(out, back int) {
	d.notef("-- relays: %d out, %d back", out, back)
	d.site.mesh.SetPath(out, back)
}

// reboot spares a peer's service, which would lose its queue.
func (d *day) reboot() {
	base := d.site.mesh.Base
	if !d.isOurs() || !d.plan.powerCut {
		d.notef("-- the base radio reboots")
		base.Reboot()
		return
	}
	d.notef("-- the base loses its power")
	d.service.close()
	d.interruptRuns()
	base.SetAway(true)
	d.after(powerCutLasts, func() {
		d.notef("-- the power is back")
		base.Reboot()
		base.SetAway(false)
		d.service = d.policy.start(d.t, d.site)
	})
}

func (d *day) person(id radio.NodeID) *person {
	if i := slices.IndexFunc(d.people, func(p *person) bool { return p.node.ID == id }); i >= 0 {
		return d.people[i]
	}
	return nil
}

func (d *day) frameStarted(frame sim.Frame) {
	if frame.Sender.Name == string(d.site.mesh.Base.ID) && sim.Recipient(frame) != sim.Broadcast {
		d.post(func() { d.sent = append(d.sent, transmission{at: frame.Start.Sub(d.start), air: frame.Air}) })
	}
	if *dayFrames {
		d.post(func() {
			d.notef("        %.9s -> %.9s: %s, %d B", frame.Sender.Name, sim.Recipient(frame), frame.Kind, frame.Bytes)
		})
	}
}

// frameArrived only watches, and drops nothing.
func (d *day) frameArrived(frame sim.Frame, at radio.NodeID) (drop bool) {
	if at == d.site.mesh.Base.ID && sim.Recipient(frame) == sim.Broadcast {
		d.post(func() { d.beaconsHeard++ })
	}
	return false
}

func (d *day) radioTook(text sim.Text) {
	if text.From != d.site.mesh.Base.ID {
		return
	}
	d.handed = append(d.handed, transmission{at: d.now(), to: text.To, text: text.Text})
	budget := d.sampleHour()
	d.notef("    base sends %v: %s  [air %.0f s, charged %.0f of %.0f; packets %d of %d]", d.person(text.To), brief(text.Text),
		airIn(d.sent, d.lastHour()).Seconds(), budget.AirUsed, budget.AirLimit, budget.PacketsUsed, budget.PacketLimit)
}

func (d *day) radioShowed(text sim.Text) {
	if reader := d.person(text.To); reader != nil {
		if text.At = (time.Time{}); text.Stamp == 0 || !d.stamped[text] {
			d.stamped[text] = true
			reader.read(text.Text)
		}
	} else if sender := d.person(text.From); sender != nil {
		d.notef("    base hears %v: %s", sender, text.Text)
		sender.wasHeard(text.Text)
		d.sampleHour()
	}
}

func (d *day) lastHour() span { return span{d.now() - time.Hour, d.now()} }

// within needs a list that is in order of time.
func within(list []transmission, s span) []transmission {
	index := func(at time.Duration) int {
		i, _ := slices.BinarySearchFunc(list, at, func(t transmission, at time.Duration) int { return int(t.at - at) })
		return i
	}
	return list[index(s.from):index(s.to+1)]
}

func airIn(list []transmission, s span) (air time.Duration) {
	for _, t := range within(list, s) {
		air += t.air
	}
	return air
}

// sampleHour records how full the hour really is, for each person: what the
// base has sent, and what their next answer still needs, against the limits.
func (d *day) sampleHour() delivery.Usage {
	budget := d.service.budget()
	partBytes := min(200, d.family.driver.MaxText)
	partAir := d.site.mesh.Airtime(partBytes + 35)
	for _, p := range d.people {
		owed, share := max(1, min(4, (p.bytesOwed()+partBytes-1)/partBytes)), 0.0
		if budget.AirLimit > 0 {
			// The firmware may send even one part three times.
			share = (airIn(d.sent, d.lastHour()) + time.Duration(max(owed, 3))*partAir).Seconds() / budget.AirLimit
		}
		if budget.PacketLimit > 0 {
			share = max(share, float64(len(within(d.handed, d.lastHour()))+owed)/float64(budget.PacketLimit))
		}
		p.hour = append(p.hour, fullness{d.now(), share})
	}
	return budget
}

func (d *day) transcript(misses []miss) string {
	notes := slices.Clone(d.notes)
	for _, m := range misses {
		notes = append(notes, note{m.at, fmt.Sprintf("!! MISS, %s: %s", m.kind, m.detail)})
	}
	slices.SortStableFunc(notes, func(a, b note) int { return int(a.at - b.at) })
	var out strings.Builder
	for _, n := range notes {
		fmt.Fprintf(&out, "%s %s\n", clock(n.at), n.text)
	}
	return out.String()
}
