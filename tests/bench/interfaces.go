package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	commandLimit = 100 * time.Millisecond
	toolLimit    = 50 * time.Millisecond
)

//go:embed browser.py
var browser string

// commands times each from launch to exit, with the settings in a Hermes home.
func (b *bench) commands(ctx context.Context, c *conversation, all *timings) error {
	home := c.dir + "-hermes"
	config, err := json.Marshal(map[string]any{
		"plugins":   map[string]any{"enabled": []string{"radio-dm-gateway"}},
		"platforms": map[string]any{"radio-dm-gateway": map[string]any{"extra": c.settings}},
	})
	if err := errors.Join(err, os.Mkdir(home, 0o700), os.WriteFile(filepath.Join(home, "config.yaml"), config, 0o600)); err != nil {
		return err
	}
	for _, arguments := range [][]string{{"status"}, {"doctor"}, {"nodes"}, {"nodes", "trust", fmt.Sprintf("!%08x", firstSender)}} {
		err = errors.Join(err, all.repeat("command "+strings.Join(arguments, " "), commandLimit, calls, func() error {
			command := exec.CommandContext(ctx, b.binary, append(arguments, "--data-dir", c.dir)...)
			command.Env = []string{"HERMES_HOME=" + home}
			if printed, err := command.CombinedOutput(); err != nil {
				return fmt.Errorf("%w: %.1000s", err, printed)
			}
			return nil
		}))
	}
	return err
}

// tools times each from the official Go client, through `mcp` and the control socket.
func (b *bench) tools(ctx context.Context, c *conversation, all *timings) error {
	server := &mcp.CommandTransport{Command: exec.CommandContext(ctx, b.binary, "mcp", "--data-dir", c.dir)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, server, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	for _, tool := range []struct {
		name      string
		arguments map[string]any
		times     int
	}{
		{"radio_status", nil, calls},
		{"radio_nodes", map[string]any{"limit": 200, "search": "stranger"}, calls},
		{"radio_packets", map[string]any{"limit": 200}, calls},
		{"radio_digest", map[string]any{"limit": 200}, calls},
		// Past what a node keeps, a refusal would be no measure of a send.
		{"radio_send", map[string]any{"node": c.settings["notify_nodes"], "text": "Tea at six"}, keptEach},
	} {
		err = errors.Join(err, all.repeat("MCP "+tool.name, toolLimit, tool.times, func() error {
			result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool.name, Arguments: tool.arguments})
			if err != nil {
				return err
			}
			var page struct{ Items []json.RawMessage }
			text := result.Content[0].(*mcp.TextContent).Text
			if limit, paged := tool.arguments["limit"]; result.IsError || paged && (json.Unmarshal([]byte(text), &page) != nil || len(page.Items) != limit) {
				return fmt.Errorf("it gave %.200s", text)
			}
			return nil
		}))
	}
	return err
}

// page has a browser time the status page.
func (b *bench) page(ctx context.Context, c *conversation, all *timings) error {
	server := exec.CommandContext(ctx, b.binary, "page", "--data-dir", c.dir)
	address, err := server.StdoutPipe()
	if err := errors.Join(err, server.Start()); err != nil {
		return err
	}
	defer func() { _ = server.Process.Kill(); _ = server.Wait() }()
	client := exec.CommandContext(ctx, b.python, "-c", browser)
	client.Stdin, client.Stderr = address, os.Stderr
	printed, err := client.Output()
	if used, err := usageOf(server.Process.Pid); err == nil {
		all.add("page, the server's processor time for all of that", 0, used.cpu)
	}
	var measures []struct {
		Name    string
		Seconds []float64
	}
	if err := errors.Join(err, json.Unmarshal(printed, &measures)); err != nil {
		return fmt.Errorf("the browser: %w", err)
	}
	for _, measure := range measures {
		for _, seconds := range measure.Seconds {
			all.add("page, "+measure.Name, 0, time.Duration(seconds*float64(time.Second)))
		}
	}
	return nil
}
