package page

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/radio"
)

// view is what the page draws.
type view struct {
	// Absent says why there is nothing else.
	Absent string `json:"absent,omitempty"`
	// Now is the gateway's clock, which a browser at the end of a tunnel may not share.
	Now    time.Time               `json:"now,omitzero"`
	Status control.Snapshot        `json:"status,omitzero"`
	Names  map[radio.NodeID]string `json:"names,omitempty"`
}

func (p *Page) status(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), timeout/2)
	defer cancel()
	now, err := p.read(ctx)
	if err != nil {
		now = view{Absent: err.Error()}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(now)
}

func (p *Page) read(ctx context.Context) (view, error) {
	session, err := owner.Open(ctx, owner.Request{DataDir: p.dataDir})
	if err != nil {
		return view{}, err
	}
	defer session.Close(ctx)
	now, err := session.Inspect(ctx)
	return view{Now: time.Now(), Status: now.Snapshot, Names: now.Names()}, err
}
