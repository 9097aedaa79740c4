package main

import "testing"

func TestANameFromTheAirStaysInItsCell(t *testing.T) {
	if got, want := cell("Jörg ⛰\x1b[2J\t\n\u202e\u009b\xff"), "Jörg ⛰\ufffd[2J \ufffd\ufffd\ufffd\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
