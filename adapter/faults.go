package adapter

import (
	"fmt"
	"slices"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

// Faults is what is wrong with the disk, the settings or the radio.
func (g *Gateway) Faults() []radio.Finding {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now = time.Now()
	return g.faults()
}

func (s *shell) faults() []radio.Finding {
	faults, usage := []radio.Finding{}, s.outbox.Usage(s.now)
	add := func(found bool, severity radio.Severity, code, problem, fix string) {
		if found {
			faults = append(faults, radio.Finding{Code: code, Severity: severity, Problem: problem, Fix: fix})
		}
	}
	if err := s.files.disk.fault(); err != nil {
		faults = append(faults, DiskFault(err))
	}
	add(usage.NeverFits, radio.Fault, "airtime",
		"One short packet takes more airtime than the hour allows.", "Raise airtime_percent, or set the radios to a faster preset.")
	add(!usage.DutyUntil.IsZero(), radio.Fault, "duty-cycle",
		"The radio has used up its region's duty cycle, and sends nothing until "+usage.DutyUntil.Format("15:04")+".",
		"Answers are kept until then. If this repeats, have the radio relay less: set its role to CLIENT_MUTE, or use a faster preset.")
	add(s.roster.BaseKeyChanged(), radio.Fault, "base-key-changed",
		"The base radio has a new key, so the radios that knew it can neither read it nor be read.",
		"Delete the base from each one's node list, then run: "+s.program+" advert")
	notAllowed := func(code, setting string, ids []radio.NodeID) {
		if first := slices.IndexFunc(ids, func(id radio.NodeID) bool { return !s.roster.Allows(id) }); first >= 0 {
			add(true, radio.Warning, code, fmt.Sprintf("%s lists %s, which is not allowed.", setting, ids[first]), "Correct the id, or allow that node.")
		}
	}
	notAllowed("approver-not-allowed", "approvers", s.config.Approvers)
	notAllowed("notify-not-allowed", "notify_nodes", s.config.Notify)
	for _, chat := range s.people.Unreached() {
		add(true, radio.Warning, "alert-undelivered", "An alert has not reached the chat "+chat+".", "Check its spelling in alert_to, and that the host has that platform connected.")
	}
	faults = append(faults, s.guestFaults()...)
	info := s.air.info
	if s.air.conn != nil {
		info = s.air.conn.Info()
	}
	for _, found := range info.Findings {
		if found.Code != "duty-cycle" || usage.DutyUntil.IsZero() {
			faults = append(faults, found)
		}
	}
	return faults
}

// faultCodes are those that keep messages from getting through.
func (s *shell) faultCodes() (codes []string) {
	for _, fault := range s.faults() {
		if fault.Severity != radio.Warning {
			codes = append(codes, fault.Code)
		}
	}
	return codes
}

// nodeFaults is what one allowed node needs of the owner.
func (s *shell) nodeFaults(node roster.Node, progress delivery.Progress) (faults []radio.Finding) {
	add := func(found bool, code, problem, fix string) {
		if found && node.Allowed {
			faults = append(faults, radio.Finding{Code: code, Severity: radio.Warning, Problem: fmt.Sprintf(problem, node.ID), Fix: fix})
		}
	}
	if _, alarmed := s.people.State(node.ID); alarmed && node.Allowed {
		faults = append(faults, radio.Finding{
			Code: "alert-open", Severity: radio.Fault, Problem: s.names.Label(node.ID) + " has called for help or missed a check-in, and has not said /safe.",
			Fix: "Reach them, or get help to them. From your own radio, /where and /tell need no agent.",
		})
	}
	if node.Unreadable != "" {
		add(true, "message-unreadable", "The last message from %s could not be read as its own.",
			words.Remedy(node.Unreadable, s.program, radio.Contact{ID: node.ID, Key: node.OfferedKey}))
	}
	add(progress.AckUnreadable, "ack-unreadable",
		"%s acknowledges under a primary channel that the base radio lacks, so a lost part may go unnoticed.",
		"Add that channel to the base radio. Or add the base's to that node, then run: "+s.program+" advert")
	// Firmware 2.8 hides such acknowledgements, so this is all that shows.
	silent := s.air.repeated[node.ID] && progress.Acked == 0 && !node.LastContact.IsZero()
	add(silent && !progress.AckUnreadable && progress.Held != event.PeerWrongKey, "never-acknowledged",
		"%s has been heard, but has acknowledged nothing, so its answers are repeated.",
		"If it is in range, its primary channel may be one that the base radio lacks. Give both a channel in common, then run: "+s.program+" advert")
	add(progress.Held == event.PeerWrongKey, "peer-has-wrong-key", "%s holds another key for the base radio, and cannot read its answers.",
		"Delete the base from that node's list, then run: "+s.program+" advert")
	if progress.Held == event.HourUsed {
		add(true, "hour-used", "The hour's allowance is used up, so an answer for %s waits until "+progress.Until.Format("15:04")+".",
			"For more answers an hour, raise max_per_hour or airtime_percent, or set delivery to confirmed. /urgent lifts a limit that the settings leave to its default.")
	}
	return faults
}

// DiskFault is the finding for a data folder that cannot be written.
func DiskFault(err error) radio.Finding {
	return radio.Finding{
		Code: "disk", Severity: radio.Fault,
		Problem: fmt.Sprintf("The data folder cannot be written (%v), so nobody is pinned and no approval is asked.", err),
		Fix:     "Free some space, or make the folder writable. The gateway recovers by itself.",
	}
}
