package gateway

import (
	"context"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/radio"
)

// lineNoAgent fits the smallest part.
const lineNoAgent = "The radio link works. The agent is not on yet: ask again later."

// NoHost is the adapter.Host of a gateway that has no agent behind it.
type NoHost struct{ rules *adapter.Gateway }

// ReadCommand finds no command.
func (NoHost) ReadCommand(context.Context, string) (string, error) { return "", nil }

// HandleMessage tells the sender so.
func (h *NoHost) HandleMessage(_ context.Context, message adapter.Message) (busy bool, _ error) {
	<-h.rules.Send(message.Node, message.Turn, lineNoAgent)
	h.rules.EndTurn(message.Node, message.Turn, false)
	return false, nil
}

// ReadHeldApproval holds none.
func (NoHost) ReadHeldApproval(context.Context, radio.NodeID, string) (string, bool, error) {
	return "", false, nil
}

// Answer resolves nothing.
func (NoHost) Answer(context.Context, radio.NodeID, string, string, bool) (bool, error) {
	return false, nil
}

// Stop has nothing to stop.
func (NoHost) Stop(context.Context, radio.NodeID, string) error { return nil }

// Delivery tells nobody.
func (NoHost) Delivery(adapter.Report) {}

// Link tells nobody.
func (NoHost) Link(bool, string) {}
