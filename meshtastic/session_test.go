package meshtastic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

func TestProof(t *testing.T) {
	for i, c := range []struct {
		change func(*wire.Packet)
		want   radio.Proof
	}{
		{func(*wire.Packet) {}, radio.Proved},
		{func(p *wire.Packet) { p.ViaMqtt, p.Transport = true, wire.Transport_TRANSPORT_MQTT }, radio.Proved},
		{func(p *wire.Packet) { p.Transport = wire.Transport_TRANSPORT_UDP }, radio.ViaLAN},
		{func(p *wire.Packet) { p.PkiEncrypted = false }, radio.ChannelKey},
		{func(p *wire.Packet) { p.PublicKey = p.PublicKey[:31] }, radio.ChannelKey},
		{func(p *wire.Packet) { p.PublicKey = make([]byte, 32) }, radio.ChannelKey},
		{func(p *wire.Packet) { p.To = wire.Broadcast }, radio.Broadcast},
		{func(p *wire.Packet) { p.To = stranger }, radio.NotForUs},
		{func(p *wire.Packet) { p.From = self }, radio.Reflected},
		{func(p *wire.Packet) { p.Body = &wire.Packet_Encrypted{Encrypted: []byte("x")} }, radio.Undecryptable},
		{func(p *wire.Packet) { p.Body, p.Channel = &wire.Packet_Encrypted{Encrypted: []byte("x")}, 8 }, radio.ChannelKey},
		{func(p *wire.Packet) { p.From = 0 }, ""},
		{func(p *wire.Packet) { p.GetDecoded().Port = wire.Port_PORT_COMPRESSED_TEXT }, ""},
		{func(p *wire.Packet) { p.GetDecoded().Port = wire.Port_PORT_STORE_FORWARD }, ""},
	} {
		withFake(t, func(t *testing.T, f *fake) {
			f.open()
			packet := dm("hi", 0)
			c.change(packet)
			var got radio.Message
			for _, got = range only[radio.Message](f.say(fromMesh(packet))) {
				equal(t, "has a key", !got.Key.IsZero(), got.Proof == radio.Proved)
			}
			equal(t, fmt.Sprint("case ", i), got.Proof, c.want)
		})
	}
}

func TestTextArrivesAsSentAfterItsHeard(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		packet := dm("a\x00\xff", 0)
		packet.RxSnr, packet.GetDecoded().ReplyId = float32(math.NaN()), 5
		signal := radio.Signal{Relays: 1}
		equal(t, "events", f.say(fromMesh(packet)), []radio.Event{
			radio.Heard{From: "!22222222", To: "!11111111", Kind: "text", Bytes: 3, Signal: signal},
			radio.Message{From: "!22222222", ID: 9, Text: "a\x00\xff", Proof: radio.Proved, Key: peerKey, Signal: signal},
		})
	})
}

func TestNodeTableLearnsButKeepsTheFirstKey(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.extra[0].GetNode().LastHeard = radioTime - 60
		f.open()
		equal(t, "last heard, by our clock", time.Since(f.node(peerContact.ID).LastHeard), time.Minute)
		events := f.say(
			fromMesh(carrying(peer, wire.Port_PORT_NODEINFO, &wire.User{LongName: []byte("Hill\x1b top\xff"), PublicKey: peerKey[:]})),
			fromMesh(carrying(peer, wire.Port_PORT_NODEINFO, &wire.User{LongName: []byte("Impostor"), PublicKey: otherKey[:]})),
			fromMesh(carrying(peer, wire.Port_PORT_POSITION, &wire.Position{Latitude: proto.Int32(-335000000), Longitude: proto.Int32(1512500000)})),
			fromMesh(carrying(peer, wire.Port_PORT_POSITION, &wire.Position{Latitude: proto.Int32(2000000000)})),
			fromMesh(metrics(peer, &wire.Metrics{Battery: proto.Uint32(80), ChannelBusy: proto.Float32(99)})),
		)
		equal(t, "announced", only[radio.Heard](events)[1].Announced, otherKey)
		equal(t, "another node's load", only[radio.Load](events), nil)
		equal(t, "node", f.node(peerContact.ID), radio.Node{
			Contact: peerContact, Signal: radio.Signal{Relays: radio.UnknownRelays}, Name: "Hill\ufffd top", LastHeard: time.Now(),
			Battery: 80, Position: &radio.Position{Latitude: -33.5, Longitude: 151.25}, Located: time.Now(),
		})
	})
}

func TestAnAgeThatCannotBeToldIsNotNow(t *testing.T) {
	for name, c := range map[string]struct {
		clock, stamp uint32
		waited       bool
	}{
		"stamped with the uptime":      {clock: radioTime, stamp: 900},
		"the same, and still no clock": {stamp: 900},
		"stamped ahead of the clock":   {clock: radioTime, stamp: radioTime + 3600},
		"stamped ahead of our own":     {stamp: radioTime},
		"its packet waited, unstamped": {clock: radioTime, stamp: radioTime - 60, waited: true},
	} {
		withFake(t, func(t *testing.T, f *fake) {
			f.own.LastHeard, f.extra[0].GetNode().LastHeard = c.clock, c.stamp
			if c.waited {
				f.backlog = framed(fromMesh(carrying(peer, wire.Port_PORT_POSITION, &wire.Position{Latitude: proto.Int32(1)})))
			}
			f.open()
			node := f.node(peerContact.ID)
			equal(t, name, []time.Time{node.LastHeard, node.Located}, make([]time.Time, 2))
		})
	}
}

