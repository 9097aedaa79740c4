package share

import (
	"fmt"
	"net/netip"
	"strings"
)

// The addresses that setup offers.
const (
	ThisMachine  = "127.0.0.1:4404"
	LocalNetwork = "0.0.0.0:4404"
)

// ParseAddress reads address:port, or either alone. A port alone means this machine.
func ParseAddress(text string) (netip.AddrPort, error) {
	typed := strings.Replace(strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(text), "tcp://"), "/"), "localhost", "127.0.0.1", 1)
	for _, whole := range []string{typed, typed + ":4404", "[" + typed + "]:4404", "127.0.0.1:" + strings.TrimPrefix(typed, ":")} {
		switch address, err := netip.ParseAddrPort(whole); {
		case err != nil || address.Port() == 0:
		case address.Addr().IsUnspecified() || isPrivate(address.Addr()):
			return address, nil
		default:
			return netip.AddrPort{}, fmt.Errorf("%s is not a private address, and the port has no login: write %s for the local network", address.Addr(), LocalNetwork)
		}
	}
	return netip.AddrPort{}, fmt.Errorf("%.80q is not an address: write %s for this machine, %s for the local network, or off", text, ThisMachine, LocalNetwork)
}

func isPrivate(address netip.Addr) bool {
	return address.IsLoopback() || address.IsPrivate() || address.IsLinkLocalUnicast()
}
