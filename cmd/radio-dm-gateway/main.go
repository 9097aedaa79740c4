// Command radio-dm-gateway connects an AI agent's host to a LoRa mesh radio.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

// version is set for a release with -ldflags "-X main.version=…".
var version = "0.1.0"

const description = `Reach your own AI agent by direct message over a LoRa mesh radio.

Examples:

  radio-dm-gateway demo                     try it with no radio and no agent
  radio-dm-gateway setup                    from a radio to its first message
  radio-dm-gateway doctor                   find out why there is no answer
  radio-dm-gateway nodes                    see who may talk to the agent
  radio-dm-gateway nodes trust '!aabbccdd'  let a node in

Each command is also "hermes radio-dm-gateway <command>" or "openclaw radio-dm-gateway <command>".`

type commandLine struct {
	Version kong.VersionFlag `help:"Print the version."`

	Setup   setupCommand   `cmd:"" help:"Find the radio, write the settings and let your node in."`
	Pair    pairCommand    `cmd:"" help:"Let a node in by a code that it sends."`
	Doctor  doctorCommand  `cmd:"" help:"Say what is wrong, and how to mend it."`
	Status  statusCommand  `cmd:"" help:"Show what needs you, the link, the budget and the nodes."`
	History historyCommand `cmd:"" help:"Show what became of each message, and how well the link delivers."`
	Pause   pauseCommand   `cmd:"" help:"Lend the radio to the phone app for a while."`
	Advert  advertCommand  `cmd:"" help:"Announce the radio, and print its contact link."`
	Record  recordCommand  `cmd:"" help:"Save what the radio hears, without secrets, for a bug report."`
	Demo    demoCommand    `cmd:"" help:"Try the gateway on a simulated mesh, with a stand-in for the agent."`
	Nodes   nodesCommand   `cmd:"" help:"List, trust or forget nodes."`
	Page    pageCommand    `cmd:"" help:"Serve a live, read-only status page on loopback."`
	MCP     mcpCommand     `cmd:"" name:"mcp" help:"Offer the radio's tools to an MCP client, on stdin and stdout."`
	Serve   serveCommand   `cmd:"" help:"Run the gateway for an agent's host."`
	Sim     simCommand     `cmd:"" help:"Simulate a mesh, for a real host or client."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	command := kong.Parse(&commandLine{},
		kong.Name("radio-dm-gateway"),
		kong.Description(description),
		kong.Vars{"version": "radio-dm-gateway " + version},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	command.FatalIfErrorf(command.Run())
}
