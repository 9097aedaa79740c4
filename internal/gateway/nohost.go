package gateway

import (
	"context"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/radio"
)

// NoHost is the adapter.Host of a gateway that has no agent behind it.
type NoHost struct{}

// ReadCommand finds no command.
func (NoHost) ReadCommand(context.Context, string) (string, error) { return "", nil }

// HandleMessage refuses the message.
func (NoHost) HandleMessage(context.Context, radio.NodeID, string, string, bool) (bool, error) {
	return false, adapter.ErrHostRefused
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
