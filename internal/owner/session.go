package owner

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/gateway/tools"
	"radio-dm-gateway/rpc"
)

const (
	// callTimeout allows for a notice being saved to a slow card.
	callTimeout = 30 * time.Second
	pollEvery   = 200 * time.Millisecond
	// backlogTime is how long a radio may take to hand over what waited in it.
	backlogTime = 1500 * time.Millisecond
	// drainTimeout outlasts the default gap between packets twice.
	drainTimeout = 45 * time.Second
)

// Fallback is what a command takes for itself when no gateway serves its folder.
type Fallback int

const (
	// TakeNothing fails with control.ErrNoGateway.
	TakeNothing Fallback = iota
	// TakeFolder leaves the radio alone.
	TakeFolder
	// TakeRadio takes the folder too. A handshake empties the radio of the messages that waited
	// in it, so this is a whole gateway, which tells each allowed sender that no agent is there.
	TakeRadio
)

// Request says which gateway a command wants.
type Request struct {
	DataDir  string
	Fallback Fallback
	// The rest is used only by a fallback. Settings is a function since OpenClaw's can take seconds to read.
	Command  string
	System   gateway.System
	Settings func() (settings.Settings, error)
}

// Session is a connection to a gateway: the one that runs, or one of the command's own.
type Session struct {
	conn *rpc.Conn
	// Since is when the session began.
	Since time.Time
	// own is nil where the gateway is another process's.
	own     *gateway.Instance
	ownSide *rpc.Conn
}

// Open is how a command gets a gateway: it joins the one that serves the folder, or else falls back.
func Open(ctx context.Context, request Request) (*Session, error) {
	since := time.Now()
	conn, err := control.Dial(ctx, request.DataDir)
	if err == nil {
		return &Session{conn: conn, Since: since}, nil
	}
	if request.Fallback == TakeNothing {
		return nil, err
	}
	read, err := request.Settings()
	if err != nil {
		return nil, err
	}
	own, err := gateway.Start(ctx, gateway.Options{
		System: request.System, Command: request.Command, DataDir: request.DataDir, Settings: read, Offline: request.Fallback == TakeFolder,
	})
	if err != nil {
		return nil, err
	}
	if request.Fallback == TakeRadio {
		time.Sleep(backlogTime)
	}
	near, far := net.Pipe()
	log := request.System.Log
	return &Session{conn: rpc.Open(near, nil, log), Since: since, own: own, ownSide: rpc.Open(far, own.Methods(), log)}, nil
}

// Own reports whether the gateway is this command's, and so has no agent.
func (s *Session) Own() bool { return s.own != nil }

// Ask calls one of the gateway's methods.
func Ask[P, R any](ctx context.Context, s *Session, method control.Method[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	result, err := method.Call(ctx, s.conn, params)
	_, answered := errors.AsType[*rpc.Error](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("the gateway did not answer in %v", callTimeout)
	case err != nil && !answered && ctx.Err() == nil:
		err = fmt.Errorf("the gateway has stopped (%w): run this again", err)
	}
	return result, err
}

// Inspect is the gateway at this moment.
func (s *Session) Inspect(ctx context.Context) (control.Inspection, error) {
	return Ask(ctx, s, control.Inspect, rpc.Empty{})
}

// CallTool runs one of the agent's tools. Close the session to cancel it in the gateway too.
func (s *Session) CallTool(ctx context.Context, call rpc.ToolCall) rpc.ToolResult {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	result, err := control.CallTool.Call(ctx, s.conn, call)
	switch {
	case errors.Is(err, rpc.ErrTooLong):
		return tools.Failure(errors.New("the arguments are longer than 1 MiB"))
	case err != nil:
		return tools.Failure(fmt.Errorf("the gateway gave no result, though the call may have taken effect: %w", err))
	}
	return result
}

// Close first lets a gateway of the command's own answer those who wrote to it, unless ctx ends.
func (s *Session) Close(ctx context.Context) {
	s.conn.Close()
	if s.own == nil {
		return
	}
	// What has only just arrived shows neither as a turn nor as a part until it is on disk.
	owed := func(node adapter.NodeStatus) bool {
		return !node.LastContact.IsZero() && (time.Since(node.LastContact) < time.Second || node.State == "busy" || node.Unsent > 0)
	}
	for start := time.Now(); ctx.Err() == nil && time.Since(start) < drainTimeout; time.Sleep(pollEvery) {
		if status := s.own.Status(); !status.Up || !slices.ContainsFunc(status.Nodes, owed) {
			break
		}
	}
	s.ownSide.Close()
	s.own.Close()
}
