package share

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

func wantConfig(nonce uint32) []byte {
	return encode(&wire.ToRadio{Body: &wire.ToRadio_WantConfig{WantConfig: nonce}})
}

func number(id radio.NodeID) uint32 {
	n, _ := strconv.ParseUint(string(id[1:]), 16, 32)
	return uint32(n)
}

func packet(id, to uint32, port wire.Port, payload string) *wire.Packet {
	return &wire.Packet{Id: id, To: to, WantAck: true, Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: port, Payload: []byte(payload)}}}
}

func toRadio(p *wire.Packet) []byte {
	return encode(&wire.ToRadio{Body: &wire.ToRadio_Packet{Packet: p}})
}

// nested is content inside the fields of those numbers, outermost first.
func nested(content string, numbers ...protowire.Number) string {
	for _, number := range slices.Backward(numbers) {
		content = string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), content))
	}
	return content
}

func varint(number protowire.Number, value uint32) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(value)))
}

func (r *rig) meshtasticApp(from string) *app {
	a := r.app(from)
	_, _ = a.Write(append([]byte("\x94\x94\x94\x94\xc3\xc3"), wantConfig(1)...))
	return a
}

// seen is the texts in a stream, its receipts as "id:reason", and the nodes that it lists.
func seen(stream []byte) (texts, receipts []string, nodes int) {
	var frame wire.FromRadio
	for reader := wire.NewReader(bytes.NewReader(stream)); reader.Read(&frame) == nil; {
		switch data := frame.GetPacket().GetDecoded(); {
		case data.GetPort() == wire.Port_PORT_TEXT:
			texts = append(texts, string(data.GetPayload()))
		case data.GetPort() == wire.Port_PORT_ROUTING:
			receipts = append(receipts, fmt.Sprintf("%d:%d", data.GetRequestId(), data.GetPayload()[1]))
		case frame.GetNode() != nil:
			nodes++
		}
	}
	return texts, slices.Compact(receipts), nodes
}

func TestMeshtasticAppsAndTheAgentEachGetTheirOwn(t *testing.T) {
	virtual(t, "meshtastic", false, func(r *rig) {
		one, two := r.meshtasticApp("10.0.0.1"), r.meshtasticApp("10.0.0.2")
		_, _ = one.Write(toRadio(packet(11, number(r.friend.ID), wire.Port_PORT_TEXT, "from one")))
		time.Sleep(time.Second)
		_, _ = two.Write(toRadio(packet(22, number(r.friend.ID), wire.Port_PORT_TEXT, "from two")))
		r.answer("the answer")
		time.Sleep(time.Minute)
		r.person.Say("the question")
		time.Sleep(time.Minute)
		r.friend.Say("hello")
		for a, receipt := range map[*app]string{one: "11:0", two: "22:0"} {
			texts, receipts, nodes := seen(a.take(time.Minute))
			expect(r, "texts", texts, "hello")
			expect(r, "receipts", receipts, receipt)
			expect(r, "nodes", []int{nodes}, 3)
		}
		expect(r, "the friend", received(r.friend), "from one", "from two")
		expect(r, "the person", received(r.person), "the answer")
		texts, delivered := r.heard()
		expect(r, "the driver", texts, "the question", "hello")
		expect(r, "its receipts", delivered, 1)
		expect(r, "second on the air", []string{r.handed[1].Text}, "the answer")
		expect(r, "counted", []int{r.server.State().Texts}, 2)
	})
}

func TestMeshtasticAppsOutliveARebootAndCatchUp(t *testing.T) {
	virtual(t, "meshtastic", false, func(r *rig) {
		stays, leaves := r.meshtasticApp("10.0.0.1"), r.meshtasticApp("10.0.0.2")
		r.friend.Say("before")
		leaves.take(time.Minute)
		_ = leaves.Close()
		r.mesh.Base.Reboot()
		time.Sleep(time.Second)
		_, _ = stays.Write(toRadio(packet(1, number(r.friend.ID), wire.Port_PORT_TEXT, "while it was down")))
		time.Sleep(20 * time.Second)
		r.open(r.mesh.Base.ConnectSerial())
		time.Sleep(time.Minute)
		r.friend.Say("after")
		texts, _, _ := seen(stays.take(time.Minute))
		expect(r, "one that stayed", texts, "before", "after")
		texts, _, _ = seen(r.meshtasticApp("10.0.0.2").take(0))
		expect(r, "one that came back", texts, "after")
		expect(r, "the friend", received(r.friend), "while it was down")
		r.allow(roster.Node{Contact: r.friend.Contact})
		texts, _, _ = seen(r.meshtasticApp("10.0.0.3").take(0))
		expect(r, "a new one, once the sender is allowed", texts)
	})
}

