// Package ble reaches a radio by Bluetooth Low Energy, through BlueZ on D-Bus.
//
// Whoever plays the base radio can drive the agent, and any device can copy a
// name or an address. So Dial connects only over a bond, and only Pair, with a
// PIN from the owner, makes one.
package ble

import (
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"
)

const (
	serviceName         = "org.bluez"
	adapterIface        = "org.bluez.Adapter1"
	deviceIface         = "org.bluez.Device1"
	characteristicIface = "org.bluez.GattCharacteristic1"
	propertiesIface     = "org.freedesktop.DBus.Properties"
	busName             = "org.freedesktop.DBus"

	// cleanupTimeout is how long a last request is waited for. BlueZ carries it out either way.
	cleanupTimeout = 200 * time.Millisecond
)

// BlueZ is the Bluetooth service. It holds nothing between calls.
type BlueZ struct {
	// Bus is a D-Bus address; empty for the system's.
	Bus string
}

// bus is a connection to one run of BlueZ.
type bus struct {
	*dbus.Conn
	// owner is that run's unique name, which no other program can send under.
	owner string
}

// Supported is an error where the system, a GOOS, has no BlueZ.
func Supported(system string) error {
	if system != "linux" {
		return fmt.Errorf("the gateway has Bluetooth only on Linux, not on %s: use USB or the network", system)
	}
	return nil
}

func (z BlueZ) open(ctx context.Context) (*bus, error) {
	if err := Supported(runtime.GOOS); err != nil {
		return nil, err
	}
	// Only ctx can interrupt the greeting of a bus that hangs, and it must not end the connection later.
	greeting, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, abandon)()
	options := []dbus.ConnOption{dbus.WithContext(greeting), dbus.WithSignalHandler(dbus.NewSequentialSignalHandler())}
	b := &bus{}
	var err error
	if z.Bus == "" {
		b.Conn, err = dbus.ConnectSystemBus(options...)
	} else {
		b.Conn, err = dbus.Connect(z.Bus, options...)
	}
	if err != nil {
		return nil, because(ErrNoBlueZ, err)
	}
	if err := b.BusObject().CallWithContext(ctx, busName+".GetNameOwner", 0, serviceName).Store(&b.owner); err != nil {
		_ = b.Close()
		return nil, explain(err)
	}
	return b, nil
}

func (b *bus) call(ctx context.Context, path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	call := b.Object(b.owner, path).CallWithContext(ctx, method, 0, args...)
	call.Err = explain(call.Err)
	return call
}

// cleanUp makes a call that has to go out even if its caller was cancelled.
func (b *bus) cleanUp(path dbus.ObjectPath, method string, args ...any) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTimeout)
	defer cancel()
	b.call(ctx, path, method, args...)
}

type properties = map[string]dbus.Variant

// get is a property's value, or zero if it is absent.
func get[T any](from properties, name string) T {
	value, _ := from[name].Value().(T)
	return value
}

// object is an adapter, a device or a characteristic.
type object struct {
	path dbus.ObjectPath
	properties
}

// list returns the objects of one kind below a path, in the order of their paths.
func (b *bus) list(ctx context.Context, iface string, below dbus.ObjectPath) (found []object, _ error) {
	var all map[dbus.ObjectPath]map[string]properties
	if err := b.call(ctx, "/", "org.freedesktop.DBus.ObjectManager.GetManagedObjects").Store(&all); err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if properties, is := all[path][iface]; is && strings.HasPrefix(string(path), string(below)+"/") {
			found = append(found, object{path, properties})
		}
	}
	return found, nil
}

// powerOn switches an adapter on unless it is: some start up off, after a reboot or a reset of their own.
func (b *bus) powerOn(ctx context.Context, adapter dbus.ObjectPath) error {
	var on bool
	if err := b.call(ctx, adapter, propertiesIface+".Get", adapterIface, "Powered").Store(&on); err != nil || on {
		return err
	}
	if err := b.call(ctx, adapter, propertiesIface+".Set", adapterIface, "Powered", dbus.MakeVariant(true)).Err; err != nil {
		return because(ErrOff, err)
	}
	return nil
}

func (b *bus) adapters(ctx context.Context) ([]object, error) {
	adapters, err := b.list(ctx, adapterIface, "")
	if err == nil && len(adapters) == 0 {
		err = ErrNoAdapter
	}
	return adapters, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
