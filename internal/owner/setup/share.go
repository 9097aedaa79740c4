package setup

import (
	"context"
	"fmt"

	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/gateway/share"
)

const (
	aboutShare   = "A radio takes one client. The gateway can share it with the phone app and other programs, on port 4404. They never see the agent's conversations."
	aboutNetwork = "That port has no login: whoever reaches it can read the radio's other messages and send in its name. A phone needs the local network."
)

// askShare leaves an address that the owner has set, unless the answer is no.
func (s *setup) askShare(ctx context.Context, read settings.Settings) error {
	if s.Share != "" {
		s.changed["share"] = s.Share
		if _, err := s.config.Settings(s.changed); err != nil {
			return fmt.Errorf("--share: %w", err)
		}
		return nil
	}
	shared := read.Share.Address.IsValid()
	wanted, err := s.confirm(ctx, nil, shared, aboutShare, "Share the radio with apps?")
	if err != nil || wanted == shared {
		return err
	}
	if s.changed["share"] = "off"; !wanted {
		return nil
	}
	network, err := s.confirm(ctx, nil, false, aboutNetwork, "Open it to the local network, and not only this machine?")
	if s.changed["share"] = share.ThisMachine; network {
		s.changed["share"] = share.LocalNetwork
	}
	return err
}
