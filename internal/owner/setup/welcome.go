package setup

import (
	"context"
	"slices"
	"time"

	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/hostconfig/install"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/radio"
)

// allowed are the nodes of the settings and those that the owner has paired or trusted, less the forgotten.
func (s *setup) allowed(ctx context.Context, read settings.Settings) (ids []radio.NodeID) {
	now, _ := s.session.Inspect(ctx)
	for _, contact := range read.Allowed {
		ids = append(ids, contact.ID)
	}
	for _, node := range now.Nodes {
		// A running gateway may be of the other family.
		_, foreign := read.Driver.ParseNode(string(node.ID))
		switch {
		case node.Forgotten:
			ids = slices.DeleteFunc(ids, func(id radio.NodeID) bool { return id == node.ID })
		case node.Allowed && !node.Listed && foreign == nil:
			ids = append(ids, node.ID)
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
	stale := s.staleSettings(ctx, read)
	untried := slices.Contains(stale, "url") || slices.Contains(stale, "allowed_nodes")
	if untried {
		s.Console.Say("\nA gateway is running with the earlier settings, so the new ones have not been tried.")
	}
	pair := s.Pair || len(s.allowed(ctx, read)) == 0
	if s.Offline || s.Wait == 0 || untried {
		if pair {
			s.putOffPairing()
		}
		return nil
	}
	s.Console.Say("")
	if !pair {
		_, err := s.session.AwaitMessage(ctx, s.Console, s.Wait)
		return err
	}
	paired, err := s.session.Pair(ctx, s.Console, s.Wait)
	if err != nil {
		s.putOffPairing()
	}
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
	s.inEffect = s.inEffect && s.config.Reloads
	s.addNotices(read, paired.ID)
	return s.Install.Save(ctx, install.Changes{Settings: s.changed})
}

func (s *setup) putOffPairing() {
	s.Console.Say("\nTo let your own radio in later, run: radio-dm-gateway pair")
}

// reloadPatience is how long a host that reloads by itself may take to restart the gateway.
const reloadPatience = 45 * time.Second

// staleSettings names those that a running gateway still has other values for.
func (s *setup) staleSettings(ctx context.Context, read settings.Settings) []string {
	if s.session.Own() {
		return nil
	}
	want := read.Summary()
	for start := time.Now(); ; time.Sleep(time.Second / 2) {
		now, err := s.session.Inspect(ctx)
		stale := want.Differences(now.Process.Settings)
		if len(stale) == 0 || !s.config.Reloads || s.Wait == 0 || ctx.Err() != nil || time.Since(start) > reloadPatience {
			s.inEffect = len(stale) == 0 && now.Process.Command == "serve" && !s.hostChanged
			return stale
		}
		if err == nil {
			continue
		}
		if restarted, err := owner.Open(ctx, owner.Request{DataDir: s.DataDir}); err == nil {
			s.session.Close(ctx)
			s.session = restarted
		}
	}
}
