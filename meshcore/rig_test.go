package meshcore_test

import (
	"context"
	"io"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/internal/sim"
	firmware "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/radio"
)

// rig is the driver on a simulated base radio, in virtual time.
type rig struct {
	*testing.T
	mesh   *sim.Mesh
	base   *firmware.Radio
	person *sim.Node
	conn   *meshcore.Conn
	// commands are those that the driver wrote.
	commands [][]byte
	tapping  sync.Mutex
	ticket   uint64
}

func onMesh(t *testing.T, options sim.Options, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)))
		options.Radio = "meshcore"
		mesh, err := sim.New(options)
		if err != nil {
			t.Fatal(err)
		}
		defer mesh.Close()
		r := &rig{T: t, mesh: mesh, base: mesh.Base.MeshCore(), person: mesh.People[0]}
		test(r)
		if codes := r.base.Forbidden(); len(codes) > 0 {
			t.Errorf("the radio was given the forbidden commands %v", codes)
		}
	})
}

type tap struct {
	io.ReadWriteCloser
	rig *rig
}

func (t tap) Write(frame []byte) (int, error) {
	t.rig.tapping.Lock()
	t.rig.commands = append(t.rig.commands, slices.Clone(frame[3:]))
	t.rig.tapping.Unlock()
	return t.ReadWriteCloser.Write(frame)
}

func (r *rig) openOn(stream io.ReadWriteCloser) {
	r.Helper()
	conn, err := meshcore.Driver.Open(r.Context(), tap{stream, r})
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { conn.Close() })
	r.conn = conn.(*meshcore.Conn)
}

// connect opens a session and returns its backlog.
func (r *rig) connect() []radio.Message {
	r.Helper()
	r.openOn(r.mesh.Base.Connect())
	return within[radio.Message](r, time.Second)
}

// within lets time pass, and returns the events of one type that came.
func within[E radio.Event](r *rig, wait time.Duration) (events []E) {
	for end := time.After(wait); ; {
		select {
		case event, open := <-r.conn.Events():
			if !open {
				return events
			}
			if wanted, is := event.(E); is {
				events = append(events, wanted)
			}
		case <-end:
			return events
		}
	}
}

func (r *rig) oneMessage() radio.Message {
	r.Helper()
	messages := within[radio.Message](r, 30*time.Second)
	if len(messages) != 1 {
		r.Fatalf("got %d messages, want one: %+v", len(messages), messages)
	}
	return messages[0]
}

func (r *rig) packet(text string) radio.Packet {
	r.ticket++
	return radio.Packet{Ticket: r.ticket, First: r.ticket, Since: time.Now(), To: r.person.Contact, Text: text, WantAck: true}
}

func (r *rig) retry(packet radio.Packet) radio.Packet {
	r.ticket++
	packet.Ticket = r.ticket
	packet.Attempt++
	return packet
}

func (r *rig) trySend(packet radio.Packet) error {
	ctx, cancel := context.WithTimeout(r.Context(), 12*time.Second)
	defer cancel()
	return r.conn.Send(ctx, packet)
}

// expect sends a packet and checks the outcomes of the next minute.
func (r *rig) expect(packet radio.Packet, want ...radio.Outcome) []radio.Receipt {
	r.Helper()
	if err := r.trySend(packet); err != nil {
		r.Fatal(err)
	}
	receipts := within[radio.Receipt](r, time.Minute)
	if !slices.EqualFunc(receipts, want, func(got radio.Receipt, want radio.Outcome) bool {
		return got.Ticket == packet.Ticket && got.Outcome == want
	}) {
		r.Fatalf("ticket %d got %+v, want %v", packet.Ticket, receipts, want)
	}
	return receipts
}

// written returns the driver's commands with that code.
func (r *rig) written(code byte) [][]byte {
	r.tapping.Lock()
	defer r.tapping.Unlock()
	return slices.DeleteFunc(slices.Clone(r.commands), func(command []byte) bool { return command[0] != code })
}

func (r *rig) lose(frames func(frame []byte) bool) {
	r.base.Configure(func(s *firmware.Settings) { s.Lose = frames })
}

func (r *rig) twin() firmware.Contact {
	key := r.person.Key
	key[31]++
	return firmware.Contact{Key: key, Name: "Person 1", Kind: firmware.Person}
}

func pushes(frame []byte) bool { return frame[0] >= 0x80 }

// once loses the first frame that matches.
func once(matches func(frame []byte) bool) func([]byte) bool {
	var lost bool
	return func(frame []byte) bool {
		if lost {
			return false
		}
		lost = matches(frame)
		return lost
	}
}

func unread(node *sim.Node) (texts []string) {
	for len(node.Received()) > 0 {
		texts = append(texts, (<-node.Received()).Text)
	}
	return texts
}
