// Package settings reads the owner's settings from a host's block and the
// environment, as people type them.
package settings

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/share"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

// Drivers are the radios that a URL can name.
var Drivers = []radio.Driver{meshtastic.Driver, meshcore.Driver}

// The values of the setting delivery.
const (
	Timed     = "timed"
	Confirmed = "confirmed"
)

// MostAirtime is the highest airtime_percent.
const MostAirtime = 10

// paces are the defaults that delivery chooses.
var paces = map[string]delivery.Limits{
	Timed:     {MinGap: 20 * time.Second, MaxPerHour: 12, AirtimePercent: MostAirtime},
	Confirmed: {AirtimePercent: 3},
}

// Recommended is what setup writes, for a radio on which a whole answer needs that percentage of an hour.
func Recommended(wholePercent float64) map[string]any {
	block := map[string]any{"delivery": Confirmed}
	if wholePercent > paces[Confirmed].AirtimePercent {
		block["airtime_percent"] = int(min(wholePercent, MostAirtime))
	}
	return block
}

// ErrNoURL means that no radio has been chosen yet.
var ErrNoURL = errors.New("url is not set")

// Settings is everything that the owner can set, defaulted and clamped.
type Settings struct {
	adapter.Config
	Endpoint link.Endpoint
	// Binary is the program that a host's shim runs, if the owner names one.
	Binary string
	// DigestChannels are the channels whose text is kept for the agent, in rising order.
	DigestChannels []int
	// ToolPlatforms are the host's other chat platforms on which the agent may use the tools, in lower case.
	ToolPlatforms []string
	// Share is where apps may use the radio too.
	Share share.Config
	// Notes are what the owner should hear of, though the settings work.
	Notes []Note
}

// Note is a warning about a setting. Its code is one of those below.
type Note = radio.Finding

// The codes of notes.
const (
	Clamped     = "setting-clamped"
	NearMiss    = "setting-near-miss"
	Overridden  = "setting-overridden"
	NoApprovers = "approvers-blank"
)

// Read takes each setting from block, decoded from JSON or YAML, or else from
// its variable. Outside tests getenv is Getenv or built on it. The error names
// every unreadable setting. Beside an error, only the Notes are meaningful,
// except with ErrNoURL: then the rest is read as for the first driver, so far
// as it can be.
func Read(block map[string]any, getenv func(string) string) (Settings, error) {
	r := newReader(block, getenv)
	endpoint, err := r.endpoint()
	if err != nil && !errors.Is(err, ErrNoURL) {
		return Settings{Notes: r.notes}, err
	}
	driver := endpoint.Driver
	s := Settings{Endpoint: endpoint}
	s.Driver = driver
	r.readNames(driver)
	s.Names = r.people.Listed
	s.Allowed = r.contacts(r.list("allowed_nodes"), driver)
	s.Guests, s.GuestTools = r.guests(driver, s.Allowed), r.guestTools()
	s.Approvers = r.approvers(driver, s.Allowed)
	s.Notify = r.among(r.list("notify_nodes"), driver, s.Allowed)
	s.AlertTo, s.PositionForAgent = r.chats(r.list("alert_to")), r.isOn("position_for_agent")
	s.Serial, s.Pace = endpoint.Transport == link.Serial, r.pace()

	// /urgent lifts a limit as far as the settings could go, unless the owner wrote it.
	s.Limits, s.Lifted = r.limits(paces[s.Pace]), newReader(block, getenv).limits(delivery.Limits{AirtimePercent: MostAirtime})
	largest := float64(min(200, driver.MaxText))
	s.ChunkBytes = int(r.number("chunk_bytes", byteCount, largest, 64, largest))
	s.MaxChunks = int(r.number("max_chunks", partCount, 4, 1, 8))
	s.ApprovalParts = int(r.number("approval_parts", partCount, 1, 1, 4))

	s.Binary, _ = r.text(r.scalar("binary"))
	s.DigestChannels = r.channels(r.list("digest_channels"), driver)
	for _, platform := range r.words(r.list("tool_platforms")) {
		s.ToolPlatforms = append(s.ToolPlatforms, strings.ToLower(platform))
	}
	s.Share = r.share()
	s.Notes = r.notes
	if err != nil {
		return s, err
	}
	return s, errors.Join(r.errors...)
}

func (r *reader) endpoint() (link.Endpoint, error) {
	given := r.scalar("url")
	url, ok := r.text(given)
	if len(r.errors) > 0 {
		return link.Endpoint{}, errors.Join(r.errors...)
	}
	if !ok {
		return link.Endpoint{Driver: Drivers[0]},
			fmt.Errorf("%w: set it, or %s, to the radio's address, like tcp://192.168.1.20", ErrNoURL, Variable("url"))
	}
	endpoint, err := link.ParseURL(url, Drivers)
	if err != nil {
		return endpoint, fmt.Errorf("%s: %w", given.origin, err)
	}
	return endpoint, nil
}

func (r *reader) pace() string {
	given := r.scalar("delivery")
	typed, ok := r.text(given)
	if _, known := paces[strings.ToLower(typed)]; known {
		return strings.ToLower(typed)
	} else if ok {
		r.refuse(given, fmt.Errorf("%s is neither timed nor confirmed", quote(typed)))
	}
	return Timed
}

func (r *reader) limits(unset delivery.Limits) delivery.Limits {
	return delivery.Limits{
		MinGap:         time.Duration(r.number("min_gap_seconds", seconds, unset.MinGap.Seconds(), 10, 3600) * float64(time.Second)),
		MaxPerHour:     int(r.number("max_per_hour", packetsAnHour, float64(unset.MaxPerHour), 1, 30)),
		AirtimePercent: r.number("airtime_percent", percentage, unset.AirtimePercent, 0.1, MostAirtime),
	}
}
