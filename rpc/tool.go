package rpc

import (
	"context"
	"encoding/json"
)

// MethodCallTool is the host's call that runs one of the agent's tools.
const MethodCallTool = "call_tool"

// ToolCall names a tool of docs/tools.md.
type ToolCall struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Platform is the chat platform on which the agent was asked, such as
	// "telegram". It is empty at the machine itself and in a scheduled job.
	Platform string `json:"platform,omitempty"`
	// DataDir lets a gateway that is not connected pass the call to the one that serves this folder.
	DataDir string `json:"data_dir,omitempty"`
	// Settings, as for Connect, let it leave a notice in that folder if no gateway serves it.
	Settings map[string]any `json:"settings,omitzero"`
}

// ToolResult is for the agent, as it stands.
type ToolResult struct {
	// Text is one JSON object. If IsError, its only field is "error".
	Text    string `json:"text"`
	IsError bool   `json:"is_error"`
}

// CallTool runs one of the agent's tools.
func (c *Client) CallTool(ctx context.Context, params ToolCall) (ToolResult, error) {
	return Call[ToolResult](ctx, c.conn, MethodCallTool, params)
}
