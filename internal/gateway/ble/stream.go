package ble

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	// unreadFrames is room for a MeshCore radio's whole contact table.
	unreadFrames = 1024
	// readAgain is when to look once more for the answer to a write, which is not always notified.
	readAgain = 200 * time.Millisecond
)

var errUnread = errors.New("the radio's frames are not being read")

// stream is one connection to a radio. One goroutine may read it, and one write.
type stream struct {
	bus     *bus
	profile profile
	device  object
	// life ends with the connection, and its cause says why.
	life    context.Context
	end     context.CancelCauseFunc
	closing sync.Once
	// resolved is closed once BlueZ knows the radio's characteristics.
	resolved            chan struct{}
	writePath, readPath dbus.ObjectPath
	mtu                 uint16
	notifyPath          atomic.Value

	// notified holds frames, and readable says that the read characteristic may hold one.
	notified chan []byte
	readable chan struct{}

	unread, unwritten []byte
}

func newStream(b *bus, p profile, device object) *stream {
	s := &stream{
		bus: b, profile: p, device: device,
		resolved: make(chan struct{}), notified: make(chan []byte, unreadFrames), readable: make(chan struct{}, 1),
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// watch follows BlueZ's signals until the bus is closed.
func (s *stream) watch(ctx context.Context) error {
	signals := make(chan *dbus.Signal)
	s.bus.Signal(signals)
	go s.follow(signals)
	bluez := dbus.WithMatchSender(s.bus.owner)
	return errors.Join(
		s.bus.AddMatchSignalContext(ctx, bluez, dbus.WithMatchPathNamespace(s.device.path)),
		s.bus.AddMatchSignalContext(ctx, bluez, dbus.WithMatchObjectPath(s.device.adapter())),
		s.bus.AddMatchSignalContext(ctx, dbus.WithMatchSender(busName), dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, s.bus.owner)),
	)
}

func (s *stream) follow(signals <-chan *dbus.Signal) {
	defer s.end(ErrNoBlueZ)
	resolve := sync.OnceFunc(func() { close(s.resolved) })
	for signal := range signals {
		if signal.Sender == busName && signal.Name == busName+".NameOwnerChanged" {
			s.end(ErrNoBlueZ)
		}
		var iface string
		var changed properties
		// Any program can address a signal to us, whatever we asked to match.
		if signal.Sender != s.bus.owner || dbus.Store(signal.Body, &iface, &changed, new([]string)) != nil {
			continue
		}
		switch {
		case iface == adapterIface && changed["Powered"].Value() == false:
			s.end(errors.New("the Bluetooth adapter was switched off"))
		case iface == deviceIface && changed["Connected"].Value() == false:
			s.end(errDropped)
		case iface == deviceIface && get[bool](changed, "ServicesResolved"):
			resolve()
		case signal.Path == s.notifyPath.Load() && len(get[[]byte](changed, "Value")) > 0:
			s.hear(get[[]byte](changed, "Value"))
		}
	}
}

func (s *stream) hear(value []byte) {
	if s.profile.read != "" {
		s.markReadable()
		return
	}
	select {
	case s.notified <- value:
	default:
		s.end(errUnread)
	}
}

func (s *stream) markReadable() {
	select {
	case s.readable <- struct{}{}:
	default:
	}
}

// Read takes a frame from a Meshtastic radio only when it is asked for one, so the rest wait safely there.
func (s *stream) Read(into []byte) (int, error) {
	for len(s.unread) == 0 {
		var value []byte
		select {
		case value = <-s.notified:
		case <-s.readable:
			if err := s.bus.call(s.life, s.readPath, characteristicIface+".ReadValue", properties{}).Store(&value); err != nil {
				return 0, s.fail(err)
			}
			if len(value) > 0 {
				s.markReadable()
			}
		case <-s.life.Done():
			// What arrived before the end has left the radio for good.
			if len(s.notified) == 0 {
				return 0, context.Cause(s.life)
			}
		}
		if len(value) > 0 {
			s.unread = s.profile.frame(value)
		}
		if s.profile.mayBeShort(value, s.mtu) {
			// A stray byte tells the driver of a loss, as on a serial line, so half a text is not run.
			s.unread = append([]byte{0}, s.unread...)
		}
	}
	n := copy(into, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// Write returns once the radio has confirmed each whole frame in data.
func (s *stream) Write(data []byte) (int, error) {
	s.unwritten = append(s.unwritten, data...)
	for {
		value, rest, found := s.profile.cut(s.unwritten)
		if s.unwritten = rest; !found {
			return len(data), nil
		}
		if err := s.bus.call(s.life, s.writePath, characteristicIface+".WriteValue", value, properties{"type": dbus.MakeVariant("request")}).Err; err != nil {
			return 0, s.fail(err)
		}
		if s.readPath != "" {
			s.markReadable()
			time.AfterFunc(readAgain, s.markReadable)
		}
	}
}

// fail ends the connection, and returns the first cause.
func (s *stream) fail(err error) error {
	s.end(fmt.Errorf("over Bluetooth: %w", err))
	return context.Cause(s.life)
}

// Close disconnects, so that the radio advertises again and a phone can have it.
func (s *stream) Close() error {
	s.closing.Do(func() {
		s.end(net.ErrClosed)
		s.bus.cleanUp(s.device.path, deviceIface+".Disconnect")
		_ = s.bus.Close()
	})
	return nil
}
