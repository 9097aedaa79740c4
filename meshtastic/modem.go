package meshtastic

import (
	"fmt"
	"math"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const (
	maxHops   = 7
	ackBytes  = 29
	pingBytes = 35

	regionUnset = 0
	region2G4   = 13

	// Presets above this one came with 2.8.
	lastPreset27 = 9
)

// modem is what decides a packet's time on air and its reach.
type modem struct {
	name       string
	spread     int
	kHz        float64
	codingRate int
	// wide is the 2.4 GHz band, whose chips count symbols otherwise.
	wide     bool
	hopLimit int
	acksAck  bool
	// missesEchoes says that the radio cannot tell a relay's copy of its own text.
	missesEchoes bool
}

// presets is indexed by the firmware's number. A gap means LongFast.
var presets = [...]modem{
	0:  {name: "LongFast", spread: 11, kHz: 250, codingRate: 5},
	1:  {name: "LongSlow", spread: 12, kHz: 125, codingRate: 8},
	3:  {name: "MediumSlow", spread: 10, kHz: 250, codingRate: 5},
	4:  {name: "MediumFast", spread: 9, kHz: 250, codingRate: 5},
	5:  {name: "ShortSlow", spread: 8, kHz: 250, codingRate: 5},
	6:  {name: "ShortFast", spread: 7, kHz: 250, codingRate: 5},
	7:  {name: "LongModerate", spread: 11, kHz: 125, codingRate: 8},
	8:  {name: "ShortTurbo", spread: 7, kHz: 500, codingRate: 5},
	9:  {name: "LongTurbo", spread: 11, kHz: 500, codingRate: 8},
	10: {name: "LiteFast", spread: 9, kHz: 125, codingRate: 5},
	11: {name: "LiteSlow", spread: 10, kHz: 125, codingRate: 5},
	12: {name: "NarrowFast", spread: 7, kHz: 62.5, codingRate: 6},
	13: {name: "NarrowSlow", spread: 8, kHz: 62.5, codingRate: 6},
	14: {name: "TinyFast", spread: 7, kHz: 15.6, codingRate: 5},
	15: {name: "TinySlow", spread: 8, kHz: 15.6, codingRate: 6},
	16: {name: "MediumTurbo", spread: 9, kHz: 500, codingRate: 5},
}

func newModem(lora *wire.LoRaConfig, firmware version) modem {
	m := customModem(lora)
	if lora.GetUsePreset() {
		m = presetModem(lora, firmware)
	}
	m.wide = lora.GetRegion() == region2G4
	m.hopLimit = int(min(lora.GetHopLimit(), maxHops))
	m.acksAck, m.missesEchoes = !firmware.before(acksAcks), !firmware.before(release28)
	return m
}

func presetModem(lora *wire.LoRaConfig, firmware version) modem {
	m := presets[0]
	if n := lora.GetPreset(); n < uint32(len(presets)) && presets[n].name != "" && (n <= lastPreset27 || !firmware.before(release28)) {
		m = presets[n]
	}
	if lora.GetRegion() == region2G4 {
		m.kHz *= 3.25
	}
	switch rate := int(lora.GetCodingRate()); {
	case rate < 5 || rate > 8 || firmware.before(overridesCodingRate):
	case firmware.before(release28):
		m.codingRate = rate
	default:
		m.codingRate = max(m.codingRate, rate)
	}
	return m
}

// customModem takes LongFast's value for any field that no LoRa chip accepts.
func customModem(lora *wire.LoRaConfig) modem {
	m := presets[0]
	m.name = "Custom"
	if spread := lora.GetSpreadFactor(); spread >= 5 && spread <= 12 {
		m.spread = int(spread)
	}
	if rate := lora.GetCodingRate(); rate >= 5 && rate <= 8 {
		m.codingRate = int(rate)
	}
	switch kHz := float64(lora.GetBandwidth()); kHz {
	case 0:
	case 31:
		m.kHz = 31.25
	case 62:
		m.kHz = 62.5
	case 200, 400, 800, 1600:
		m.kHz = kHz * 1625 / 1600
	default:
		m.kHz = kHz
	}
	return m
}

func (m modem) String() string {
	return fmt.Sprintf("%s (SF%d, %g kHz, CR 4/%d)", m.name, m.spread, m.kHz, m.codingRate)
}

func (m modem) symbolMillis() float64 { return math.Exp2(float64(m.spread)) / m.kHz }

// airtime is LoRa's time on air for a whole packet of that size.
func (m modem) airtime(size int) time.Duration {
	preamble, bitsPerSymbol, lowRate := 16.0, m.spread, m.symbolMillis() > 16
	if m.wide {
		preamble, lowRate = 12, m.spread >= 11
	}
	if lowRate {
		bitsPerSymbol -= 2
	}
	blocks := math.Ceil(float64(8*size-4*m.spread+44) / float64(4*bitsPerSymbol))
	symbols := preamble + 4.25 + 8 + float64(m.codingRate)*blocks
	return time.Duration(math.Round(symbols * m.symbolMillis() * float64(time.Millisecond)))
}

// slot is the unit in which radios wait for their turn.
func (m modem) slot() time.Duration {
	return time.Duration(2.5*m.symbolMillis()+7.6) * time.Millisecond
}

func (m modem) cost(textBytes, relays int) radio.Cost {
	size := textBytes + 35
	if textBytes < 128 {
		size-- // The text's length takes one byte, not two.
	}
	if relays < 0 {
		relays = m.hopLimit
	}
	air, ack, slot := m.airtime(size), m.airtime(ackBytes), m.slot()
	return radio.Cost{
		Air:     air,
		AckAir:  ack,
		AcksAck: m.acksAck,
		// The acknowledgement of a text is itself retransmitted, and so is the text, which earns another.
		HearingAir: 3 * ack,
		// Where a next hop is known, a ping can go twice and its answer be acknowledged.
		PingAir: 2*m.airtime(pingBytes) + ack,
		// A relay waits up to 144 slots each way.
		RoundTrip:      air + 2*ack + 32*slot + time.Duration(relays)*(air+ack+288*slot),
		Transmissions:  3,
		RepeatsBlindly: m.missesEchoes && relays > 0,
		// A packet with a known next hop is repeated once unless that hop is heard to take it.
		Unasked:    2,
		RetryAfter: 2*air + 56*slot + 4500*time.Millisecond,
	}
}

// hopsFor follows the firmware's rule for replies: two hops to spare within the
// configured limit, but never fewer than the recipient is known to need.
func (m modem) hopsFor(packet radio.Packet) uint32 {
	hops := m.hopLimit
	if packet.Once {
		hops = 0 // Such firmware's relays pass each copy back and forth while it has hops left.
	} else if packet.Relays >= 0 && !packet.Reroute {
		hops = min(hops, packet.Relays+2)
	}
	return uint32(min(max(hops, packet.Relays), maxHops))
}

// region is a band plan and the percentage of an hour that it allows on air.
type region struct {
	name      string
	dutyCycle float64
}

var regions = [...]region{
	0: {"UNSET", 100}, 1: {"US", 100}, 2: {"EU_433", 10}, 3: {"EU_868", 10}, 4: {"CN", 100},
	5: {"JP", 100}, 6: {"ANZ", 100}, 7: {"KR", 100}, 8: {"TW", 100}, 9: {"RU", 100},
	10: {"IN", 100}, 11: {"NZ_865", 100}, 12: {"TH", 10}, 13: {"LORA_24", 100}, 14: {"UA_433", 10},
	15: {"UA_868", 1}, 16: {"MY_433", 100}, 17: {"MY_919", 100}, 18: {"SG_923", 100}, 19: {"PH_433", 100},
	20: {"PH_868", 100}, 21: {"PH_915", 100}, 22: {"ANZ_433", 100}, 23: {"KZ_433", 100}, 24: {"KZ_863", 100},
	25: {"NP_865", 100}, 26: {"BR_902", 100}, 29: {"EU_866", 2.5}, 32: {"EU_N_868", 10},
	27: {"ITU1_2M", 100}, 28: {"ITU2_2M", 100}, 33: {"ITU3_2M", 100}, 34: {"ITU1_70CM", 100},
	35: {"ITU2_70CM", 100}, 36: {"ITU3_70CM", 100}, 37: {"ITU2_125CM", 100},
}

// regionOf gives a region that is newer than the table the commonest limit rather than none.
func regionOf(number uint32) region {
	if number < uint32(len(regions)) && regions[number].name != "" {
		return regions[number]
	}
	return region{fmt.Sprintf("region %d", number), 10}
}