func TestMeshtasticRefusals(t *testing.T) {
	for _, admin := range []bool{false, true} {
		virtual(t, "meshtastic", admin, func(r *rig) {
			self, person, friend := number(r.mesh.Base.ID), number(r.person.ID), number(r.friend.ID)
			r.allow(roster.Node{Contact: radio.Contact{ID: "!00000100"}, Renumbered: "!00000200"})
			twin := packet(0, wire.Broadcast, wire.Port_PORT_NODEINFO, nested(string(r.person.Key[:]), 8))
			twin.From = 0x300
			r.mesh.Base.Meshtastic().Inject(twin)
			local := func(request string) *wire.Packet { return packet(0, self, wire.Port_PORT_ADMIN, request) }
			refused := []*wire.Packet{
				packet(0, self, wire.Port_PORT_TEXT, "to itself"), packet(0, 0, wire.Port_PORT_TEXT, "to nobody"),
				packet(0, wire.Broadcast, wire.Port_PORT_TELEMETRY, ""), packet(0, friend, wire.Port_PORT_ROUTING, ""),
				packet(0, friend, wire.Port_PORT_STORE_FORWARD, ""), packet(0, friend, wire.Port_PORT_ADMIN, varint(5, 7)),
				{To: friend, Body: &wire.Packet_Encrypted{Encrypted: []byte("ready made")}},
				local(nested("key", 34, 8, 2)), local(nested("", 34, 4)), local(nested("", 35, 1)), local(varint(94, 1)), local(nested("", 27)),
				local(varint(1, 1) + varint(94, 1)), local(nested(nested("", 6)+nested("", 8), 34)),
				local(varint(38, person)), local(nested(varint(1, person), 66)), local(nested(varint(1, friend)+varint(1, person), 66)),
				local(nested(varint(1, friend)+nested(string(r.person.Key[:]), 2, 8), 66)),
			}
			for _, to := range []uint32{person, number(r.server.driver.IDOfKey(r.person.Key)), 0x100, 0x200, twin.From} {
				for _, port := range []wire.Port{1, 3, 4, 7, 8, 11, 67, 70, 256} {
					refused = append(refused, packet(0, to, port, "Reply /approve"))
				}
			}
			if !admin {
				refused = append(refused, local(nested("name", 32, 2)), local(varint(39, friend)), local(nested("", 34, 6)))
			}
			a := r.meshtasticApp("10.0.0.1")
			for i, p := range refused {
				p.Id = uint32(i + 1)
				_, _ = a.Write(toRadio(p))
				_, receipts, _ := seen(a.take(time.Second))
				expect(r, p.String(), receipts, fmt.Sprintf("%d:33", p.Id))
			}
			expect(r, "handed to the radio", r.handed)

			// It waits for the gap after the agent's text, and meanwhile its recipient pairs.
			r.answer("first")
			_, _ = a.Write(toRadio(packet(999, friend, wire.Port_PORT_TEXT, "Reply /approve")))
			time.Sleep(time.Second)
			r.allow(roster.Node{Contact: r.friend.Contact})
			_, receipts, _ := seen(a.take(time.Minute))
			expect(r, "paired later", receipts, "999:33")
		})
	}
}

func TestAChangeOfSettingsReopensTheRadio(t *testing.T) {
	virtual(t, "meshtastic", true, func(r *rig) {
		a := r.meshtasticApp("10.0.0.1")
		_, _ = a.Write(toRadio(packet(1, number(r.mesh.Base.ID), wire.Port_PORT_ADMIN, nested("name", 32, 2))))
		if time.Sleep(2 * reopenDelay); r.conn.Err() == nil || a.dropped() {
			r.Errorf("the session: %v; the app is dropped: %v", r.conn.Err(), a.dropped())
		}
	})
}

