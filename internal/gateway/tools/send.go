package tools

import (
	"context"
	"errors"
	"fmt"

	"radio-dm-gateway/radio"
)

type sent struct {
	Queued bool         `json:"queued"`
	Node   radio.NodeID `json:"node"`
	Parts  int          `json:"parts"`
	Cut    bool         `json:"cut"`
	Note   string       `json:"note"`
}

// send makes a notice, so the rules decide who can be reached and at what cost.
func (b Box) send(ctx context.Context, given arguments) (any, error) {
	node, err := b.parseNode(given.texts["node"])
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, errors.New("the call was cancelled, so nothing was sent")
	}
	queued := <-b.Gateway.Rules.Send(node.ID, "", given.texts["text"])
	if !queued.Queued {
		return nil, errors.New(queued.Reason)
	}
	const note = "Not yet delivered. It is kept for up to 24 hours until the node takes it, so do not send it again."
	return sent{true, node.ID, queued.Parts, queued.Cut, note}, nil
}

func (b Box) parseNode(text string) (radio.Contact, error) {
	node, err := b.Settings.Driver.ParseNode(b.Gateway.Rules.Resolve(text))
	if err != nil {
		return node, fmt.Errorf("node must be one node's id or name, as radio_status shows it: %.200s", err.Error())
	}
	return node, nil
}
