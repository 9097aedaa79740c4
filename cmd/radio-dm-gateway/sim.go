package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/internal/sim/chat"
	"radio-dm-gateway/radio"
)

type simCommand struct {
	JSON bool           `help:"Print one JSON object a line."`
	Mesh simMeshCommand `cmd:"" default:"withargs" help:"Run a simulated mesh on loopback (the default)."`
	Chat simChatCommand `cmd:"" help:"Type direct messages from one radio to a node, and see what comes back."`
}

func (*simCommand) Help() string {
	return `"sim mesh --help" lists the flags of the mesh. For example:

	radio-dm-gateway sim --preset lossy-relay --nodes 800`
}

type simMeshCommand struct {
	Radio    string `default:"meshtastic" enum:"meshtastic,meshcore" help:"The family of radios: ${enum}."`
	Preset   string `default:"clean" help:"The path: clean, long-fast, lossy, lossy-relay, far, slow, fading, busy or away."`
	People   int    `default:"1" help:"How many people carry a radio."`
	Nodes    int    `help:"How many strangers the base knows and hears."`
	Seed     uint64 `default:"1" help:"Decides ids, keys and every chance event."`
	Firmware string `placeholder:"VERSION" help:"The firmware to imitate, such as 2.7.15 or 2.8."`
	PTY      bool   `name:"pty" help:"Put the base radio on a pseudo-terminal."`
	Walk     bool   `help:"Read lines from stdin: away takes the people out of range, and back returns them."`

	Replay string  `type:"path" placeholder:"FILE" help:"Serve a recording, or meshtastic-mcp's packets.jsonl, as the base radio."`
	Speed  float64 `default:"1" help:"With --replay, how many times faster to play it."`
}

// simEvent is a line of --json.
type simEvent struct {
	Event string `json:"event"`
	*simRadio
	*sim.Text
}

type simRadio struct {
	Role string `json:"role"`
	radio.Contact
	URL string `json:"url"`
}

func (c *simCommand) print(event simEvent, format string, args ...any) {
	if c.JSON {
		_ = json.NewEncoder(os.Stdout).Encode(event)
	} else {
		fmt.Printf(format+"\n", args...)
	}
}

func (c *simMeshCommand) Run(ctx context.Context, parent *simCommand) error {
	if c.Replay != "" {
		return c.replay(ctx, parent)
	}
	if c.Speed != 1 {
		return errors.New("--speed needs --replay FILE")
	}
	preset, err := sim.PresetNamed(c.Preset)
	if err != nil {
		return err
	}
	// The mesh must not wait for a slow terminal.
	sent := make(chan sim.Text, 4096)
	mesh, err := sim.New(sim.Options{
		Radio: c.Radio, Firmware: c.Firmware, Seed: c.Seed, People: c.People, Nodes: c.Nodes, Conditions: preset.Conditions,
		OnSent: func(text sim.Text) {
			select {
			case sent <- text:
			default:
			}
		},
	})
	if err != nil {
		return err
	}
	defer mesh.Close()
	radios, err := c.listen(mesh.Base, mesh.People...)
	if err != nil {
		return err
	}
	for _, r := range radios {
		parent.print(simEvent{Event: "radio", simRadio: r}, "%-6s  %s  %s", r.Role, r.ID, r.URL)
	}
	if c.Walk {
		go walk(mesh.People, parent)
	}
	base, person := radios[0], radios[1]
	parent.print(simEvent{Event: "ready"}, `
This mesh is simulated: %s.

Give the gateway these settings:
  url: %s
  allowed_nodes: ["%s"]

Then write to it as the person:
  radio-dm-gateway sim chat %s '%s'

Each text that a radio is given appears below. Ctrl-C stops the mesh.`, preset.About, base.URL, person.ID, person.URL, base.ID)
	for {
		select {
		case text := <-sent:
			parent.print(simEvent{Event: "sent", Text: &text}, "%s > %s: %s", text.From, text.To, chat.Indent(text.Text))
		case <-ctx.Done():
			return nil
		}
	}
}

func walk(people []*sim.Node, parent *simCommand) {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		where := strings.ToLower(strings.TrimSpace(lines.Text()))
		if where != "away" && where != "back" {
			fmt.Fprintln(os.Stderr, "Type away or back.")
			continue
		}
		for _, person := range people {
			person.SetAway(where == "away")
		}
		parent.print(simEvent{Event: where}, "The people are %s.", where)
	}
}

func (c *simMeshCommand) listen(base *sim.Node, people ...*sim.Node) (radios []*simRadio, err error) {
	for _, node := range append([]*sim.Node{base}, people...) {
		r, listen := &simRadio{Role: "person", Contact: node.Contact}, node.Listen
		if node == base {
			r.Role = "base"
			if c.PTY {
				listen = node.ListenSerial
			}
		}
		if r.URL, err = listen(); err != nil {
			return nil, err
		}
		radios = append(radios, r)
	}
	return radios, nil
}

type simChatCommand struct {
	URL  string `arg:"" help:"The radio to type from."`
	Node string `arg:"" help:"The node to write to."`
}

func (c *simChatCommand) Run(ctx context.Context, parent *simCommand) error {
	endpoint, err := link.ParseURL(c.URL, settings.Drivers)
	if err != nil {
		return err
	}
	peer, err := endpoint.Driver.ParseContact(c.Node)
	if err != nil {
		return err
	}
	person := chat.Chat{
		Radio: endpoint, Dial: link.Dial, Peer: peer,
		Received: func(from radio.NodeID, text string) {
			parent.print(simEvent{Event: "received", Text: &sim.Text{From: from, Text: text}}, "%s: %s", from, chat.Indent(text))
		},
		Note: func(sentence string) { fmt.Fprintln(os.Stderr, sentence) },
	}
	return person.Run(ctx, os.Stdin)
}
