package overview

import (
	"strings"
	"time"

	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/radio"
)

// PrintHistory writes a report for a person, oldest first. With steps it gives each exchange's events too.
func PrintHistory(console owner.Console, report history.Report, steps bool) {
	day := ""
	clock := func(at time.Time) string {
		if date := at.Local().Format("Monday 2 January 2006"); date != day {
			day = date
			console.Say("\n%s", date)
		}
		return at.Local().Format(time.TimeOnly)
	}
	detail := func(label, text string) {
		if text != "" {
			console.Say("          %s %s", label, text)
		}
	}
	changes := report.Changes
	printChanges := func(upTo time.Time) {
		for ; len(changes) > 0 && (upTo.IsZero() || !changes[0].At.After(upTo)); changes = changes[1:] {
			console.Say("%s  %s", clock(changes[0].At), changes[0].Summary)
			detail("Fix:", changes[0].Fix)
		}
	}
	console.Say("Since %s", report.Since.Local().Format("Mon 2 Jan 2006 15:04"))
	for _, x := range report.Exchanges {
		printChanges(x.At)
		line := x.Summary
		if x.Signal != nil {
			line += " Heard" + history.DescribeSignal(x.Signal) + "."
		}
		console.Say("%s  %s  %-9s  %s", clock(x.At), x.Node, strings.ToUpper(string(x.Outcome)), line)
		detail("Why:", x.Why)
		detail("Fix:", x.Fix)
		if steps {
			for _, step := range x.Steps() {
				console.Say("          %8s  %s", "+"+history.Span(step.Seconds), step.Text)
			}
		}
	}
	printChanges(time.Time{})
	if len(report.Exchanges) == 0 {
		console.Say("\nNo message from an allowed node. Any other node's is not recorded: to let one in, run: radio-dm-gateway pair")
	}
	if report.Damaged > 0 {
		console.Say("\nSkipped %s.", words.Count(report.Damaged, "damaged line"))
	}
	if report.Absent != nil {
		console.Findings([]radio.Finding{*report.Absent})
	}
	console.Say("\n%s", report.Figures)
}
