package tools

import (
	"context"
	"errors"
	"math"
	"time"

	"radio-dm-gateway/radio"
)

type checkIn struct {
	Node    radio.NodeID `json:"node"`
	Set     bool         `json:"set"`
	Minutes float64      `json:"due_in_minutes,omitempty"`
	Alert   bool         `json:"alert_is_out"`
}

func (b Box) checkIn(_ context.Context, given arguments) (any, error) {
	node, err := b.parseNode(given.texts["node"])
	if when := given.texts["when"]; err == nil && when != "" {
		err = b.Gateway.Rules.SetCheckIn(node.ID, when)
	}
	if err != nil {
		return nil, err
	}
	for _, n := range b.Gateway.Rules.Status().Nodes {
		if n.ID == node.ID && n.Allowed {
			return checkIn{n.ID, !n.CheckInDue.IsZero(), math.Ceil(max(time.Until(n.CheckInDue), 0).Minutes()), n.Alarmed}, nil
		}
	}
	return nil, errors.New("that node is not allowed")
}
