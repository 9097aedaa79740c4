package meshtastic_test

import (
	"fmt"
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic/wire"
)

// rig is a mesh with a bare client on its base radio.
type rig struct {
	*sim.Mesh
	*client
	person *sim.Node
}

func inRig(t *testing.T, options sim.Options, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		mesh, err := sim.New(options)
		if err != nil {
			t.Fatal(err)
		}
		defer mesh.Close()
		r := &rig{Mesh: mesh, client: newClient(t, mesh.Base.Connect()), person: mesh.People[0]}
		r.handshake(1)
		test(r)
	})
}

type client struct {
	t      *testing.T
	stream io.ReadWriteCloser
	frames chan *wire.FromRadio
	closed chan struct{}
}

func newClient(t *testing.T, stream io.ReadWriteCloser) *client {
	c := &client{t: t, stream: stream, frames: make(chan *wire.FromRadio, 2000), closed: make(chan struct{})}
	go func() {
		defer close(c.closed)
		for reader := wire.NewReader(stream); ; {
			frame := &wire.FromRadio{}
			if reader.Read(frame) != nil {
				return
			}
			c.frames <- frame
		}
	}()
	return c
}

func (c *client) write(message *wire.ToRadio) {
	if err := wire.Write(c.stream, message); err != nil {
		c.t.Fatal(err)
	}
}

// within is what the radio has sent by the end of that time.
func (c *client) within(wait time.Duration) (frames []*wire.FromRadio) {
	time.Sleep(wait)
	synctest.Wait()
	for len(c.frames) > 0 {
		frames = append(frames, <-c.frames)
	}
	return frames
}

func (c *client) handshake(nonce uint32) []*wire.FromRadio {
	c.write(&wire.ToRadio{Body: &wire.ToRadio_WantConfig{WantConfig: nonce}})
	return c.within(time.Second)
}

func (c *client) send(packet *wire.Packet) {
	c.write(&wire.ToRadio{Body: &wire.ToRadio_Packet{Packet: packet}})
}

func number(node *sim.Node) (number uint32) {
	_, _ = fmt.Sscanf(string(node.ID), "!%x", &number)
	return number
}

func (r *rig) text(id uint32, text string) *wire.Packet {
	return &wire.Packet{
		From: number(r.Base), To: number(r.person), Id: id, WantAck: true, PkiEncrypted: true, PublicKey: r.person.Key[:],
		Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_TEXT, Payload: []byte(text)}},
	}
}

func (r *rig) admin(message *wire.Admin) {
	payload, _ := proto.Marshal(message)
	r.send(&wire.Packet{To: number(r.Base), Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_ADMIN, Payload: payload}}})
	r.within(time.Second)
}

// expect checks all that the radio says of a packet within two minutes.
func (r *rig) expect(id uint32, want ...string) {
	r.t.Helper()
	var got []string
	for _, frame := range r.within(2 * time.Minute) {
		if status := frame.GetQueueStatus(); status.GetPacketId() == id {
			got = append(got, fmt.Sprintf("queue %d", status.Result))
		} else if frame.GetNotification().GetReplyId() == id {
			got = append(got, "notification")
		} else if packet, routing := frame.GetPacket(), (&wire.Routing{}); packet.GetDecoded().GetRequestId() == id {
			_ = proto.Unmarshal(packet.GetDecoded().Payload, routing)
			who := map[uint32]string{number(r.Base): "us", number(r.person): "peer"}[packet.From]
			got = append(got, fmt.Sprintf("%s %d", who, *routing.Reason))
		}
	}
	if !slices.Equal(got, want) {
		r.t.Errorf("packet %d: got %q, want %q", id, got, want)
	}
}

func onPort(port wire.Port, frames []*wire.FromRadio) (packets []*wire.Packet) {
	for _, frame := range frames {
		if packet := frame.GetPacket(); packet != nil && packet.GetDecoded().GetPort() == port {
			packets = append(packets, packet)
		}
	}
	return packets
}
