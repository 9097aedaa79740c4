package main

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"radio-dm-gateway/internal/owner/setup"
)

type setupCommand struct {
	folderFlag
	URL       string        `help:"The radio: serial:///dev/ttyUSB0, tcp://192.168.1.20 or ble://NAME, with meshcore+ before it for MeshCore."`
	MDNS      bool          `name:"mdns" help:"Also search the local network for Meshtastic radios."`
	Bluetooth bool          `help:"Also listen for Bluetooth radios (Linux)."`
	Allow     []string      `placeholder:"ID" help:"Add these nodes to allowed_nodes. Where nobody is allowed, setup pairs by code."`
	Pair      bool          `help:"Show a pairing code even if a node is allowed already."`
	Delivery  *string       `enum:"confirmed,timed" placeholder:"MODE" help:"confirmed (recommended; uses more airtime) or timed."`
	Approvals *bool         `negatable:"" help:"Have the host ask before dangerous commands, in up to 3 parts, and wait long enough for a radio."`
	Notices   *bool         `negatable:"" help:"Let the agent write to the allowed nodes unasked."`
	Position  *bool         `negatable:"" help:"Tell the agent, and so its model's provider, where you are."`
	Share     string        `placeholder:"ADDRESS" help:"Let apps use the radio too: 127.0.0.1:4404 for this machine, 0.0.0.0:4404 for the local network, or off."`
	Yes       bool          `short:"y" help:"Ask nothing: confirmed delivery, approvals in up to 3 parts, notices, and the rest as it is."`
	Wait      time.Duration `default:"10m" help:"How long to wait for the first message; 0 for not at all."`
	Offline   bool          `help:"Save the settings without opening the radio."`
}

func (*setupCommand) Help() string {
	return `It opens only the radio that you choose, changes only its own lines of the host's configuration, and ends by waiting for your first direct message. Flags answer every question.

Examples:

  radio-dm-gateway setup
  radio-dm-gateway setup --url serial:///dev/ttyUSB0 --yes
  radio-dm-gateway setup --url tcp://192.168.1.20 --allow '!aabbccdd' --yes --wait 0`
}

func (c *setupCommand) Validate() error {
	if c.Wait < 0 {
		return errors.New("--wait cannot be negative")
	}
	return nil
}

func (c *setupCommand) Run(ctx context.Context) error {
	p, err := c.place()
	if err != nil {
		return err
	}
	machine := setup.Machine{
		Install: p.install, DataDir: p.dir, System: ownSystem(), Console: p.console(),
		Ports: setup.SerialPorts, Browse: setup.Browse, Terminal: terminal(), ScanTime: 5 * time.Second,
	}
	answers := setup.Answers{
		URL: c.URL, MDNS: c.MDNS, Bluetooth: c.Bluetooth, Allow: c.Allow, Pair: c.Pair, Approvals: c.Approvals, Notices: c.Notices,
		Position: c.Position, Share: c.Share, Yes: c.Yes, Wait: c.Wait, Offline: c.Offline,
	}
	if c.Delivery != nil {
		answers.Confirmed = new(*c.Delivery == "confirmed")
	}
	return p.forTerminal(setup.Run(ctx, machine, answers))
}

// terminal is nil where nobody can be asked.
func terminal() io.Reader {
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return os.Stdin
	}
	return nil
}
