package tools_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"maps"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

const stranger = 0x0badcafe

// rig is a whole gateway on a mesh, in virtual time. Both people are allowed,
// and the first is in notify_nodes.
type rig struct {
	*testing.T
	*gateway.Instance
	mesh    *sim.Mesh
	owner   *sim.Node
	dir     string
	turns   chan string
	sent    []sim.Text
	packets uint32
}

type host struct {
	gateway.NoHost
	turns chan string
}

func (h host) HandleMessage(_ context.Context, m adapter.Message) (bool, error) {
	h.turns <- m.Turn
	return false, nil
}

func withRig(t *testing.T, options sim.Options, extra map[string]any, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, dir: t.TempDir(), turns: make(chan string, 9)}
		options.People, options.OnSent = 2, func(text sim.Text) {
			if text.From == r.mesh.Base.ID {
				r.sent = append(r.sent, text)
			}
		}
		var err error
		if r.mesh, err = sim.New(options); err != nil {
			t.Fatal(err)
		}
		defer r.mesh.Close()
		r.owner = r.mesh.People[0]
		var allowed []any
		for _, person := range r.mesh.People {
			allowed = append(allowed, string(person.ID)+"="+person.Key.String())
		}
		block := map[string]any{"url": "tcp://radio", "allowed_nodes": allowed, "notify_nodes": string(r.owner.ID), "delivery": "confirmed"}
		maps.Copy(block, extra)
		system := gateway.System{
			Getenv: func(string) string { return "" }, Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
			Dial: func(context.Context, link.Endpoint) (io.ReadWriteCloser, error) { return r.mesh.Base.Connect(), nil },
		}
		settings, err := system.ReadSettings(block)
		if err == nil {
			r.Instance, err = gateway.Start(t.Context(), gateway.Options{System: system, DataDir: r.dir, Settings: settings, Host: host{turns: r.turns}})
		}
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		r.wait(time.Minute)
		test(r)
	})
}

func (r *rig) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// result has the fields of every tool's.
type result struct {
	raw        string
	Warning    string
	Total      int
	NextOffset int `json:"next_offset"`
	Items      []map[string]any
}

func (r *rig) try(name, arguments string) rpc.ToolResult {
	return r.Tools.Call(r.Context(), rpc.ToolCall{Name: name, Arguments: json.RawMessage(arguments)})
}

func (r *rig) call(name, arguments string) result {
	r.Helper()
	got := r.try(name, arguments)
	read := result{raw: got.Text}
	if err := json.Unmarshal([]byte(got.Text), &read); err != nil || got.IsError {
		r.Fatalf("%s %s: %s, %v", name, arguments, got.Text, err)
	}
	return read
}

func (r *rig) refuses(name, arguments, why string) {
	r.Helper()
	if got := r.try(name, arguments); !got.IsError || !strings.Contains(got.Text, why) {
		r.Errorf("%s %.80s: %.200s", name, arguments, got.Text)
	}
}

func (r *rig) send(node radio.NodeID, text string) rpc.ToolResult {
	arguments, _ := json.Marshal(map[string]any{"node": node, "text": text})
	return r.try("radio_send", string(arguments))
}

// hear has the stranger broadcast on a channel.
func (r *rig) hear(channel uint32, port wire.Port, payload string) *wire.Packet {
	r.packets++
	packet := &wire.Packet{
		From: stranger, To: wire.Broadcast, Id: r.packets, Channel: channel,
		Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: port, Payload: []byte(payload)}},
	}
	r.inject(packet)
	return packet
}

func (r *rig) inject(packet *wire.Packet) {
	r.mesh.Base.Meshtastic().Inject(packet)
	r.wait(time.Second)
}

func number(id radio.NodeID) uint32 {
	n, _ := strconv.ParseUint(string(id[1:]), 16, 32)
	return uint32(n)
}
