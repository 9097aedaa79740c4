package delivery

import (
	"slices"
	"time"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

var meshtasticFamily = family{
	sim:    "meshtastic",
	driver: meshtastic.Driver,
	peers: []policy{
		peer{"original", 200, false, original},
		peer{"meshing-around", 160, false, meshingAround},
		peer{"openclaw-meshtastic", 200, false, openClaw},
		peer{"MeshMonitor", 200, false, meshMonitor},
		peer{"hermes-meshtastic-adapter", 170, true, hermesAdapter},
		peer{"ai-responder", 206, true, aiResponder},
	},
	rows: []row{
		{"LongFast, 0, clean", preset("long-fast")},
		{"LongFast, 2, clean", sim.Conditions{Modem: "LongFast", Relays: 2}},
		{"ShortFast, 0, clean", sim.Conditions{Modem: "ShortFast"}},
		{"LongFast, 0, 20%", preset("lossy")},
		{"LongFast, 1, 20%", preset("lossy-relay")},
		{"LongFast, 3, 20%", preset("far")},
		{"LongSlow, 0, 20%", preset("slow")},
		{"LongFast, 1, fades", preset("fading")},
		{"MediumFast, 2, 10%, busy", preset("busy")},
		{"LongFast, 1, 5%, away", preset("away")},
	},
}

func preset(name string) sim.Conditions {
	preset, err := sim.PresetNamed(name)
	if err != nil {
		panic(err)
	}
	return preset.Conditions
}

func original(s *session, parts []string) {
	for _, part := range parts {
		s.send(part, false)
		s.sleep(20 * time.Second)
	}
}

func meshingAround(s *session, parts []string) {
	for i, part := range parts {
		s.send(part, false)
		s.sleep(2500 * time.Millisecond)
		if i%4 == 3 {
			s.sleep(3200 * time.Millisecond)
		}
	}
}

// openClaw is granted a floor of 2.5 s, without which the radio would refuse parts.
func openClaw(s *session, parts []string) {
	for _, part := range parts {
		ticket := s.send(part, true)
		s.sleep(2500 * time.Millisecond)
		s.await(2500*time.Millisecond, ticket, radio.Delivered)
	}
}

// meshMonitor sends once in 30 s, a due retry first: three tries of a part, 90 s apart.
func meshMonitor(s *session, parts []string) {
	tickets, due := make([][]uint64, len(parts)), make([]time.Time, len(parts))
	delivered := func(ticket uint64) bool { return s.got(ticket, radio.Delivered) }
	for s.ctx.Err() == nil {
		// Parts start in order, so every retry comes before every new part.
		for i, part := range parts {
			if len(tickets[i]) < 3 && !time.Now().Before(due[i]) && !slices.ContainsFunc(tickets[i], delivered) {
				tickets[i], due[i] = append(tickets[i], s.send(part, true)), time.Now().Add(90*time.Second)
				break
			}
		}
		s.sleep(30 * time.Second)
	}
}

// hermesAdapter retries three times, but is content with a relay's echo.
func hermesAdapter(s *session, parts []string) {
	for _, part := range parts {
		for try := 1; ; try++ {
			ticket := s.send(part, true)
			s.await(30*time.Second, ticket, radio.Delivered, radio.Unanswered)
			if s.got(ticket, radio.Delivered) || s.got(ticket, radio.Relayed) {
				break
			}
			if try == 4 {
				return
			}
			s.sleep(5 * time.Second)
		}
		s.sleep(4 * time.Second)
	}
}

func aiResponder(s *session, parts []string) {
	for _, part := range parts {
		for try := 1; ; try++ {
			ticket := s.send(part, true)
			s.await(30*time.Second, ticket, radio.Delivered)
			if s.got(ticket, radio.Delivered) {
				break
			}
			if try == 3 {
				return
			}
			s.sleep(time.Duration(try) * 10 * time.Second)
		}
		s.sleep(15 * time.Second)
	}
}
