package sim

import (
	"io"
	"slices"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/internal/sim/meshtastic"
	"radio-dm-gateway/radio"
)

const unreadTexts = 512

// Node is the base's radio or a person's.
type Node struct {
	// Contact is the id and key with which the radio started.
	radio.Contact
	// Firmware is for a family's own test controls; the methods of the interface are the mesh's to call.
	Firmware firmware.Radio

	mesh         *Mesh
	station      *medium.Station
	port         *firmware.Port
	received     chan Text
	awaitsAnswer bool
}

func (m *Mesh) newNode(device firmware.Radio, station *medium.Station) *Node {
	return &Node{Contact: device.Contact(), Firmware: device, mesh: m, station: station, received: make(chan Text, unreadTexts)}
}

// Meshtastic gives the controls of a Meshtastic radio, and panics on another family's.
func (n *Node) Meshtastic() *meshtastic.Radio { return n.Firmware.(*meshtastic.Radio) }

// MeshCore gives the controls of a MeshCore radio, and panics on another family's.
func (n *Node) MeshCore() *meshcore.Radio { return n.Firmware.(*meshcore.Radio) }

// Say sends a direct message to the base, as the person's app would. It needs no client and returns at once.
func (n *Node) Say(text string) {
	n.mesh.air.Do(func() { n.Firmware.Say(n.mesh.Base.Firmware.Contact(), text) })
}

// SayTracked is Say. The function that it returns reports whether the app shows the text as delivered.
func (n *Node) SayTracked(text string) (delivered func() bool) {
	var check func() bool
	n.mesh.air.Do(func() {
		n.Firmware.Say(n.mesh.Base.Contact, text)
		check = n.Firmware.TrackSaid()
	})
	return func() (acked bool) {
		n.mesh.air.Do(func() { acked = check() })
		return acked
	}
}

// Beacon broadcasts the radio's name, as it does by itself now and then.
func (n *Node) Beacon() { n.mesh.air.Do(n.Firmware.Beacon) }

// Received delivers the direct messages that reach this radio, with or without
// a client. It is never closed, and drops new ones while 512 are unread.
func (n *Node) Received() <-chan Text { return n.received }

// Connect returns an in-memory stream that behaves as a TCP connection to the
// radio does: it is buffered, and it evicts the previous client.
func (n *Node) Connect() io.ReadWriteCloser { return n.connect(false) }

// ConnectSerial is Connect for a serial line, which carries log text and stays open through a reboot.
func (n *Node) ConnectSerial() io.ReadWriteCloser { return n.connect(true) }

func (n *Node) connect(serial bool) io.ReadWriteCloser {
	port, client := firmware.NewPort(serial)
	n.mesh.air.Do(func() {
		if n.mesh.closed {
			port.Close()
			return
		}
		n.port = port
		n.Firmware.Attach(port)
	})
	return client
}

// DropClient closes the current client's stream.
func (n *Node) DropClient() { n.mesh.air.Do(n.dropClient) }

func (n *Node) dropClient() {
	if n.port != nil {
		n.port.Close()
	}
}

// Stall makes the current client's stream hang in both directions, or go on.
func (n *Node) Stall(stalled bool) {
	n.mesh.air.Do(func() {
		if n.port != nil {
			n.port.Stall(stalled)
		}
	})
}

// Reboot restarts the radio, which loses its clock, its queues and its client's session.
func (n *Node) Reboot() { n.mesh.air.Do(n.Firmware.Reboot) }

// SetAway takes the radio out of everyone's range, or brings it back.
func (n *Node) SetAway(away bool) { n.mesh.air.Do(func() { n.station.Away = away }) }

// SetLoss sets the chance, 0 to 1, that a frame which this radio transmits is lost.
func (n *Node) SetLoss(loss float64) { n.mesh.air.Do(func() { n.station.SetLoss(loss) }) }

// Bursts is the medium's own record of every frame that the radio has transmitted, oldest first.
func (n *Node) Bursts() (bursts []medium.Burst) {
	n.mesh.air.Do(func() { bursts = slices.Clone(n.station.Bursts()) })
	return bursts
}
