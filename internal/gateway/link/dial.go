package link

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"syscall"

	"go.bug.st/serial"

	"radio-dm-gateway/internal/gateway/ble"
)

// The causes for which a radio does not open. An error that wraps one names its fix.
var (
	ErrPortBusy      = errors.New("another program has the serial port open")
	ErrPortForbidden = errors.New("this user may not open the serial port")
	ErrPortMissing   = errors.New("there is no such serial port")
	ErrUnreachable   = errors.New("the radio cannot be reached")
	ErrNotARadio     = errors.New("no radio answers there")
)

// baudRate suits every radio. It is not a setting, because 1200 starts the bootloader.
const baudRate = 115200

// Dialer opens the byte stream to a radio, and gives up when ctx ends.
type Dialer func(ctx context.Context, endpoint Endpoint) (io.ReadWriteCloser, error)

// Dial is the Dialer for real radios.
func Dial(ctx context.Context, endpoint Endpoint) (io.ReadWriteCloser, error) {
	switch endpoint.Transport {
	case Serial:
		return dialSerial(ctx, endpoint.Address, openPort)
	case Bluetooth:
		return ble.BlueZ{}.Dial(ctx, endpoint.Driver, endpoint.Address)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", endpoint.Address)
	if err != nil {
		return nil, fmt.Errorf("%w (%w): check the address, and that the radio is on and has joined this network", ErrUnreachable, err)
	}
	return conn, nil
}

// dialSerial leaves an open that hangs behind, since the system cannot
// interrupt it, and closes the port should it open after all.
func dialSerial(ctx context.Context, name string, open func(string) (io.ReadWriteCloser, error)) (io.ReadWriteCloser, error) {
	type result struct {
		port io.ReadWriteCloser
		err  error
	}
	opened := make(chan result)
	go func() {
		port, err := open(name)
		select {
		case opened <- result{port, err}:
		case <-ctx.Done():
			if err == nil {
				_ = port.Close()
			}
		}
	}()
	select {
	case r := <-opened:
		if r.err != nil {
			return nil, explainPort(r.err)
		}
		return pacedPort{r.port}, nil
	case <-ctx.Done():
		return nil, fmt.Errorf("%w: its serial port does not open (%w): unplug the radio and plug it back in", ErrUnreachable, ctx.Err())
	}
}

func explainPort(err error) error {
	var portErr *serial.PortError
	coded := func(code serial.PortErrorCode) bool { return errors.As(err, &portErr) && portErr.Code() == code }
	switch {
	case errors.Is(err, syscall.EBUSY), errors.Is(err, syscall.EWOULDBLOCK), coded(serial.PortBusy):
		return fmt.Errorf("%w: close it (a serial monitor, a flasher, a radio client or another gateway)", ErrPortBusy)
	case errors.Is(err, fs.ErrPermission), coded(serial.PermissionDenied):
		return fmt.Errorf("%w: add the user to the port's group (dialout on most Linux systems, uucp on Arch), then log in again", ErrPortForbidden)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENXIO), errors.Is(err, syscall.ENODEV), coded(serial.PortNotFound):
		return fmt.Errorf("%w: plug the radio in with a cable that carries data; `radio-dm-gateway setup` lists the ports", ErrPortMissing)
	case errors.Is(err, syscall.ENOTTY), errors.Is(err, syscall.EISDIR), coded(serial.InvalidSerialPort):
		return fmt.Errorf("%w: that is not a serial port; `radio-dm-gateway setup` lists the ports", ErrNotARadio)
	}
	return fmt.Errorf("%w (%w): unplug the radio and plug it back in", ErrUnreachable, err)
}
