package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/plugindata"
	"radio-dm-gateway/rpc"
)

// rig is a host, serve and a mesh, in virtual time.
type rig struct {
	*testing.T
	*rpc.Client
	mesh     *sim.Mesh
	person   *sim.Node
	dir      string
	messages chan rpc.Message
	answers  chan rpc.Answer
	links    chan rpc.Link
	exited   chan struct{}
	// silent makes the next dial reach something that never speaks.
	silent atomic.Bool
	// busy has the host turn the next message away.
	busy atomic.Bool
}

const heldCommand = "rm -r old"

func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		mesh, err := sim.New(sim.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer mesh.Close()
		r := &rig{
			T: t, mesh: mesh, person: mesh.People[0], dir: t.TempDir(), exited: make(chan struct{}),
			messages: make(chan rpc.Message, 9), answers: make(chan rpc.Answer, 9), links: make(chan rpc.Link, 9),
		}
		near, far := net.Pipe()
		go func() {
			defer close(r.exited)
			Run(t.Context(), far, gateway.System{Getenv: func(string) string { return "" }, Dial: r.dial, Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
		}()
		r.Client = rpc.Attach(near, rpc.Host{
			HandleMessage: func(_ *rpc.Client, message rpc.Message) (bool, error) {
				if r.busy.Swap(false) {
					return true, nil
				}
				r.messages <- message
				return false, nil
			},
			ReadHeldApproval: func(rpc.Question) (string, bool) { return heldCommand, true },
			Answer:           func(answer rpc.Answer) bool { r.answers <- answer; return true },
			Link:             func(link rpc.Link) { r.links <- link },
		})
		defer func() { r.Close(); <-r.exited }()
		test(r)
	})
}

func (r *rig) dial(context.Context, link.Endpoint) (io.ReadWriteCloser, error) {
	if r.silent.Swap(false) {
		near, far := net.Pipe()
		go func() { _, _ = io.Copy(io.Discard, far) }()
		return near, nil
	}
	return r.mesh.Base.Connect(), nil
}

func (r *rig) params() rpc.Connect {
	return rpc.Connect{DataDir: r.dir, Settings: map[string]any{"url": "tcp://radio", "allowed_nodes": r.person.ID}}
}

func (r *rig) connect() {
	r.Helper()
	connected, err := r.Connect(r.Context(), r.params())
	if err != nil || connected.Node != string(r.mesh.Base.ID) || connected.Hint == "" {
		r.Fatal(connected, err)
	}
}

// slowConnect returns once a connect is waiting for a radio that will never answer.
func (r *rig) slowConnect() <-chan error {
	r.silent.Store(true)
	result := make(chan error, 1)
	go func() {
		_, err := r.Connect(r.Context(), r.params())
		result <- err
	}()
	synctest.Wait()
	return result
}

func (r *rig) turn(text string) rpc.Message {
	r.Helper()
	time.Sleep(10 * time.Second)
	r.person.Say(text)
	return next(r, r.messages)
}

func (r *rig) ask(turn rpc.Message) (rpc.Asked, error) {
	return r.AskApproval(r.Context(), rpc.AskApproval{Node: turn.Node, Turn: turn.Turn, Question: "q1", Command: heldCommand, Reason: "delete", ExpiresIn: 300})
}

func next[T any](r *rig, from <-chan T) (value T) {
	r.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		r.Fatalf("no %T came", value)
	}
	return value
}

func none[T any](r *rig, from <-chan T) {
	r.Helper()
	select {
	case value := <-from:
		r.Fatalf("got %+v", value)
	case <-time.After(5 * time.Minute):
	}
}

func retryable(err error) bool {
	answer, ok := errors.AsType[*rpc.Error](err)
	return ok && answer.Retryable
}

func TestATurnWithAnApproval(t *testing.T) {
	withRig(t, func(r *rig) {
		r.connect()
		r.busy.Store(true)
		turn := r.turn("tidy up")
		if turn.Node != string(r.person.ID) || turn.Text != "tidy up" || turn.Command {
			r.Fatal(turn)
		}
		if asked, err := r.ask(turn); !asked.Sent {
			r.Fatal(asked, err)
		}
		if question := next(r, r.person.Received()).Text; !strings.HasSuffix(question, heldCommand+" — delete") {
			r.Fatal(question)
		}
		time.Sleep(5 * time.Second)
		r.person.Say("/approve")
		if answer := next(r, r.answers); answer != (rpc.Answer{Node: turn.Node, Question: "q1", Command: heldCommand, Approve: true}) {
			r.Fatal(answer)
		}
		if queued, err := r.Send(r.Context(), rpc.Send{Node: turn.Node, Turn: turn.Turn, Text: "Done."}); queued != (rpc.Queued{Queued: true, Parts: 1}) {
			r.Fatal(queued, err)
		}
		if err := r.EndTurn(r.Context(), rpc.EndTurn{Node: turn.Node, Turn: turn.Turn}); err != nil {
			r.Fatal(err)
		}
		if reply := next(r, r.person.Received()).Text; reply != "Done." {
			r.Fatal(reply)
		}
		if !r.turn("/status").Command {
			r.Fatal("a command came as chat")
		}
	})
}

