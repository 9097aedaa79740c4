package adapter

import (
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/radio"
)

// Status is the gateway at one moment. It holds no message text.
type Status struct {
	Up bool `json:"up"`
	// Radio is the last one that was connected.
	Radio    radio.Info     `json:"radio,omitzero"`
	Delivery string         `json:"delivery"`
	Budget   delivery.Usage `json:"budget"`
	// Nodes are those that the owner has named, forgotten ones too.
	Nodes     []NodeStatus   `json:"nodes"`
	Strangers []Stranger     `json:"strangers"`
	Drops     map[string]int `json:"drops"`
	// RecentDrops are the latest direct messages that were not run, oldest first.
	RecentDrops []Drop          `json:"recent_drops"`
	Faults      []radio.Finding `json:"faults"`
	Pairing     Pairing         `json:"pairing,omitzero"`
}

// NodeStatus is one node that the owner has named.
type NodeStatus struct {
	roster.Node
	// Name is the owner's for it. Notices says that the agent may write to it unasked.
	Name    string `json:"name,omitempty"`
	Notices bool   `json:"notices"`
	// CheckInDue is when it must have said /safe. Alarmed says that an alert for it is out.
	CheckInDue time.Time `json:"check_in_due,omitzero"`
	Alarmed    bool      `json:"alert,omitempty"`
	// State is "idle", "busy", "waiting for approval", "paused" or "away".
	State string `json:"state"`
	// Waiting counts messages behind its turn, and Unsent the parts on their way to it.
	Waiting int `json:"waiting"`
	Unsent  int `json:"unsent_parts"`
	// Held is why those wait, perhaps until a known time.
	Held      event.Reason `json:"held,omitempty"`
	HeldUntil time.Time    `json:"held_until,omitzero"`
	// LiftedUntil is the end of its /urgent.
	LiftedUntil time.Time `json:"urgent_until,omitzero"`
	// Sent counts the parts that asked for an acknowledgement since the start, and Delivered those that got one.
	Sent      int `json:"parts_sent"`
	Delivered int `json:"parts_delivered"`
}

// Status waits for neither the radio, the host nor the disk.
func (g *Gateway) Status() Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now = time.Now()
	status := Status{
		Up: g.air.conn != nil && !g.closed, Radio: g.air.info, Delivery: g.config.Pace, Budget: g.outbox.Usage(g.now),
		Nodes: []NodeStatus{}, Strangers: append([]Stranger{}, g.drops.strangers...),
		Drops: map[string]int{}, RecentDrops: append([]Drop{}, g.drops.recent...),
		Faults: g.faults(), Pairing: g.roster.Pairing.Window(g.now),
	}
	for reason, count := range g.drops.counts {
		status.Drops[string(reason)] = count
	}
	for _, id := range g.roster.IDs() {
		progress := g.outbox.Progress(g.now, id)
		node := NodeStatus{
			Node: g.roster.Node(id), State: "idle", Unsent: progress.Unsent, Held: progress.Held, HeldUntil: progress.Until,
			LiftedUntil: progress.LiftedUntil, Sent: progress.Sent, Delivered: progress.Acked, Name: g.names.Name(id), Notices: g.notifies(id),
		}
		node.CheckInDue, node.Alarmed = g.people.State(id)
		if t := g.talks[id]; t != nil {
			node.State, node.Waiting = t.State(g.now)
		}
		if node.State == "idle" && progress.Away {
			node.State = "away"
		}
		status.Nodes, status.Faults = append(status.Nodes, node), append(status.Faults, g.nodeFaults(node.Node, progress)...)
	}
	return status
}
