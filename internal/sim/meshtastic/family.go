// Package meshtastic simulates Meshtastic firmware: its client protocol byte
// for byte, and its routing as a client can observe it. Keys are compared, not
// used: nothing is really encrypted.
package meshtastic

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"radio-dm-gateway/internal/sim/firmware"
	"radio-dm-gateway/internal/sim/medium"
	"radio-dm-gateway/radio"
)

// Family is Meshtastic firmware, by default 2.7.26.
var Family = firmware.Family{Modem: modemNamed, Install: install}

const (
	defaultVersion  = "2.7.26"
	defaultHopLimit = 3
	maxHopLimit     = 7
)

type preset struct {
	number uint32
	modem  medium.Modem
}

func presets() map[string]preset {
	lora := func(number uint32, spread int, kHz float64, coding int) preset {
		return preset{number, medium.Modem{SpreadFactor: spread, BandwidthKHz: kHz, CodingRate: coding, Preamble: 16}}
	}
	return map[string]preset{
		"LongFast": lora(0, 11, 250, 5), "LongSlow": lora(1, 12, 125, 8), "MediumSlow": lora(3, 10, 250, 5),
		"MediumFast": lora(4, 9, 250, 5), "ShortSlow": lora(5, 8, 250, 5), "ShortFast": lora(6, 7, 250, 5),
		"LongModerate": lora(7, 11, 125, 8), "ShortTurbo": lora(8, 7, 500, 5), "LongTurbo": lora(9, 11, 500, 8),
	}
}

func modemNamed(name string) (medium.Modem, error) {
	known := presets()
	if preset, ok := known[name]; ok {
		return preset.modem, nil
	}
	return medium.Modem{}, fmt.Errorf("no modem preset is named %q: use %s", name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
}

func install(setup firmware.Setup) (firmware.Radio, []firmware.Radio, error) {
	version, err := parseVersion(cmp.Or(setup.Version, defaultVersion))
	if err != nil {
		return nil, nil, err
	}
	if setup.Air.Hops() > maxHopLimit {
		return nil, nil, fmt.Errorf("a Meshtastic packet crosses at most %d relays", maxHopLimit)
	}
	base := newRadio(setup, version, setup.Air.Base, "Base")
	all := []*Radio{base}
	var people []firmware.Radio
	for i, station := range setup.Air.People {
		person := newRadio(setup, version, station, fmt.Sprint("Person ", i+1))
		all, people = append(all, person), append(people, person)
	}
	for i, station := range setup.Air.Relays {
		relay := newRadio(setup, version, station, fmt.Sprint("Relay ", i+1))
		relay.relaysAll = true
		all = append(all, relay)
	}
	for _, r := range all {
		for _, other := range all {
			if other != r {
				r.entry(other.number).User = other.user()
			}
		}
	}
	addCrowd(base, setup.Nodes)
	return base, people, nil
}

// identity derives a node's number and key from the seed and its name.
func identity(seed uint64, name string) (uint32, radio.Key) {
	key := sha256.Sum256(fmt.Appendf(nil, "%d %s", seed, name))
	digest := sha256.Sum256(key[:])
	return binary.BigEndian.Uint32(digest[:]), key
}

func nodeID(number uint32) radio.NodeID { return radio.NodeID(fmt.Sprintf("!%08x", number)) }

// version is a firmware release as major*10000 + minor*100 + patch.
type version int

// The releases in which a habit began.
const (
	sinceContacts       version = 2_06_08
	sinceTextGap        version = 2_07_00
	sinceHeartbeatReply version = 2_07_04
	sinceTooSoonNAK     version = 2_07_04
	sinceTransport      version = 2_07_05
	sinceReliableAck    version = 2_07_12
	sinceVerified       version = 2_07_12
	sinceNoChannelDM    version = 2_07_14
	sinceNoFallback     version = 2_07_19
	sinceIdleClose      version = 2_07_21
	sinceHeartbeatInfo  version = 2_07_23
	since28             version = 2_08_00
)

func parseVersion(text string) (version, error) {
	var major, minor, patch uint8
	if n, _ := fmt.Sscanf(text, "%d.%d.%d", &major, &minor, &patch); n < 2 || major != 2 || minor < 5 || minor > 8 || patch > 99 {
		return 0, fmt.Errorf("cannot simulate Meshtastic firmware %q: use a version from 2.5 to 2.8, like %s", text, defaultVersion)
	}
	return version(int(major)*10000 + int(minor)*100 + int(patch)), nil
}

func (v version) String() string { return fmt.Sprintf("%d.%d.%d", v/10000, v/100%100, v%100) }
