// Package tools is what an agent may ask of the gateway, whichever its host.
// No tool can broadcast, admit a node or change a setting.
package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/overheard"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/rpc"
)

// radioPlatform is the name of the radio among a host's platforms.
const radioPlatform = "radio-dm-gateway"

// Box runs the tools on one gateway.
type Box struct {
	Gateway   *control.Service
	Overheard *overheard.Log
	Settings  settings.Settings
	DataDir   string
}

// Call runs a tool. Whatever goes wrong is a result, in words that the agent can act on.
func (b Box) Call(ctx context.Context, call rpc.ToolCall) rpc.ToolResult {
	result, err := b.run(ctx, call)
	if err != nil {
		return Failure(err)
	}
	// Marshal also escapes < and >, so no text can close a tag that a host puts around the result.
	text, err := json.Marshal(result)
	if err != nil {
		return Failure(err)
	}
	return rpc.ToolResult{Text: string(text)}
}

// Failure is the result of a call that did nothing.
func Failure(err error) rpc.ToolResult {
	text, _ := json.Marshal(map[string]string{"error": oneLine(err.Error())})
	return rpc.ToolResult{Text: string(text), IsError: true}
}

func (b Box) run(ctx context.Context, call rpc.ToolCall) (any, error) {
	// Hosts offer a plugin's tools in every chat, public ones too, and these tell where the owner is.
	platform := strings.ToLower(call.Platform)
	if platform != "" && platform != radioPlatform && !slices.Contains(b.Settings.ToolPlatforms, platform) {
		return nil, fmt.Errorf("the radio's tools are off for chats on %.40q: the owner can add it to the setting tool_platforms", platform)
	}
	var names []string
	for _, tool := range All() {
		if tool.Name == call.Name {
			given, err := tool.read(call.Arguments)
			if err != nil {
				return nil, err
			}
			return tool.run(b, ctx, given)
		}
		names = append(names, tool.Name)
	}
	return nil, fmt.Errorf("there is no tool %.40q: use %s", call.Name, strings.Join(names, ", "))
}
