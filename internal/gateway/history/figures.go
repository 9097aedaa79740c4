package history

import (
	"fmt"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
)

// Figures measure the link by the agent's answers. They leave out any that the person or the owner called off.
type Figures struct {
	// Answers have ended, Whole of them with every part acknowledged. Pending are still on their way.
	Answers    int     `json:"answers"`
	Whole      int     `json:"whole"`
	ShareWhole float64 `json:"share_whole"`
	Pending    int     `json:"pending"`
	// Median and P95 are from the agent's reply to its last acknowledgement, for the whole ones.
	Median float64 `json:"median_seconds"`
	P95    float64 `json:"p95_seconds"`
	// Air counts each try once. The firmware's own repeats and the relays' are not in it.
	Air float64 `json:"air_seconds_an_answer"`
}

func figuresOf(all []*Exchange) (f Figures) {
	var times []time.Duration
	var air time.Duration
	for _, x := range all {
		switch {
		case x.Class != event.Reply || x.Reason == event.Stopped || x.Reason == event.Forgotten:
		case x.Outcome == Held:
			f.Pending++
		default:
			if f.Answers, air = f.Answers+1, air+x.text.air; x.text.end == event.Delivered {
				times = append(times, x.text.ended.Sub(x.text.queued))
			}
		}
	}
	if f.Whole = len(times); f.Answers > 0 {
		f.ShareWhole, f.Air = float64(f.Whole)/float64(f.Answers), seconds(air/time.Duration(f.Answers))
	}
	if slices.Sort(times); f.Whole > 0 {
		percentile := func(percent int) float64 { return seconds(times[(f.Whole*percent+99)/100-1]) }
		f.Median, f.P95 = percentile(50), percentile(95)
	}
	return f
}

func (f Figures) String() string {
	text := "No answer has ended in this time."
	if f.Answers > 0 {
		text = fmt.Sprintf("%d of %s arrived whole (%d%%), with %.2f s on air each.", f.Whole, words.Count(f.Answers, "answer"), 100*f.Whole/f.Answers, f.Air)
	}
	if f.Whole > 0 {
		text += fmt.Sprintf(" From reply to last acknowledgement: median %.1f s, p95 %.1f s.", f.Median, f.P95)
	}
	if f.Pending > 0 {
		text += fmt.Sprintf(" Still on the way: %d.", f.Pending)
	}
	return text
}
