package delivery

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	dayCount  = flag.Int("days", 0, "days in each cell of TestDay; with none it plays one day on one row of each family")
	dayShown  = flag.Int("day", 0, "play only this day, from 1, and print its transcript and its trials'")
	dayFrames = flag.Bool("frames", false, "put every frame in the transcript")
)

// days is one policy's days and trials on one row.
type days struct {
	cast
	misses, chances map[missKind]int
	// firstMiss is the first day, from 1, with a miss of that kind.
	firstMiss map[missKind]int
	// charged and sent are seconds on air, for each hour.
	charged, sent []float64
	// The trials' results, one for each day.
	awayFirst, awayLater, backSilent, backHeard, short, gained, sosToAir, helpFailed []float64
}

// TestDay prints two tables for each family. -run Day/family/row/policy narrows it.
func TestDay(t *testing.T) {
	for _, f := range families {
		t.Run(f.name, func(t *testing.T) {
			rows := f.rows
			if *dayCount == 0 && *dayShown == 0 {
				rows = rows[4:5]
			}
			cells := make([][]*days, len(rows))
			t.Cleanup(func() { fmt.Print(dayTables(f, cells)) })
			for i, r := range rows {
				t.Run(r.name, func(t *testing.T) {
					if *dayShown == 0 {
						t.Parallel()
					}
					for _, p := range append(slices.Clone(f.peers), oursDefault, oursSetup) {
						t.Run(p.name(), func(t *testing.T) { cells[i] = append(cells[i], liveDays(t, cast{f, r, p})) })
					}
					for _, c := range cells[i] {
						if missed := c.missed(cells[i]); *gridJudged && c.isOurs() && len(missed) > 0 {
							t.Errorf("%s missed: %s", c.policy.name(), strings.Join(missed, "; "))
						}
					}
				})
			}
		})
	}
}

func (c cast) isOurs() bool {
	_, isOurs := c.policy.(ours)
	return isOurs
}

func liveDays(t *testing.T, c cast) *days {
	all := &days{cast: c, misses: map[missKind]int{}, chances: map[missKind]int{}, firstMiss: map[missKind]int{}}
	first, last := 1, max(*dayCount, 1)
	if *dayShown > 0 {
		first, last = *dayShown, *dayShown
	}
	for number := first; number <= last; number++ {
		// Each row has days of its own, and the day's number decides how many people there are.
		seed := 6*(*gridSeed<<24+uint64(slices.IndexFunc(c.family.rows, func(r row) bool { return r.name == c.row.name }))<<16) + uint64(number)
		d := play(t, c, planDay(seed, c.row.Relays), (*day).liveThrough)
		v := d.judge()
		show(d, "a day out", v.misses)
		if v.chances[missLost] == 0 {
			t.Errorf("on day %d the base heard no question", number)
		}
		all.add(number, d, v)
		if c.isOurs() {
			all.runTrials(t, seed)
		}
	}
	return all
}

func show(d *day, title string, misses []miss) {
	if *dayShown > 0 {
		fmt.Printf("\n=== %s: %s, %s, %s, day %d\n%s", title, d.family.name, d.row.name, d.policy.name(), *dayShown, d.transcript(misses))
	}
}

func (c *days) add(number int, d *day, v verdict) {
	for kind, count := range v.chances {
		c.chances[kind] += count
	}
	for _, m := range v.misses {
		if c.misses[m.kind]++; c.firstMiss[m.kind] == 0 {
			c.firstMiss[m.kind] = number
		}
	}
	for _, hour := range d.hours {
		c.charged = append(c.charged, hour.charged)
		c.sent = append(c.sent, airIn(d.sent, span{hour.at - time.Hour, hour.at}).Seconds())
	}
}

func (c *days) runTrials(t *testing.T, seed uint64) {
	seconds := func(took time.Duration) float64 {
		if took == never {
			return unbounded
		}
		return took.Seconds()
	}
	first, later := awayCost(t, c.cast, seed)
	c.awayFirst, c.awayLater = append(c.awayFirst, 100*first), append(c.awayLater, 100*later)
	c.backSilent = append(c.backSilent, seconds(comeBack(t, c.cast, seed, false)))
	c.backHeard = append(c.backHeard, seconds(comeBack(t, c.cast, seed, true)))
	toAir, failed := callForHelp(t, c.cast, seed)
	c.sosToAir, c.helpFailed = append(c.sosToAir, seconds(toAir)), append(c.helpFailed, failed)
	if c.row.Conditions == preset("lossy-relay") && c.policy.name() == oursSetup.name() {
		c.short = append(c.short, float64(shortAnswers(t, c.cast, seed)))
	}
	if c.row.clean() && c.row.Relays == 0 {
		c.gained = append(c.gained, gainRelay(t, c.cast, seed))
	}
}

