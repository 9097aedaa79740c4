package link

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"radio-dm-gateway/radio"
)

const (
	dialTimeout      = 20 * time.Second
	handshakeTimeout = 30 * time.Second
)

// ErrUnsafe marks a radio that cannot prove who sent a message, or publishes it. Unlike
// any other failure to open, trying again does not help until its owner changes it.
var ErrUnsafe = errors.New("the radio is not safe to use")

// UnsafeError is ErrUnsafe, with what the radio said of itself.
type UnsafeError struct {
	error
	Radio radio.Info
}

func (e *UnsafeError) Unwrap() error { return e.error }

// plainError has the owner's words for Go's.
type plainError struct{ error }

func (e plainError) Unwrap() error { return e.error }

func (e plainError) Error() string {
	const closed = "the radio closed the connection"
	return strings.NewReplacer(context.DeadlineExceeded.Error(), "timed out", " (EOF)", "", "unexpected EOF", closed, "EOF", closed).Replace(e.error.Error())
}

// Open dials the radio and shakes hands, whatever its findings. ctx does not bound the Conn.
func Open(ctx context.Context, endpoint Endpoint, dial Dialer) (radio.Conn, error) {
	dialCtx, cancelDial := context.WithTimeout(ctx, dialTimeout)
	defer cancelDial()
	stream, err := dial(dialCtx, endpoint)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", endpoint, plainError{err})
	}
	if endpoint.Transport != Serial {
		stream = radio.Intact{ReadWriteCloser: stream}
	}
	handshakeCtx, cancelHandshake := context.WithTimeout(ctx, handshakeTimeout)
	defer cancelHandshake()
	conn, err := endpoint.Driver.Open(handshakeCtx, stream)
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, fmt.Errorf("%s: %w", endpoint, err)
	}
	fix := "check that this is the address of a %s radio, and that no other client is using it"
	if endpoint.Transport == Serial {
		fix = "check that the device on this port is a %s radio with its serial interface on, and that no other program reads the port"
	}
	return nil, fmt.Errorf("%s: %w (%w): %s", endpoint, ErrNotARadio, plainError{err}, fmt.Sprintf(fix, endpoint.Driver.Name))
}

// openSafe is Open for a gateway, which refuses a radio with an Unsafe finding.
func openSafe(ctx context.Context, endpoint Endpoint, dial Dialer) (radio.Conn, error) {
	conn, err := Open(ctx, endpoint, dial)
	if err != nil {
		return nil, err
	}
	var reasons []string
	for _, finding := range conn.Info().Findings {
		if finding.Severity == radio.Unsafe {
			reasons = append(reasons, finding.Problem, finding.Fix)
		}
	}
	if len(reasons) > 0 {
		_ = conn.Close()
		return nil, &UnsafeError{fmt.Errorf("%s: %w: %s", endpoint, ErrUnsafe, strings.Join(reasons, " ")), conn.Info()}
	}
	return conn, nil
}
