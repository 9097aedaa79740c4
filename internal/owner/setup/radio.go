package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"radio-dm-gateway/internal/gateway/ble"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/meshtastic"
)

// chooseRadio returns the radio that the flags or the owner name.
func (s *setup) chooseRadio(ctx context.Context) (link.Endpoint, error) {
	if s.URL != "" {
		return link.ParseURL(s.URL, settings.Drivers)
	}
	if !s.asks() && s.before.Endpoint.Address != "" && !s.MDNS && !s.Bluetooth {
		return s.before.Endpoint, nil
	}
	for {
		found := s.list(ctx)
		if !s.asks() {
			// Even a lone port may be a printer or a modem.
			return link.Endpoint{}, errors.New("name the radio with --url, such as serial:///dev/ttyUSB0 or tcp://192.168.1.20; for MeshCore, put meshcore+ before it")
		}
		prompt := "Its address or port, n to search the network, b for Bluetooth, or Enter to look again:"
		if len(found) > 0 {
			prompt = "Its number, another address or port, n to search the network, or b for Bluetooth [1]:"
		}
		answer, err := s.line(ctx, prompt)
		if err != nil {
			return link.Endpoint{}, err
		}
		number, notANumber := strconv.Atoi(answer)
		switch {
		case strings.EqualFold(answer, "n"):
			s.MDNS = true
			continue
		case strings.EqualFold(answer, "b"):
			s.Bluetooth = true
			continue
		case answer == "" && len(found) == 0:
			continue
		case answer == "":
			answer = found[0].Address
		case notANumber == nil && (number < 1 || number > len(found)):
			s.Console.Say("The list has no number %d.", number)
			continue
		case notANumber == nil:
			answer = found[number-1].Address
		}
		if answer, err = s.complete(ctx, answer); err != nil {
			return link.Endpoint{}, err
		}
		endpoint, err := link.ParseURL(answer, settings.Drivers)
		if err == nil {
			return endpoint, nil
		}
		s.Console.Say("%s", err)
	}
}

// list shows the radios to choose from.
func (s *setup) list(ctx context.Context) (found []Found) {
	if s.before.Endpoint.Address != "" {
		found = append(found, Found{s.before.Endpoint.String(), "(in the settings)"})
	}
	for _, port := range s.Ports() {
		found = append(found, Found{Address: port})
	}
	if s.MDNS {
		s.Console.Say("Searching the network for Meshtastic radios.")
		radios, err := s.Browse(ctx)
		if err != nil {
			s.Console.Say("The search failed: %s", err)
		} else if len(radios) == 0 {
			s.Console.Say("None answered. The radio's screen or your router shows its address.")
		}
		found = slices.Concat(found, radios)
	}
	if s.Bluetooth {
		found = append(found, s.scanBluetooth(ctx)...)
	}
	if len(found) == 0 {
		s.Console.Say("\nNo USB radio is plugged in. Use a cable that carries data, or a radio on your network.")
		return nil
	}
	s.Console.Say("\nWhich radio stays with the agent?")
	for i, radio := range found {
		s.Console.Say("  %d. %s  %s", i+1, radio.Address, radio.Name)
	}
	return found
}

// complete makes a URL of a bare address or port.
func (s *setup) complete(ctx context.Context, address string) (string, error) {
	if strings.Contains(address, "://") {
		return address, nil
	}
	scheme := "tcp://"
	upper := strings.ToUpper(address)
	if strings.Contains(strings.TrimSuffix(address, "/"), "/") || strings.HasPrefix(upper, "COM") && strings.TrimRight(upper, "0123456789") == "COM" {
		scheme = "serial://"
	} else if _, is := ble.ParseAddress(address); is {
		scheme = "ble://"
	}
	for {
		answer, err := s.line(ctx, fmt.Sprintf("Does it run 1. %s or 2. %s? [1]:", meshtastic.Driver.Name, meshcore.Driver.Name))
		switch strings.ToLower(answer) {
		case "", "1", "meshtastic":
			return meshtastic.Driver.SchemePrefix + scheme + address, err
		case "2", "meshcore":
			return meshcore.Driver.SchemePrefix + scheme + address, nil
		}
	}
}
