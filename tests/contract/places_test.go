package contract_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	simtastic "radio-dm-gateway/internal/sim/meshtastic"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

var sharingPositions = configured(func(c *adapter.Config) { c.PositionForAgent = true })

func TestTheAgentIsToldWhoWritesAndWhereOnlyIfTheOwnerChoseThat(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.isAt(46.500011, 8.000011)
		w.ada.says("/checkin 3h")
		context := w.ada.starts("weather where I am?").context
		w.contains(context, "The sender is Ada ("+string(w.ada.ID)+"), and notices to them are off. Their message had an SNR of ")
		w.contains(context, "Their check-in is due in 2 h 59 min")
		w.equal("a position is in it", strings.Contains(context, "46.5"), false)
	}, couple)
	onBothRadios(t, func(w *world) {
		w.ada.isAt(46.500011, 8.000011)
		w.contains(w.ada.starts("weather where I am?").context, "Their last position: At 46.50001, 8.00001 (")
	}, couple, sharingPositions)
}

func TestHomeIsTheBaseRadiosPosition(t *testing.T) {
	onMeshCore(t, func(w *world) {
		_, err := w.gateway.Advertise(w.Context(), false, &radio.Position{Latitude: 46.6, Longitude: 8})
		w.must(err)
		w.restart()
		w.ada.isAt(46.500011, 8.000011)
		w.contains(w.ada.starts("how far?").context, "11 km S (180° true) of home.")
	}, couple, sharingPositions)
}

func TestAnOldPositionIsAskedForOnlyWhereThatIsCheap(t *testing.T) {
	story := func(requests int, then string) func(*world) {
		return func(w *world) {
			w.bob.isAt(46.500011, 8.000011)
			w.bob.Meshtastic().Configure(func(s *simtastic.Settings) {
				s.Position = &wire.Position{Latitude: new(int32(466000110)), Longitude: new(int32(80000110))}
			})
			for _, want := range []string{"46.50001", "46.50001", then} {
				w.ada.says("/where Bob")
				w.ada.hears("Bob: At "+want, time.Minute)
				w.wait(map[bool]time.Duration{true: 11 * time.Minute, false: time.Minute}[len(w.packets()) == 1])
			}
			w.equal("requests", len(slices.DeleteFunc(w.packets(), func(p written) bool { return !p.Locate })), requests)
			w.bob.readsNothing()
		}
	}
	onMeshtastic(t, story(1, "46.60001"), couple, confirmed)
	onMeshtastic(t, story(0, "46.50001"), couple)
}

func TestAWaypointGoesOnlyToTheAskerAndOnlyOnMeshtastic(t *testing.T) {
	onBothRadios(t, func(w *world) {
		hut := radio.Waypoint{Position: radio.Position{Latitude: 46.5, Longitude: 8}, Name: "Hut"}
		turn := w.ada.starts("where is the hut?")
		if w.isMeshCore() {
			w.fails(w.gateway.SendWaypoint(w.ada.ID, hut), "MeshCore has no waypoints")
			return
		}
		w.fails(w.gateway.SendWaypoint(w.bob.ID, hut), "whose message you are answering")
		w.must(w.gateway.SendWaypoint(w.ada.ID, hut))
		turn.answers("On your map.")
		w.ada.reads("On your map.")
		w.equal("the first packet", *w.packets()[0].Waypoint, hut)
		w.equal("parts acknowledged", w.ada.status().Delivered, 2)
	}, couple)
}