func TestTheTruePlaceLiesWithinABlurredPosition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		north, east, bits := random.Int32N(160e7)-80e7, int32(random.Int64N(340e7)-170e7), 10+random.IntN(10)
		blur := func(units int32) *int32 { return new(units>>(32-bits)<<(32-bits) + 1<<(31-bits)) }
		got := positionOf(&wire.Position{Latitude: blur(north), Longitude: blur(east)})
		off := 111_320 * math.Hypot(got.Latitude-float64(north)/1e7, (got.Longitude-float64(east)/1e7)*math.Cos(got.Latitude*math.Pi/180))
		if halfCell := 111_320 * math.Exp2(float64(31-bits)) / 1e7; off > float64(got.WithinMetres) || float64(got.WithinMetres) > 1.6*halfCell {
			t.Fatalf("%d, %d at %d bits is %+v, which is %.0f m off", north, east, bits, got, off)
		}
	}
}

func crowd(count int) (frames []*wire.FromRadio) {
	for i := range uint32(count) {
		frames = append(frames, fromMesh(carrying(0x1000+i, wire.Port_PORT_NODEINFO, &wire.User{LongName: []byte("Stranger"), PublicKey: otherKey[:]})))
	}
	return frames
}

func TestStrangersNeitherGrowTheTableNorLoseEvents(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		go f.write(framed(crowd(3 * maxNodes)...))
		for range 3 * maxNodes {
			<-f.conn.Events()
			time.Sleep(time.Millisecond)
		}
		if count := len(f.conn.Nodes()); count > maxNodes {
			t.Errorf("%d nodes", count)
		}
		equal(t, "the listed node", f.node(peerContact.ID).Contact, peerContact)
	})
}

func TestUnreadEventsHoldNothingUp(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		f.write(framed(append(crowd(4*eventsAhead), fromMesh(dm("kept", 0)))...))
		if err := f.probe(); err != nil {
			t.Fatal(err)
		}
		equal(t, "text", only[radio.Message](f.events())[0].Text, "kept")
	})
}

func (f *fake) probe() error {
	ctx, cancel := context.WithTimeout(f.t.Context(), 10*time.Second)
	defer cancel()
	return f.conn.Probe(ctx)
}

func TestProbe(t *testing.T) {
	for name, c := range map[string]struct {
		from, then habits
		want       string
	}{
		"alive":                      {},
		"no heartbeat before 2.7.4":  {from: habits{noHeartbeat: true}, then: habits{noHeartbeat: true}},
		"heartbeats are all it has":  {from: habits{noEcho: true}, then: habits{noEcho: true}},
		"a lost answer":              {then: habits{ignoreRequests: 4}},
		"rebooted without saying so": {then: habits{noEcho: true}, want: "rebooted"},
		"silent":                     {then: habits{ignoreRequests: 1000}, want: "does not answer"},
		"not reading":                {then: habits{stopping: true}, want: "does not answer"},
	} {
		withFake(t, func(t *testing.T, f *fake) {
			f.habits = c.from
			f.open()
			f.set(func(h *habits) { *h = c.then })
			if err := f.probe(); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, want %q", name, err, c.want)
			}
			for _, frame := range f.frames() {
				if packet := frame.GetPacket(); frame.GetHeartbeat().GetNonce() != 0 || packet != nil && packet.GetTo() != self {
					t.Errorf("%s: %v would transmit", name, frame)
				}
			}
			equal(t, "changes", f.changes(), nil)
		})
	}
}

func TestSessionEnds(t *testing.T) {
	uptime := func(seconds uint32) *wire.FromRadio {
		return fromMesh(metrics(self, &wire.Metrics{UptimeSeconds: &seconds}))
	}
	for _, c := range []struct {
		act  func(*fake)
		want error
	}{
		{func(f *fake) { f.say(&wire.FromRadio{Body: &wire.FromRadio_Rebooted{Rebooted: true}}) }, errRebooted},
		{func(f *fake) { f.say(uptime(59)) }, errRebooted},
		{func(f *fake) { f.pipe.Close() }, io.EOF},
		{func(f *fake) { f.conn.Close() }, errClosed},
	} {
		withFake(t, func(t *testing.T, f *fake) {
			f.open()
			forged := uptime(1)
			forged.GetPacket().Transport = wire.Transport_TRANSPORT_LORA
			unmarked := uptime(2)
			unmarked.GetPacket().RxRssi = -90
			f.say(uptime(60), uptime(120), forged, unmarked)
			equal(t, "error while alive", f.conn.Err(), nil)
			c.act(f)
			if _, open := <-f.conn.Events(); open || !errors.Is(f.conn.Err(), c.want) || !errors.Is(f.probe(), c.want) {
				t.Errorf("open %v, error %v, want %v", open, f.conn.Err(), c.want)
			}
		})
	}
}

func TestCloseSaysGoodbyeOnce(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.open()
		before := len(f.frames())
		f.conn.Close()
		f.conn.Close()
		if last := f.frames()[before:]; len(last) != 1 || !last[0].GetDisconnect() {
			t.Errorf("got %v", last)
		}
	})
}
