package tools

import (
	"context"
	"math"
	"time"

	"radio-dm-gateway/radio"
)

// report is the status without what only the owner should see: keys, pairing,
// and the commands that would admit a stranger.
type report struct {
	Up          bool           `json:"link_up"`
	PausedUntil time.Time      `json:"paused_until,omitzero"`
	Radio       radioReport    `json:"radio"`
	Delivery    string         `json:"delivery"`
	Hour        hourReport     `json:"last_hour"`
	Nodes       []ownNode      `json:"allowed_nodes"`
	Digest      []int          `json:"digest_channels"`
	Drops       map[string]int `json:"dropped_by_cause"`
	Faults      []string       `json:"faults"`
}

type radioReport struct {
	Node      radio.NodeID `json:"node"`
	Name      string       `json:"name"`
	Family    string       `json:"family"`
	Firmware  string       `json:"firmware"`
	Region    string       `json:"region"`
	Modem     string       `json:"modem"`
	DutyCycle float64      `json:"duty_cycle_percent"`
}

type hourReport struct {
	PacketsUsed int     `json:"packets_used"`
	PacketLimit int     `json:"packet_limit,omitempty"`
	AirUsed     float64 `json:"air_seconds_used"`
	AirLimit    float64 `json:"air_seconds_limit,omitempty"`
}

type ownNode struct {
	Node        radio.NodeID `json:"node"`
	Name        string       `json:"name,omitempty"`
	State       string       `json:"state"`
	Notify      bool         `json:"in_notify_nodes"`
	LastMessage moment       `json:"last_message,omitzero"`
	Unsent      int          `json:"unsent_parts"`
}

func (b Box) status(context.Context, arguments) (any, error) {
	status := b.Gateway.Status()
	info, hour := status.Radio, status.Budget
	r := report{
		Up: status.Up, PausedUntil: status.Link.PausedUntil.Truncate(time.Second), Delivery: status.Delivery,
		Radio: radioReport{info.Self, shortName(info.Name), info.Family, shortName(info.Firmware), info.Region, info.Modem, info.DutyCycle},
		Hour:  hourReport{hour.PacketsUsed, hour.PacketLimit, tenths(hour.AirUsed), tenths(hour.AirLimit)},
		Nodes: []ownNode{}, Digest: append([]int{}, b.Settings.DigestChannels...), Drops: status.Drops, Faults: []string{},
	}
	for _, n := range status.Nodes {
		if n.Allowed {
			r.Nodes = append(r.Nodes, ownNode{n.ID, n.Name, n.State, n.Notices, momentOf(n.LastContact), n.Unsent})
		}
	}
	for _, fault := range status.Faults {
		r.Faults = append(r.Faults, oneLine(fault.Problem))
	}
	return r, nil
}

func tenths(seconds float64) float64 { return math.Round(seconds*10) / 10 }
