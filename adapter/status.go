package adapter

import (
	"maps"
	"math"
	"time"

	"radio-dm-gateway/radio"
)

// Status is the gateway at one moment. It holds no message text.
type Status struct {
	Up bool `json:"up"`
	// Radio is the last one that was connected.
	Radio    radio.Info   `json:"radio,omitzero"`
	Delivery string       `json:"delivery"`
	Budget   BudgetStatus `json:"budget"`
	// Nodes are those that the owner has named, forgotten ones too.
	Nodes     []NodeStatus   `json:"nodes"`
	Strangers []Stranger     `json:"strangers"`
	Drops     map[string]int `json:"drops"`
	// RecentDrops are the latest direct messages that were not run, oldest first.
	RecentDrops []Drop          `json:"recent_drops"`
	Faults      []radio.Finding `json:"faults"`
	Pairing     Pairing         `json:"pairing,omitzero"`
}

// BudgetStatus is the rolling hour. A limit is zero where it does not bind.
type BudgetStatus struct {
	PacketsUsed int     `json:"packets_used"`
	PacketLimit int     `json:"packet_limit"`
	AirUsed     float64 `json:"air_seconds_used"`
	AirLimit    float64 `json:"air_seconds_limit"`
	// AirByMinute is the seconds spent in each of the last 60 minutes, oldest first.
	AirByMinute []float64 `json:"air_seconds_by_minute"`
}

// NodeStatus is one node that the owner has named.
type NodeStatus struct {
	radio.Contact
	Allowed bool `json:"allowed"`
	// Listed says that allowed_nodes names it; Forgotten that the owner has refused it since.
	Listed    bool `json:"listed"`
	Forgotten bool `json:"forgotten,omitempty"`
	// FirstKnown, while no key is pinned, is the one that the node's first message must have.
	FirstKnown radio.Key `json:"first_known_key,omitzero"`
	// OfferedKey has been claimed for this id and differs from the pin, or from FirstKnown.
	OfferedKey radio.Key `json:"offered_key,omitzero"`
	// State is "idle", "busy", "waiting for approval", "paused" or "away".
	State       string       `json:"state"`
	LastContact time.Time    `json:"last_contact,omitzero"`
	Signal      radio.Signal `json:"signal"`
	// Waiting counts messages behind its turn, and Unsent the parts on their way to it.
	Waiting int `json:"waiting"`
	Unsent  int `json:"unsent_parts"`
	// Sent counts the parts that asked for an acknowledgement since the start, and Delivered those that got one.
	Sent      int `json:"parts_sent"`
	Delivered int `json:"parts_delivered"`
}

// Status waits for neither the radio, the host nor the disk.
func (g *Gateway) Status() Status {
	g.mu.Lock()
	defer g.mu.Unlock()
	status := Status{
		Up: g.conn != nil && !g.closed, Radio: g.info, Delivery: "timed", Budget: g.budgetStatus(),
		Nodes: []NodeStatus{}, Strangers: append([]Stranger{}, g.drops.strangers...),
		Drops: maps.Clone(g.drops.counts), RecentDrops: append([]Drop{}, g.drops.recent...),
		Faults: g.faults(), Pairing: g.pairing.Pairing,
	}
	if g.config.Confirmed {
		status.Delivery = "confirmed"
	}
	unsent := map[*peer]int{}
	for _, out := range g.air.queue {
		unsent[out.to] += out.unsent()
	}
	for _, p := range g.sortedPeers() {
		var firstKnown radio.Key
		if p.key().IsZero() {
			firstKnown = p.pin.FirstKnown
		}
		status.Nodes = append(status.Nodes, NodeStatus{
			Contact: p.contact(), Allowed: p.allowed(), Listed: p.listed, Forgotten: p.pin.Revoked,
			FirstKnown: firstKnown, OfferedKey: p.offered,
			State: p.state(), LastContact: p.lastContact, Signal: p.signal,
			Waiting: len(p.waiting), Unsent: unsent[p], Sent: p.sent, Delivered: min(p.delivered, p.sent),
		})
	}
	return status
}

// RadioNodes is the radio's own list; empty while the link is down.
func (g *Gateway) RadioNodes() []radio.Node {
	g.mu.Lock()
	conn := g.conn
	g.mu.Unlock()
	if conn == nil {
		return nil
	}
	return conn.Nodes()
}

func (p *peer) state() string {
	switch {
	case p.question != nil:
		return "waiting for approval"
	case p.turn != nil:
		return "busy"
	case time.Now().Before(p.loop.pausedUntil):
		return "paused"
	case p.path.away:
		return "away"
	}
	return "idle"
}

func (g *Gateway) budgetStatus() BudgetStatus {
	now := time.Now()
	status := BudgetStatus{PacketLimit: g.config.MaxPerHour, AirByMinute: make([]float64, 60)}
	if limit := g.allowance().limit[seconds]; !math.IsInf(limit, 1) {
		status.AirLimit = limit
	}
	for _, s := range g.budget.current(now) {
		status.PacketsUsed += s.Packets
		status.AirUsed += s.Air.Seconds()
		status.AirByMinute[59-min(max(now.Sub(s.At)/time.Minute, 0), 59)] += s.Air.Seconds()
	}
	return status
}
