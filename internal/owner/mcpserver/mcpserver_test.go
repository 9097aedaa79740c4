package mcpserver_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"radio-dm-gateway/internal/owner/mcpserver"
	"radio-dm-gateway/rpc"
)

func echo(_ context.Context, call rpc.ToolCall) rpc.ToolResult {
	return rpc.ToolResult{Text: call.Name + call.DataDir + string(call.Arguments), IsError: call.Name == "radio_send"}
}

// client writes raw lines.
type client struct {
	*testing.T
	pipe    net.Conn
	answers *bufio.Reader
	ended   chan error
}

func start(t *testing.T, call mcpserver.Caller) client {
	near, far := net.Pipe()
	c := client{t, near, bufio.NewReader(near), make(chan error, 1)}
	go func() { c.ended <- mcpserver.Serve(t.Context(), far, "1.2.3", call) }()
	t.Cleanup(func() { near.Close() })
	return c
}

// initialized runs test on an open session. An answer that never comes is a deadlock, which fails at once.
func initialized(t *testing.T, version string, call mcpserver.Caller, test func(client)) {
	synctest.Test(t, func(t *testing.T) {
		c := start(t, call)
		c.expect(request(0, "initialize", `{"protocolVersion":"`+version+`"}`), `"protocolVersion":"`+version+`"`)
		c.write(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		test(c)
	})
}

func request(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, id, method, params)
}

func (c client) write(line string) { fmt.Fprintln(c.pipe, line) }

func (c client) expect(line, want string) {
	c.Helper()
	c.write(line)
	if answer, err := c.answers.ReadString('\n'); !strings.Contains(answer, want) {
		c.Fatalf("%.80s got %s, %v", line, answer, err)
	}
}

func TestTheOfficialGoClient(t *testing.T) {
	pipe := start(t, echo).pipe
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: pipe, Writer: pipe}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	if opened := session.InitializeResult(); opened.ProtocolVersion != "2026-07-28" || opened.ServerInfo.Version != "1.2.3" {
		t.Errorf("%+v", opened)
	}
	listed, err := session.ListTools(t.Context(), nil)
	if err != nil || len(listed.Tools) != 8 {
		t.Fatal(listed, err)
	}
	for _, tool := range listed.Tools {
		sends := tool.Name == "radio_send"
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool.Name, Arguments: map[string]int{"limit": 1}})
		if err != nil || result.IsError != sends || result.Content[0].(*mcp.TextContent).Text != tool.Name+`{"limit":1}` {
			t.Errorf("%s: %+v, %v", tool.Name, result, err)
		}
		if tool.Annotations.ReadOnlyHint == (sends || tool.Name == "radio_checkin" || tool.Name == "radio_waypoint") {
			t.Errorf("%s has the wrong hint", tool.Name)
		}
	}
}

func TestOnlyTheToolsCanBeReached(t *testing.T) {
	initialized(t, "2024-11-05", echo, func(c client) {
		c.expect(request(1, "tools/call", `{"name":"trust"}`), "-32602")
		c.expect(request(2, "trust", `{"node":"!aabbccdd"}`), "-32601")
		c.expect(request(3, "tools/call", `{"name":"radio_status","data_dir":"elsewhere"}`), `"text":"radio_status"`)
	})
}

func TestASlowCallHoldsUpNoPingAndCanBeCancelled(t *testing.T) {
	cancelled := make(chan bool, 1)
	slow := func(ctx context.Context, _ rpc.ToolCall) rpc.ToolResult {
		<-ctx.Done()
		cancelled <- true
		return rpc.ToolResult{}
	}
	initialized(t, "2025-11-25", slow, func(c client) {
		c.write(request(1, "tools/call", `{"name":"radio_send"}`))
		c.expect(request(2, "ping", `{}`), `"id":2,"result":{}`)
		c.write(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
		if synctest.Wait(); len(cancelled) == 0 {
			c.Error("the call's context has not ended")
		}
	})
}

func TestAnUnknownVersionIsNotServed(t *testing.T) {
	c := start(t, echo)
	const meta = `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2099-01-01","io.modelcontextprotocol/clientCapabilities":{}}}`
	c.expect(request(1, "tools/list", meta), "unsupported protocol version")
	c.expect(request(2, "initialize", `{"protocolVersion":"2099-01-01"}`), `"protocolVersion":"2025-11-25"`)
}

func TestABatchIsAnsweredInTheVersionThatHasThem(t *testing.T) {
	initialized(t, "2025-03-26", echo, func(c client) {
		c.expect("["+request(1, "ping", `{}`)+","+request(2, "ping", `{}`)+"]", `"id":1,"result":{}},{"jsonrpc":"2.0","id":2,"result":{}}]`)
	})
}

func TestOnlyABadLineIsAFailure(t *testing.T) {
	initialized(t, "2025-11-25", echo, func(c client) {
		c.pipe.Close()
		if err := <-c.ended; err != nil {
			c.Error(err)
		}
	})
	initialized(t, "2025-11-25", echo, func(c client) {
		c.write("nonsense")
		if err := <-c.ended; err == nil || !strings.Contains(err.Error(), "invalid character") {
			c.Error(err)
		}
	})
}
