package setup

import (
	"context"
	"fmt"
	"slices"

	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/hostconfig/install"
	"radio-dm-gateway/radio"
)

const (
	aboutConfirmed = "Confirmed delivery sends the next part as soon as the last is acknowledged, sends a lost part again, and keeps an answer while you are out of range. " +
		"That costs airtime on a channel that others share: up to %g%% of each hour (%.0f seconds), where timed delivery sends at most 12 packets an hour, 20 seconds apart, and none twice."
	aboutNotices = "With notices on, the agent may write to your radio unasked: a reminder, or the result of a scheduled job. They share the same airtime budget."
)

func (s *setup) askAndSave(ctx context.Context) error {
	read, _ := s.config.Settings(s.changed)
	// An owner who has chosen timed is not talked out of it by Enter or --yes.
	usual := read.Confirmed || !s.config.Sets("delivery")
	confirmed, err := s.confirm(ctx, s.Confirmed, usual, fmt.Sprintf(aboutConfirmed, read.AirtimePercent, read.AirtimePercent*36), "Use confirmed delivery (recommended)?")
	if err != nil {
		return err
	}
	s.changed["delivery"] = delivery(confirmed)

	approvals := false
	if s.config.ApprovalOffer != "" {
		if approvals, err = s.confirm(ctx, s.Approvals, true, s.config.ApprovalOffer, "Ask before dangerous commands (recommended)?"); err != nil {
			return err
		}
	}

	// A list that the owner has narrowed is widened only by the flag.
	listed := len(read.Notify) > 0
	notices, err := s.confirm(ctx, s.Notices, listed, aboutNotices, "Turn notices on?")
	if err != nil {
		return err
	}
	if listed && !notices {
		s.changed["notify_nodes"] = []any{}
	}
	s.Notices = new(notices && (s.Notices != nil || !listed))
	if *s.Notices {
		s.addNotices(read, s.allowed(ctx, read)...)
	}

	s.hostChanged = approvals && !s.config.Reloads
	if s.config.SaveNote != "" {
		s.Console.Say("\n%s", s.config.SaveNote)
	}
	if err := s.Install.Save(ctx, install.Changes{Settings: s.changed, Approvals: approvals}); err != nil {
		return err
	}
	if s.config, err = s.Install.Read(); err != nil {
		return err
	}
	s.Console.Say("\nSaved %s\n\n%s", s.config.Path, s.config.Tools)
	s.Console.Findings(s.config.Findings)
	return nil
}

func (s *setup) addNotices(read settings.Settings, nodes ...radio.NodeID) {
	var ids []any
	for _, id := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(read.Notify, nodes)))) {
		ids = append(ids, string(id))
	}
	if len(ids) > 0 {
		s.changed["notify_nodes"] = ids
	}
}
