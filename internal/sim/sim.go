// Package sim is a simulated mesh of either radio family: a base radio, relays
// and people's radios, which speak the real client protocol. It runs in real
// time, or in virtual time if it is built inside a testing/synctest bubble.
package sim

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/internal/sim/meshtastic"
	"radio-dm-gateway/radio"
)

// The terms of the packages below, for callers of this one.
type (
	// Text is a message as a user sees it.
	Text = firmware.Text
	// Frame is one transmission; Sender.Name is its node.
	Frame = medium.Frame
	// MeshtasticSettings is what Node.Meshtastic().Configure changes.
	MeshtasticSettings = meshtastic.Settings
)

// Broadcast is the recipient of channel text.
const Broadcast = firmware.Broadcast

const (
	maxPeople = 64
	maxNodes  = 10_000
)

func families() map[string]firmware.Family {
	return map[string]firmware.Family{
		"meshcore":   meshcore.Family,
		"meshtastic": meshtastic.Family,
	}
}

// Options describes a mesh. The zero Options is one person on a fast, clean, direct Meshtastic link.
type Options struct {
	// Radio is the family: "meshtastic" or "meshcore".
	Radio string
	// Firmware is the version on every radio.
	Firmware string
	// Seed decides the ids, the keys and every chance event.
	Seed   uint64
	People int
	// Nodes is the size of the crowd that the base knows and hears.
	Nodes int
	Conditions

	// The observers run under the mesh's lock: they must not block or call the mesh.

	// OnSent sees each text that a client or Say hands to a radio, even one that it refuses.
	OnSent func(Text)
	// OnReceived sees each direct message that reaches a radio's user.
	OnReceived func(Text)
	// OnFrame sees each frame as it goes on the air.
	OnFrame func(Frame)
}

// Mesh is a running simulation. It and its nodes are safe for concurrent use.
type Mesh struct {
	Base   *Node
	People []*Node

	air     *medium.Medium
	family  firmware.Family
	options Options
	// closers are the listeners and terminals.
	closers []io.Closer
	closed  bool
}

// New starts a mesh. Close stops it.
func New(options Options) (*Mesh, error) {
	family, known := families()[cmp.Or(options.Radio, "meshtastic")]
	switch {
	case !known:
		return nil, fmt.Errorf("cannot simulate a radio of the family %q", options.Radio)
	case options.People < 0 || options.People > maxPeople:
		return nil, fmt.Errorf("cannot simulate %d people: the range is 1 to %d", options.People, maxPeople)
	case options.Nodes < 0 || options.Nodes > maxNodes:
		return nil, fmt.Errorf("cannot simulate a crowd of %d nodes: the range is 0 to %d", options.Nodes, maxNodes)
	}
	modem, err := family.Modem(cmp.Or(options.Modem, "ShortTurbo"))
	if err != nil {
		return nil, err
	}
	m := &Mesh{family: family, options: options, air: medium.New(medium.Options{
		Seed: options.Seed, Modem: modem, Relays: options.Relays, People: max(options.People, 1),
		Woven: options.Woven, Loss: options.Loss, Fades: options.Fades, Busy: options.Busy, OnFrame: options.OnFrame,
	})}
	m.air.Do(func() { err = m.install() })
	if err != nil {
		m.air.Close()
		return nil, err
	}
	return m, nil
}

func (m *Mesh) install() error {
	base, people, err := m.family.Install(firmware.Setup{
		Air: m.air, Seed: m.options.Seed, Version: m.options.Firmware, Nodes: m.options.Nodes,
		Handed: m.handed, Shown: m.shown,
	})
	if err != nil {
		return err
	}
	m.Base = m.newNode(base, m.air.Base)
	for i, person := range people {
		m.People = append(m.People, m.newNode(person, m.air.People[i]))
	}
	return nil
}

// Close stops the mesh and closes every stream and listener.
func (m *Mesh) Close() {
	m.air.Close()
	m.air.Do(func() {
		m.closed = true
		for _, closer := range m.closers {
			closer.Close()
		}
		for _, node := range m.nodes() {
			node.dropClient()
		}
	})
}

// Drop loses each frame for which lose returns true, at the node of that id.
// It runs as an observer does; nil ends it.
func (m *Mesh) Drop(lose func(frame Frame, at radio.NodeID) bool) {
	m.air.Do(func() {
		m.air.Drop = nil
		if lose != nil {
			m.air.Drop = func(frame Frame, at *medium.Station) bool { return lose(frame, radio.NodeID(at.Name)) }
		}
	})
}

// SetPath moves the people, so that a frame crosses out relays on its way to
// them and back on its way from them. Neither may exceed Options.Relays.
func (m *Mesh) SetPath(out, back int) { m.air.Do(func() { m.air.SetPath(out, back) }) }

// Quiet reports that no radio is sending, or has a frame queued.
func (m *Mesh) Quiet() (quiet bool) {
	m.air.Do(func() { quiet = m.air.Quiet() })
	return quiet
}

// Airtime is the time on air of a frame of that many bytes.
func (m *Mesh) Airtime(bytes int) time.Duration { return m.air.Modem.Airtime(bytes) }

// Recipient is the node that a frame is meant for: Broadcast, or empty if the frame does not say.
func Recipient(frame Frame) radio.NodeID { return frame.Payload.(firmware.Packet).Recipient() }

func (m *Mesh) nodes() []*Node { return append([]*Node{m.Base}, m.People...) }

func (m *Mesh) node(id radio.NodeID) *Node {
	nodes := m.nodes()
	if i := slices.IndexFunc(nodes, func(n *Node) bool { return n.Firmware.Contact().ID == id }); i >= 0 {
		return nodes[i]
	}
	return nil
}

func (m *Mesh) handed(text Text) {
	if m.options.OnSent != nil {
		m.options.OnSent(text)
	}
	if m.options.Away == 0 {
		return
	}
	if from, to := m.node(text.From), m.node(text.To); from != nil && to == m.Base {
		from.awaitsAnswer = true
	} else if from == m.Base && to != nil && to.awaitsAnswer {
		to.awaitsAnswer = false
		leaves := time.Duration(m.air.Rand.Int64N(int64(10 * time.Second)))
		m.air.After(leaves, func() { to.station.Away = true })
		m.air.After(leaves+m.options.Away, func() { to.station.Away = false })
	}
}

func (m *Mesh) shown(at radio.NodeID, text Text) {
	if text.To == Broadcast {
		return
	}
	if m.options.OnReceived != nil {
		m.options.OnReceived(text)
	}
	if node := m.node(at); node != nil {
		select {
		case node.received <- text:
		default:
		}
	}
}
