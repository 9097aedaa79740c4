// Command radio-dm-gateway connects an AI agent's host to a LoRa mesh radio.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commandLine struct {
	Sim simCommand `cmd:"" help:"Simulate a mesh, for a real host or client."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	command := kong.Parse(&commandLine{},
		kong.Name("radio-dm-gateway"),
		kong.Description("Reach your own AI agent by direct message over a LoRa mesh radio."),
		kong.BindTo(ctx, (*context.Context)(nil)),
	)
	command.FatalIfErrorf(command.Run())
}
