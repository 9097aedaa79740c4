package setup

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/hostconfig/install"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/radio"
)

const (
	aboutConfirmed = "The confirmed pace sends each part as soon as the last is acknowledged, within %g%% of each hour (%.0f seconds) on a channel that others share%s. " +
		"The timed pace sends at most 12 packets an hour, 20 seconds apart: 10 short answers. Both send a lost part again."
	aboutParts    = "A command that needs your approval must fit one packet, on one line. In up to 3 parts, a longer one or a short script can be approved too."
	aboutNotices  = "With notices on, the agent may write to your radio unasked: a reminder, or the result of a scheduled job. They share the same airtime budget."
	askNotices    = "Turn notices on (reminders need them)?"
	aboutPosition = "The agent can be told where you are, for the weather there or the way home. The provider of its model will then see your position with each message. /where and /sos work either way."
)

func (s *setup) askAndSave(ctx context.Context) error {
	read, _ := s.config.Settings(s.changed)
	if err := s.askPace(ctx, read); err != nil {
		return err
	}

	var approvals bool
	var err error
	if s.config.ApprovalOffer != "" {
		if approvals, err = s.confirm(ctx, s.Approvals, true, s.config.ApprovalOffer, "Ask before dangerous commands (recommended)?"); err != nil {
			return err
		}
	}

	// A list that the owner has narrowed is widened only by the flag.
	listed := len(read.Notify) > 0
	notices, err := s.confirm(ctx, s.Notices, listed || !s.config.Sets("notify_nodes"), aboutNotices, askNotices)
	if err != nil {
		return err
	}
	if !notices {
		s.changed["notify_nodes"] = []any{}
	}
	if s.Notices != nil && !notices {
		s.endPairedNotices(ctx)
	}
	s.Notices = new(notices && (s.Notices != nil || !listed))
	if *s.Notices {
		s.addNotices(read, s.allowed(ctx, read)...)
	}

	position, err := s.confirm(ctx, s.Position, read.PositionForAgent, aboutPosition, "Tell the agent your position?")
	if err != nil {
		return err
	}
	if position != read.PositionForAgent {
		s.changed["position_for_agent"] = position
	}
	if !s.config.Sets("approval_parts") {
		inParts, err := s.confirm(ctx, s.Approvals, true, aboutParts, "Allow approvals in 3 parts?")
		if err != nil {
			return err
		}
		if inParts {
			s.changed["approval_parts"] = 3
		}
	}
	if err := s.askShare(ctx, read); err != nil {
		return err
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

func (s *setup) askPace(ctx context.Context, read settings.Settings) error {
	now, err := s.session.Inspect(ctx)
	if err != nil {
		return err
	}
	recommended := settings.Recommended(now.Budget.WholePercent)
	if s.config.Sets("airtime_percent") {
		delete(recommended, "airtime_percent")
	}
	proposed := maps.Clone(s.changed)
	maps.Copy(proposed, recommended)
	then, _ := s.config.Settings(proposed)
	percent, answers := min(then.AirtimePercent, cmp.Or(now.Radio.DutyCycle, 100)/2), ""
	if now.Budget.AnswerAir > 0 {
		answers = fmt.Sprintf(": about %.0f short answers", math.Floor(percent*36*0.9/now.Budget.AnswerAir))
	}
	// An owner who has chosen timed is not talked out of it by Enter or --yes.
	usual := read.Pace == settings.Confirmed || !s.config.Sets("delivery")
	confirmed, err := s.confirm(ctx, s.Confirmed, usual, fmt.Sprintf(aboutConfirmed, percent, percent*36, answers), "Use confirmed delivery (recommended)?")
	if s.changed["delivery"] = delivery(confirmed); confirmed {
		maps.Copy(s.changed, recommended)
	}
	return err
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

// endPairedNotices switches off those that pair or nodes switched on. A listed node's end with the list.
func (s *setup) endPairedNotices(ctx context.Context) {
	now, _ := s.session.Inspect(ctx)
	for _, node := range now.Nodes {
		if node.Notices {
			_, _ = owner.Ask(ctx, s.session, control.Describe, adapter.Description{Node: string(node.ID), Notices: new(false)})
		}
	}
}

// AskNotices puts setup's question on notices by itself.
func AskNotices(ctx context.Context, machine Machine) (*bool, error) {
	notices, err := (&setup{Machine: machine}).confirm(ctx, nil, true, aboutNotices, askNotices)
	return &notices, err
}
