package delivery

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
)

var (
	gridAnswers = flag.Int("answers", 6, "answers in each cell of the grid; the benchmark uses 3000")
	gridSeed    = flag.Uint64("seed", 1, "the grid's seed: tune on one, report on another")
	gridJudged  = flag.Bool("targets", false, "fail on a missed target, which takes a full-size grid to judge")
	gridChart   = flag.String("chart", "", "write the chart of the Meshtastic grid to this SVG file")
)

var families = []family{meshtasticFamily, meshtastic28Family, meshcoreFamily}

// TestGrid prints a table for each family. -run Grid/family/row/policy narrows it.
func TestGrid(t *testing.T) {
	for _, f := range families {
		policies := slices.Concat(f.peers, f.bounds, []policy{oursSetup, oursWidest})
		t.Run(f.name, func(t *testing.T) {
			cells := make([][]cell, len(f.rows))
			t.Cleanup(func() {
				fmt.Print(table(f, policies, cells), aimsTable(f, policies, cells))
				if *gridChart != "" && f.name == meshtasticFamily.name {
					writeChart(t, *gridChart, f, policies, cells)
				}
			})
			for i, r := range f.rows {
				cells[i] = make([]cell, len(policies))
				t.Run(r.name, func(t *testing.T) {
					t.Parallel()
					for j, p := range policies {
						t.Run(p.name(), func(t *testing.T) {
							c := measure(t, f, r, p, *gridSeed, *gridAnswers)
							cells[i][j] = c
							if r.clean() && r.Relays == 0 && (c.whole() < 1 || c.copies() > 0 || c.late() > 0) {
								t.Errorf("a clean direct link gave %v, %.2f copies and %.2f late parts", c, c.copies(), c.late())
							}
						})
					}
					if *gridJudged {
						for _, miss := range judge(slices.Concat(f.targets, r.targets), f.peers, byName(policies, cells[i])) {
							t.Errorf("missed a target: %s", miss)
						}
					}
				})
			}
		})
	}
}

// table is Markdown. Its last two columns are for the last policy.
func table(f family, policies []policy, cells [][]cell) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n%s, simulated: %d answers a cell, seed %d.\n", f.name, *gridAnswers, *gridSeed)
	out.WriteString("A cell is: whole, median/p95 seconds (– is never), seconds on air for each whole answer.\n\n| modem, relays, loss |")
	for _, p := range policies {
		fmt.Fprintf(&out, " %s |", p.name())
	}
	fmt.Fprintf(&out, " twice | order |\n|%s\n", strings.Repeat(" --- |", len(policies)+3))
	for i, r := range f.rows {
		var last cell
		line := "| " + r.name + " |"
		for _, c := range cells[i] {
			if len(c.answers) > 0 {
				line, last = line+" "+c.String(), c
			}
			line += " |"
		}
		if len(last.answers) > 0 {
			fmt.Fprintf(&out, "%s %.2f | %.2f |\n", line, last.copies(), last.late())
		}
	}
	return out.String()
}

func TestAFixedGapTakesWhatArithmeticSays(t *testing.T) {
	f := meshtasticFamily
	c := measure(t, f, f.rows[0], f.peers[0], 1, 12)
	// Three gaps of 20 s and a last part of 1.7 s; seven parts in three answers, 13 s on air.
	if p95, air := c.seconds(0.95), c.air(); p95 < 61.6 || p95 > 62.4 || air < 4.25 || air > 4.4 {
		t.Errorf("p95 %.2f s, %.2f s on air", p95, air)
	}
}

func TestRetriesBeatAFixedGapOverALossyRelay(t *testing.T) {
	f, r := meshtasticFamily, row{Conditions: preset("lossy-relay")}
	fixed, retrying := measure(t, f, r, f.peers[0], 1, 120), measure(t, f, r, f.peers[3], 1, 120)
	if fixed.whole() > 0.7 || retrying.whole() < 0.95 || retrying.copies() == 0 {
		t.Errorf("fixed gap: %v; retrying: %v with %.2f copies", fixed, retrying, retrying.copies())
	}
}

func TestTheReaderCountsCopiesAndLateParts(t *testing.T) {
	var start time.Time
	var shown []sim.Text
	for i, text := range []string{"2/2 a002.", "Still working.", "2/2 a002.", "1/2 a000 a001", "1/2 a000 a001"} {
		shown = append(shown, sim.Text{Text: text, At: start.Add(time.Duration(i) * time.Second)})
	}
	words := []string{"a000", "a001", "a002"}
	if got, want := read(words, start, shown), (outcome{wholeAfter: 3 * time.Second, copies: 2, late: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := read(words, start, shown[:3]); got.wholeAfter != never {
		t.Errorf("half an answer was whole after %v", got.wholeAfter)
	}
}
