// Package mcpserver offers the tools to an MCP client.
package mcpserver

import (
	"context"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"radio-dm-gateway/internal/gateway/tools"
	"radio-dm-gateway/rpc"
)

// Caller runs a tool on some gateway. Its context ends if the client cancels the call.
type Caller func(context.Context, rpc.ToolCall) rpc.ToolResult

// Serve answers one client until pipe or ctx ends. Input that is not JSON-RPC ends it with an error.
func Serve(ctx context.Context, pipe io.ReadWriteCloser, version string, call Caller) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "radio-dm-gateway", Version: version},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	for _, tool := range tools.All() {
		server.AddTool(&mcp.Tool{
			Name: tool.Name, Title: tool.Title, Description: tool.Description, InputSchema: tool.InputSchema(),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: tool.ReadOnly, IdempotentHint: tool.ReadOnly, DestructiveHint: new(false)},
		}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			result := call(ctx, rpc.ToolCall{Name: tool.Name, Arguments: request.Params.Arguments})
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: result.IsError}, nil
		})
	}
	// Run alone would outlast ctx while a call, or a client that has stopped reading, held it.
	ended := make(chan error, 1)
	go func() {
		ended <- server.Run(context.WithoutCancel(ctx), &mcp.IOTransport{Reader: io.NopCloser(pipe), Writer: pipe})
	}()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}
