package setup

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"github.com/pion/mdns/v2"
)

func heard(instance, kind, address, id string) mdns.ServiceEvent {
	event := mdns.ServiceEvent{Instance: mdns.ServiceInstance{Instance: instance, Service: kind, Port: 4403}, Addr: netip.MustParseAddr(address)}
	if id != "" {
		event.Instance.Text = []mdns.TXTEntry{mdns.NewTXTString("shortname", "BASE"), mdns.NewTXTString("id", id)}
	}
	return event
}

func TestRadiosOfOneNameAreListedEachWithItsOwnText(t *testing.T) {
	t.Parallel()
	const first, second = "192.168.1.7", "192.168.1.8"
	want := []Found{{"tcp://192.168.1.7:4403", "shortname=BASE id=!1"}, {"tcp://192.168.1.8:4403", "shortname=BASE id=!2"}}
	for name, between := range map[string]mdns.ServiceEvent{
		"the text changes first":    heard("Meshtastic", service, first, "!2"),
		"the address changes first": heard("Meshtastic", service, second, "!1"),
		"an IPv6 address":           heard("Meshtastic", service, "fe80::1", "!2"),
		"a printer":                 heard("Printer", "_ipp._tcp", "192.168.1.9", ""),
	} {
		var radios radioList
		for _, event := range []mdns.ServiceEvent{heard("Meshtastic", service, first, "!1"), between, heard("Meshtastic", service, second, "!2")} {
			radios.add(event)
		}
		if !slices.Equal(radios.found, want) {
			t.Errorf("%s: %v", name, radios.found)
		}
	}
}

func TestRadiosWithoutTextAreListedUpToTheLimit(t *testing.T) {
	t.Parallel()
	var radios radioList
	for i := range 100 {
		radios.add(heard("Meshtastic", service, fmt.Sprint("10.0.0.", i), ""))
	}
	if len(radios.found) != 64 {
		t.Error(len(radios.found))
	}
}
