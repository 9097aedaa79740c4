package adapter

import (
	"fmt"
	"slices"

	"radio-dm-gateway/radio"
)

// Faults is what is wrong with the disk, the settings or the radio.
func (g *Gateway) Faults() []radio.Finding {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.faults()
}

func (g *Gateway) faults() []radio.Finding {
	faults := []radio.Finding{}
	if err := g.disk.fault(); err != nil {
		faults = append(faults, DiskFault(err))
	}
	if g.price(smallestPart, 0).Air.Seconds() > g.allowance().ceiling(classReply)[seconds] {
		faults = append(faults, radio.Finding{
			Code: "airtime", Severity: radio.Fault,
			Problem: "One short packet takes more airtime than the hour allows.",
			Fix:     "Raise airtime_percent, or set the radios to a faster preset.",
		})
	}
	faults = append(faults, g.notAllowed("approver-not-allowed", "approvers", g.config.Approvers)...)
	faults = append(faults, g.notAllowed("notify-not-allowed", "notify_nodes", g.config.Notify)...)
	return append(faults, g.info.Findings...)
}

// DiskFault is the finding for a data folder that cannot be written.
func DiskFault(err error) radio.Finding {
	return radio.Finding{
		Code: "disk", Severity: radio.Fault,
		Problem: fmt.Sprintf("The data folder cannot be written (%v), so nobody is pinned and no approval is asked.", err),
		Fix:     "Free some space, or make the folder writable. The gateway recovers by itself.",
	}
}

// notAllowed names the first node of a setting's list that is neither listed, paired nor trusted.
func (g *Gateway) notAllowed(code, setting string, ids []radio.NodeID) []radio.Finding {
	first := slices.IndexFunc(ids, func(id radio.NodeID) bool { return g.allowedPeer(id) == nil })
	if first < 0 {
		return nil
	}
	return []radio.Finding{{
		Code: code, Severity: radio.Warning,
		Problem: fmt.Sprintf("%s lists %s, which is not allowed.", setting, ids[first]),
		Fix:     "Correct the id, or allow that node.",
	}}
}
