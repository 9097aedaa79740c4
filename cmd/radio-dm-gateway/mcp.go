package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/gateway/tools"
	"radio-dm-gateway/internal/owner/mcpserver"
	"radio-dm-gateway/rpc"
)

type mcpCommand struct {
	folderFlag
	URL string `placeholder:"URL" help:"Open this radio, and take the other settings from MESHTASTIC_ variables."`
}

func (*mcpCommand) Help() string {
	return `An MCP client spawns this and speaks to it on stdin and stdout. It uses the gateway that is running or, with --url, runs one of its own, which has no agent to answer a message.

Examples:

  radio-dm-gateway mcp
  radio-dm-gateway mcp --url tcp://192.168.1.20`
}

func (c *mcpCommand) Run(ctx context.Context) error {
	here, err := c.place()
	if err != nil {
		return err
	}
	// A client that does not read the log must not hold up the radio.
	signal.Ignore(syscall.SIGPIPE)
	stderr := rpc.NewSpool(os.Stderr)
	defer stderr.Flush()
	log := slog.New(slog.NewTextHandler(stderr, nil))
	call := func(ctx context.Context, call rpc.ToolCall) rpc.ToolResult { return tools.CallIn(ctx, here.dir, call) }
	if c.URL != "" {
		own, err := c.startGateway(ctx, here.dir, log)
		if err != nil {
			return here.plainly(err)
		}
		defer own.Close()
		call = func(_ context.Context, call rpc.ToolCall) rpc.ToolResult { return own.Tools.Call(call) }
	}
	mcpserver.Serve(ctx, rpc.Pipe(os.Stdin, os.Stdout), version, call, log)
	return nil
}

func (c *mcpCommand) startGateway(ctx context.Context, dir string, log *slog.Logger) (*gateway.Instance, error) {
	system := ownSystem()
	system.Getenv, system.Log = settings.Getenv, log
	read, err := system.ReadSettings(map[string]any{"url": c.URL})
	if err != nil {
		return nil, err
	}
	return gateway.Start(ctx, gateway.Options{System: system, Command: "mcp", DataDir: dir, Settings: read})
}
