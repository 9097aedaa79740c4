package chat

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

func TestLinesGoOutInOrderAndAnswersComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mesh, err := sim.New(sim.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer mesh.Close()
		var received, notes []string
		chat := Chat{
			Radio:    link.Endpoint{Driver: meshtastic.Driver},
			Dial:     func(context.Context, link.Endpoint) (io.ReadWriteCloser, error) { return mesh.Base.Connect(), nil },
			Peer:     radio.Contact{ID: mesh.People[0].ID},
			Received: func(_ radio.NodeID, text string) { received = append(received, text) },
			Note:     func(sentence string) { notes = append(notes, sentence) },
		}
		time.AfterFunc(time.Minute, func() { mesh.People[0].Say("answer") })
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if err := chat.Run(ctx, strings.NewReader("one\r\n\n"+strings.Repeat("x", 221)+"\ntwo")); err != nil {
			t.Fatal(err)
		}
		var sent []string
		for inbox := mesh.People[0].Received(); len(inbox) > 0; {
			sent = append(sent, (<-inbox).Text)
		}
		if !slices.Equal(sent, []string{"one", "two"}) || !slices.Equal(received, []string{"answer"}) || !strings.Contains(notes[1], "has 221") {
			t.Errorf("sent %q, received %q, notes %q", sent, received, notes)
		}
	})
}

func TestIndentLetsNoControlThrough(t *testing.T) {
	if got, want := Indent("a\x1b[2J\r\u009b\u202e\xff\né"), "a�[2J����\n    é"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
