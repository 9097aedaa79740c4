package setup

import (
	"net"
	"slices"
	"testing"

	"github.com/hashicorp/mdns"
	"github.com/miekg/dns"
)

// The answers are another implementation's, and everything stays on loopback.
func TestBrowseReadsARadiosAnswerAndSkipsTheRest(t *testing.T) {
	t.Parallel()
	loopback := &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)}
	responder, err := net.ListenUDP("udp4", loopback)
	if err != nil {
		t.Fatal(err)
	}
	defer responder.Close()
	answer := func(kind string, port int, question dns.Question) []byte {
		zone, _ := mdns.NewMDNSService("Meshtastic", kind, "", "Meshtastic.local.", port, []net.IP{loopback.IP}, []string{"shortname=BASE", "id=!9c449c23"})
		packet, _ := (&dns.Msg{MsgHdr: dns.MsgHdr{Response: true}, Compress: true, Answer: zone.Records(question)}).Pack()
		return packet
	}
	go func() {
		for packet := make([]byte, 512); ; {
			var query dns.Msg
			size, asker, err := responder.ReadFrom(packet)
			if err != nil || query.Unpack(packet[:size]) != nil {
				return
			}
			radio := answer("_meshtastic._tcp", 4403, query.Question[0])
			printer := answer("_ipp._tcp", 631, dns.Question{Name: "_ipp._tcp.local.", Qtype: dns.TypePTR})
			for _, reply := range [][]byte{radio[:len(radio)/2], printer, radio} {
				_, _ = responder.WriteTo(reply, asker)
			}
		}
	}()
	got, err := browse(t.Context(), loopback, responder.LocalAddr().(*net.UDPAddr).AddrPort())
	if want := []Found{{"tcp://127.0.0.1:4403", "shortname=BASE id=!9c449c23"}}; err != nil || !slices.Equal(got, want) {
		t.Error(got, err)
	}
}
