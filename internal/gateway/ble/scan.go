package ble

import (
	"context"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"

	"radio-dm-gateway/radio"
)

// Radio is a device that claims to be a radio.
type Radio struct {
	Driver  radio.Driver
	Address string
	// Name is text from the air.
	Name   string
	Paired bool
}

// Scan listens for so long, and returns the radios that were heard or are paired.
func (z BlueZ) Scan(ctx context.Context, d time.Duration) (radios []Radio, _ error) {
	b, err := z.open(ctx)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	devices, err := b.discover(ctx, d)
	for _, device := range devices {
		for _, p := range profiles {
			if device.offers(p) && (device.heard() || device.bonded()) {
				radios = append(radios, Radio{*p.driver, device.address(), radio.Printable(device.name()), device.bonded()})
			}
		}
	}
	return radios, err
}

// heard says that a device has advertised since discovery began.
func (o object) heard() bool {
	_, has := o.properties["RSSI"]
	return has
}

// discover listens on the first adapter that can be switched on, and returns the devices that it knows.
func (b *bus) discover(ctx context.Context, d time.Duration) ([]object, error) {
	adapters, err := b.adapters(ctx)
	working := slices.IndexFunc(adapters, func(adapter object) bool {
		err = b.powerOn(ctx, adapter.path)
		return err == nil
	})
	if err != nil {
		return nil, err
	}
	adapter := adapters[working].path
	if err := b.call(ctx, adapter, adapterIface+".SetDiscoveryFilter", properties{"Transport": dbus.MakeVariant("le")}).Err; err != nil {
		return nil, err
	}
	if err := b.call(ctx, adapter, adapterIface+".StartDiscovery").Err; err != nil {
		return nil, err
	}
	defer b.cleanUp(adapter, adapterIface+".StopDiscovery")
	if err := sleep(ctx, d); err != nil {
		return nil, err
	}
	return b.list(ctx, deviceIface, adapter)
}
