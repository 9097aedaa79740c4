package delivery

import (
	"fmt"
	"math"
	"time"
)

// clairvoyant knows at once which parts the reader has, asks for no
// acknowledgement, and sends a missing one as soon as the path is clear. No
// real sender can, so it marks how much is left to gain.
var clairvoyant = peer{"clairvoyant", 200, false, func(s *session, parts []string) {
	const glance = 100 * time.Millisecond
	for _, part := range parts {
		for s.ctx.Err() == nil && !s.readerHas(part) {
			s.send(part, false)
			s.sleep(textGap)
			for s.ctx.Err() == nil && !s.mesh.Quiet() {
				s.sleep(glance)
			}
		}
	}
}}

// aims are reported for each lossy row, met or missed, and fail no run.
func aims(r row, c cell, cells map[string]cell) []figure {
	whole := 0.0
	if r.Relays >= 3 {
		whole = 99.9
	}
	return []figure{
		{"p95 ÷ clairvoyant's, 1.4 at most", "%.2f", p95(c) / p95(cells[clairvoyant.name()]), 0, 1.4, 0},
		{"p95 ÷ best retrying peer's, 0.5 at most", "%.2f", p95(c) / least(cells, retrying, p95), 0, 0.5, 0},
		{"whole, 99.9% over three relays", "%.1f%%", 100 * c.whole(), whole, unbounded, 0},
		{"air ÷ the row's allowance, 1 at most", "%.2f", math.Round(100*c.air()/airAllowed[r.name]) / 100, 0, 1, 0},
	}
}

// airAllowed is the seconds on air for an answer with which speed may be bought.
var airAllowed = map[string]float64{
	"LongFast, 0, 20%": 7.1, "LongFast, 1, 20%": 9.4, "LongFast, 3, 20%": 19.4, "LongSlow, 0, 20%": 45.6,
	"LongFast, 1, fades": 9.9, "MediumFast, 2, 10%, busy": 6.5, "LongFast, 1, 5%, away": 20.8, "LongFast, 1, 20%, woven": 9.2,
}

// aimsTable leaves out a row of which some policy did not run.
func aimsTable(f family, policies []policy, cells [][]cell) string {
	var table [][]string
	for i, r := range f.rows {
		named := byName(policies, cells[i])
		if _, bounded := named[clairvoyant.name()]; r.clean() || !bounded || len(named) < len(policies) {
			continue
		}
		for _, p := range []policy{oursWidest, oursSetup} {
			table = addFigures(table, []string{"modem, relays, loss", "settings"}, []string{r.name, p.name()}, aims(r, named[p.name()], named))
		}
	}
	if len(table) == 0 {
		return ""
	}
	return fmt.Sprintf("\nAims. One that is missed is in bold; a ratio is 0 where the peers have no p95.\n\n%s", markdown(table))
}

// byName has the cells that were measured.
func byName(policies []policy, cells []cell) map[string]cell {
	named := map[string]cell{}
	for i, c := range cells {
		if len(c.answers) > 0 {
			named[policies[i].name()] = c
		}
	}
	return named
}
