package ble

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"

	"radio-dm-gateway/radio"
)

const (
	agentPath dbus.ObjectPath = "/radio_dm_gateway/agent"
	// removeTimeout outlasts the two seconds that BlueZ takes to disconnect.
	removeTimeout = 5 * time.Second
)

// The causes for which a radio that was heard is not paired.
var (
	ErrWrongPIN = errors.New("the radio did not accept that PIN, or it came too late: there are 30 seconds to type it")
	ErrNoPIN    = errors.New("that device pairs without a PIN, so nothing shows that it is your radio: give the radio a Bluetooth PIN in its app")
)

// Pairing says which radio to pair with, and how.
type Pairing struct {
	Driver radio.Driver
	// Target is an address or a name.
	Target string
	// Listen is how long to look for it, and for others with its name.
	Listen time.Duration
	// PIN is called once the radio shows its PIN.
	PIN func(context.Context) (uint32, error)
}

// Pair makes a bond in place of any earlier one, and returns the radio's address.
// The earlier bond stays if the radio is not heard.
func (z BlueZ) Pair(ctx context.Context, pairing Pairing) (string, error) {
	b, err := z.open(ctx)
	if err != nil {
		return "", err
	}
	defer b.Close()
	device, err := b.find(ctx, pairing)
	if err == nil && get[bool](device.properties, "Paired") {
		if err := b.call(ctx, device.adapter(), adapterIface+".RemoveDevice", device.path).Err; err != nil {
			return "", err
		}
		pairing.Target = device.address()
		device, err = b.find(ctx, pairing)
	}
	if err != nil {
		return "", err
	}
	if err := b.pair(ctx, device.path, pairing.PIN); err != nil {
		// A bond that was made without a PIN must be gone before anything can use it.
		removal, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeTimeout)
		defer cancel()
		if failed := b.call(removal, device.adapter(), adapterIface+".RemoveDevice", device.path).Err; failed != nil && errors.Is(err, ErrNoPIN) {
			err = fmt.Errorf("%w. It could not be unpaired (%w), so run: bluetoothctl remove %s", err, failed, device.address())
		}
		return "", err
	}
	// It is not marked Trusted, or BlueZ would take the radio back from the phone during a pause.
	b.cleanUp(device.path, deviceIface+".Disconnect")
	device, err = b.bondedDevice(ctx, profileOf(pairing.Driver), device.address())
	return device.address(), err
}

func (b *bus) find(ctx context.Context, pairing Pairing) (object, error) {
	devices, err := b.discover(ctx, pairing.Listen)
	if err != nil {
		return object{}, err
	}
	p := profileOf(pairing.Driver)
	device, err := pick(slices.DeleteFunc(devices, func(d object) bool { return !d.heard() }), p, pairing.Target, ErrOutOfReach)
	if err == nil && !device.offers(p) {
		err = ErrWrongDevice
	}
	return device, err
}

func (b *bus) pair(ctx context.Context, device dbus.ObjectPath, askPIN func(context.Context) (uint32, error)) error {
	asked, pins := make(chan struct{}, 1), make(chan uint32)
	// The agent has no other method, so it agrees to nothing else that BlueZ asks.
	agent := map[string]any{"RequestPasskey": func(sender dbus.Sender, about dbus.ObjectPath) (uint32, *dbus.Error) {
		if string(sender) == b.owner && about == device {
			asked <- struct{}{}
			if pin, given := <-pins; given {
				return pin, nil
			}
		}
		return 0, dbus.NewError("org.bluez.Error.Rejected", nil)
	}}
	defer close(pins)
	if err := b.ExportMethodTable(agent, agentPath, "org.bluez.Agent1"); err != nil {
		return err
	}
	if err := b.call(ctx, "/org/bluez", "org.bluez.AgentManager1.RegisterAgent", agentPath, "KeyboardOnly").Err; err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- b.call(ctx, device, deviceIface+".Pair").Err }()
	select {
	case err := <-done:
		if err == nil {
			return ErrNoPIN
		}
		return fmt.Errorf("the radio did not start pairing: %w", err)
	case <-asked:
	}
	pin, err := askPIN(ctx)
	if err != nil {
		return err
	}
	pins <- pin
	if err = <-done; errorName(err) != "" {
		return fmt.Errorf("%w (%w)", ErrWrongPIN, err)
	}
	return err
}
