package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/rpc"
)

type nodesCommand struct {
	folderFlag
	List    nodesListCommand    `cmd:"" default:"withargs" help:"List allowed nodes and recent strangers (the default)."`
	Trust   nodesTrustCommand   `cmd:"" help:"Allow a node, or replace its pinned key."`
	Name    nodesNameCommand    `cmd:"" help:"Give a node a name, which then works wherever its id does."`
	Notices nodesNoticesCommand `cmd:"" help:"Let the agent write to a node unasked, or stop that."`
	Forget  nodesForgetCommand  `cmd:"" help:"Refuse a node from now on, and drop its key."`
}

func (*nodesCommand) Help() string {
	return `A change takes effect at once in a running gateway. Quote an id that starts with "!".

Examples:

  radio-dm-gateway nodes --json
  radio-dm-gateway nodes trust '!aabbccdd'
  radio-dm-gateway nodes trust '!aabbccdd=<public key in base64>'
  radio-dm-gateway nodes name '!aabbccdd' Sam
  radio-dm-gateway nodes notices Sam on
  radio-dm-gateway nodes forget Sam`
}

type nodesListCommand struct {
	JSON bool `help:"Print JSON."`
}

func (c *nodesListCommand) Run(ctx context.Context, parent *nodesCommand) error {
	p, err := parent.place()
	if err != nil {
		return err
	}
	list, err := ask(ctx, p, "nodes", owner.TakeFolder, control.Inspect, rpc.Empty{})
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(map[string]any{"nodes": list.Nodes, "strangers": list.Strangers, "names": list.Names()})
	}
	console := p.console()
	if len(list.Nodes)+len(list.Strangers) == 0 {
		console.Say("No node is allowed yet. Set allowed_nodes, or run: radio-dm-gateway pair")
		return nil
	}
	err = printTable(console.Out, func(table io.Writer) {
		// The radio's own name comes last: anyone can write it, and its width is unknown.
		fmt.Fprintln(table, "NODE\tACCESS\tLAST MESSAGE\tKEY\tNAME\tCALLS ITSELF")
		for _, node := range list.Nodes {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", node.ID, access(node), ago(node.LastContact), cell(cmp.Or(node.Key, node.FirstKnown).String()), cell(node.Name), cell(list.Known[node.ID].Name))
		}
		for _, node := range list.Strangers {
			fmt.Fprintf(table, "%s\tstranger\t%s\t%s\t-\t%s\n", node.ID, ago(node.At), cell(node.Key.String()), cell(list.Known[node.ID].Name))
		}
	})
	if err != nil {
		return err
	}
	if len(list.Strangers) > 0 {
		console.Say("\nStrangers get no answer. To let one in, compare its key with the one on the device, then run:\n  %s nodes trust 'NODE=KEY'", console.Program)
	}
	for _, node := range list.Nodes {
		if node.Renumbered != "" {
			console.Say("\n%s now writes as %s: newer firmware has renumbered it, and its key is the same.", node.ID, node.Renumbered)
		}
		if !node.OfferedKey.IsZero() {
			console.Say("\nAnother key has been claimed for %s. If the device itself shows that key, run:\n  %s nodes trust '%s=%s'",
				node.ID, console.Program, node.ID, node.OfferedKey)
		}
	}
	return nil
}

func access(node adapter.NodeStatus) string {
	switch {
	case node.Forgotten:
		return "forgotten"
	case !node.Allowed:
		return "not allowed"
	case node.Guest:
		return "guest"
	case node.Listed:
		return "allowed_nodes"
	}
	return "trusted"
}

func ago(at time.Time) string {
	if at.IsZero() {
		return "-"
	}
	return time.Since(at).Round(time.Second).String() + " ago"
}

type nodesTrustCommand struct {
	Node string `arg:"" help:"ID, or ID=KEY. Only a KEY given here replaces a pinned one."`
}

func (c *nodesTrustCommand) Run(ctx context.Context, parent *nodesCommand) error {
	p, err := parent.place()
	if err != nil {
		return err
	}
	contact, err := ask(ctx, p, "nodes", owner.TakeFolder, control.Trust, control.NodeText{Node: c.Node})
	switch {
	case err != nil:
		return err
	case contact.Key.IsZero():
		fmt.Printf("%s is allowed. It is held to the first key that the radio knows for it, which its first message pins.\n", contact.ID)
	default:
		fmt.Printf("%s is allowed, with the key %s\n", contact.ID, contact.Key)
	}
	return nil
}

type nodesNameCommand struct {
	Node string `arg:"" help:"The node's id or name."`
	Name string `arg:"" help:"One word, or '' for none."`
}

func (c *nodesNameCommand) Run(ctx context.Context, parent *nodesCommand) error {
	return parent.describe(ctx, adapter.Description{Node: c.Node, Name: &c.Name}, "is called "+cmp.Or(c.Name, "by its id"))
}

type nodesNoticesCommand struct {
	Node  string `arg:"" help:"The node's id or name."`
	State string `arg:"" enum:"on,off" help:"on or off."`
}

func (c *nodesNoticesCommand) Run(ctx context.Context, parent *nodesCommand) error {
	return parent.describe(ctx, adapter.Description{Node: c.Node, Notices: new(c.State == "on")}, "has notices "+c.State)
}

func (c *nodesCommand) describe(ctx context.Context, description adapter.Description, result string) error {
	p, err := c.place()
	if err != nil {
		return err
	}
	id, err := ask(ctx, p, "nodes", owner.TakeFolder, control.Describe, description)
	if err == nil {
		fmt.Printf("%s %s.\n", id, result)
	}
	return err
}

type nodesForgetCommand struct {
	Node string `arg:"" help:"The node's id or name."`
}

func (c *nodesForgetCommand) Run(ctx context.Context, parent *nodesCommand) error {
	p, err := parent.place()
	if err != nil {
		return err
	}
	id, err := ask(ctx, p, "nodes", owner.TakeFolder, control.Forget, control.NodeText{Node: c.Node})
	if err == nil {
		fmt.Printf("%s is refused until you trust it again, even if allowed_nodes lists it.\n", id)
	}
	return err
}