func TestWhatAHostSaysOfItselfShapesTheGatewaysLines(t *testing.T) {
	withRig(t, func(r *rig) {
		params := r.params()
		params.LacksCommands, params.Program = []string{"undo", "retry", "stop"}, "agent radio"
		if _, err := r.Connect(r.Context(), params); err != nil {
			r.Fatal(err)
		}
		for said, want := range map[string]string{
			"/UNDO 2": "This agent has no /undo.",
			"!retry":  "This agent has no /retry.",
			"/stop":   "Nothing to stop.",
			"/help":   "/more /resend [n] /stop /new /ping /urgent /sos /tell /where /checkin /safe /approve /deny /status /whoami - anything else goes to the agent.",
		} {
			time.Sleep(time.Minute)
			r.person.Say(said)
			if got := next(r, r.person.Received()).Text; got != want {
				r.Errorf("%q got %q", said, got)
			}
		}
		none(r, r.messages)

		params.Settings["allowed_nodes"] = "none"
		if _, err := r.Connect(r.Context(), params); err != nil {
			r.Fatal(err)
		}
		r.person.Say("hello")
		time.Sleep(time.Minute)
		if status, err := r.Status(r.Context()); err != nil || !bytes.Contains(status.JSON, []byte("run: agent radio nodes trust")) {
			r.Fatalf("%s, %v", status.JSON, err)
		}
	})
}

func TestANoticeIsLeftForTheNextGatewayWhenNoneRuns(t *testing.T) {
	withRig(t, func(r *rig) {
		params := r.params()
		params.Settings["allowed_nodes"] = fmt.Sprintf("%s=%s", r.person.ID, r.person.Key)
		notify := func(want string) {
			r.Helper()
			result, err := r.CallTool(r.Context(), rpc.ToolCall{
				Name: "radio_send", Arguments: fmt.Appendf(nil, `{"node":%q,"text":"Tea at six"}`, r.person.ID), DataDir: r.dir, Settings: params.Settings,
			})
			if err != nil || !strings.Contains(result.Text, want) {
				r.Fatal(result, err)
			}
		}
		notify("notify_nodes")
		params.Settings["notify_nodes"] = r.person.ID

		blocked := filepath.Join(r.dir, "replacement.tmp", "full")
		if err := os.MkdirAll(blocked, 0o700); err != nil {
			r.Fatal(err)
		}
		notify("cannot be written")
		_ = os.Remove(blocked)

		connecting, err := plugindata.Open(r.dir, "another", slog.New(slog.DiscardHandler))
		if err != nil {
			r.Fatal(err)
		}
		notify("in use by another")
		time.AfterFunc(30*time.Second, func() { _ = connecting.Close() })
		notify(`"queued":true`)

		time.Sleep(time.Hour)
		if _, err := r.Connect(r.Context(), params); err != nil {
			r.Fatal(err)
		}
		if got := next(r, r.person.Received()).Text; got != "(60 min ago) Tea at six" {
			r.Errorf("got %q", got)
		}
		none(r, r.person.Received())
	})
}

func TestAWithdrawnQuestionCannotBeApproved(t *testing.T) {
	withRig(t, func(r *rig) {
		r.connect()
		turn := r.turn("tidy up")
		if asked, err := r.ask(turn); !asked.Sent {
			r.Fatal(asked, err)
		}
		if err := r.Withdraw(r.Context(), rpc.Question{Node: turn.Node, Question: "q1"}); err != nil {
			r.Fatal(err)
		}
		time.Sleep(5 * time.Second)
		r.person.Say("/approve")
		none(r, r.answers)
	})
}

