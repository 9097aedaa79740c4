package mcpserver_test

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"radio-dm-gateway/internal/owner/mcpserver"
	"radio-dm-gateway/rpc"
)

func start(t *testing.T) net.Conn {
	near, far := net.Pipe()
	echo := func(_ context.Context, call rpc.ToolCall) rpc.ToolResult {
		return rpc.ToolResult{Text: call.Name + call.DataDir + string(call.Arguments), IsError: call.Name == "radio_send"}
	}
	go mcpserver.Serve(t.Context(), far, "1.2.3", echo, slog.New(slog.DiscardHandler))
	t.Cleanup(func() { near.Close() })
	return near
}

func TestTheOfficialGoClient(t *testing.T) {
	pipe := start(t)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: pipe, Writer: pipe}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if opened := session.InitializeResult(); opened.ProtocolVersion != "2026-07-28" || opened.ServerInfo.Version != "1.2.3" {
		t.Errorf("%+v", opened)
	}
	listed, err := session.ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != 5 {
		t.Fatal(listed, err)
	}
	for _, tool := range listed.Tools {
		sends := tool.Name == "radio_send"
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool.Name, Arguments: map[string]int{"limit": 1}})
		if err != nil || result.IsError != sends || result.Content[0].(*mcp.TextContent).Text != tool.Name+`{"limit":1}` {
			t.Errorf("%s: %+v, %v", tool.Name, result, err)
		}
		if tool.Annotations.ReadOnlyHint == sends {
			t.Errorf("%s has the wrong hint", tool.Name)
		}
	}
}

func TestOneSessionOutlivesEachBadLine(t *testing.T) {
	pipe := start(t)
	answers := bufio.NewReader(pipe)
	call := func(method, params string) string {
		return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
	}
	for _, step := range [][2]string{
		{call("initialize", `{"protocolVersion":"2024-11-05"}`), `"protocolVersion":"2024-11-05"`},
		{call("initialize", `{"protocolVersion":"1999-01-01"}`), `"protocolVersion":"2025-11-25"`},
		{`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\nnonsense", "-32700"},
		{call("tools/call", `{"name":"`+strings.Repeat("x", rpc.MaxLine)+`"}`), "-32600"},
		{call("tools/call", `{"name":"trust"}`), "-32602"},
		{call("trust", `{"node":"!aabbccdd"}`), "-32601"},
		{call("tools/call", `{"name":"radio_status","data_dir":"elsewhere"}`), `"text":"radio_status"`},
		{call("ping", `{}`), `"result":{}`},
	} {
		fmt.Fprintln(pipe, step[0])
		if answer, err := answers.ReadString('\n'); !strings.Contains(answer, step[1]) {
			t.Fatalf("%.80s got %s, %v", step[0], answer, err)
		}
	}
}
