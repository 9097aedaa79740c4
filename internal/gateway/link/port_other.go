//go:build !linux && !darwin

package link

import (
	"io"

	"go.bug.st/serial"
)

// openPort leaves DTR and RTS as the system sets them: changing either resets many boards.
func openPort(name string) (io.ReadWriteCloser, error) {
	return serial.Open(name, &serial.Mode{BaudRate: baudRate})
}
