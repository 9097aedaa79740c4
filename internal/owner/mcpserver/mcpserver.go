// Package mcpserver offers the tools to an MCP client. MCP on stdio has the
// framing of package rpc. The official SDK is left to the tests, as their client:
// linked in, it would take `serve` past its memory target.
package mcpserver

import (
	"context"
	"io"
	"log/slog"
	"slices"

	"radio-dm-gateway/internal/gateway/tools"
	"radio-dm-gateway/rpc"
)

// revisions differ in nothing that these tools use, except that the first
// opens with server/discover and the others with initialize.
var revisions = []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// Caller runs a tool on some gateway.
type Caller func(context.Context, rpc.ToolCall) rpc.ToolResult

type object = map[string]any

type server struct {
	identity object
	call     Caller
}

// Serve answers one client until pipe or ctx ends. Calls are answered one at a
// time, so a client that closes its end after the last still gets every result.
func Serve(ctx context.Context, pipe io.ReadWriteCloser, version string, call Caller, log *slog.Logger) {
	s := server{object{"name": "radio-dm-gateway", "version": version}, call}
	conn := rpc.Open(pipe, rpc.Methods{
		"initialize":      rpc.Quick(s.initialize),
		"server/discover": rpc.Quick(s.discover),
		"ping":            rpc.Quick(func(context.Context, rpc.Empty) (rpc.Empty, error) { return rpc.Empty{}, nil }),
		"tools/list":      rpc.Quick(s.listTools),
		"tools/call":      rpc.Quick(s.callTool),
	}, log)
	defer conn.Close()
	select {
	case <-conn.Done():
	case <-ctx.Done():
	}
}

func capabilities() object { return object{"tools": object{}} }

func (s server) initialize(_ context.Context, params struct{ ProtocolVersion string }) (object, error) {
	revision := revisions[1]
	if slices.Contains(revisions[1:], params.ProtocolVersion) {
		revision = params.ProtocolVersion
	}
	return object{"protocolVersion": revision, "serverInfo": s.identity, "capabilities": capabilities()}, nil
}

func (s server) discover(context.Context, rpc.Empty) (object, error) {
	return s.listing(object{"supportedVersions": revisions, "capabilities": capabilities()}), nil
}

func (s server) listTools(context.Context, rpc.Empty) (object, error) {
	var list []object
	for _, tool := range tools.All() {
		list = append(list, object{
			"name": tool.Name, "title": tool.Title, "description": tool.Description, "inputSchema": tool.InputSchema(),
			"annotations": object{"readOnlyHint": tool.ReadOnly, "idempotentHint": tool.ReadOnly, "destructiveHint": false},
		})
	}
	return s.listing(object{"tools": list}), nil
}

func (s server) callTool(ctx context.Context, params rpc.ToolCall) (object, error) {
	if !slices.ContainsFunc(tools.All(), func(tool tools.Tool) bool { return tool.Name == params.Name }) {
		return nil, rpc.InvalidParams("there is no tool %.40q", params.Name)
	}
	result := s.call(ctx, rpc.ToolCall{Name: params.Name, Arguments: params.Arguments})
	return s.result(object{"content": []object{{"type": "text", "text": result.Text}}, "isError": result.IsError}), nil
}

// result and listing add the fields that the newest revision requires and the others ignore.
func (s server) result(fields object) object {
	fields["resultType"], fields["_meta"] = "complete", object{"io.modelcontextprotocol/serverInfo": s.identity}
	return fields
}

func (s server) listing(fields object) object {
	fields["ttlMs"], fields["cacheScope"] = 0, "public"
	return s.result(fields)
}
