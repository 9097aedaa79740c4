package page

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/internal/owner/overview"
	"radio-dm-gateway/radio"
)

const (
	exchangesShown = 30
	changesShown   = 6
	// The day's charts have a column for each slot.
	slot  = 30 * time.Minute
	slots = int(overview.Window / slot)
)

// View is what the page draws. The gateway words it, and the script only lays it out.
type View struct {
	// Now is the gateway's clock, which a browser at the end of a tunnel may not share.
	Now time.Time `json:"now"`
	// Status is absent with the gateway.
	Status   *control.Snapshot       `json:"status,omitempty"`
	Names    map[radio.NodeID]string `json:"names,omitempty"`
	Findings []radio.Finding         `json:"findings"`
	Nodes    []node                  `json:"nodes"`
	// Exchanges and Changes are the latest, and Earlier counts the day's other exchanges.
	Exchanges []exchange       `json:"exchanges"`
	Changes   []history.Change `json:"changes"`
	Earlier   int              `json:"earlier"`
	Figures   history.Figures  `json:"figures"`
	Day       [slots]column    `json:"day"`
}

type node struct {
	Node        radio.NodeID  `json:"node"`
	State       string        `json:"state"`
	Need        overview.Need `json:"need"`
	Wrote       time.Time     `json:"wrote,omitzero"`
	Signal      string        `json:"signal,omitempty"`
	Latest      string        `json:"latest,omitempty"`
	Waiting     int           `json:"waiting"`
	LiftedUntil time.Time     `json:"urgent_until,omitzero"`
}

type exchange struct {
	history.Exchange
	// Events hides the exchange's own, which Steps words.
	Events []event.Event  `json:"events,omitempty"`
	Steps  []history.Step `json:"steps"`
}

// column is one slot: the seconds of our own tries, and the SNR of the messages heard.
type column struct {
	Air float64  `json:"air"`
	Low *float32 `json:"snr_low,omitempty"`
	Top *float32 `json:"snr_top,omitempty"`
}

func (p *Page) status(w http.ResponseWriter, r *http.Request) {
	view := NewView(p.watcher.Look(r.Context()))
	console := owner.Console{Program: cmp.Or(p.Program, "radio-dm-gateway")}
	for i := range view.Findings {
		view.Findings[i].Fix = console.WithProgram(view.Findings[i].Fix)
	}
	for i := range view.Exchanges {
		view.Exchanges[i].Fix = console.WithProgram(view.Exchanges[i].Fix)
	}
	for i := range view.Changes {
		view.Changes[i].Fix = console.WithProgram(view.Changes[i].Fix)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(view)
}

// NewView keeps of an overview what one page can show.
func NewView(o overview.Overview) View {
	all, changes := o.History.Exchanges, o.History.Changes
	v := View{
		Now: o.Now, Findings: o.Findings, Nodes: []node{}, Exchanges: []exchange{}, Figures: o.History.Figures,
		Changes: changes[max(0, len(changes)-changesShown):], Earlier: max(0, len(all)-exchangesShown),
	}
	if o.Gateway != nil {
		status := o.Gateway.Snapshot
		status.Nodes = nil // Nodes has them.
		v.Status, v.Names = &status, o.Gateway.Names()
	}
	for _, n := range o.Nodes {
		row := node{Node: n.ID, State: n.State, Need: n.Need, Wrote: n.Wrote, Signal: history.DescribeSignal(n.Signal), Waiting: n.Waiting, LiftedUntil: n.LiftedUntil}
		if n.Latest != nil {
			row.Latest = n.Latest.Summary
		}
		v.Nodes = append(v.Nodes, row)
	}
	for _, x := range all[v.Earlier:] {
		v.Exchanges = append(v.Exchanges, exchange{Exchange: *x, Steps: x.Steps()})
	}
	if v.Earlier > 0 {
		v.Changes = slices.DeleteFunc(slices.Clone(v.Changes), func(c history.Change) bool { return c.At.Before(all[v.Earlier].At) })
	}
	for _, x := range all {
		for _, e := range x.Events {
			if age := int(o.Now.Sub(e.At) / slot); age >= 0 && age < slots {
				v.Day[slots-1-age].add(e)
			}
		}
	}
	return v
}

func (c *column) add(e event.Event) {
	if c.Air += e.Air.Seconds(); e.Signal == nil {
		return
	}
	if c.Low == nil || e.Signal.SNR < *c.Low {
		c.Low = &e.Signal.SNR
	}
	if c.Top == nil || e.Signal.SNR > *c.Top {
		c.Top = &e.Signal.SNR
	}
}
