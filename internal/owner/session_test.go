package owner_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/rpc"
)

func TestACancelledToolCallEndsInTheGateway(t *testing.T) {
	dir := t.TempDir()
	listener, err := control.Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	methods, ended := rpc.Methods{}, make(chan struct{})
	control.CallTool.Handle(methods, func(ctx context.Context, _ rpc.ToolCall) (rpc.ToolResult, error) {
		cancel()
		<-ctx.Done()
		close(ended)
		return rpc.ToolResult{}, nil
	})
	go control.Serve(t.Context(), listener, methods, slog.New(slog.DiscardHandler))

	session, err := owner.Open(ctx, owner.Request{DataDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	if result := session.CallTool(ctx, rpc.ToolCall{Name: "radio_send"}); !result.IsError {
		t.Error(result)
	}
	session.Close(ctx)
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Error("the call goes on")
	}
}
