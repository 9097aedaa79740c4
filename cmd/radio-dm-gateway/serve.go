package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/serve"
	"radio-dm-gateway/rpc"
)

type serveCommand struct{}

func (*serveCommand) Help() string {
	return `An agent's host spawns this. It speaks JSON-RPC on stdin and stdout (docs/protocol.md), logs to stderr, and exits when stdin closes. The settings and the data folder come with the host's connect call.`
}

func (*serveCommand) Run(ctx context.Context) error {
	system, flush := stdioSystem()
	defer flush()
	serve.Run(ctx, rpc.Pipe(os.Stdin, os.Stdout), system)
	return nil
}

// stdioSystem is for a command that another program spawns. If that stops
// reading, or closes a pipe, it must neither hold up the radio nor kill us mid-write.
func stdioSystem() (_ gateway.System, flush func()) {
	signal.Ignore(syscall.SIGPIPE)
	stderr := rpc.NewSpool(os.Stderr)
	return newSystem(slog.NewTextHandler(stderr, nil)), stderr.Flush
}
