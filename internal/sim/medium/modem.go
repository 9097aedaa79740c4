package medium

import (
	"math"
	"time"
)

// Modem is a LoRa modulation.
type Modem struct {
	SpreadFactor int
	BandwidthKHz float64
	// CodingRate is 5 to 8, for 4/5 to 4/8.
	CodingRate int
	// Preamble is in symbols.
	Preamble int
}

// Symbol is the length of one chirp.
func (m Modem) Symbol() time.Duration {
	return time.Duration(float64(int(1)<<m.SpreadFactor) / m.BandwidthKHz * float64(time.Millisecond))
}

// Airtime is the time on air of a frame with an explicit header and a CRC.
func (m Modem) Airtime(bytes int) time.Duration {
	symbol := m.Symbol()
	bitsPerSymbol := m.SpreadFactor
	if symbol > 16*time.Millisecond { // low data rate optimisation
		bitsPerSymbol -= 2
	}
	blocks := math.Ceil(float64(8*bytes-4*m.SpreadFactor+44) / float64(4*bitsPerSymbol))
	symbols := float64(m.Preamble) + 4.25 + 8 + max(blocks, 0)*float64(m.CodingRate)
	return time.Duration(symbols * float64(symbol))
}
