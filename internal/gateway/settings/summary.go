package settings

import (
	"fmt"
	"maps"
	"slices"
)

// Summary is the settings that take effect, as text, by name.
type Summary map[string]string

// Summary makes settings comparable between processes.
func (s Settings) Summary() Summary {
	approvers := "every allowed node"
	if s.Approvers != nil {
		approvers = fmt.Sprint(s.Approvers)
	}
	shared := "off"
	if s.Share.Address.IsValid() {
		shared = s.Share.Address.String()
	}
	return Summary{
		"url": s.Endpoint.String(), "allowed_nodes": fmt.Sprint(s.Allowed), "approvers": approvers,
		"notify_nodes": fmt.Sprint(s.Notify), "delivery": s.Pace, "min_gap_seconds": fmt.Sprint(s.MinGap.Seconds()),
		"max_per_hour": fmt.Sprint(s.MaxPerHour), "chunk_bytes": fmt.Sprint(s.ChunkBytes), "max_chunks": fmt.Sprint(s.MaxChunks),
		"approval_parts": fmt.Sprint(s.ApprovalParts),
		"guests":         fmt.Sprint(s.Guests), "guest_tools": fmt.Sprint(s.GuestTools),
		"airtime_percent": fmt.Sprint(s.AirtimePercent), "digest_channels": fmt.Sprint(s.DigestChannels),
		"tool_platforms": fmt.Sprint(s.ToolPlatforms), "share": shared, "share_admin": fmt.Sprint(s.Share.Admin),
		"names": fmt.Sprint(s.Names), "alert_to": fmt.Sprint(s.AlertTo),
		"position_for_agent": fmt.Sprint(s.PositionForAgent),
	}
}

// Differences names the settings to which other gives another value.
func (s Summary) Differences(other Summary) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool { return s[name] == other[name] })
}
