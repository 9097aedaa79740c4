package control

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"radio-dm-gateway/internal/settings"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

// Process says what runs a gateway, and with which settings.
type Process struct {
	// Command is the subcommand, such as "serve".
	Command  string  `json:"command"`
	Version  string  `json:"version"`
	Settings Summary `json:"settings"`
}

// Summary is the settings that take effect, as text, by name.
type Summary map[string]string

// Summarize makes settings comparable between processes.
func Summarize(s settings.Settings) Summary {
	approvers := "every allowed node"
	if s.Approvers != nil {
		approvers = fmt.Sprint(s.Approvers)
	}
	delivery := "timed"
	if s.Confirmed {
		delivery = "confirmed"
	}
	return Summary{
		"url": s.Endpoint.String(), "allowed_nodes": fmt.Sprint(s.Allowed), "approvers": approvers,
		"notify_nodes": fmt.Sprint(s.Notify), "delivery": delivery, "min_gap_seconds": fmt.Sprint(s.MinGap.Seconds()),
		"max_per_hour": fmt.Sprint(s.MaxPerHour), "chunk_bytes": fmt.Sprint(s.ChunkBytes), "max_chunks": fmt.Sprint(s.MaxChunks),
		"airtime_percent": fmt.Sprint(s.AirtimePercent), "digest_channels": fmt.Sprint(s.DigestChannels),
	}
}

// Differences names the settings to which other gives another value.
func (s Summary) Differences(other Summary) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool { return s[name] == other[name] })
}

// Inspection is all that status, doctor and setup need, in one call.
type Inspection struct {
	Status
	Process Process `json:"process"`
	// Known are the radio's own entries for the nodes that the owner has named.
	Known map[radio.NodeID]radio.Node `json:"known_to_radio"`
}

// Advert says how far an advert goes, and the position that it carries, if any.
type Advert struct {
	Flood    bool            `json:"flood"`
	Position *radio.Position `json:"position,omitempty"`
}

// The methods of this file. Advertise returns the radio's contact link.
const (
	Inspect   Method[rpc.Empty, Inspection] = "inspect"
	Advertise Method[Advert, string]        = "advert"
)

func (g Gateway) addInspection(all rpc.Methods) {
	Inspect.add(all, func(rpc.Empty) (Inspection, error) { return g.inspect(), nil })
	all[string(Advertise)] = rpc.Slow(func(ctx context.Context, advert Advert) (string, error) {
		return g.Rules.Advertise(ctx, advert.Flood, advert.Position)
	})
}

func (g Gateway) inspect() Inspection {
	found := Inspection{Status: g.Status(), Process: g.Process, Known: map[radio.NodeID]radio.Node{}}
	named := map[radio.NodeID]bool{}
	for _, node := range found.Nodes {
		named[node.ID] = true
	}
	for _, node := range g.Rules.RadioNodes() {
		if named[node.ID] {
			found.Known[node.ID] = node
		}
	}
	return found
}
