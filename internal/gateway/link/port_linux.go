package link

import (
	"errors"
	"io"
	"os"
	"time"

	"go.bug.st/serial"
	"golang.org/x/sys/unix"
)

// drainLimit is how long a closing port may take to send what it holds.
const drainLimit = 100 * time.Millisecond

// port is a serial port as a file, whose Close interrupts a write as well as a read.
type port struct{ *os.File }

func openPort(name string) (io.ReadWriteCloser, error) {
	file, err := os.OpenFile(name, os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	p := port{file}
	if err := p.control(func(fd int) error { return claim(fd, name) }); err != nil {
		_ = file.Close()
		return nil, err
	}
	return p, nil
}

func claim(fd int, name string) error {
	// The lock is what the Python clients honour, and unlike TIOCEXCL it binds root.
	if err := unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return err
	}
	if err := clearHangUp(fd, unix.TCGETS, unix.TCSETS); err != nil {
		return err
	}
	// The line's settings outlast the handle that makes them.
	line, err := serial.Open(name, &serial.Mode{BaudRate: baudRate})
	if err != nil {
		return err
	}
	return errors.Join(line.Close(), unix.IoctlSetInt(fd, unix.TIOCEXCL, 0))
}

// Close discards what the radio will not take, for which the kernel would wait half a minute.
func (p port) Close() error {
	_ = p.control(func(fd int) error {
		_ = unix.IoctlSetInt(fd, unix.TIOCNXCL, 0)
		for since := time.Now(); time.Since(since) < drainLimit; time.Sleep(drainLimit / 20) {
			if unsent, err := unix.IoctlGetInt(fd, unix.TIOCOUTQ); err != nil || unsent == 0 {
				return err
			}
		}
		return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCOFLUSH)
	})
	return p.File.Close()
}

// control reaches the descriptor without Fd, which could make it blocking.
func (p port) control(use func(fd int) error) error {
	raw, err := p.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	err = raw.Control(func(fd uintptr) { useErr = use(int(fd)) })
	return errors.Join(err, useErr)
}
