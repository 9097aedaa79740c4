package meshcore_test

import (
	"fmt"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
	firmware "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/radio"
)

// BenchmarkReceive times a message from the radio's inbox to its proof, the simulator's share included.
func BenchmarkReceive(b *testing.B) {
	for _, contacts := range []int{1, 350} {
		b.Run(fmt.Sprint(contacts, " contacts"), func(b *testing.B) {
			mesh, err := sim.New(sim.Options{Radio: "meshcore", Nodes: contacts - 1})
			if err != nil {
				b.Fatal(err)
			}
			defer mesh.Close()
			base := mesh.Base.MeshCore()
			base.SetClock(time.Now().Add(time.Hour))
			conn, err := meshcore.Driver.Open(b.Context(), mesh.Base.Connect())
			if err != nil {
				b.Fatal(err)
			}
			defer conn.Close()
			for b.Loop() {
				base.Inject(firmware.Incoming{From: mesh.People[0].Key, Text: "status"})
				for event := range conn.Events() {
					if _, is := event.(radio.Message); is {
						break
					}
				}
			}
		})
	}
}
