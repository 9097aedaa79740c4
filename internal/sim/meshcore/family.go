// Package meshcore simulates MeshCore companion radios and repeaters. A client
// sees the real byte protocol; on the air, packets have their true sizes and
// routes, but are not encrypted.
package meshcore

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/radio"
)

// Family is the MeshCore firmware.
var Family = firmware.Family{SchemePrefix: "meshcore+", Modem: modemNamed, Install: install}

func modemNamed(name string) (medium.Modem, error) {
	var names []string
	for _, m := range []struct {
		name              string
		spreading, coding int
		kHz               float64
	}{
		{"ShortTurbo", 7, 5, 500}, {"ShortFast", 7, 5, 250}, {"MediumFast", 9, 5, 250}, {"LongFast", 11, 5, 250},
		{"LongSlow", 12, 8, 125}, {"NarrowUS", 7, 5, 62.5}, {"NarrowEU", 8, 5, 62.5},
	} {
		if strings.EqualFold(m.name, name) {
			preamble := 16
			if m.spreading <= 8 {
				preamble = 32
			}
			return medium.Modem{SpreadFactor: m.spreading, BandwidthKHz: m.kHz, CodingRate: m.coding, Preamble: preamble}, nil
		}
		names = append(names, m.name)
	}
	return medium.Modem{}, fmt.Errorf("MeshCore has no modem named %q: use %s", name, strings.Join(names, ", "))
}

// frequencyKHz is in the European band for NarrowEU, and in the American one otherwise.
func frequencyKHz(modem medium.Modem) uint32 {
	if modem.SpreadFactor == 8 {
		return 869_618
	}
	return 910_525
}

func install(setup firmware.Setup) (firmware.Radio, []firmware.Radio, error) {
	setup.Version = strings.TrimPrefix(cmp.Or(setup.Version, "1.17.1"), "v")
	var minor int
	if _, err := fmt.Sscanf(setup.Version, "1.%d", &minor); err != nil {
		return nil, nil, fmt.Errorf("cannot simulate MeshCore %q: give a version such as 1.17.1", setup.Version)
	}
	for i, station := range setup.Air.Relays {
		installRepeater(setup.Air, station, byte(i+1))
	}
	base := newRadio(setup, setup.Air.Base, "Base", minor)
	var people []firmware.Radio
	for i, station := range setup.Air.People {
		person := newRadio(setup, station, fmt.Sprintf("Person %d", i+1), minor)
		person.learn(base.card())
		base.learn(person.card())
		people = append(people, person)
	}
	addCrowd(setup, base)
	return base, people, nil
}

func keyFor(seed uint64, name string) radio.Key {
	return sha256.Sum256(fmt.Appendf(nil, "meshcore %d %s", seed, name))
}

// addCrowd has the base hear one stranger's advert a minute. They take no air from the mesh.
func addCrowd(setup firmware.Setup, base *Radio) {
	stranger := func(i int) Contact {
		name := fmt.Sprintf("Stranger %d", i+1)
		return Contact{Key: keyFor(setup.Seed, name), Name: name, Kind: Person, advertised: base.clock()}
	}
	for i := range setup.Nodes {
		base.learn(stranger(i))
	}
	var hear func()
	hear = func() {
		base.learn(stranger(setup.Air.Rand.IntN(setup.Nodes)))
		setup.Air.After(time.Minute, hear)
	}
	if setup.Nodes > 0 {
		setup.Air.After(time.Minute, hear)
	}
}
