// Package serve is the gateway's end of the protocol. It only translates.
package serve

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync/atomic"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/rpc"
)

var (
	errReplaced     = errors.New("a later connect has replaced this one")
	errDisconnected = errors.New("disconnect has ended this connect")
)

type server struct {
	ctx     context.Context
	system  gateway.System
	session atomic.Pointer[session]
}

// Run answers a host until pipe ends or ctx does. It returns once the radio and
// the data folder are released.
func Run(ctx context.Context, pipe io.ReadWriteCloser, system gateway.System) {
	ctx, cancel := context.WithCancel(ctx)
	s := &server{ctx: ctx, system: system}
	s.session.Store(noSession())
	conn := rpc.Open(pipe, rpc.Methods{
		rpc.MethodConnect:     rpc.Staged(s.connect),
		rpc.MethodDisconnect:  rpc.Staged(s.disconnect),
		rpc.MethodStatus:      rpc.Quick(s.status),
		rpc.MethodSend:        rpc.Staged(s.send),
		rpc.MethodAskApproval: rpc.Staged(s.askApproval),
		rpc.MethodWithdraw:    rpc.Quick(s.withdraw),
		rpc.MethodCallTool:    rpc.Staged(s.callTool),
		rpc.MethodEndTurn:     rpc.Quick(s.endTurn),
	}, system.Log)
	select {
	case <-conn.Done():
	case <-ctx.Done():
	}
	cancel()
	<-s.session.Load().released
	conn.Close()
}

// connect ends the last session even if its own params are refused: the owner
// may have been taking a node off the list.
func (s *server) connect(ctx context.Context, params rpc.Connect) (func() (rpc.Connected, error), error) {
	previous := s.session.Load()
	previous.end(errReplaced)
	if params.Protocol != rpc.Protocol {
		return nil, rpc.InvalidParams("the host speaks protocol %d and this gateway %d: use a plugin and a binary of the same release", params.Protocol, rpc.Protocol)
	}
	if params.DataDir == "" {
		return nil, rpc.InvalidParams(`connect needs "data_dir"`)
	}
	settings, err := s.system.ReadSettings(params.Settings)
	if err != nil {
		return nil, rpc.InvalidParams("%v", err)
	}
	next := newSession(s.ctx)
	s.session.Store(next)
	go next.run(previous, gateway.Options{
		System: s.system, Command: "serve", DataDir: params.DataDir, Settings: settings,
		Host: host{rpc.From(ctx), next},
		Traits: adapter.Traits{
			Standing: adapter.Standing(params.StandingWords), Lacks: params.LacksCommands, Program: params.Program,
			Roles: params.Roles, WhyNoRoles: cmp.Or(params.WhyNoRoles, "The host does not say that it can keep a guest apart from the owner's memory and tools."),
		},
	})
	return func() (rpc.Connected, error) {
		select {
		case <-next.started:
		case <-next.ctx.Done():
		}
		if running := next.running(); running != nil {
			return rpc.Connected{Node: string(running.Rules.Status().Radio.Self), Hint: running.Rules.Hint()}, nil
		}
		if cause := context.Cause(next.ctx); cause != nil {
			return rpc.Connected{}, cause
		}
		return rpc.Connected{}, &rpc.Error{Code: rpc.CodeFailed, Message: next.err.Error(), Retryable: gateway.Retryable(next.err)}
	}, nil
}

func (s *server) disconnect(context.Context, rpc.Empty) (func() (rpc.Empty, error), error) {
	last := s.session.Load()
	last.end(errDisconnected)
	return func() (rpc.Empty, error) {
		<-last.released
		return rpc.Empty{}, nil
	}, nil
}
