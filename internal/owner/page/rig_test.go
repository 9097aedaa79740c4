package page_test

import (
	"context"
	"encoding/json"
	"flag"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing/synctest"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/internal/owner/overview"
	"radio-dm-gateway/internal/owner/ownertest"
	"radio-dm-gateway/internal/owner/page"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

var views = flag.String("views", "", "a folder for each story's view, which the browser's test then draws")

// rig is a whole gateway on a simulated mesh, in virtual time.
type rig struct {
	*ownertest.Rig
	gateway.NoHost
	running  *gateway.Instance
	command  string
	settings map[string]any
	turns    chan adapter.Message
	// off is the base radio's power, and refuses the host's temper.
	off, refuses atomic.Bool
}

func newRig(base *ownertest.Rig, allowed []*sim.Node) *rig {
	var list []any
	for _, person := range allowed {
		list = append(list, string(person.ID)+"="+person.Key.String())
	}
	r := &rig{Rig: base, command: "serve", turns: make(chan adapter.Message, 64)}
	r.settings = map[string]any{"url": r.URL, "allowed_nodes": list, "delivery": "confirmed"}
	r.System.Getenv = func(string) string { return "" }
	r.System.Dial = func(context.Context, link.Endpoint) (io.ReadWriteCloser, error) {
		if r.off.Load() {
			return nil, link.ErrUnreachable
		}
		return r.Mesh.Base.Connect(), nil
	}
	r.Cleanup(r.stop)
	return r
}

func (r *rig) HandleMessage(_ context.Context, message adapter.Message) (bool, error) {
	if r.refuses.Load() {
		return false, adapter.ErrHostRefused
	}
	r.turns <- message
	return false, nil
}

func (*rig) ReadHeldApproval(_ context.Context, _ radio.NodeID, question string) (string, bool, error) {
	return question, true, nil
}

func (*rig) Answer(context.Context, radio.NodeID, string, string, bool) (bool, error) {
	return true, nil
}

// restart leaves running nil if it fails.
func (r *rig) restart(changes map[string]any) {
	r.stop()
	maps.Copy(r.settings, changes)
	read, err := r.System.ReadSettings(r.settings)
	r.Must(err)
	r.running, _ = gateway.Start(r.Context(), gateway.Options{System: r.System, Command: r.command, DataDir: r.Home.DataDir(), Settings: read, Host: r})
	time.Sleep(5 * time.Second)
}

func (r *rig) stop() {
	if r.running != nil {
		r.running.Close()
		r.running = nil
	}
}

func (r *rig) says(person *sim.Node, text string) {
	person.Say("private " + text)
	time.Sleep(10 * time.Second)
}

func (r *rig) asks(person *sim.Node, text string) adapter.Message {
	r.Helper()
	person.Say("private " + text)
	select {
	case turn := <-r.turns:
		time.Sleep(4 * time.Second)
		return turn
	case <-time.After(5 * time.Minute):
		r.Fatalf("the agent never got %q", text)
		return adapter.Message{}
	}
}

func (r *rig) answer(turn adapter.Message, parts int) {
	<-r.running.Rules.Send(turn.Node, turn.Turn, strings.Repeat("private words ", 12*parts))
	r.running.Rules.EndTurn(turn.Node, turn.Turn, false)
}

func (r *rig) askApproval(turn adapter.Message, command string) {
	<-r.running.Rules.AskApproval(adapter.Approval{Node: turn.Node, Turn: turn.Turn, Question: command, Command: command, ExpiresIn: 5 * time.Minute})
}

func (r *rig) unplug() {
	r.off.Store(true)
	r.Mesh.Base.DropClient()
	time.Sleep(5 * time.Second)
}

// look is what the page and the status command are given.
func (r *rig) look() overview.Overview {
	synctest.Wait()
	watcher := overview.NewWatcher(r.Home.DataDir())
	if r.running == nil {
		return watcher.With(nil, control.ErrNoGateway)
	}
	near, far := net.Pipe()
	session, server := rpc.Open(near, nil, r.System.Log), rpc.Open(far, r.running.Methods(), r.System.Log)
	defer server.Close()
	defer session.Close()
	now, err := control.Inspect.Call(r.Context(), session, rpc.Empty{})
	r.Must(err)
	return watcher.With(&now, nil)
}

// show returns the view as JSON, and saves it with the words that a browser must show.
func (r *rig) show(wanted map[string][]string) string {
	view := page.NewView(r.look())
	encoded, err := json.Marshal(map[string]any{"view": view, "wanted": wanted})
	r.Must(err)
	if *views != "" {
		r.Must(os.WriteFile(filepath.Join(*views, filepath.Base(r.Name())+".json"), encoded, 0o600))
	}
	encoded, _ = json.Marshal(view)
	return string(encoded)
}

// nextDay prints the history from the files as they stand now, which is what a kill would leave.
func (r *rig) nextDay() string {
	synctest.Wait()
	left := r.TempDir()
	r.Must(os.CopyFS(filepath.Join(left, "history"), os.DirFS(filepath.Join(r.Home.DataDir(), "history"))))
	r.stop()
	r.Mesh.Close()
	time.Sleep(20 * time.Hour)
	since, err := history.ParseSince("2 days", time.Now())
	r.Must(err)
	report, err := history.NewReader(left).Read(history.Query{Since: since})
	r.Must(err)
	var screen strings.Builder
	overview.PrintHistory(owner.Console{Out: &screen, Program: "radio-dm-gateway"}, report, false)
	return screen.String()
}
