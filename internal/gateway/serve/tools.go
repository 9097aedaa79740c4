package serve

import (
	"context"
	"errors"
	"time"

	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/gateway/tools"
	"radio-dm-gateway/plugindata"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

const (
	// folderPatience outlasts a connect, during which a gateway holds its folder and has no socket.
	folderPatience = 50 * time.Second
	folderRetry    = 100 * time.Millisecond
)

func (s *server) callTool(ctx context.Context, call rpc.ToolCall) (func() (rpc.ToolResult, error), error) {
	running := s.session.Load().running()
	return func() (rpc.ToolResult, error) {
		switch {
		case running != nil:
			return running.Tools.Call(call), nil
		case call.DataDir != "":
			return s.callElsewhere(ctx, call), nil
		}
		return tools.Failure(errors.New("the gateway is not connected to its radio")), nil
	}, nil
}

// callElsewhere passes a call to the gateway that serves its folder. With none, a notice is left there for the next.
func (s *server) callElsewhere(ctx context.Context, call rpc.ToolCall) rpc.ToolResult {
	canBeLeft := call.Name == tools.SendName && call.Settings != nil
	for start := time.Now(); canBeLeft && ctx.Err() == nil && !control.Answers(ctx, call.DataDir); time.Sleep(folderRetry) {
		result, err := s.callOffline(call)
		if err == nil {
			return result
		}
		if _, held := errors.AsType[*plugindata.HeldError](err); !held || time.Since(start) > folderPatience {
			return tools.Failure(err)
		}
	}
	return tools.CallIn(ctx, call.DataDir, call)
}

func (s *server) callOffline(call rpc.ToolCall) (rpc.ToolResult, error) {
	read, err := settings.Read(call.Settings, s.system.Getenv)
	if err != nil {
		return rpc.ToolResult{}, err
	}
	offline, err := gateway.Offline("serve", call.DataDir, read, s.system.Log)
	if err != nil {
		return rpc.ToolResult{}, err
	}
	defer offline.Close()
	result := tools.Box{Gateway: offline.Service, Settings: read}.Call(call)
	// A running gateway would still hold it in memory. This one is about to end.
	if faults := offline.Rules.Faults(); !result.IsError && len(faults) > 0 && faults[0].Severity == radio.Fault {
		return rpc.ToolResult{}, errors.New(faults[0].Problem)
	}
	return result, nil
}
