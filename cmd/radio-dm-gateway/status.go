package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/rpc"
)

// dropsShown is how many of the latest drops are explained.
const dropsShown = 5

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
	now, err := ask(ctx, p, "status", owner.TakeNothing, control.Inspect, rpc.Empty{})
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(now)
	}
	return printStatus(p.console(), now)
}

func printStatus(console owner.Console, now control.Inspection) error {
	console.Say("Link     %s", owner.DescribeLink(now))
	console.Say("Radio    %s", owner.Describe(now.Radio))
	console.Say("Budget   %s delivery; in the last hour, %s", now.Delivery, describeBudget(now.Budget))
	if now.Process.Command != "serve" {
		console.Say("Agent    none: the %s command has the radio", now.Process.Command)
	}
	if now.Pairing.State == adapter.PairingOpen {
		console.Say("Pairing  open until %s", now.Pairing.Until.Local().Format(time.TimeOnly))
	}
	console.Say("Dropped  %s", describeDrops(now.Drops))
	if err := printNodes(console, now); err != nil {
		return err
	}
	if len(now.RecentDrops) > 0 {
		console.Say("\nThe latest direct messages that were dropped:")
	}
	for _, drop := range now.RecentDrops[max(0, len(now.RecentDrops)-dropsShown):] {
		console.Say("  %s, from %s: %s", ago(drop.At), drop.Node, drop.Why)
	}
	console.Findings(now.Faults)
	return nil
}

func printNodes(console owner.Console, now control.Inspection) error {
	allowed := slices.DeleteFunc(slices.Clone(now.Nodes), func(node adapter.NodeStatus) bool { return !node.Allowed })
	if len(allowed) == 0 {
		console.Say("\nNo node is allowed yet. Run: radio-dm-gateway pair")
		return nil
	}
	return printTable(console.Out, func(table io.Writer) {
		fmt.Fprintln(table, "\nNODE\tSTATE\tLAST MESSAGE\tWAITING\tUNSENT\tDELIVERED\tNAME")
		for _, node := range allowed {
			rate := "-"
			if node.Sent > 0 {
				rate = fmt.Sprintf("%d/%d (%d%%)", node.Delivered, node.Sent, 100*node.Delivered/node.Sent)
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%s\t%s\n", node.ID, node.State, ago(node.LastContact), node.Waiting, node.Unsent, rate, cell(now.Known[node.ID].Name))
		}
	})
}

func describeBudget(budget delivery.Usage) string {
	packets := fmt.Sprint(budget.PacketsUsed)
	if budget.PacketLimit > 0 {
		packets += fmt.Sprintf(" of %d", budget.PacketLimit)
	}
	return fmt.Sprintf("%s packets and %.1f of %.1f s on air. An hour holds about %d short answers", packets, budget.AirUsed, budget.AirLimit, budget.Answers)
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
