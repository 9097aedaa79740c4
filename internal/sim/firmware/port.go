package firmware

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	toRadioBuffer  = 64 << 10
	toClientBuffer = 4 << 20
)

// Port is a radio's end of an in-memory stream. Its Write never blocks, so it
// is safe under the medium's lock; a client that falls 4 MiB behind is cut off.
// Waiting on either end counts as durably blocked under testing/synctest.
type Port struct {
	end
	// Serial says that the stream stands for a serial line, which carries log text and outlives a reboot.
	Serial bool

	once   sync.Once
	closed chan struct{}
}

// NewPort returns both ends of a stream. The client's is buffered like a socket.
func NewPort(serial bool) (port *Port, client io.ReadWriteCloser) {
	up, down := newBuffer(), newBuffer()
	return &Port{end: end{in: up, out: down}, Serial: serial, closed: make(chan struct{})}, &end{in: down, out: up}
}

func (p *Port) Write(data []byte) (int, error) {
	if p.out.size() > toClientBuffer {
		p.Close()
	}
	return p.out.write(data, false)
}

// Stall stops the radio reading and the client hearing, as if the cable hung,
// until it is called with false. Nothing is lost, and Close still works.
func (p *Port) Stall(stalled bool) {
	for _, b := range []*buffer{p.in, p.out} {
		b.change(func() { b.stalled = stalled })
	}
}

// Pause sleeps, but no longer than the port stays open, so that no reader outlives its mesh.
func (p *Port) Pause(length time.Duration) {
	if length > 0 {
		select {
		case <-time.After(length):
		case <-p.closed:
		}
	}
}

// Close closes the radio's end.
func (p *Port) Close() error {
	p.once.Do(func() { close(p.closed) })
	return p.end.Close()
}

// Closed reports whether the radio's end is closed.
func (p *Port) Closed() bool {
	select {
	case <-p.closed:
		return true
	default:
		return false
	}
}

type end struct{ in, out *buffer }

func (e *end) Read(into []byte) (int, error)  { return e.in.read(into) }
func (e *end) Write(data []byte) (int, error) { return e.out.write(data, true) }

// Close lets the other end read what was written before it.
func (e *end) Close() error {
	e.in.change(func() { e.in.closed = true; e.in.data.Reset() })
	e.out.change(func() { e.out.closed = true })
	return nil
}

type buffer struct {
	mu              sync.Mutex
	changed         sync.Cond
	data            bytes.Buffer
	closed, stalled bool
}

func newBuffer() *buffer {
	b := &buffer{}
	b.changed.L = &b.mu
	return b
}

func (b *buffer) change(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
	b.changed.Broadcast()
}

func (b *buffer) size() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Len()
}

func (b *buffer) read(into []byte) (n int, err error) {
	b.change(func() {
		for !b.closed && (b.stalled || b.data.Len() == 0) {
			b.changed.Wait()
		}
		n, err = b.data.Read(into)
	})
	return n, err
}

func (b *buffer) write(data []byte, waitForRoom bool) (n int, err error) {
	b.change(func() {
		for waitForRoom && !b.closed && b.data.Len() >= toRadioBuffer {
			b.changed.Wait()
		}
		if b.closed {
			err = io.ErrClosedPipe
			return
		}
		n, err = b.data.Write(data)
	})
	return n, err
}
