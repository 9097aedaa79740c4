package main

import (
	"context"
	"os"

	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/tools"
	"radio-dm-gateway/internal/owner"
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
	system, flush := stdioSystem()
	defer flush()
	// Each call has a session of its own, so the gateway may start and stop at any time.
	call := func(ctx context.Context, call rpc.ToolCall) rpc.ToolResult {
		session, err := owner.Open(ctx, owner.Request{DataDir: here.dir})
		if err != nil {
			return tools.Failure(err)
		}
		defer session.Close(ctx)
		return session.CallTool(ctx, call)
	}
	if c.URL != "" {
		read, err := system.ReadSettings(map[string]any{"url": c.URL})
		if err != nil {
			return here.forTerminal(err)
		}
		own, err := gateway.Start(ctx, gateway.Options{System: system, Command: "mcp", DataDir: here.dir, Settings: read})
		if err != nil {
			return here.forTerminal(err)
		}
		defer own.Close()
		call = own.Tools.Call
	}
	return mcpserver.Serve(ctx, rpc.Pipe(os.Stdin, os.Stdout), version, call)
}
