package sim

import (
	"fmt"
	"io"
	"net"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// Listen serves the radio on a free loopback port until the mesh closes, and returns its URL.
func (n *Node) Listen() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	n.mesh.closeLater(listener)
	go func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			bridge(socket, n.Connect())
		}
	}()
	return n.mesh.family.SchemePrefix + "tcp://" + listener.Addr().String(), nil
}

// ListenSerial serves the radio on a pseudo-terminal until the mesh closes, and returns its URL.
func (n *Node) ListenSerial() (string, error) {
	controller, device, err := pty.Open()
	if err != nil {
		return "", fmt.Errorf("opening a pseudo-terminal: %w", err)
	}
	// The device stays open here so that clients can come and go, and is raw so that nothing echoes.
	n.mesh.closeLater(controller, device)
	if _, err := term.MakeRaw(int(device.Fd())); err != nil {
		return "", fmt.Errorf("setting up a pseudo-terminal: %w", err)
	}
	bridge(controller, n.ConnectSerial())
	return n.mesh.family.SchemePrefix + "serial://" + device.Name(), nil
}

func (m *Mesh) closeLater(closers ...io.Closer) {
	m.air.Do(func() { m.closers = append(m.closers, closers...) })
}

// bridge copies both ways, and passes on the end of either stream.
func bridge(a, b io.ReadWriteCloser) {
	copyAndClose := func(to io.WriteCloser, from io.Reader) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go copyAndClose(a, b)
	go copyAndClose(b, a)
}
