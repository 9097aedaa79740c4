package delivery

import (
	"slices"
	"time"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

var meshtasticFamily = family{
	name:     "Meshtastic-2.7",
	sim:      "meshtastic",
	firmware: "2.7.26",
	driver:   meshtastic.Driver,
	peers: []policy{
		peer{"original", 200, false, original},
		peer{"meshing-around", 160, false, meshingAround},
		peer{"openclaw-meshtastic", 200, false, openClaw},
		peer{"MeshMonitor", 200, false, meshMonitor},
		peer{"hermes-meshtastic-adapter", 170, true, hermesAdapter},
		peer{"ai-responder", 206, true, aiResponder},
	},
	bounds:  []policy{clairvoyant},
	targets: []target{neverBelowAPeer},
	rows: []row{
		{"LongFast, 0, clean", preset("long-fast"), append(cleanTargets(1.6*7.8), timesFaster(4, "original"))},
		{"LongFast, 2, clean", sim.Conditions{Modem: "LongFast", Relays: 2}, cleanTargets(2.5 * 23)},
		{"ShortFast, 0, clean", sim.Conditions{Modem: "ShortFast"}, append(cleanTargets(1.3*6.2), timesFaster(4, "original"))},
		{"LongFast, 0, 20%", preset("lossy"), []target{whole(99), p95Share(0.6, retrying...), airShare(1.15), twice(0.05)}},
		{"LongFast, 1, 20%", preset("lossy-relay"), []target{whole(99), p95Share(0.6, retrying...), airShare(1.15), twice(0.4)}},
		{"LongFast, 3, 20%", preset("far"), []target{whole(97), p95Within(540), airShare(1.15), twice(1.6)}},
		{"LongSlow, 0, 20%", preset("slow"), []target{whole(99), airShare(1.15), twice(0.05)}},
		{"LongFast, 1, fades", preset("fading"), []target{whole(99), p95Share(0.6, retrying...), airShare(1.15), twice(0.4)}},
		{"MediumFast, 2, 10%, busy", preset("busy"), []target{whole(99), p95Within(200), airShare(1.3), twice(1.6)}},
		{"LongFast, 1, 5%, away", preset("away"), []target{whole(99), p95Within(380), airShare(1.15), twice(0.4)}},
		{"LongFast, 1, 20%, woven", sim.Conditions{Modem: "LongFast", Relays: 1, Loss: 0.2, Woven: true}, []target{whole(99)}},
	},
}

// Of a row's targets, only the first, the share of whole answers, holds on 2.8.
var meshtastic28Family = func() family {
	f := meshtasticFamily
	f.name, f.firmware, f.rows = "Meshtastic-2.8", "2.8.0", slices.Clone(f.rows)
	for i, r := range f.rows {
		f.rows[i].targets = r.targets[:1]
	}
	return f
}()

var retrying = []string{"MeshMonitor", "hermes-meshtastic-adapter", "ai-responder"}

// cleanTargets takes a multiple of the time that 760 bytes need with no loss, acknowledgement or back-off.
func cleanTargets(p95 float64) []target {
	return []target{
		whole(99), p95Within(p95), timesFaster(1, "original", "meshing-around"),
		p95Share(1.05, "openclaw-meshtastic"), airShare(1.15), twice(0),
	}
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
	open := func(tries []uint64) bool { return len(tries) < 3 && !slices.ContainsFunc(tries, delivered) }
	for s.ctx.Err() == nil && slices.ContainsFunc(tickets, open) {
		// Parts start in order, so every retry comes before every new part.
		for i, part := range parts {
			if open(tickets[i]) && !time.Now().Before(due[i]) {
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
