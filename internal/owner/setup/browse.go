package setup

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

const (
	// service is Meshtastic's; MeshCore radios do not announce themselves.
	service = "_meshtastic._tcp.local."
	// Wi-Fi loses multicast easily, so the question is put more than once.
	questions  = 3
	mostRadios = 64
)

// Browse asks the local network for radios, for three seconds. It is a one-shot
// mDNS query (RFC 6762, 5.1). A full mDNS library would bring TLS with it, which
// costs every running gateway over a megabyte.
func Browse(ctx context.Context) ([]Found, error) {
	return browse(ctx, &net.UDPAddr{}, netip.MustParseAddrPort("224.0.0.251:5353"))
}

func browse(ctx context.Context, from *net.UDPAddr, group netip.AddrPort) (radios []Found, _ error) {
	socket, err := net.ListenUDP("udp4", from)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	query := dnsmessage.Message{Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName(service), Type: dnsmessage.TypePTR, Class: dnsmessage.ClassINET}}}
	question, _ := query.Pack()
	packet := make([]byte, 9000)
	for asked := 0; asked < questions && ctx.Err() == nil; asked++ {
		if _, err := socket.WriteToUDPAddrPort(question, group); err != nil {
			return radios, err
		}
		_ = socket.SetReadDeadline(time.Now().Add(time.Second))
		for {
			size, sender, err := socket.ReadFromUDPAddrPort(packet)
			if errors.Is(err, os.ErrDeadlineExceeded) {
				break
			}
			if err != nil {
				return radios, err
			}
			found := readAnswer(packet[:size], sender.Addr())
			if found.Address != "" && len(radios) < mostRadios && !slices.ContainsFunc(radios, func(known Found) bool { return known.Address == found.Address }) {
				radios = append(radios, found)
			}
		}
	}
	return radios, nil
}

// readAnswer names a radio by the address that it answered from, since every one calls itself Meshtastic.local.
func readAnswer(packet []byte, sender netip.Addr) (found Found) {
	var answer dnsmessage.Message
	if answer.Unpack(packet) != nil {
		return found
	}
	for _, record := range slices.Concat(answer.Answers, answer.Additionals) {
		if !strings.HasSuffix(strings.ToLower(record.Header.Name.String()), service) {
			continue
		}
		switch body := record.Body.(type) {
		case *dnsmessage.SRVResource:
			found.Address = "tcp://" + netip.AddrPortFrom(sender, body.Port).String()
		case *dnsmessage.TXTResource:
			found.Name = strings.Join(body.TXT, " ")
		}
	}
	return found
}
