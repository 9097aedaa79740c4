package serve

import (
	"context"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

const (
	notConnected = "The radio is not connected. Nothing was sent."
	// maxExpiry, in seconds either way, keeps any number within a Duration.
	maxExpiry = 1e9
)

// rules is nil unless a connect has succeeded and nothing has ended it.
func (s *server) rules() *adapter.Gateway {
	if running := s.session.Load().running(); running != nil {
		return running.Rules
	}
	return nil
}

func (s *server) status(context.Context, rpc.Empty) (any, error) {
	if running := s.session.Load().running(); running != nil {
		return running.Status(), nil
	}
	return rpc.StatusResult{}, nil
}

func (s *server) send(_ context.Context, params rpc.Send) (func() (rpc.Queued, error), error) {
	if params.Node == "" {
		return nil, rpc.InvalidParams(`send needs "node"`)
	}
	rules := s.rules()
	if rules == nil {
		return func() (rpc.Queued, error) { return rpc.Queued{Reason: notConnected}, nil }, nil
	}
	queued := rules.Send(radio.NodeID(params.Node), params.Turn, params.Text)
	return func() (rpc.Queued, error) { return rpc.Queued(<-queued), nil }, nil
}

func (s *server) askApproval(_ context.Context, params rpc.AskApproval) (func() (rpc.Asked, error), error) {
	if params.Node == "" || params.Question == "" {
		return nil, rpc.InvalidParams(`ask_approval needs "node" and "question"`)
	}
	rules := s.rules()
	if rules == nil {
		return func() (rpc.Asked, error) { return rpc.Asked{Reason: notConnected}, nil }, nil
	}
	asked := rules.AskApproval(adapter.Approval{
		Node: radio.NodeID(params.Node), Turn: params.Turn, Question: params.Question,
		Command: params.Command, Reason: params.Reason, Altered: params.Altered,
		ExpiresIn: time.Duration(min(max(params.ExpiresIn, -maxExpiry), maxExpiry) * float64(time.Second)),
	})
	return func() (rpc.Asked, error) { return rpc.Asked(<-asked), nil }, nil
}

func (s *server) withdraw(_ context.Context, params rpc.Question) (rpc.Empty, error) {
	if params.Node == "" || params.Question == "" {
		return rpc.Empty{}, rpc.InvalidParams(`withdraw needs "node" and "question"`)
	}
	if rules := s.rules(); rules != nil {
		rules.Withdraw(radio.NodeID(params.Node), params.Question)
	}
	return rpc.Empty{}, nil
}

func (s *server) endTurn(_ context.Context, params rpc.EndTurn) (rpc.Empty, error) {
	if params.Node == "" || params.Turn == "" {
		return rpc.Empty{}, rpc.InvalidParams(`end_turn needs "node" and "turn"`)
	}
	if rules := s.rules(); rules != nil {
		rules.EndTurn(radio.NodeID(params.Node), params.Turn, params.Failed)
	}
	return rpc.Empty{}, nil
}
