package control

import (
	"context"
	"errors"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/link"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

// Gateway is what the methods act on.
type Gateway struct {
	Rules *adapter.Gateway
	// Link is nil where a command has opened the folder by itself.
	Link    *link.Link
	Process Process
}

// Status is the gateway and its link at one moment.
type Status struct {
	adapter.Status
	Link link.State `json:"link"`
}

// Status waits for neither the radio, the host nor the disk.
func (g Gateway) Status() Status {
	status := Status{Status: g.Rules.Status()}
	if g.Link != nil {
		status.Link = g.Link.State()
	}
	return status
}

// Nodes is who may talk to the agent, and who has tried lately.
type Nodes struct {
	Nodes     []adapter.NodeStatus `json:"nodes"`
	Strangers []adapter.Stranger   `json:"strangers"`
	// Names are what those nodes call themselves. Anyone in range can write them.
	Names map[radio.NodeID]string `json:"names"`
}

func (g Gateway) nodes() Nodes {
	status, names := g.Rules.Status(), map[radio.NodeID]string{}
	for _, node := range g.Rules.RadioNodes() {
		names[node.ID] = node.Name
	}
	nodes := Nodes{Nodes: status.Nodes, Strangers: status.Strangers, Names: map[radio.NodeID]string{}}
	for _, node := range nodes.Nodes {
		nodes.Names[node.ID] = names[node.ID]
	}
	for _, stranger := range nodes.Strangers {
		nodes.Names[stranger.ID] = names[stranger.ID]
	}
	return nodes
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

// The socket's methods. Each is also an entry of Gateway.Methods.
const (
	GetStatus     Method[rpc.Empty, Status]       = "status"
	ListNodes     Method[rpc.Empty, Nodes]        = "nodes"
	Trust         Method[NodeText, radio.Contact] = "trust"
	Forget        Method[NodeText, radio.NodeID]  = "forget"
	Pair          Method[rpc.Empty, PairingCode]  = "pair"
	CancelPairing Method[rpc.Empty, rpc.Empty]    = "cancel_pairing"
	Pause         Method[PauseFor, link.State]    = "pause"
)

// Methods are for the owner alone: some of them admit a node.
func (g Gateway) Methods() rpc.Methods {
	all := rpc.Methods{}
	GetStatus.add(all, func(rpc.Empty) (Status, error) { return g.Status(), nil })
	ListNodes.add(all, func(rpc.Empty) (Nodes, error) { return g.nodes(), nil })
	Trust.add(all, func(p NodeText) (radio.Contact, error) { return g.Rules.Trust(p.Node) })
	Forget.add(all, func(p NodeText) (radio.NodeID, error) { return g.Rules.Forget(p.Node) })
	Pair.add(all, func(rpc.Empty) (PairingCode, error) {
		code, until, err := g.Rules.Pair()
		return PairingCode{code, until}, err
	})
	CancelPairing.add(all, func(rpc.Empty) (rpc.Empty, error) {
		g.Rules.CancelPairing()
		return rpc.Empty{}, nil
	})
	Pause.add(all, func(p PauseFor) (link.State, error) {
		if g.Link == nil {
			return link.State{}, errors.New("no gateway has the radio")
		}
		g.Link.Pause(p.Duration)
		return g.Link.State(), nil
	})
	g.addInspection(all)
	return all
}

// Method is a method's name, typed with its params and its result.
type Method[P, R any] string

// Call asks the gateway at the other end of conn.
func (m Method[P, R]) Call(ctx context.Context, conn *rpc.Conn, params P) (R, error) {
	return rpc.Call[R](ctx, conn, string(m), params)
}

func (m Method[P, R]) add(all rpc.Methods, handle func(P) (R, error)) {
	all[string(m)] = rpc.Quick(func(_ context.Context, params P) (R, error) { return handle(params) })
}
