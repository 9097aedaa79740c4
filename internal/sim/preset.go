package sim

import (
	"fmt"
	"strings"
	"time"

	"radio-dm-gateway/internal/sim/medium"
)

// Conditions is the path between the base and the people.
type Conditions struct {
	// Modem is a name such as "LongFast"; empty for the fastest.
	Modem  string
	Relays int
	// Woven adds parallel paths, capture, and loss that grows with a frame's length.
	Woven bool
	// Loss is the chance, 0 to 1, that a frame is lost, for each link and direction.
	Loss  float64
	Fades medium.Fades
	// Busy is the share, 0 to 1, of each radio's air that strangers fill.
	Busy float64
	// Away is how long a person is out of range, from 0 to 10 s after each answer begins.
	Away time.Duration
}

// Preset is a named set of conditions.
type Preset struct {
	Name, About string
	Conditions
}

// Presets lists the presets, the default first.
func Presets() []Preset {
	return []Preset{
		{"clean", "a direct link on the fastest modem, with no loss", Conditions{}},
		{"long-fast", "a direct LongFast link with no loss", Conditions{Modem: "LongFast"}},
		{"lossy", "a direct LongFast link with 20% loss", Conditions{Modem: "LongFast", Loss: 0.2}},
		{"lossy-relay", "LongFast over one relay, with 20% loss on each link", Conditions{Modem: "LongFast", Relays: 1, Loss: 0.2}},
		{"far", "LongFast over three relays, with 20% loss on each link", Conditions{Modem: "LongFast", Relays: 3, Loss: 0.2}},
		{"slow", "a direct LongSlow link with 20% loss", Conditions{Modem: "LongSlow", Loss: 0.2}},
		{"fading", "LongFast over one relay, on links that die for 15 s after 60 s, on average",
			Conditions{Modem: "LongFast", Relays: 1, Fades: medium.Fades{Alive: time.Minute, Dead: 15 * time.Second}}},
		{"busy", "MediumFast over two relays, with 10% loss and strangers on 15% of the air",
			Conditions{Modem: "MediumFast", Relays: 2, Loss: 0.1, Busy: 0.15}},
		{"away", "LongFast over one relay, with 5% loss and a reader who leaves for 4 minutes during each answer",
			Conditions{Modem: "LongFast", Relays: 1, Loss: 0.05, Away: 4 * time.Minute}},
	}
}

// PresetNamed finds a preset, in any case.
func PresetNamed(name string) (Preset, error) {
	var names []string
	for _, preset := range Presets() {
		if strings.EqualFold(preset.Name, name) {
			return preset, nil
		}
		names = append(names, preset.Name)
	}
	return Preset{}, fmt.Errorf("no preset is named %q: use %s", name, strings.Join(names, ", "))
}