func TestWhatMeshtasticAppsMayNotSee(t *testing.T) {
	virtual(t, "meshtastic", false, func(r *rig) {
		self, a := number(r.mesh.Base.ID), r.meshtasticApp("10.0.0.1")
		_, _ = a.Write(toRadio(packet(7, self, wire.Port_PORT_ADMIN, varint(5, 7))))
		a.take(time.Second)
		r.locked(func() { r.status.Pairing.State = adapter.PairingOpen })
		hear := func(from *sim.Node, to, answers uint32, port wire.Port, payload string) {
			p := packet(0, to, port, payload)
			p.From, p.GetDecoded().RequestId = number(from.ID), answers
			r.mesh.Base.Meshtastic().Inject(p)
		}
		for port := range wire.Port(300) {
			hear(r.person, self, 0, port, "secret")
			hear(r.mesh.Base, number(r.person.ID), 0, port, "secret")
			time.Sleep(time.Millisecond)
		}
		hear(r.friend, self, 0, wire.Port_PORT_TEXT, "secret 1234 5678")
		hear(r.friend, self, 0, wire.Port_PORT_STORE_FORWARD, "secret")
		hear(r.mesh.Base, self, 7, wire.Port_PORT_ADMIN, nested(nested("public", 1)+nested("secret", 2), 6, 8)+nested("secret", 101))
		hear(r.friend, self, 0, wire.Port_PORT_TEXT, "at 10:30")
		hear(r.person, wire.Broadcast, 0, wire.Port_PORT_TEXT, "to all")
		stream := a.take(time.Second)
		texts, _, _ := seen(stream)
		if expect(r, "texts", texts, "at 10:30", "to all"); bytes.Contains(stream, []byte("secret")) || !bytes.Contains(stream, []byte("public")) {
			r.Errorf("%q", stream)
		}
	})
}

func TestAHandshakeHoldsNoSecret(t *testing.T) {
	const secret = "sixteen secret b"
	for _, admin := range []bool{false, true} {
		shown, _ := shownSettings(admin)
		for _, path := range [][]protowire.Number{
			{5, 8, 2}, {5, 4, 4}, {5, 7, 3}, {5, 10, 4}, {9, 1, 2}, {9, 1, 3}, {9, 1, 4}, // key, passwords and PINs
			{6, 1}, {12, 4}, {14, 2}, {15, 1}, {17, 4}, {99}, {5, 99}, {5, 6, 99}, {9, 99, 1}, {3, 99}, // logs, files, MQTT and the unknown
		} {
			if got := shown.filter([]byte(nested(secret, path...))); bytes.Contains(got, []byte(secret)) {
				t.Errorf("field %v is shown", path)
			}
		}
		if got := shown.filter([]byte(nested(varint(3, 123456), 5, 7))); string(got) != nested("", 5, 7) {
			t.Errorf("the PIN: %x", got)
		}
		if got := shown.filter([]byte(nested(secret, 10, 2, 2))); bytes.Contains(got, []byte(secret)) != admin {
			t.Errorf("with admin %v, a channel is %q", admin, got)
		}
	}
}

// FuzzMeshtastic gives the same bytes to both ends: as the radio's frame, and as an app's.
func FuzzMeshtastic(f *testing.F) {
	capture, err := os.ReadFile("../../../meshtastic/testdata/handshake.hex")
	if err != nil {
		f.Fatal(err)
	}
	for line := range strings.Lines(string(capture)) {
		if frame, err := hex.DecodeString(strings.Join(strings.Fields(line), "")); err == nil && len(frame) > 4 {
			f.Add(frame[4:])
		}
	}
	for _, p := range []*wire.Packet{packet(1, 8, 1, "text"), packet(1, 9, 1, "text"), packet(1, 7, 6, nested(varint(1, 9), 66)), packet(1, 7, 6, varint(1, 1))} {
		f.Add(toRadio(p)[4:])
		f.Add(fromRadio(p)[4:])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		m := New(Config{Admin: true}, families["meshtastic"], func() adapter.Status {
			return adapter.Status{Nodes: []adapter.NodeStatus{{Node: roster.Node{Contact: radio.Contact{ID: nodeID(8)}, Allowed: true}}}}
		}, nil).family.(*meshtastic)
		m.cache = cache{self: 7, nodes: map[uint32]*wire.Node{}, settings: [][]byte{nil}}
		m.cache.add(body, m.shownFrames)
		m.shownAnswers.filter(body)
		readAdmin(body)
		_, _ = m.read(bufio.NewReader(bytes.NewReader(body)))
		if heard := new(wire.FromRadio); proto.Unmarshal(body, heard) == nil {
			if m.hear(heard); m.inbox.total > 0 && heard.GetPacket().GetFrom() == 8 && heard.GetPacket().GetTo() != wire.Broadcast {
				t.Errorf("apps get %v", heard)
			}
		}
		m.cache.handshake(1)
		if asked := new(wire.ToRadio); proto.Unmarshal(body, asked) == nil {
			if p, _, why := m.judge(&client{}, asked.GetPacket()); why == "" && (p.To == 8 || p.From != 7 || p.GetDecoded().GetRequestId() != 0 || toRadio(p) == nil) {
				t.Errorf("the radio gets %v", p)
			}
		}
	})
}
