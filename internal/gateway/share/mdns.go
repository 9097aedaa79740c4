package share

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	dns "golang.org/x/net/dns/dnsmessage"
)

// service is the one that Meshtastic's apps look for. MeshCore's look for none.
const service = "_meshtastic._tcp.local."

// announce answers mDNS questions (RFC 6762) until the server closes. The responders of pion/mdns and hashicorp/mdns
// cannot be told whom to answer or how often: they reply to public addresses, and to every question of a flood.
func (m *meshtastic) announce() {
	group := netip.MustParseAddrPort("224.0.0.251:5353")
	socket, err := net.ListenMulticastUDP("udp4", nil, net.UDPAddrFromAddrPort(group))
	if err != nil {
		m.log.Warn("apps will not find the shared radio by themselves: give them its address", "error", err)
		return
	}
	context.AfterFunc(m.ctx, func() { _ = socket.Close() })
	for packet := make([]byte, 1500); ; {
		size, asker, err := socket.ReadFromUDPAddrPort(packet)
		if err != nil {
			return
		}
		if answer := m.answerQuery(packet[:size], asker, addressFacing); answer != nil {
			if asker.Port() == group.Port() {
				asker = group
			}
			_, _ = socket.WriteToUDPAddrPort(answer, asker)
			sleep(m.ctx, 100*time.Millisecond) // A flood of questions gets no flood of answers.
		}
	}
}

// addressFacing asks the routing table, and sends nothing.
func addressFacing(peer netip.AddrPort) netip.Addr {
	route, err := net.DialUDP("udp4", nil, net.UDPAddrFromAddrPort(peer))
	if err != nil {
		return netip.Addr{}
	}
	defer route.Close()
	return route.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
}

// answerQuery returns all our records if a private address asks for any of them.
func (m *meshtastic) answerQuery(packet []byte, asker netip.AddrPort, facing func(netip.AddrPort) netip.Addr) []byte {
	var query dns.Message
	if !isPrivate(asker.Addr()) || query.Unpack(packet) != nil || query.Response {
		return nil
	}
	m.mu.Lock()
	id, shortName := string(nodeID(m.cache.self)), string(m.cache.nodes[m.cache.self].GetUser().GetShortName())
	m.mu.Unlock()
	instance, host := "gateway-"+id[1:]+"."+service, "gateway-"+id[1:]+".local."
	if !slices.ContainsFunc(query.Questions, func(q dns.Question) bool {
		return slices.Contains([]string{service, instance, host}, strings.ToLower(q.Name.String()))
	}) {
		return nil
	}
	address := m.Address.Addr()
	if address.IsUnspecified() {
		address = facing(asker)
	}
	if !address.Is4() {
		return nil
	}
	record := func(name string, body dns.ResourceBody) dns.Resource {
		return dns.Resource{Header: dns.ResourceHeader{Name: dns.MustNewName(name), Class: dns.ClassINET, TTL: 120}, Body: body}
	}
	answer := dns.Message{Header: dns.Header{Response: true, Authoritative: true}, Answers: []dns.Resource{
		record(service, &dns.PTRResource{PTR: dns.MustNewName(instance)}),
		record(instance, &dns.SRVResource{Target: dns.MustNewName(host), Port: m.Address.Port()}),
		record(instance, &dns.TXTResource{TXT: []string{"shortname=" + shortName, "id=" + id}}),
		record(host, &dns.AResource{A: address.As4()}),
	}}
	if asker.Port() != 5353 { // A one-shot query wants its question back.
		answer.ID, answer.Questions = query.ID, query.Questions
	}
	packed, _ := answer.Pack()
	return packed
}
