package meshtastic

import (
	"bytes"
	"context"
	"net"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const (
	self     uint32 = 0x11111111
	peer     uint32 = 0x22222222
	stranger uint32 = 0x33333333
	// radioTime is years from the test's own clock, as a wrong clock would be.
	radioTime uint32 = 1_800_000_000
)

var (
	selfKey, peerKey, otherKey = radio.Key{1}, radio.Key{2}, radio.Key{3}
	peerContact                = radio.Contact{ID: "!22222222", Key: peerKey}
)

// fake is a scripted radio. It answers handshakes, heartbeats and admin packets,
// and leaves what becomes of a text to the test.
type fake struct {
	t    testing.TB
	pipe net.Conn
	conn radio.Conn

	own      *wire.Node
	firmware string
	lora     *wire.LoRaConfig
	network  *wire.NetworkConfig
	security *wire.SecurityConfig
	extra    []*wire.FromRadio
	// dump, if set, is the handshake up to its last frame.
	dump    []byte
	backlog []byte
	intact  bool

	longestWrite atomic.Int64

	mu     sync.Mutex
	habits habits
	got    []*wire.ToRadio
}

type habits struct {
	free                                      uint32
	ignoreRequests                            int
	noHeartbeat, noEcho, noResponse, stopping bool
}

func newFake(t testing.TB) *fake {
	return &fake{
		t:        t,
		own:      &wire.Node{Number: self, LastHeard: radioTime, User: &wire.User{LongName: []byte("Base"), PublicKey: selfKey[:]}},
		firmware: "2.7.26.54e0d8d",
		lora:     &wire.LoRaConfig{UsePreset: true, Region: 3, HopLimit: 3, TxEnabled: true},
		network:  &wire.NetworkConfig{},
		security: &wire.SecurityConfig{},
		extra:    []*wire.FromRadio{listed(peer, peerKey, "Hill walker")},
		habits:   habits{free: 16},
	}
}

// withFake runs test in virtual time.
func withFake(t *testing.T, test func(t *testing.T, f *fake)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newFake(t)) })
}

func (f *fake) dial() (radio.Conn, error) {
	var client net.Conn
	client, f.pipe = net.Pipe()
	f.t.Cleanup(func() { f.pipe.Close() })
	go f.serve()
	ctx, cancel := context.WithTimeout(f.t.Context(), 30*time.Second)
	defer cancel()
	if f.intact {
		return Driver.Open(ctx, radio.Intact{ReadWriteCloser: client})
	}
	return Driver.Open(ctx, measured{client, &f.longestWrite})
}

type measured struct {
	net.Conn
	longest *atomic.Int64
}

func (m measured) Write(data []byte) (int, error) {
	m.longest.Store(max(m.longest.Load(), int64(len(data))))
	return m.Conn.Write(data)
}

func (f *fake) open() {
	f.t.Helper()
	var err error
	if f.conn, err = f.dial(); err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { f.conn.Close() })
	synctest.Wait()
}

func (f *fake) set(change func(*habits)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.habits)
}

func (f *fake) serve() {
	for reader := wire.NewReader(f.pipe); ; {
		frame := &wire.ToRadio{}
		if reader.Read(frame) != nil {
			return
		}
		f.mu.Lock()
		f.got = append(f.got, frame)
		h := f.habits
		f.habits.ignoreRequests--
		f.mu.Unlock()
		switch packet := frame.GetPacket(); {
		case h.stopping:
			return
		case h.ignoreRequests > 0:
		case frame.GetWantConfig() != 0:
			complete := &wire.FromRadio{Body: &wire.FromRadio_ConfigComplete{ConfigComplete: frame.GetWantConfig()}}
			f.write(slices.Concat(f.handshake(), framed(complete), f.backlog))
		case frame.GetHeartbeat() != nil && !h.noHeartbeat:
			f.write(framed(status(0, 0, h.free)))
		case packet.GetDecoded().GetPort() == wire.Port_PORT_ADMIN && !h.noEcho:
			f.write(framed(status(packet.GetId(), 0, h.free)))
			if packet.GetDecoded().GetWantResponse() && !h.noResponse {
				response := routing(packet.GetFrom(), packet.GetId(), 0)
				response.To = packet.GetFrom()
				f.write(framed(fromMesh(response)))
			}
		}
	}
}

func (f *fake) handshake() []byte {
	if f.dump != nil {
		return f.dump
	}
	frames := []*wire.FromRadio{
		{Body: &wire.FromRadio_Identity{Identity: &wire.Identity{Number: f.own.GetNumber()}}},
		{Body: &wire.FromRadio_Node{Node: f.own}},
		{Body: &wire.FromRadio_Metadata{Metadata: &wire.Metadata{Firmware: []byte(f.firmware)}}},
		{Body: &wire.FromRadio_Config{Config: &wire.Config{Section: &wire.Config_Security{Security: f.security}}}},
	}
	if f.lora != nil {
		frames = append(frames, &wire.FromRadio{Body: &wire.FromRadio_Config{Config: &wire.Config{Section: &wire.Config_Lora{Lora: f.lora}}}})
	}
	if f.network != nil {
		frames = append(frames, &wire.FromRadio{Body: &wire.FromRadio_Config{Config: &wire.Config{Section: &wire.Config_Network{Network: f.network}}}})
	}
	return framed(append(frames, f.extra...)...)
}

