package tools

import (
	"context"

	"radio-dm-gateway/radio"
)

func (b Box) waypoint(_ context.Context, given arguments) (any, error) {
	node, err := b.parseNode(given.texts["node"])
	if err != nil {
		return nil, err
	}
	position, err := radio.ParsePosition(given.texts["position"])
	if err == nil {
		err = b.Gateway.Rules.SendWaypoint(node.ID, radio.Waypoint{Position: *position, Name: oneLine(given.texts["name"])})
	}
	return map[string]any{"queued": true, "note": "It is tried for ten minutes and may not arrive, so give the position in your reply too."}, err
}
