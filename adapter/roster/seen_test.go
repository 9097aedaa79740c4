package roster

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOnlyTheOldestPacketIsForgottenAtTheLimit(t *testing.T) {
	var seen Seen
	for id := range uint64(32769) {
		seen.add(id)
	}
	if seen.has(0) || !seen.has(1) || !seen.has(32768) {
		t.Errorf("%d are remembered, from %d", len(seen), seen[0])
	}
}

func TestADamagedListOfSeenPacketsIsAnError(t *testing.T) {
	for _, text := range []string{"not base64!", "gA=="} {
		if err := new(Seen).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was read", text)
		}
	}
}

// BenchmarkAFullListOfSeenPackets is what a message costs beside the disk's own time, with MeshCore's long ids.
func BenchmarkAFullListOfSeenPackets(b *testing.B) {
	var seen Seen
	for !seen.full() {
		seen.add(rand.Uint64())
	}
	for b.Loop() {
		if id := rand.Uint64(); !seen.has(id) {
			seen.add(id)
		}
		if _, err := json.Marshal(Packets{Seen: slices.Clone(seen), Echoes: slices.Clone(seen)}); err != nil {
			b.Fatal(err)
		}
	}
}
