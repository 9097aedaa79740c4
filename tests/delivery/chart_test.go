package delivery

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	chartRow     = "LongFast, 1, 20%"
	chartSeconds = 240
	// The plot's corner and size, in pixels.
	plotLeft, plotTop, plotWidth, plotHeight = 56, 52, 480, 260
)

// The last colour is for ours.
var chartColours = []string{"#7f7f7f", "#8c564b", "#9467bd", "#1f77b4", "#bc8f00", "#2ca02c", "#d62728"}

// writeChart draws, for each policy, the share of answers that are whole by each second.
func writeChart(t *testing.T, path string, f family, policies []policy, cells [][]cell) {
	x := func(seconds int) int { return plotLeft + seconds*plotWidth/chartSeconds }
	y := func(share float64) float64 { return plotTop + (1-share)*plotHeight }
	var svg strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }

	line(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 770 360" font-family="sans-serif" font-size="12">`)
	line(`<rect width="770" height="360" fill="#fff"/>`)
	line(`<text x="%d" y="26" font-size="15">Answers whole at the reader: LongFast, one relay, 20%% loss (simulated)</text>`, plotLeft)
	for share := 0.0; share <= 1; share += 0.25 {
		line(`<path d="M%d %.0fh%d" stroke="#ddd"/>`, plotLeft, y(share), plotWidth)
		line(`<text x="%d" y="%.0f" text-anchor="end">%.0f%%</text>`, plotLeft-6, y(share)+4, 100*share)
	}
	for seconds := 0; seconds <= chartSeconds; seconds += 60 {
		line(`<text x="%d" y="%.0f" text-anchor="middle">%d s</text>`, x(seconds), y(0)+20, seconds)
	}

	row := byName(policies, cells[slices.IndexFunc(f.rows, func(r row) bool { return r.name == chartRow })])
	drawn := append(slices.Clone(f.peers), oursWidest)
	for i, p := range drawn {
		c := row[p.name()]
		var points strings.Builder
		for seconds := 0; seconds <= chartSeconds; seconds += 2 {
			fmt.Fprintf(&points, "%d,%.0f ", x(seconds), y(c.wholeBy(time.Duration(seconds)*time.Second)))
		}
		width, legend := 1.5, plotTop+20*(len(drawn)-1-i)
		if i == len(drawn)-1 {
			width = 3
		}
		line(`<g stroke="%s" stroke-width="%g" fill="none"><polyline points="%s"/><path d="M%d %dh18"/></g>`,
			chartColours[i], width, points.String(), x(chartSeconds)+14, legend)
		line(`<text x="%d" y="%d">%s</text>`, x(chartSeconds)+38, legend+4, p.name())
	}
	line(`</svg>`)
	if err := os.WriteFile(path, []byte(svg.String()), 0o644); err != nil {
		t.Error(err)
	}
}
