package owner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/rpc"
)

const (
	// askPatience is how long a command waits for the gateway's answer.
	askPatience = 30 * time.Second
	pollEvery   = 200 * time.Millisecond
	// backlogTime is how long a radio may take to hand over what waited in it.
	backlogTime = 1500 * time.Millisecond
	// answerPatience outlasts timed delivery's default gap twice.
	answerPatience = 45 * time.Second
)

// Session is a line to a gateway: the one that runs, or one of the command's own.
type Session struct {
	conn *rpc.Conn
	// Since is when the session began.
	Since time.Time
	// own is nil where the gateway is another process's.
	own     *gateway.Instance
	ownSide *rpc.Conn
}

// Reach joins the gateway that serves dir, or returns control.ErrNoGateway.
func Reach(ctx context.Context, dir string) (*Session, error) {
	conn, err := control.Dial(ctx, dir)
	if err != nil {
		return nil, err
	}
	return &Session{conn: conn, Since: time.Now()}, nil
}

// Offline takes the folder, but not the radio.
func Offline(command, dir string, read settings.Settings, log *slog.Logger) (*Session, error) {
	own, err := gateway.Offline(command, dir, read, log)
	if err != nil {
		return nil, err
	}
	return attach(own, time.Now(), log), nil
}

// Borrow takes the folder and the radio. A handshake empties the radio of the
// messages that waited in it, so this is a whole gateway, in which each allowed
// sender is told that no agent is there.
func Borrow(ctx context.Context, system gateway.System, command, dir string, read settings.Settings) (*Session, error) {
	since := time.Now()
	own, err := gateway.Start(ctx, gateway.Options{System: system, Command: command, DataDir: dir, Settings: read})
	if err != nil {
		return nil, err
	}
	session := attach(own, since, system.Log)
	time.Sleep(backlogTime)
	return session, nil
}

func attach(own *gateway.Instance, since time.Time, log *slog.Logger) *Session {
	near, far := net.Pipe()
	return &Session{conn: rpc.Open(near, nil, log), Since: since, own: own, ownSide: rpc.Open(far, own.Methods(), log)}
}

// Own reports whether the gateway is this command's, and so has no agent.
func (s *Session) Own() bool { return s.own != nil }

// Ask calls one of the gateway's methods.
func Ask[P, R any](ctx context.Context, s *Session, method control.Method[P, R], params P) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	result, err := method.Call(ctx, s.conn, params)
	_, answered := errors.AsType[*rpc.Error](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("the gateway did not answer in %v", askPatience)
	case err != nil && !answered && ctx.Err() == nil:
		err = fmt.Errorf("the gateway has stopped (%w): run this again", err)
	}
	return result, err
}

// Inspect is the gateway at this moment.
func (s *Session) Inspect(ctx context.Context) (control.Inspection, error) {
	return Ask(ctx, s, control.Inspect, rpc.Empty{})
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
	for start := time.Now(); ctx.Err() == nil && time.Since(start) < answerPatience; time.Sleep(pollEvery) {
		if status := s.own.Status(); !status.Up || !slices.ContainsFunc(status.Nodes, owed) {
			break
		}
	}
	s.ownSide.Close()
	s.own.Close()
}
