package sim

import (
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func inMesh(t *testing.T, options Options, test func(*testing.T, *Mesh)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		mesh, err := New(options)
		if err != nil {
			t.Fatal(err)
		}
		defer mesh.Close()
		test(t, mesh)
	})
}

func TestAPersonReachesTheBaseInEveryFamily(t *testing.T) {
	for _, family := range slices.Sorted(maps.Keys(families())) {
		for relays := range 4 {
			var sent []Text
			options := Options{Radio: family, People: 2, Conditions: Conditions{Relays: relays}, OnSent: func(text Text) { sent = append(sent, text) }}
			inMesh(t, options, func(t *testing.T, mesh *Mesh) {
				mesh.People[1].Say("hello")
				time.Sleep(time.Minute)
				if count := len(mesh.Base.Received()); count != 1 || len(mesh.People[0].Received()) != 0 {
					t.Fatalf("%s over %d relays: the base got %d texts", family, relays, count)
				}
				got := <-mesh.Base.Received()
				if got.Text != "hello" || got.From != mesh.People[1].ID || len(sent) != 1 || sent[0].To != mesh.Base.ID {
					t.Errorf("%s: received %v, sent %v", family, got, sent)
				}
			})
		}
	}
}

func TestASeedGivesOneRun(t *testing.T) {
	run := func(seed uint64) (frames []string) {
		preset, _ := PresetNamed("busy")
		options := Options{Seed: seed, Nodes: 800, Conditions: preset.Conditions, OnFrame: func(f Frame) {
			frames = append(frames, f.Sender.Name+f.Kind+f.Start.String())
		}}
		inMesh(t, options, func(_ *testing.T, mesh *Mesh) {
			for range 10 {
				mesh.People[0].Say("hello")
				time.Sleep(time.Minute)
			}
		})
		return frames
	}
	if first := run(1); len(first) < 100 || !slices.Equal(first, run(1)) || slices.Equal(first, run(2)) {
		t.Errorf("%d frames do not follow from the seed alone", len(first))
	}
}

func TestImpossibleOptionsAreRefused(t *testing.T) {
	for _, options := range []Options{
		{Radio: "zigbee"}, {Firmware: "banana"}, {Firmware: "3.0"}, {People: -1}, {People: 65}, {Nodes: 10_001},
		{Conditions: Conditions{Modem: "Warp"}}, {Conditions: Conditions{Relays: 8}},
	} {
		if _, err := New(options); err == nil {
			t.Errorf("%+v was accepted", options)
		}
	}
}
