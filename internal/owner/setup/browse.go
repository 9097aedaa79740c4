package setup

import (
	"context"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pion/logging"
	"github.com/pion/mdns/v2"
	"golang.org/x/net/ipv4"
)

const (
	// service is Meshtastic's; MeshCore radios do not announce themselves.
	service = "_meshtastic._tcp"
	// The question is repeated each second, since Wi-Fi loses multicast easily.
	browseTime = 3 * time.Second
	mostRadios = 64
)

// Browse asks the local network for radios by mDNS.
func Browse(ctx context.Context) ([]Found, error) {
	// Any port but 5353 gets its answers directly (RFC 6762, 5.1), and leaves that one to the system.
	socket, err := net.ListenUDP("udp4", nil)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	conn, err := mdns.NewServer(ipv4.NewPacketConn(socket), nil, mdns.WithLoggerFactory(&logging.DefaultLoggerFactory{Writer: io.Discard}))
	if err != nil {
		return nil, err
	}
	var radios radioList
	conn.OnServiceDiscovered(radios.add)
	ctx, cancel := context.WithTimeout(ctx, browseTime)
	defer cancel()
	if err = conn.Browse(ctx, service); err == nil {
		<-ctx.Done()
	}
	_ = conn.Close() // It waits for the last call of add.
	return radios.found, err
}

type radioList struct {
	found     []Found
	instances []string // each one's instance name and text
}

// add lists a radio by its address, since every one calls itself Meshtastic.local. The library takes two such radios
// for one that changes record by record, so an event counts only once both the address and the text are new.
func (l *radioList) add(event mdns.ServiceEvent) {
	var text []string
	for _, entry := range event.Instance.Text {
		text = append(text, entry.Key+"="+string(entry.Value))
	}
	radio := Found{"tcp://" + netip.AddrPortFrom(event.Addr, event.Instance.Port).String(), strings.Join(text, " ")}
	instance := event.Instance.Instance + " " + radio.Name
	known := radio.Name != "" && slices.Contains(l.instances, instance) ||
		slices.ContainsFunc(l.found, func(other Found) bool { return other.Address == radio.Address })
	if !known && strings.EqualFold(event.Instance.Service, service) && event.Addr.Is4() && len(l.found) < mostRadios {
		l.found, l.instances = append(l.found, radio), append(l.instances, instance)
	}
}
