package page

import (
	"context"
	"time"

	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/radio"
)

// View is what the page draws.
type View struct {
	// Absent says why there is nothing else.
	Absent string `json:"absent,omitempty"`
	// Now is the gateway's clock, which a browser at the end of a tunnel may not share.
	Now    time.Time               `json:"now,omitzero"`
	Status control.Snapshot        `json:"status,omitzero"`
	Names  map[radio.NodeID]string `json:"names,omitempty"`
}

// Read asks the gateway that serves dir.
func Read(ctx context.Context, dir string) (View, error) {
	session, err := owner.Open(ctx, owner.Request{DataDir: dir})
	if err != nil {
		return View{}, err
	}
	defer session.Close(ctx)
	now, err := session.Inspect(ctx)
	return View{Now: time.Now(), Status: now.Snapshot, Names: now.Names()}, err
}
