package setup

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"radio-dm-gateway/internal/gateway/ble"
	"radio-dm-gateway/internal/gateway/link"
)

// factoryPIN is that of both families' radios, where they have no screen.
const factoryPIN = 123456

func (s *setup) scanBluetooth(ctx context.Context) (found []Found) {
	s.Console.Say("Listening for Bluetooth radios.")
	radios, err := s.BlueZ.Scan(ctx, s.ScanTime)
	if err != nil {
		s.Console.Say("The search failed: %s", err)
	} else if len(radios) == 0 {
		s.Console.Say("None was heard. A radio is silent while a phone is connected to it.")
	}
	for _, radio := range radios {
		if radio.Paired {
			radio.Name = "(paired) " + radio.Name
		}
		found = append(found, Found{link.Endpoint{Driver: radio.Driver, Transport: link.Bluetooth, Address: radio.Address}.String(), radio.Name})
	}
	return found
}

// bond pairs with a Bluetooth radio if need be. It returns the radio by its address, since a name can change or be copied.
func (s *setup) bond(ctx context.Context, endpoint link.Endpoint) (link.Endpoint, error) {
	if endpoint.Transport != link.Bluetooth || s.Offline {
		return endpoint, nil
	}
	address, err := s.BlueZ.Bonded(ctx, endpoint.Driver, endpoint.Address)
	pair := errors.Is(err, ble.ErrNotPaired) && s.Terminal != nil
	if err == nil {
		endpoint.Address = address
		pair, err = s.confirm(ctx, nil, false, "This machine is paired with that radio. A radio that was reset or reflashed has forgotten it.", "Pair again?")
	}
	if pair {
		s.Console.Say("Pairing with %s. Disconnect any phone from it first.", endpoint)
		endpoint.Address, err = s.BlueZ.Pair(ctx, ble.Pairing{Driver: endpoint.Driver, Target: endpoint.Address, Listen: s.ScanTime, PIN: s.askPIN})
	}
	return endpoint, err
}

func (s *setup) askPIN(ctx context.Context) (uint32, error) {
	for {
		answer, err := s.line(ctx, fmt.Sprintf("The PIN on the radio's screen, or its fixed one (%d unless you changed it):", factoryPIN))
		if err != nil {
			return 0, err
		}
		pin, err := strconv.ParseUint(strings.NewReplacer(" ", "", "-", "").Replace(answer), 10, 32)
		if err != nil || pin > 999999 {
			s.Console.Say("A PIN has six digits.")
			continue
		}
		if pin == factoryPIN {
			s.Console.Say("Anyone in Bluetooth range can use that PIN to take the radio's keys, or to pass for the radio now. Set your own in the radio's app, then pair again.")
		}
		return uint32(pin), nil
	}
}
