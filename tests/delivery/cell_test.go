package delivery

import (
	"fmt"
	"math"
	"slices"
	"time"
)

const never = time.Duration(math.MaxInt64)

// outcome is what became of one answer.
type outcome struct {
	wholeAfter time.Duration
	// air is all that the base transmitted meanwhile.
	air time.Duration
	// copies counts parts shown again, and late those shown after a later one.
	copies, late int
}

// cell is one policy's answers in one row.
type cell struct{ answers []outcome }

func (c cell) mean(of func(outcome) float64) (mean float64) {
	for _, answer := range c.answers {
		mean += of(answer)
	}
	return mean / float64(len(c.answers))
}

// whole is the share of answers that arrived whole.
func (c cell) whole() float64 { return c.wholeBy(patience) }

func (c cell) wholeBy(deadline time.Duration) float64 {
	return c.mean(func(o outcome) float64 {
		if o.wholeAfter > deadline {
			return 0
		}
		return 1
	})
}

// seconds is a quantile of the time to a whole answer; infinite if that many never arrived.
func (c cell) seconds(quantile float64) float64 {
	var times []time.Duration
	for _, answer := range c.answers {
		times = append(times, answer.wholeAfter)
	}
	slices.Sort(times)
	if at := times[int(math.Ceil(quantile*float64(len(times))))-1]; at != never {
		return at.Seconds()
	}
	return math.Inf(1)
}

// air is the base's seconds on air for each whole answer.
func (c cell) air() float64 {
	return c.mean(func(o outcome) float64 { return o.air.Seconds() }) / c.whole()
}

func (c cell) copies() float64 { return c.mean(func(o outcome) float64 { return float64(o.copies) }) }
func (c cell) late() float64   { return c.mean(func(o outcome) float64 { return float64(o.late) }) }

func (c cell) String() string {
	return fmt.Sprintf("%.1f%% %s/%s %.1f", 100*c.whole(), short(c.seconds(0.5)), short(c.seconds(0.95)), c.air())
}

func short(seconds float64) string {
	switch {
	case math.IsInf(seconds, 1):
		return "–"
	case seconds < 10:
		return fmt.Sprintf("%.1f", seconds)
	}
	return fmt.Sprintf("%.0f", seconds)
}
