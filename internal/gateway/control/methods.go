package control

import (
	"context"
	"errors"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/share"
	"radio-dm-gateway/internal/recording"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

// Service is what the methods act on.
type Service struct {
	Rules *adapter.Gateway
	// Link is nil where a command has opened the folder by itself.
	Link    *link.Link
	Process Process
	// Share is nil unless the radio is shared.
	Share *share.Server
}

// PairingCode is an open window for pairing.
type PairingCode struct {
	Code  string    `json:"code"`
	Until time.Time `json:"until"`
}

// NodeText is a node as the owner typed it.
type NodeText struct {
	Node string `json:"node"`
}

// PauseFor is how long to lend the radio out. Zero takes it back.
type PauseFor struct {
	Duration time.Duration `json:"nanoseconds"`
}

// Advert says how far an advert goes, and the position that it carries, if any.
type Advert struct {
	Flood    bool            `json:"flood"`
	Position *radio.Position `json:"position,omitempty"`
}

// The socket's methods.
const (
	Inspect       Method[rpc.Empty, Inspection]   = "inspect"
	Trust         Method[NodeText, radio.Contact] = "trust"
	Forget        Method[NodeText, radio.NodeID]  = "forget"
	Pair          Method[rpc.Empty, PairingCode]  = "pair"
	CancelPairing Method[rpc.Empty, rpc.Empty]    = "cancel_pairing"
	Pause         Method[PauseFor, link.State]    = "pause"
	// PairGuest is no option of Pair, which an earlier gateway would ignore.
	PairGuest Method[rpc.Empty, PairingCode] = "pair_guest"
	// Describe names a node, or switches its notices.
	Describe Method[adapter.Description, radio.NodeID] = "describe"
	// Advertise returns the radio's contact link.
	Advertise Method[Advert, string] = "advert"
	// Record is added by whoever has the recorder.
	Record Method[recording.Poll, recording.Batch] = "record"
	// CallTool is added by whoever has the tools.
	CallTool Method[rpc.ToolCall, rpc.ToolResult] = rpc.MethodCallTool
)

// Methods are for the owner alone: some of them admit a node.
func (s Service) Methods() rpc.Methods {
	all := rpc.Methods{}
	Inspect.add(all, func(rpc.Empty) (Inspection, error) { return s.inspect(), nil })
	Trust.add(all, func(p NodeText) (radio.Contact, error) { return s.Rules.Trust(p.Node) })
	Forget.add(all, func(p NodeText) (radio.NodeID, error) { return s.Rules.Forget(p.Node) })
	Describe.add(all, s.Rules.Describe)
	Pair.add(all, func(rpc.Empty) (PairingCode, error) {
		code, until, err := s.Rules.Pair()
		return PairingCode{code, until}, err
	})
	PairGuest.add(all, func(rpc.Empty) (PairingCode, error) {
		code, until, err := s.Rules.PairGuest()
		return PairingCode{code, until}, err
	})
	CancelPairing.add(all, func(rpc.Empty) (rpc.Empty, error) {
		s.Rules.CancelPairing()
		return rpc.Empty{}, nil
	})
	Pause.add(all, func(p PauseFor) (link.State, error) {
		if s.Link == nil {
			return link.State{}, errors.New("no gateway has the radio")
		}
		s.Link.Pause(p.Duration)
		return s.Link.State(), nil
	})
	Advertise.Handle(all, func(ctx context.Context, advert Advert) (string, error) {
		return s.Rules.Advertise(ctx, advert.Flood, advert.Position)
	})
	return all
}

// Method is a method's name, typed with its params and its result.
type Method[P, R any] string

// Call asks the gateway at the other end of conn.
func (m Method[P, R]) Call(ctx context.Context, conn *rpc.Conn, params P) (R, error) {
	return rpc.Call[R](ctx, conn, string(m), params)
}

// Handle adds a method that may wait. Its context ends when the caller hangs up.
func (m Method[P, R]) Handle(all rpc.Methods, handle func(context.Context, P) (R, error)) {
	all[string(m)] = rpc.Slow(handle)
}

func (m Method[P, R]) add(all rpc.Methods, handle func(P) (R, error)) {
	all[string(m)] = rpc.Quick(func(_ context.Context, params P) (R, error) { return handle(params) })
}
