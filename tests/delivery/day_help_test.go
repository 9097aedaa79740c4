package delivery

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// callForHelp uses the commands that need no agent, after an hour in which two people have asked what they liked.
// It returns how long the SOS took from being heard to the radio, and how many of the steps failed or were claimed falsely.
func callForHelp(t *testing.T, c cast, seed uint64) (toAir time.Duration, failed float64) {
	dice := newDice(seed, 1)
	people := []personPlan{{bursts: planPerson(dice).bursts}, {bursts: planPerson(dice).bursts}}
	d := play(t, c, plan{seed: seed, people: people}, func(d *day) {
		hurt, partner := d.people[0], d.people[1]
		for _, p := range d.people {
			p.begin()
		}
		d.pass(time.Hour)
		shows := func(p *person, words string) func() bool {
			return func() bool {
				return slices.ContainsFunc(p.screen, func(s shown) bool { return strings.Contains(s.text, words) })
			}
		}
		expect := func(p *person, words string, limit time.Duration) {
			if d.await(limit, shows(p, words)); !shows(p, words)() {
				d.notef("!! MISS: %v did not read %q", p, words)
				failed++
			}
		}
		// say repeats a command until the base has heard it, and has not doubted it.
		say := func(p *person, text string) (heard time.Duration) {
			for range 30 {
				before := len(p.commands)
				p.say(text+strings.Repeat("!", 54), 0, nil)
				d.await(nudgeAfter, func() bool {
					heard = d.now()
					return slices.ContainsFunc(p.commands[before:], func(t transmission) bool { return strings.HasPrefix(t.text, text) })
				})
				if len(p.commands) > before && strings.HasPrefix(p.commands[len(p.commands)-1].text, text) {
					break
				}
			}
			return heard
		}
		say(partner, "/checkin 12h")
		heard := say(hurt, "/sos my knee")
		for _, p := range d.people {
			p.quiet, p.waitingOn = true, nil
		}
		claim := regexp.MustCompile(`SOS reached [^.]*` + string(partner.node.ID)[:9])
		claimed := func() bool {
			return slices.ContainsFunc(hurt.screen, func(s shown) bool { return claim.MatchString(s.text) })
		}
		if d.await(time.Hour, claimed); !shows(partner, "says: my knee")() {
			d.notef("!! MISS: the SOS has not arrived")
			failed++
		}
		toAir = never
		if i := slices.IndexFunc(d.handed, func(t transmission) bool { return strings.Contains(t.text, "SOS from") }); i >= 0 {
			toAir = d.handed[i].at - heard
		}
		expect(hurt, "SOS reached", 0)
		say(partner, "/tell "+string(hurt.node.ID)[:9]+" on my way")
		say(partner, "/safe")
		expect(partner, "Check-in cleared", time.Hour)
		say(partner, "/where")
		expect(partner, "You: ", time.Hour)
		say(hurt, "/safe")
		expect(partner, "All clear", time.Hour)
		expect(hurt, "says: on my way", keptFor)
		if d.pass(12 * time.Hour); shows(hurt, "missed a check-in")() {
			failed++
		}
	})
	show(d, "a call for help", nil)
	return toAir, failed
}
