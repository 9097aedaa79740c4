package ble

import (
	"context"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"

	"radio-dm-gateway/radio"
)

func (o object) address() string          { return get[string](o.properties, "Address") }
func (o object) name() string             { return get[string](o.properties, "Name") }
func (o object) adapter() dbus.ObjectPath { return get[dbus.ObjectPath](o.properties, "Adapter") }

func (o object) offers(p profile) bool {
	return slices.Contains(get[[]string](o.properties, "UUIDs"), p.service)
}

// bonded says that the pairing's keys are stored. Older BlueZ reports only Paired.
func (o object) bonded() bool {
	_, reported := o.properties["Bonded"]
	return get[bool](o.properties, "Paired") && (!reported || get[bool](o.properties, "Bonded"))
}

// pick returns the one device that target names, by its address or else as a radio's name.
func pick(devices []object, p profile, target string, ifNone error) (object, error) {
	if i := slices.IndexFunc(devices, func(d object) bool { return strings.EqualFold(d.address(), target) }); i >= 0 {
		return devices[i], nil
	}
	var named object
	var addresses []string
	for _, device := range devices {
		// A name that looks like an address must not stand in for the radio at that address.
		if _, isAddress := ParseAddress(target); !isAddress && strings.EqualFold(device.name(), target) && device.offers(p) && !slices.Contains(addresses, device.address()) {
			named, addresses = device, append(addresses, device.address())
		}
	}
	switch len(addresses) {
	case 0:
		return object{}, ifNone
	case 1:
		return named, nil
	}
	return object{}, because(ErrAmbiguous, strings.Join(addresses, ", "))
}

// ParseAddress returns text as BlueZ spells a device's address, if it is one.
func ParseAddress(text string) (string, bool) {
	address := strings.ToUpper(strings.ReplaceAll(text, "-", ":"))
	pairs := strings.Split(address, ":")
	return address, len(pairs) == 6 && !slices.ContainsFunc(pairs, func(pair string) bool {
		return len(pair) != 2 || strings.Trim(pair, "0123456789ABCDEF") != ""
	})
}

func (b *bus) bondedDevice(ctx context.Context, p profile, target string) (object, error) {
	if _, err := b.adapters(ctx); err != nil {
		return object{}, err
	}
	devices, err := b.list(ctx, deviceIface, "")
	if err != nil {
		return object{}, err
	}
	return pick(slices.DeleteFunc(devices, func(d object) bool { return !d.bonded() }), p, target, ErrNotPaired)
}

// Bonded returns the address of the paired radio that target names. It does not connect.
func (z BlueZ) Bonded(ctx context.Context, driver radio.Driver, target string) (string, error) {
	b, err := z.open(ctx)
	if err != nil {
		return "", err
	}
	defer b.Close()
	device, err := b.bondedDevice(ctx, profileOf(driver), target)
	return device.address(), err
}
