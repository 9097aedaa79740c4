package serve

import (
	"context"
	"errors"
	"time"

	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/gateway/tools"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/plugindata"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

const (
	// folderTimeout outlasts a connect, during which a gateway holds its folder and has no socket.
	folderTimeout = 50 * time.Second
	folderRetry   = 100 * time.Millisecond
)

func (s *server) callTool(ctx context.Context, call rpc.ToolCall) (func() (rpc.ToolResult, error), error) {
	running := s.session.Load().running()
	return func() (rpc.ToolResult, error) {
		switch {
		case running != nil:
			return running.Tools.Call(ctx, call), nil
		case call.DataDir != "":
			return s.callElsewhere(ctx, call), nil
		}
		return tools.Failure(errors.New("the gateway is not connected to its radio")), nil
	}, nil
}

// callElsewhere passes a call to the gateway that serves its folder. With none, a notice is left there for the next.
func (s *server) callElsewhere(ctx context.Context, call rpc.ToolCall) rpc.ToolResult {
	request := owner.Request{
		DataDir: call.DataDir, Command: "serve", System: s.system,
		Settings: func() (settings.Settings, error) { return settings.Read(call.Settings, s.system.Getenv) },
	}
	if call.Name == tools.SendName && call.Settings != nil {
		request.Fallback = owner.TakeFolder
	}
	session, err := owner.Open(ctx, request)
	for start := time.Now(); errors.As(err, new(*plugindata.HeldError)) && ctx.Err() == nil && time.Since(start) < folderTimeout; {
		time.Sleep(folderRetry)
		session, err = owner.Open(ctx, request)
	}
	if err != nil {
		return tools.Failure(err)
	}
	defer session.Close(ctx)
	result := session.CallTool(ctx, call)
	// A running gateway would still hold an unsaved notice in memory. This one is about to end.
	if session.Own() && !result.IsError {
		if now, _ := session.Inspect(ctx); len(now.Faults) > 0 && now.Faults[0].Severity == radio.Fault {
			return tools.Failure(errors.New(now.Faults[0].Problem))
		}
	}
	return result
}
