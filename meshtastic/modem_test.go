package meshtastic

import (
	"testing"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

var firmware27 = version{2, 7, 26}

func TestAirtimeOfEachPreset(t *testing.T) {
	// Milliseconds for an acknowledgement, 200 bytes, 220 bytes and a slot.
	for preset, want := range map[uint32][4]time.Duration{
		8: {19, 94, 102, 8}, 6: {38, 189, 204, 8}, 5: {70, 336, 362, 10}, 4: {130, 601, 642, 12}, 3: {239, 1099, 1181, 17},
		9: {312, 1525, 1656, 17}, 0: {477, 1993, 2157, 28}, 7: {1380, 7410, 7934, 48}, 1: {2499, 13246, 14295, 89},
	} {
		m := newModem(&wire.LoRaConfig{UsePreset: true, Preset: preset}, firmware27)
		for i, got := range []time.Duration{m.cost(200, 0).AckAir, m.cost(200, 0).Air, m.cost(220, 0).Air, m.slot()} {
			if (got - want[i]*time.Millisecond).Abs() >= time.Millisecond {
				t.Errorf("%s, column %d: %v, want %d ms", m, i, got, want[i])
			}
		}
	}
}

func TestModemFollowsFirmwareAndSettings(t *testing.T) {
	for _, c := range []struct {
		lora     *wire.LoRaConfig
		firmware version
		want     string
	}{
		{&wire.LoRaConfig{UsePreset: true, Preset: 1, CodingRate: 5}, version{2, 7, 17}, "LongSlow (SF12, 125 kHz, CR 4/8)"},
		{&wire.LoRaConfig{UsePreset: true, Preset: 1, CodingRate: 5}, firmware27, "LongSlow (SF12, 125 kHz, CR 4/5)"},
		{&wire.LoRaConfig{UsePreset: true, Preset: 1, CodingRate: 5}, release28, "LongSlow (SF12, 125 kHz, CR 4/8)"},
		{&wire.LoRaConfig{UsePreset: true, CodingRate: 7}, release28, "LongFast (SF11, 250 kHz, CR 4/7)"},
		{&wire.LoRaConfig{UsePreset: true, Preset: 12}, firmware27, "LongFast (SF11, 250 kHz, CR 4/5)"},
		{&wire.LoRaConfig{UsePreset: true, Preset: 12}, release28, "NarrowFast (SF7, 62.5 kHz, CR 4/6)"},
		{&wire.LoRaConfig{UsePreset: true, Preset: 99}, release28, "LongFast (SF11, 250 kHz, CR 4/5)"},
		{&wire.LoRaConfig{UsePreset: true, Region: region2G4}, firmware27, "LongFast (SF11, 812.5 kHz, CR 4/5)"},
		{&wire.LoRaConfig{Bandwidth: 62, SpreadFactor: 8, CodingRate: 6}, firmware27, "Custom (SF8, 62.5 kHz, CR 4/6)"},
		{&wire.LoRaConfig{Bandwidth: 200, SpreadFactor: 99}, firmware27, "Custom (SF11, 203.125 kHz, CR 4/5)"},
	} {
		equal(t, "modem", newModem(c.lora, c.firmware).String(), c.want)
	}
	overridden := newModem(&wire.LoRaConfig{UsePreset: true, Preset: 1, CodingRate: 5}, firmware27)
	equal(t, "what the firmware counted", overridden.cost(200, 0).Air.Milliseconds(), 8626)
}

func TestAirtimeAt2400MHz(t *testing.T) {
	// Milliseconds for 200 bytes, by the SX128x formula, which counts two bits fewer a symbol from SF11.
	for preset, want := range map[uint32]int64{3: 333, 0: 729, 1: 4035} {
		m := newModem(&wire.LoRaConfig{UsePreset: true, Preset: preset, Region: region2G4}, firmware27)
		equal(t, m.String(), m.cost(200, 0).Air.Milliseconds(), want)
	}
}

func TestCost(t *testing.T) {
	lora := &wire.LoRaConfig{UsePreset: true, HopLimit: 3}
	m := newModem(lora, firmware27)
	direct := m.cost(200, 0)
	equal(t, "round trip", direct.RoundTrip.Milliseconds(), 3843)
	equal(t, "round trip over a relay", m.cost(200, 1).RoundTrip.Milliseconds(), 14376)
	equal(t, "retry", direct.RetryAfter.Milliseconds(), 10053)
	equal(t, "unknown path", m.cost(200, radio.UnknownRelays), m.cost(200, 3))
	equal(t, "short text", m.cost(127, 0).Air, m.airtime(161))
	equal(t, "transmissions", direct.Transmissions, 3)
	equal(t, "acks its ack", []bool{newModem(lora, version{2, 7, 11}).cost(1, 0).AcksAck, direct.AcksAck}, []bool{false, true})
}

func TestDutyCycle(t *testing.T) {
	for number, want := range map[uint32]float64{
		1: 100, 2: 10, 3: 10, 12: 10, 14: 10, 15: 1, 26: 100, 29: 2.5, 32: 10, 200: 10,
		27: 100, 28: 100, 33: 100, 34: 100, 35: 100, 36: 100, 37: 100,
	} {
		equal(t, regionOf(number).name, regionOf(number).dutyCycle, want)
	}
}
