package share

import (
	"bytes"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshcore"
	tastic "radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

// rig is a server and a driver on a simulated radio. person is allowed, and friend is not.
type rig struct {
	*testing.T
	server         *Server
	mesh           *sim.Mesh
	person, friend *sim.Node
	conn           radio.Conn

	mu     sync.Mutex
	status adapter.Status
	events []radio.Event
	handed []sim.Text
}

var families = map[string]radio.Driver{"meshtastic": tastic.Driver, "meshcore": meshcore.Driver}

func virtual(t *testing.T, family string, admin bool, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t}
		var err error
		r.mesh, err = sim.New(sim.Options{Radio: family, People: 2, OnSent: func(text sim.Text) {
			r.locked(func() { r.handed = append(r.handed, text) })
		}})
		r.must(err)
		defer r.mesh.Close()
		r.person, r.friend = r.mesh.People[0], r.mesh.People[1]
		r.allow(roster.Node{Contact: r.person.Contact})
		r.server = New(Config{Admin: admin}, families[family], func() (status adapter.Status) {
			r.locked(func() { status = r.status })
			return status
		}, slog.New(slog.DiscardHandler))
		defer r.server.Close()
		r.open(r.mesh.Base.Connect())
		defer func() { _ = r.conn.Close() }()
		test(r)
	})
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) allow(node roster.Node) {
	node.Allowed = true
	r.locked(func() { r.status.Nodes = append(r.status.Nodes, adapter.NodeStatus{Node: node}) })
}

func (r *rig) open(stream io.ReadWriteCloser) {
	conn, err := r.server.Open(r.Context(), stream)
	r.must(err)
	r.conn = conn
	go func() {
		for event := range conn.Events() {
			r.locked(func() { r.events = append(r.events, event) })
		}
	}()
	time.Sleep(time.Second)
}

// heard is the texts that the driver has reported, and delivered the tickets of its receipts.
func (r *rig) heard() (texts []string, delivered []uint64) {
	r.locked(func() {
		for _, event := range r.events {
			if message, ok := event.(radio.Message); ok {
				texts = append(texts, message.Text)
			} else if receipt, ok := event.(radio.Receipt); ok && receipt.Outcome == radio.Delivered && receipt.Ticket != 0 {
				delivered = append(delivered, receipt.Ticket)
			}
		}
	})
	return texts, delivered
}

func (r *rig) answer(text string) {
	r.must(r.conn.Send(r.Context(), radio.Packet{Ticket: 1, First: 1, Since: time.Now(), To: r.person.Contact, Text: text, WantAck: true}))
}

func received(node *sim.Node) (texts []string) {
	for len(node.Received()) > 0 {
		texts = append(texts, (<-node.Received()).Text)
	}
	return texts
}

func expect[T comparable](r *rig, what string, got []T, want ...T) {
	r.Helper()
	if !slices.Equal(got, want) {
		r.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// app is a client that reads all that it is sent.
type app struct {
	net.Conn
	rig    *rig
	unread bytes.Buffer
	ended  bool
}

func (r *rig) dial(from string) net.Conn {
	ours, theirs := net.Pipe()
	r.server.admit(theirs, netip.MustParseAddr(from))
	return ours
}

func (r *rig) app(from string) *app {
	a := &app{Conn: r.dial(from), rig: r}
	go func() {
		for data := make([]byte, 4096); ; {
			size, err := a.Read(data)
			if r.locked(func() { a.unread.Write(data[:size]); a.ended = err != nil }); err != nil {
				return
			}
		}
	}()
	return a
}

// take returns what has come, after that long.
func (a *app) take(wait time.Duration) (data []byte) {
	time.Sleep(wait)
	synctest.Wait()
	a.rig.locked(func() { data = slices.Clone(a.unread.Next(a.unread.Len())) })
	return data
}

func (a *app) dropped() (ended bool) {
	synctest.Wait()
	a.rig.locked(func() { ended = a.ended })
	return ended
}