func TestTheBacklogCanBeAnsweredAtOnce(t *testing.T) {
	withRig(t, func(r *rig) {
		r.connect()
		if err := r.Disconnect(r.Context()); err != nil {
			r.Fatal(err)
		}
		time.Sleep(10 * time.Second)
		r.person.Say("while you were out")
		time.Sleep(10 * time.Second)
		go func() { _, _ = r.Connect(r.Context(), r.params()) }()
		turn := next(r, r.messages)
		if queued, err := r.Send(r.Context(), rpc.Send{Node: turn.Node, Turn: turn.Turn, Text: "back"}); !queued.Queued {
			r.Fatal(queued, err)
		}
	})
}

func TestAfterDisconnectNothingIsHandedOverOrSent(t *testing.T) {
	withRig(t, func(r *rig) {
		r.connect()
		turn := r.turn("long")
		send := rpc.Send{Node: turn.Node, Turn: turn.Turn, Text: strings.Repeat("word ", 100)}
		if queued, err := r.Send(r.Context(), send); queued.Parts != 3 {
			r.Fatal(queued, err)
		}
		next(r, r.person.Received())
		if err := r.Disconnect(r.Context()); err != nil {
			r.Fatal(err)
		}
		queued, _ := r.Send(r.Context(), send)
		asked, _ := r.ask(turn)
		status, err := r.Status(r.Context())
		if queued != (rpc.Queued{Reason: notConnected}) || asked != (rpc.Asked{Reason: notConnected}) || status.Up || err != nil {
			r.Fatal(queued, asked, status, err)
		}
		time.Sleep(5 * time.Second)
		r.person.Say("hello?")
		none(r, r.messages)
		none(r, r.person.Received())
	})
}

func TestASlowConnectGivesWayAtOnce(t *testing.T) {
	for name, interrupt := range map[string]func(*rig){
		"to a second connect": (*rig).connect,
		"to disconnect":       func(r *rig) { _ = r.Disconnect(r.Context()) },
		"to the end of input": func(r *rig) { r.Close(); <-r.exited },
	} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(r *rig) {
				first, start := r.slowConnect(), time.Now()
				if status, err := r.Status(r.Context()); status.Up || err != nil {
					r.Fatal(status, err)
				}
				interrupt(r)
				if err := <-first; err == nil || retryable(err) || time.Since(start) > time.Second {
					r.Fatal(err, time.Since(start))
				}
			})
		})
	}
}

func TestASecondConnectReplacesTheFirstEvenIfItIsRefused(t *testing.T) {
	withRig(t, func(r *rig) {
		r.connect()
		r.connect()
		r.turn("once")
		none(r, r.messages)
		next(r, r.person.Received()) // that the agent is slow
		if _, err := r.Connect(r.Context(), rpc.Connect{DataDir: r.dir}); err == nil {
			r.Fatal("connected with no url")
		}
		r.person.Say("/ping")
		none(r, r.person.Received())
	})
}

func TestASilentRadioIsWorthAnotherTryAndAnUnsafeOneIsNot(t *testing.T) {
	withRig(t, func(r *rig) {
		if err := <-r.slowConnect(); !retryable(err) {
			r.Fatal(err)
		}
		r.mesh.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.Ham = true })
		if _, err := r.Connect(r.Context(), r.params()); err == nil || retryable(err) {
			r.Fatal(err)
		}
	})
}

func TestTheHostHearsOfALostLink(t *testing.T) {
	withRig(t, func(r *rig) {
		r.connect()
		r.mesh.Base.DropClient()
		if up, down, again := next(r, r.links), next(r, r.links), next(r, r.links); !up.Up || down.Up || down.Reason == "" || !again.Up {
			r.Fatal(up, down, again)
		}
		if status, err := r.Status(r.Context()); !status.Up || !strings.Contains(string(status.JSON), `"reconnects":1`) {
			r.Fatalf("%s %v", status.JSON, err)
		}
	})
}

func TestACallThatLacksAParamIsAnError(t *testing.T) {
	withRig(t, func(r *rig) {
		_, connectErr := r.Connect(r.Context(), rpc.Connect{})
		_, sendErr := r.Send(r.Context(), rpc.Send{Text: "to whom?"})
		_, askErr := r.AskApproval(r.Context(), rpc.AskApproval{Node: "!aabbccdd", Turn: "t"})
		for param, err := range map[string]error{"data_dir": connectErr, "node": sendErr, "question": askErr} {
			if answer, ok := errors.AsType[*rpc.Error](err); !ok || answer.Code != rpc.CodeInvalidParams || !strings.Contains(answer.Message, param) {
				r.Errorf("%s: %v", param, err)
			}
		}
	})
}
