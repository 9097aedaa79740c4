package setup

import (
	"context"
	"slices"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/control"
	"radio-dm-gateway/internal/install"
	"radio-dm-gateway/internal/settings"
	"radio-dm-gateway/radio"
)

// allowed are the nodes of the settings and those that the owner has paired or trusted, less the forgotten.
func (s *setup) allowed(ctx context.Context, read settings.Settings) (ids []radio.NodeID) {
	var named []adapter.NodeStatus
	if s.session != nil {
		now, _ := s.session.Inspect(ctx)
		named = now.Nodes
	}
	for _, contact := range read.Allowed {
		ids = append(ids, contact.ID)
	}
	for _, node := range named {
		if ids = slices.DeleteFunc(ids, func(id radio.NodeID) bool { return id == node.ID && node.Forgotten }); node.Allowed && !node.Listed {
			if _, err := read.Driver.ParseNode(string(node.ID)); err == nil {
				ids = append(ids, node.ID)
			}
		}
	}
	return ids
}

// welcome waits for the first message, which is the pairing code where nobody is allowed yet.
func (s *setup) welcome(ctx context.Context) error {
	read, err := s.config.Settings(nil)
	if err != nil {
		return err
	}
	pair := s.Pair || len(s.allowed(ctx, read)) == 0
	if s.session == nil || s.Wait == 0 || s.outdated(ctx, read) {
		if pair {
			s.Console.Say("\nTo let your own radio in once the settings are in effect, run: radio-dm-gateway pair")
			if *s.Notices {
				s.Console.Say("To give it notices after that, run: radio-dm-gateway setup")
			}
		}
		return nil
	}
	s.Console.Say("")
	if !pair {
		_, err := s.session.AwaitMessage(ctx, s.Console, s.Wait)
		return err
	}
	paired, err := s.session.Pair(ctx, s.Console, s.Wait)
	if err != nil || !*s.Notices {
		return err
	}
	// Minutes may have passed.
	if s.config, err = s.Install.Read(); err != nil {
		return err
	}
	if read, err = s.config.Settings(nil); err != nil {
		return err
	}
	clear(s.changed)
	s.addNotices(read, paired.ID)
	return s.Install.Save(ctx, install.Changes{Settings: s.changed})
}

// outdated reports whether a running gateway has another radio or list, so that a wait would prove nothing.
func (s *setup) outdated(ctx context.Context, read settings.Settings) bool {
	now, _ := s.session.Inspect(ctx)
	differences := control.Summarize(read).Differences(now.Process.Settings)
	if slices.Contains(differences, "url") || slices.Contains(differences, "allowed_nodes") {
		s.Console.Say("\nA gateway is running with the earlier settings, so the new ones have not been tried.")
		return true
	}
	return false
}
