package adapter

import (
	"time"

	"radio-dm-gateway/radio"
)

// Config is the owner's settings, already read, defaulted and clamped.
type Config struct {
	Driver radio.Driver
	// Allowed are the nodes of the allowlist, each with its key if the list pins one.
	Allowed []radio.Contact
	// Approvers may approve a command. Nil means every allowed node; empty means none.
	Approvers []radio.NodeID
	// Notify are the nodes that may be sent a notice, if they are allowed too.
	Notify []radio.NodeID
	// Confirmed chooses acknowledged delivery over timed.
	Confirmed bool
	// MinGap and MaxPerHour are zero where they do not bind: in confirmed delivery, unless set.
	MinGap     time.Duration
	MaxPerHour int
	// AirtimePercent is the share of an hour that confirmed delivery may spend on air.
	AirtimePercent float64
	ChunkBytes     int
	MaxChunks      int
}