func (f *fake) write(raw []byte) { _, _ = f.pipe.Write(raw) }

// say sends frames, and returns all events that are waiting after them.
func (f *fake) say(frames ...*wire.FromRadio) []radio.Event {
	f.write(framed(frames...))
	return f.events()
}

func (f *fake) events() (events []radio.Event) {
	for synctest.Wait(); len(f.conn.Events()) > 0; {
		events = append(events, <-f.conn.Events())
	}
	return events
}

func (f *fake) frames() []*wire.ToRadio {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.got)
}

func (f *fake) packets(port wire.Port) (packets []*wire.Packet) {
	for _, frame := range f.frames() {
		if frame.GetPacket().GetDecoded().GetPort() == port {
			packets = append(packets, frame.GetPacket())
		}
	}
	return packets
}

// changes returns the admin messages that change something in the radio.
func (f *fake) changes() (changes []*wire.Admin) {
	for _, packet := range f.packets(wire.Port_PORT_ADMIN) {
		admin := &wire.Admin{}
		if err := proto.Unmarshal(packet.GetDecoded().GetPayload(), admin); err != nil || packet.GetTo() != self || packet.GetWantAck() {
			f.t.Fatalf("admin packet %v would not stay in the radio (%v)", packet, err)
		}
		if admin.GetBody() != nil {
			changes = append(changes, admin)
		}
	}
	return changes
}

// sendText sends ticket 7 to the peer, and returns the packet that the radio got.
func (f *fake) sendText(packet radio.Packet) *wire.Packet {
	f.t.Helper()
	packet.Ticket, packet.To, packet.Text = 7, peerContact, "hello"
	if err := f.conn.Send(f.t.Context(), packet); err != nil {
		f.t.Fatal(err)
	}
	texts := f.packets(wire.Port_PORT_TEXT)
	return texts[len(texts)-1]
}

func (f *fake) node(id radio.NodeID) radio.Node {
	f.t.Helper()
	for _, node := range f.conn.Nodes() {
		if node.ID == id {
			return node
		}
	}
	f.t.Fatalf("%s is not in the table", id)
	return radio.Node{}
}

func framed(frames ...*wire.FromRadio) []byte {
	var stream bytes.Buffer
	for _, frame := range frames {
		if err := wire.Write(&stream, frame); err != nil {
			panic(err)
		}
	}
	return stream.Bytes()
}

func listed(number uint32, key radio.Key, name string) *wire.FromRadio {
	user := &wire.User{LongName: []byte(name), ShortName: []byte("HW"), Hardware: 9, PublicKey: key[:]}
	return &wire.FromRadio{Body: &wire.FromRadio_Node{Node: &wire.Node{Number: number, User: user}}}
}

func status(id uint32, result wire.Reason, free uint32) *wire.FromRadio {
	return &wire.FromRadio{Body: &wire.FromRadio_QueueStatus{QueueStatus: &wire.QueueStatus{PacketId: id, Result: result, Free: free, Capacity: 16}}}
}

func fromMesh(packet *wire.Packet) *wire.FromRadio {
	return &wire.FromRadio{Body: &wire.FromRadio_Packet{Packet: packet}}
}

func carrying(from uint32, port wire.Port, payload proto.Message) *wire.Packet {
	raw, _ := proto.Marshal(payload)
	return &wire.Packet{From: from, To: wire.Broadcast, Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: port, Payload: raw}}}
}

func routing(from, id uint32, reason wire.Reason) *wire.Packet {
	packet := carrying(from, wire.Port_PORT_ROUTING, &wire.Routing{Reason: &reason})
	packet.To, packet.GetDecoded().RequestId = self, id
	return packet
}

func metrics(from uint32, m *wire.Metrics) *wire.Packet {
	return carrying(from, wire.Port_PORT_TELEMETRY, &wire.Telemetry{Body: &wire.Telemetry_Metrics{Metrics: m}})
}

// dm is a proved direct message from the peer, stamped by the radio's clock.
func dm(text string, stamp uint32) *wire.Packet {
	return &wire.Packet{
		From: peer, To: self, Id: 9, RxTime: stamp, HopStart: 3, HopLimit: 2,
		PkiEncrypted: true, PublicKey: peerKey[:], Transport: wire.Transport_TRANSPORT_LORA,
		Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_TEXT, Payload: []byte(text)}},
	}
}

func only[E radio.Event](events []radio.Event) (found []E) {
	for _, event := range events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

func outcomes(events []radio.Event) (found []radio.Outcome) {
	for _, receipt := range only[radio.Receipt](events) {
		found = append(found, receipt.Outcome)
	}
	return found
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
