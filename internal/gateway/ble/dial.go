package ble

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"

	"radio-dm-gateway/radio"
)

const (
	// A weak signal drops a new connection now and then, and a lost bond every time.
	connectTries = 3
	retryDelay   = 300 * time.Millisecond
)

var errDropped = errors.New("the radio dropped the connection")

// Dial connects to the paired radio that target names, within ctx. The stream
// carries the frames that the radio would write on a cable, each whole.
func (z BlueZ) Dial(ctx context.Context, driver radio.Driver, target string) (io.ReadWriteCloser, error) {
	for tries := 1; ; tries++ {
		s, err := z.dial(ctx, profileOf(driver), target)
		switch {
		case err == nil:
			return s, nil
		case !errors.Is(err, errDropped):
			return nil, err
		case tries == connectTries:
			return nil, ErrBondLost
		case sleep(ctx, retryDelay) != nil:
			return nil, ErrOutOfReach
		}
	}
}

func (z BlueZ) dial(ctx context.Context, p profile, target string) (*stream, error) {
	b, err := z.open(ctx)
	if err != nil {
		return nil, err
	}
	device, err := b.bondedDevice(ctx, p, target)
	if err == nil {
		err = b.powerOn(ctx, device.adapter())
	}
	if err == nil && get[bool](device.properties, "Connected") {
		err = b.dropStale(ctx, device.path)
	}
	if err != nil {
		_ = b.Close()
		return nil, err
	}
	s := newStream(b, p, device)
	if err := s.connect(ctx); err != nil {
		// This also withdraws a request that BlueZ still works on, which would block the next.
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// dropStale ends a connection that nobody uses. BlueZ keeps one when its program dies, and
// makes one by itself to a trusted device; the radio then advertises to nobody.
func (b *bus) dropStale(ctx context.Context, device dbus.ObjectPath) error {
	characteristics, err := b.list(ctx, characteristicIface, device)
	if err != nil {
		return err
	}
	for _, c := range characteristics {
		isRadios := slices.ContainsFunc(profiles, func(p profile) bool { return p.notify == get[string](c.properties, "UUID") })
		if isRadios && (get[bool](c.properties, "Notifying") || get[bool](c.properties, "NotifyAcquired")) {
			return ErrBusy
		}
	}
	return b.call(ctx, device, deviceIface+".Disconnect").Err
}

func (s *stream) connect(ctx context.Context) error {
	if err := s.watch(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()

	err := s.bus.call(ctx, s.device.path, deviceIface+".Connect").Err
	refused := errorName(err) != ""
	if refused {
		// The signal that tells why may come after the refusal.
		_ = sleep(ctx, retryDelay)
	} else if err == nil {
		err = s.subscribe(ctx)
	}
	_, named := errors.AsType[*Fault](err)
	switch {
	case err == nil, named:
		return err
	case s.life.Err() != nil:
		return context.Cause(s.life)
	case refused:
		return because(ErrOutOfReach, err)
	case errors.Is(err, context.DeadlineExceeded):
		return ErrOutOfReach
	}
	return err
}

func (s *stream) subscribe(ctx context.Context) error {
	select {
	case <-s.resolved:
	case <-ctx.Done():
		return ctx.Err()
	}
	// Paths change with the radio's firmware, so they are looked up for each connection.
	characteristics, err := s.bus.list(ctx, characteristicIface, s.device.path)
	if err != nil {
		return err
	}
	byUUID := map[string]object{}
	for _, c := range characteristics {
		byUUID[get[string](c.properties, "UUID")] = c
	}
	notify := byUUID[s.profile.notify]
	s.writePath, s.readPath = byUUID[s.profile.write].path, byUUID[s.profile.read].path
	if notify.path == "" || s.writePath == "" || s.readPath == "" && s.profile.read != "" {
		return ErrWrongDevice
	}
	if s.mtu = get[uint16](notify.properties, "MTU"); s.mtu != 0 && s.mtu < s.profile.leastMTU {
		return ErrSmallMTU
	}
	s.notifyPath.Store(notify.path)
	return s.bus.call(ctx, notify.path, characteristicIface+".StartNotify").Err
}
