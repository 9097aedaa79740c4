package serve

import (
	"context"
	"errors"

	"radio-dm-gateway/internal/tools"
	"radio-dm-gateway/rpc"
)

func (s *server) callTool(ctx context.Context, call rpc.ToolCall) (func() (rpc.ToolResult, error), error) {
	running := s.session.Load().running()
	return func() (rpc.ToolResult, error) {
		switch {
		case running != nil:
			return running.Tools.Call(call), nil
		case call.DataDir != "":
			return tools.CallIn(ctx, call.DataDir, call), nil
		}
		return tools.Failure(errors.New("the gateway is not connected to its radio")), nil
	}, nil
}
