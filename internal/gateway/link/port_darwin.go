package link

import (
	"io"

	"go.bug.st/serial"
	"golang.org/x/sys/unix"
)

func openPort(name string) (io.ReadWriteCloser, error) {
	// macOS forgets a line's settings at its last close, so this stays open until the port is.
	fd, err := unix.Open(name, unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	if err := clearHangUp(fd, unix.TIOCGETA, unix.TIOCSETA); err != nil {
		return nil, err
	}
	return serial.Open(name, &serial.Mode{BaudRate: baudRate})
}
