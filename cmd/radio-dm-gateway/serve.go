package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/serve"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/rpc"
)

type serveCommand struct{}

func (*serveCommand) Help() string {
	return `An agent's host spawns this. It speaks JSON-RPC on stdin and stdout (docs/protocol.md), logs to stderr, and exits when stdin closes. The settings and the data folder come with the host's connect call.`
}

func (*serveCommand) Run(ctx context.Context) error {
	// A host that stops reading, or closes a pipe, must neither hold up the radio nor kill us mid-write.
	signal.Ignore(syscall.SIGPIPE)
	stderr := rpc.NewSpool(os.Stderr)
	defer stderr.Flush()
	serve.Run(ctx, rpc.Pipe(os.Stdin, os.Stdout), gateway.System{
		Getenv:  settings.Getenv,
		Dial:    link.Dial,
		Listen:  control.Listen,
		Version: version,
		Log:     slog.New(slog.NewTextHandler(stderr, nil)),
	})
	return nil
}
