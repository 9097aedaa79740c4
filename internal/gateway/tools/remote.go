package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/rpc"
)

// patience allows for a notice being saved to a slow card.
const patience = 20 * time.Second

// Method answers call_tool on the control socket.
func (b Box) Method() rpc.Method {
	return rpc.Slow(func(_ context.Context, call rpc.ToolCall) (rpc.ToolResult, error) { return b.Call(call), nil })
}

// CallIn runs a tool on the gateway that serves dir. It dials for each call, so
// that gateway may start and stop at any time.
func CallIn(ctx context.Context, dir string, call rpc.ToolCall) rpc.ToolResult {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := control.Dial(ctx, dir)
	if err != nil {
		return Failure(err)
	}
	defer conn.Close()
	result, err := rpc.Call[rpc.ToolResult](ctx, conn, rpc.MethodCallTool, call)
	switch {
	case errors.Is(err, rpc.ErrTooLong):
		return Failure(errors.New("the arguments are longer than 1 MiB"))
	case err != nil:
		return Failure(fmt.Errorf("the gateway gave no result, though the call may have taken effect: %w", err))
	}
	return result
}