func (c *days) percent(kind missKind) float64 {
	return 100 * float64(c.misses[kind]) / float64(max(c.chances[kind], 1))
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// figures are the measures of ours. One that was not taken is NaN, which misses nothing.
func (c *days) figures(row []*days) []figure {
	share := func(name string, kind missKind, most float64) figure {
		return figure{name, "%.1f%%", c.percent(kind), 0, most, c.firstMiss[kind]}
	}
	count := func(name string, kind missKind) figure {
		return figure{name, "%.0f", float64(c.misses[kind]), 0, 0, c.firstMiss[kind]}
	}
	// On a lossy link any one trial can be unlucky, so the middle one counts.
	trials := func(name, format string, values []float64, most float64) figure {
		if len(values) == 0 {
			return figure{name: name, value: math.NaN()}
		}
		value := slices.Max(values)
		if !c.row.clean() {
			value = slices.Sorted(slices.Values(values))[len(values)/2]
		}
		return figure{name, format, value, 0, most, max(*dayShown, 1+slices.Index(values, value))}
	}
	silence, slow := 0.5, unbounded
	if c.row.clean() {
		silence = 0
	}
	for _, peer := range row {
		if !peer.isOurs() {
			slow = min(slow, peer.percent(missSlow)/2)
		}
	}
	return []figure{
		share("silence", missSilence, silence),
		count("twice", missTwice), count("misfiled", missMisfiled), count("no age", missNoAge), count("false", missFalseReason),
		count("lost", missLost),
		trials("away, first", "%.0f%%", c.awayFirst, 20), trials("away, later", "%.0f%%", c.awayLater, 10),
		trials("back, silent", "%.0f s", c.backSilent, 360), trials("back, heard", "%.0f s", c.backHeard, 30),
		{"charged", "%.2f", sum(c.charged) / sum(c.sent), 1, 1.15, 0},
		{"short", "%.1f", sum(c.short) / float64(len(c.short)), 20, unbounded, 0},
		trials("new relay", "%.0f", c.gained, 5),
		trials("SOS to air", "%.1f s", c.sosToAir, 3), trials("help failed", "%.0f", c.helpFailed, 0),
		share("slow", missSlow, slow),
		share("no pong", missPing, unbounded),
	}
}

func (c *days) missed(row []*days) (missed []string) {
	for _, f := range c.figures(row) {
		if f.missed() {
			text := fmt.Sprint(f.name, " ", f)
			if f.day > 0 {
				text += fmt.Sprintf(" (day %d)", f.day)
			}
			missed = append(missed, text)
		}
	}
	return missed
}

// dayTables is Markdown: every measure of ours, then every policy side by side.
func dayTables(f family, cells [][]*days) string {
	var measures, sideBySide [][]string
	for _, row := range cells {
		if len(row) == 0 {
			continue
		}
		names, line := []string{"modem, relays, loss"}, []string{row[0].row.name}
		for _, c := range row {
			names = append(names, c.policy.name())
			line = append(line, fmt.Sprintf("%.1f %.1f %.1f", c.percent(missSilence), c.percent(missLost), c.percent(missSlow)))
			if c.isOurs() {
				measures = addFigures(measures, []string{"modem, relays, loss", "settings", "asked", "in budget"},
					[]string{c.row.name, c.policy.name(), fmt.Sprint(c.chances[missLost]), fmt.Sprint(c.chances[missSlow])}, c.figures(row))
			}
		}
		sideBySide = addLine(sideBySide, names, line)
	}
	if len(sideBySide) == 0 {
		return ""
	}
	return fmt.Sprintf("\n%s, simulated: %d days a cell, seed %d. A missed target is in bold.\n\n%s\n"+
		"Per cent of questions: left in silence; neither whole in the end nor told why; not whole in 3 minutes while the budget lasts.\n\n%s",
		f.name, max(*dayCount, 1), *gridSeed, markdown(measures), markdown(sideBySide))
}
func TestADayTellsAPolicyThatRetriesFromOneThatDoesNot(t *testing.T) {
	f := meshtasticFamily
	fixed, retrying := liveDays(t, cast{f, f.rows[4], f.peers[0]}), liveDays(t, cast{f, f.rows[4], f.peers[3]})
	if fixed.percent(missLost) < 30 || retrying.percent(missLost) > 10 || retrying.misses[missTwice] == 0 {
		t.Errorf("fixed gap: %v of %v; retrying: %v of %v", fixed.misses, fixed.chances, retrying.misses, retrying.chances)
	}
}
