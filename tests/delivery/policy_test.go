package delivery

import (
	"context"
	"io"
	"log/slog"
	"testing"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/radio"
)

// A policy is one way to get an answer to a reader.
type policy interface {
	name() string
	start(t *testing.T, at site) service
}

// A site is the base radio and what stands behind it.
type site struct {
	mesh   *sim.Mesh
	driver radio.Driver
	info   radio.Info
	disk   *memoryDisk
	agent  agent
	// readerHas is for the clairvoyant sender alone.
	readerHas func(text string) bool
}

func (s site) link() link.Config {
	return link.Config{
		Endpoint: link.Endpoint{Driver: s.driver},
		Dial:     func(context.Context, link.Endpoint) (io.ReadWriteCloser, error) { return s.mesh.Base.Connect(), nil },
		Log:      slog.New(slog.DiscardHandler),
	}
}

// An agent is called from any goroutine, and returns at once.
type agent interface {
	run(turn turn, text string)
	// decided says that the node's open approval was approved or denied.
	decided(node radio.NodeID)
}

type turn struct {
	node  radio.NodeID
	token string
}

// A service is a running policy. Only close may wait.
type service interface {
	answer(turn turn, text string)
	fail(turn turn)
	// askApproval calls refused, on any goroutine, if the person is not asked.
	askApproval(turn turn, refused func())
	// budget is zero for a policy that has none.
	budget() delivery.Usage
	// busy reports that something is still to be sent.
	busy() bool
	close()
}

// A family is a kind of radio with the policies that run on it.
type family struct {
	name string
	// sim and firmware are the simulator's options.
	sim, firmware string
	driver        radio.Driver
	peers         []policy
	// bounds are senders that cannot exist, so no target names them.
	bounds []policy
	rows   []row
	// targets apply to every row.
	targets []target
}

type row struct {
	name string
	sim.Conditions
	targets []target
}

func (r row) clean() bool { return r.Conditions == sim.Conditions{Modem: r.Modem, Relays: r.Relays} }

func (f family) newMesh(t *testing.T, options sim.Options) *sim.Mesh {
	options.Radio, options.Firmware = f.sim, f.firmware
	mesh, err := sim.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return mesh
}

// describe is what setup learns of such a radio. It asks another, so as to leave the one that is measured alone.
func (f family) describe(t *testing.T, modem string) radio.Info {
	mesh := f.newMesh(t, sim.Options{Conditions: sim.Conditions{Modem: modem}})
	defer mesh.Close()
	conn, err := f.driver.Open(t.Context(), mesh.Base.Connect())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	return conn.Info()
}
