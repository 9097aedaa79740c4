package people

import (
	"math"
	"time"

	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

const (
	earthMetres = 6_371_000
	// staleAfter is the age from which the asker's own position is not taken for where they are.
	staleAfter = 10 * time.Minute
)

// Sighting is the last that our radio knows of a node. Anyone in range could have made it up.
type Sighting struct {
	Position *radio.Position `json:"position,omitempty"`
	// Located and Heard are zero if unknown.
	Located time.Time `json:"located,omitzero"`
	Heard   time.Time `json:"heard,omitzero"`
}

// sight fills in, from a check-in, what the radio has lost in a restart.
func (p *People) sight(node radio.NodeID) Sighting {
	s := p.config.Sight(node)
	if c := p.checkIns[node]; c != nil {
		if last := c.Last; last.Position != nil && (s.Position == nil || s.Located.Before(last.Located) && !last.Located.After(p.now) && (!s.Located.IsZero() || *s.Position == *last.Position)) {
			s.Position, s.Located = last.Position, last.Located
		}
		if s.Heard.Before(c.Last.Heard) && !c.Last.Heard.After(p.now) {
			s.Heard = c.Last.Heard
		}
	}
	return s
}

func (s Sighting) age(now time.Time) (_ time.Duration, known bool) {
	return now.Sub(s.Located), !s.Located.IsZero() && !s.Located.After(now)
}

// describe gives the position and, with an origin of that name, the way from there.
func (s Sighting) describe(now time.Time, origin *radio.Position, name string) string {
	if s.Position == nil {
		return words.NoPosition
	}
	line := words.Position(*s.Position, words.Old(s.age(now)))
	if origin != nil {
		metres, bearing := way(*origin, *s.Position)
		line += " " + words.Way(metres, float64(origin.WithinMetres+s.Position.WithinMetres), bearing, name)
	}
	return line
}

// way is the great circle's length, and its bearing at the start in degrees from true north.
func way(from, to radio.Position) (metres, bearing float64) {
	const radians = math.Pi / 180
	sinFrom, cosFrom := math.Sincos(from.Latitude * radians)
	sinTo, cosTo := math.Sincos(to.Latitude * radians)
	sinApart, cosApart := math.Sincos((to.Longitude - from.Longitude) * radians)
	east, north := cosTo*sinApart, cosFrom*sinTo-sinFrom*cosTo*cosApart
	return earthMetres * math.Atan2(math.Hypot(east, north), sinFrom*sinTo+cosFrom*cosTo*cosApart), math.Mod(math.Atan2(east, north)/radians+360, 360)
}

// ForAgent says where a node is, and the way there from home if that is known.
func (p *People) ForAgent(now time.Time, node radio.NodeID, home *radio.Position) string {
	p.now = now
	return "Their last position: " + p.sight(node).describe(now, home, "home")
}
