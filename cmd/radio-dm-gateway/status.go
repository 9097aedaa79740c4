package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/internal/owner/overview"
	"radio-dm-gateway/radio"
)

const (
	// dropsShown is how many of the latest drops are explained.
	dropsShown = 5
	// alikeShown is how many findings of one code are.
	alikeShown = 3
)

type statusCommand struct {
	folderFlag
	JSON bool `help:"Print JSON."`
}

func (*statusCommand) Help() string {
	return `It asks the running gateway and never opens the radio. It exits 1 if none is running. Counts start when the gateway does.`
}

func (c *statusCommand) Run(ctx context.Context) error {
	p, err := c.place()
	if err != nil {
		return err
	}
	now := overview.NewWatcher(p.dir).Look(ctx)
	switch {
	case ctx.Err() != nil:
		return p.forTerminal(ctx.Err())
	case now.Gateway == nil:
		return p.forTerminal(fmt.Errorf("%w for %s. %s %s", now.Err, p.dir, now.Findings[0].Problem, now.Findings[0].Fix))
	case c.JSON:
		return printJSON(struct {
			*control.Inspection
			Findings []radio.Finding `json:"findings"`
		}{now.Gateway, now.Findings})
	}
	return printStatus(p.console(), now)
}

func printStatus(console owner.Console, view overview.Overview) error {
	now := *view.Gateway
	shown := map[string]int{}
	for _, finding := range view.Findings {
		if shown[finding.Code]++; shown[finding.Code] > alikeShown {
			if shown[finding.Code] == alikeShown+1 {
				console.Say("There are more like that (%s). --json lists them all.\n", finding.Code)
			}
			continue
		}
		console.Say("%s (%s): %s", strings.ToUpper(string(finding.Severity)), finding.Code, finding.Problem)
		if finding.Fix != "" {
			console.Say("  Fix: %s", finding.Fix)
		}
		console.Say("")
	}
	console.Say("Link     %s", owner.DescribeLink(now))
	console.Say("Radio    %s", owner.Describe(now.Radio))
	console.Say("Budget   %s delivery; in the last hour, %s", now.Delivery, describeBudget(now.Budget))
	for _, node := range view.Nodes {
		if node.LiftedUntil.After(view.Now) {
			console.Say("         /urgent lifts these limits for %s until %s", node.ID, history.Clock(node.LiftedUntil, view.Now))
		}
	}
	if now.Pairing.State == adapter.PairingOpen {
		console.Say("Pairing  open until %s", history.Clock(now.Pairing.Until, view.Now))
	}
	if shared := now.Share; shared.Address != "" {
		console.Say("Shared   on %s with %s; %s sent, %s dropped, %s refused", shared.Address, words.Count(shared.Clients, "app"),
			words.Count(shared.Texts, "text"), words.Count(shared.Dropped, "slow app"), words.Count(shared.Refused, "request"))
		if shared.LastRefusal != "" {
			console.Say("         The last refusal: %s", shared.LastRefusal)
		}
	}
	console.Say("Dropped  %s", describeDrops(now.Drops))
	if err := printNodes(console, view.Nodes); err != nil {
		return err
	}
	if len(now.RecentDrops) > 0 {
		console.Say("\nThe latest direct messages that were dropped:")
	}
	for _, drop := range now.RecentDrops[max(0, len(now.RecentDrops)-dropsShown):] {
		console.Say("  %s, from %s: %s", ago(drop.At), drop.Node, drop.Why)
	}
	return nil
}

func printNodes(console owner.Console, nodes []overview.Node) error {
	if len(nodes) == 0 {
		return nil
	}
	return printTable(console.Out, func(table io.Writer) {
		fmt.Fprintln(table, "\nNODE\tSTATE\tLAST MESSAGE\tWAITING\tUNSENT\tLATEST ANSWER\tNAME")
		for _, node := range nodes {
			latest := "-"
			if x := node.Latest; x != nil && x.Parts > 0 {
				latest = fmt.Sprintf("%s, %d/%d", x.Outcome, x.Arrived, x.Parts)
			} else if x != nil {
				latest = cell(strings.ReplaceAll(string(x.Reason), "_", " "))
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\t%s\n", node.ID, node.State, ago(node.Wrote), node.Waiting, node.Unsent, latest, cell(node.Name))
		}
	})
}

func describeBudget(budget delivery.Usage) string {
	packets := words.Count(budget.PacketsUsed, "packet")
	if budget.PacketLimit > 0 {
		packets = fmt.Sprintf("%d of %s", budget.PacketsUsed, words.Count(budget.PacketLimit, "packet"))
	}
	return fmt.Sprintf("%s and %.1f of %.1f s of airtime charged. An hour holds about %s", packets, budget.AirUsed, budget.AirLimit, words.Count(budget.Answers, "short answer"))
}

func describeDrops(counts map[string]int) string {
	if len(counts) == 0 {
		return "nothing"
	}
	var causes []string
	for _, cause := range slices.Sorted(maps.Keys(counts)) {
		causes = append(causes, fmt.Sprintf("%s %d", cause, counts[cause]))
	}
	return strings.Join(causes, ", ")
}
