package delivery

import (
	"cmp"
	"time"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/radio"
)

var meshcoreFamily = family{
	name:   "MeshCore",
	sim:    "meshcore",
	driver: meshcore.Driver,
	peers: []policy{
		peer{"openclaw-meshcore", 127, false, openClawMeshCore},
		peer{"meshcore-bot", 158, false, meshcoreBot},
	},
	targets: []target{neverBelowAPeer},
	rows: []row{
		{"NarrowUS, 0, clean", sim.Conditions{Modem: "NarrowUS"}, fasterThanBoth},
		{"NarrowUS, 1, clean", sim.Conditions{Modem: "NarrowUS", Relays: 1}, fasterThanBoth},
		{"NarrowUS, 3, clean", sim.Conditions{Modem: "NarrowUS", Relays: 3}, fasterThanBoth},
		{"NarrowUS, 0, 20%", sim.Conditions{Modem: "NarrowUS", Loss: 0.2}, []target{whole(99)}},
		{"NarrowUS, 1, 20%", sim.Conditions{Modem: "NarrowUS", Relays: 1, Loss: 0.2}, []target{whole(99)}},
		{"NarrowUS, 3, 20%", sim.Conditions{Modem: "NarrowUS", Relays: 3, Loss: 0.2}, nil},
		{"NarrowUS, 1, 20%, woven", sim.Conditions{Modem: "NarrowUS", Relays: 1, Loss: 0.2, Woven: true}, []target{whole(99)}},
	},
}

var fasterThanBoth = []target{whole(99), timesFaster(1, "openclaw-meshcore", "meshcore-bot")}

func openClawMeshCore(s *session, parts []string) {
	for _, part := range parts {
		s.await(6*time.Second, s.send(part, true), radio.Delivered)
	}
}

// meshcoreBot waits for as long as the radio suggests, and floods its third and last try.
func meshcoreBot(s *session, parts []string) {
	for _, part := range parts {
		var first uint64
		for attempt := 0; ; attempt++ {
			ticket := s.sendPacket(radio.Packet{First: first, Attempt: attempt, Text: part, WantAck: true, Reroute: attempt == 2})
			first = cmp.Or(first, ticket)
			s.await(patience, ticket, radio.Delivered, radio.Unanswered)
			if s.got(ticket, radio.Delivered) {
				break
			}
			if attempt == 2 {
				return
			}
		}
		s.sleep(1750 * time.Millisecond)
	}
}
