package share

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	dns "golang.org/x/net/dns/dnsmessage"

	"radio-dm-gateway/meshtastic/wire"
)

func TestOnlyEightPrivateAddressesThatSpeakInFramesAreServed(t *testing.T) {
	for family := range families {
		virtual(t, family, false, func(r *rig) {
			for _, public := range []string{"203.0.113.9", "100.64.0.1", "2001:db8::1", "172.32.0.1"} {
				if !r.app(public).dropped() {
					r.Errorf("%s is served", public)
				}
			}
			page := r.app("127.0.0.1")
			if _, _ = page.Write([]byte("POST / HTTP/1.1\r\n\r\n\x94\xc3\x00\x02\x18\x01<\x01\x00\x01")); !page.dropped() || len(page.take(0)) > 0 {
				r.Error("a web page is served")
			}
			for _, private := range []string{"127.0.0.1", "::1", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1", "fd00::1", "fe80::1%eth0"} {
				if r.app(private).dropped() {
					r.Errorf("%s is refused", private)
				}
			}
			if !r.app("10.0.0.2").dropped() {
				r.Error("a ninth is served")
			}
			if time.Sleep(firstFrameTimeout + time.Second); r.app("10.0.0.2").dropped() {
				r.Error("silent connections keep their places")
			}
		})
	}
}

func TestAStuckAppIsDroppedAndDelaysNobody(t *testing.T) {
	for family, request := range map[string][]byte{"meshtastic": wantConfig(1), "meshcore": framed('<', []byte{cmdList})} {
		virtual(t, family, false, func(r *rig) {
			stuck, start := r.dial("10.0.0.1"), time.Now()
			for err := error(nil); err == nil; {
				_, err = stuck.Write(request)
			}
			if r.answer("at once"); time.Since(start) > 0 {
				r.Errorf("%s: the agent waited %s", family, time.Since(start))
			}
			time.Sleep(time.Minute)
			expect(r, family, received(r.person), "at once")
			if state := r.server.State(); state.Dropped != 1 || state.Clients != 0 {
				r.Errorf("%s: %+v", family, state)
			}
		})
	}
}

func announcer() *meshtastic {
	m := newMeshtastic(&Server{Config: Config{Address: netip.MustParseAddrPort(LocalNetwork)}})
	m.cache = cache{self: 0xaabbccdd, nodes: map[uint32]*wire.Node{0xaabbccdd: {User: &wire.User{ShortName: []byte("BASE")}}}}
	return m
}

func query(name string) []byte {
	packed, _ := (&dns.Message{Questions: []dns.Question{{Name: dns.MustNewName(name), Type: dns.TypePTR, Class: dns.ClassINET}}}).Pack()
	return packed
}

func facing(netip.AddrPort) netip.Addr { return netip.MustParseAddr("192.168.1.5") }

func TestOnlyPrivateAddressesAreToldOfTheService(t *testing.T) {
	m, phone := announcer(), netip.MustParseAddrPort("192.168.1.9:5353")
	var answer dns.Message
	if err := answer.Unpack(m.answerQuery(query(service), phone, facing)); err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(answer.Answers[1].Body.(*dns.SRVResource).Port, answer.Answers[2].Body.(*dns.TXTResource).TXT, answer.Answers[3].Body.(*dns.AResource).A)
	if want := "4404 [shortname=BASE id=!aabbccdd] [192 168 1 5]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if m.answerQuery(query("_ipp._tcp.local."), phone, facing) != nil || m.answerQuery(query(service), netip.MustParseAddrPort("203.0.113.9:5353"), facing) != nil {
		t.Error("it answers for another service, or to a public address")
	}
}

func FuzzQuery(f *testing.F) {
	f.Add(query(service))
	f.Fuzz(func(t *testing.T, packet []byte) {
		if answer := announcer().answerQuery(packet, netip.MustParseAddrPort("10.0.0.1:9"), facing); answer != nil && new(dns.Message).Unpack(answer) != nil {
			t.Errorf("the answer %x does not parse", answer)
		}
	})
}
