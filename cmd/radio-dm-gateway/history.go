package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/internal/owner/overview"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

type historyCommand struct {
	folderFlag
	Since  string `default:"24h" placeholder:"WHEN" help:"How far back, such as 2h, 3d, yesterday, monday, 14:30, 2027-01-04 or all. By default, 24h."`
	Node   string `placeholder:"NODE" help:"Only this node, by id or name."`
	Events bool   `help:"List each exchange's events."`
	JSON   bool   `help:"Print JSON."`
}

func (*historyCommand) Help() string {
	return `It works with or without a running gateway, and never opens the radio. The history holds 30 days, and no message's text.

Examples:

  radio-dm-gateway history --since yesterday
  radio-dm-gateway history --node '!aabbccdd' --events`
}

func (c *historyCommand) Run(ctx context.Context) error {
	p, err := c.place()
	if err != nil {
		return err
	}
	var query history.Query
	if query.Since, err = history.ParseSince(c.Since, time.Now()); err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	if query.Node, err = nodeFilter(ctx, p, c.Node); err != nil {
		return err
	}
	if conn, err := control.Dial(ctx, p.dir); err == nil {
		query.Running = true
		conn.Close()
	}
	// What could be read is worth having, whatever could not.
	report, readErr := history.NewReader(p.dir).Read(query)
	if c.JSON {
		return p.forTerminal(errors.Join(readErr, printJSON(report)))
	}
	console := p.console()
	buffer := bufio.NewWriter(console.Out)
	console.Out = buffer
	overview.PrintHistory(console, report, c.Events)
	return p.forTerminal(cmp.Or(buffer.Flush(), readErr))
}

// nodeFilter reads an id of either family, so that only a name needs the settings.
func nodeFilter(ctx context.Context, p place, typed string) (func(radio.NodeID) bool, error) {
	if typed = strings.Trim(typed, "\"' \t\r\n"); typed == "" {
		return nil, nil
	}
	var ids []radio.NodeID
	for _, driver := range settings.Drivers {
		if contact, err := driver.ParseNode(typed); err == nil {
			ids = append(ids, contact.ID)
		}
	}
	if len(ids) == 0 {
		list, err := ask(ctx, p, "history", owner.TakeFolder, control.Inspect, rpc.Empty{})
		named := slices.IndexFunc(list.Nodes, func(node adapter.NodeStatus) bool { return strings.EqualFold(node.Name, typed) })
		if named < 0 {
			return nil, errors.Join(fmt.Errorf("--node: %.80q is not a node's id or name: the nodes command lists them", typed), err)
		}
		ids = append(ids, list.Nodes[named].ID)
	}
	return func(id radio.NodeID) bool { return slices.Contains(ids, id) }, nil
}
