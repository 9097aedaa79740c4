package meshcore

import (
	"fmt"
	"time"

	"radio-dm-gateway/radio"
)

// modem is the radio's LoRa parameters.
type modem struct {
	kHz, bandwidthHz  uint32
	spreading, coding int
}

func (m modem) String() string {
	return fmt.Sprintf("SF%d, %g kHz, CR 4/%d", m.spreading, float64(m.bandwidthHz)/1000, m.coding)
}

func (m modem) isLoRa() bool {
	return m.kHz > 0 && m.bandwidthHz >= 7000 && m.spreading >= 5 && m.spreading <= 12 && m.coding >= 5 && m.coding <= 8
}

// airtime is how long a packet of that size holds the channel.
func (m modem) airtime(packetBytes int) time.Duration {
	symbol := (time.Second << m.spreading) / time.Duration(m.bandwidthHz)
	preamble, bitsPerGroup := 16, 4*m.spreading
	if m.spreading <= 8 {
		preamble = 32
	}
	if symbol >= 16*time.Millisecond {
		bitsPerGroup -= 8 // slow symbols carry two bits fewer
	}
	groups := ceilDiv(8*packetBytes-4*m.spreading+44, bitsPerGroup)
	return symbol * time.Duration(4*(preamble+m.coding*groups)+49) / 4
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// cipherBytes is the size of a text, its timestamp and its type, once encrypted.
func cipherBytes(textBytes int) int { return 16 * ceilDiv(5+textBytes, 16) }

const (
	ackBytes = 8
	// A flood is acknowledged by a packet that also carries the path back.
	pathReturnBytes = 22
	ackDelay        = 200 * time.Millisecond
	linkDelay       = 100 * time.Millisecond
)

// busyAfter is the longest that the radios' own packets hold the path after a text has come.
// Our radio cannot hear the far end of it, so an answer sent sooner can collide at a repeater.
func (m modem) busyAfter(flooded bool, relays, hopBytes int) time.Duration {
	// Anyone can lengthen a packet's path, and must not gain minutes of silence by it.
	const returnDelay, mostRelays = 500 * time.Millisecond, 8
	relays = min(relays, mostRelays)
	repeaters := time.Duration(relays)
	switch {
	case flooded:
		// Our path return floods out, and the sender's comes back by that path.
		// A repeater pauses for up to 2.5 airtimes before the first, and 1.5 before the second.
		air := m.airtime(pathReturnBytes + relays*hopBytes)
		return linkDelay + ackDelay + returnDelay + 2*air + repeaters*6*air
	case relays > 0:
		return linkDelay + ackDelay + (repeaters+1)*m.airtime(ackBytes+relays*hopBytes)
	}
	return 0
}

// cost allows for the longest random pause of a repeater with stock settings.
func (m modem) cost(textBytes, relays, hopBytes int) radio.Cost {
	const headerBytes, relaysIfUnknown = 6, 3
	floods := relays < 0
	if floods {
		relays = relaysIfUnknown
	}
	path := relays * hopBytes
	air, back := m.airtime(headerBytes+cipherBytes(textBytes)+path), m.airtime(pathReturnBytes+path)
	perRelay := air*5/2 + back
	if floods {
		perRelay = (air + back) * 7 / 2
	}
	return radio.Cost{
		Air:           air,
		AckAir:        m.airtime(ackBytes + path),
		RoundTrip:     linkDelay + air + ackDelay + back + time.Duration(relays)*perRelay,
		Transmissions: 1,
		Unasked:       1,
		// A flood is answered with the path, and so is a flooded acknowledgement.
		HearingAir: 2 * back,
		SearchAir:  back,
		// From the fifth try, its number follows the text.
		RetryBytes: 2,
	}
}

// strictestDutyCycle also stands for the gaps between the sub-bands, which are set aside for alarms.
const strictestDutyCycle = 0.1

// europeanBands are the licence-free sub-bands, in kHz, with the percentage of an hour that each allows.
var europeanBands = [...]struct{ from, to, percent float64 }{
	{433_050, 434_790, 10},
	{863_000, 865_000, strictestDutyCycle},
	{865_000, 868_600, 1},
	{868_600, 869_400, strictestDutyCycle},
	{869_400, 869_650, 10},
	{869_650, 869_700, strictestDutyCycle},
	{869_700, 870_000, 1},
}

// dutyCycle is the strictest limit of the sub-bands that the signal touches.
// The radio does not know its country, so the frequency has to tell.
func (m modem) dutyCycle() float64 {
	// The radio cuts its frequency to whole kHz, which must not push a signal over an edge.
	reach := float64(m.bandwidthHz)/2000 - 1
	percent := 100.0
	for _, band := range europeanBands {
		if float64(m.kHz)+reach > band.from && float64(m.kHz)-reach < band.to {
			percent = min(percent, band.percent)
		}
	}
	return percent
}
