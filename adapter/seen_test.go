package adapter

import "testing"

func TestOnlyTheOldestPacketIsForgottenAtTheLimit(t *testing.T) {
	var seen seenSet
	for id := range uint64(4097) {
		seen.add(id)
	}
	if seen.has(0) || !seen.has(1) || !seen.has(4096) {
		t.Errorf("%d are remembered, from %d", len(seen), seen[0])
	}
}

func TestADamagedListOfSeenPacketsIsAnError(t *testing.T) {
	for _, text := range []string{"not base64!", "gA=="} {
		if err := new(seenSet).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was read", text)
		}
	}
}
