package recording_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/internal/recording"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// listen opens a session, and returns what it hears in so long.
func listen(t *testing.T, driver radio.Driver, node *sim.Node, length time.Duration, meanwhile func()) (radio.Info, []radio.Message) {
	conn := must(driver.Open(t.Context(), radio.Intact{ReadWriteCloser: node.Connect()}))
	defer conn.Close()
	go meanwhile()
	var messages []radio.Message
	for end := time.After(length); ; {
		select {
		case event, open := <-conn.Events():
			if !open {
				t.Fatal(conn.Err())
			}
			if message, ok := event.(radio.Message); ok && message.Proof != radio.Broadcast {
				messages = append(messages, message)
			}
		case <-end:
			return conn.Info(), messages
		}
	}
}

func TestARecordingAcrossAReconnectPlaysAsTheSameRadio(t *testing.T) {
	for family, driver := range map[string]radio.Driver{"meshtastic": meshtastic.Driver, "meshcore": meshcore.Driver} {
		t.Run(family, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { recordAndReplay(t, family, driver) }) })
	}
}

func recordAndReplay(t *testing.T, family string, driver radio.Driver) {
	mesh := must(sim.New(sim.Options{Radio: family, Seed: 7, Nodes: 300, Conditions: sim.Conditions{Modem: "MediumFast"}}))
	defer mesh.Close()
	time.Sleep(time.Hour) // The recorded radio has been up for longer than the one that plays it.
	var recorder recording.Recorder
	tapped, person := recorder.Tap(driver), mesh.People[0]
	path := filepath.Join(t.TempDir(), "mesh.jsonl")
	file := must(os.Create(path))
	defer file.Close()
	ctx, stop := context.WithCancel(t.Context())
	saved := make(chan int)
	listen(t, tapped, mesh.Base, 3*time.Minute, func() {
		time.AfterFunc(10*time.Second, func() { person.Say("hush one") })
		saved <- must(recording.Save(ctx, file, recorder.Poll))
	})
	time.Sleep(time.Second)
	person.Say("hush, two") // It waits in the radio.
	time.Sleep(time.Minute)
	was, _ := listen(t, tapped, mesh.Base, 3*time.Minute, func() {})
	stop()
	if lines, text := <-saved, must(os.ReadFile(path)); lines < 600 || bytes.Contains(text, []byte(hex.EncodeToString([]byte("hush")))) {
		t.Fatalf("%d lines:\n%s", lines, text)
	}

	recorded := must(recording.Load(path))
	player := must(sim.New(sim.Options{Radio: recorded.Radio}))
	defer player.Close()
	player.Base.Become(recorded.Opening)
	go func() { _ = player.Base.Replay(t.Context(), recorded.Heard, 2) }()
	time.Sleep(10 * time.Minute) // It waits for a client.
	is, first := listen(t, driver, player.Base, 100*time.Second, func() {})
	_, second := listen(t, driver, player.Base, 200*time.Second, func() {})
	if is.Self != was.Self || is.Key != was.Key || is.Modem != was.Modem || is.Name != was.Name || len(is.Findings) != len(was.Findings) {
		t.Errorf("recorded %+v\nplayed %+v", was, is)
	}
	var got []string
	for _, m := range slices.Concat(first, second) {
		got = append(got, fmt.Sprint(m.Text, m.Key == person.Key, m.Proof == radio.Proved, m.Backlog))
	}
	if want := []string{"xxxxxxxxtrue true false", "xxxxxxxxxtrue true false"}; !slices.Equal(got, want) || len(first) != 1 {
		t.Errorf("%q, %d of them in the first session", got, len(first))
	}
}

func FuzzReadAndPlay(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/packets.jsonl")), []byte{})
	for _, family := range []string{"meshtastic", "meshcore"} {
		for _, frames := range recording.Captures(f, family) {
			f.Add(fmt.Appendf(nil, `{"recording":1,"radio":%q}`, family), frames[0])
		}
	}
	f.Fuzz(func(t *testing.T, text, frame []byte) {
		if len(frame) > 0 {
			text = fmt.Appendf(slices.Clone(text), "\n"+`{"frame":"%x"}`, frame)
		}
		recorded, err := recording.Read(bytes.NewReader(text))
		if err != nil {
			if strings.ContainsAny(err.Error(), "\x1b\n") {
				t.Errorf("the error is not one line of text: %q", err)
			}
			return
		}
		mesh := must(sim.New(sim.Options{Radio: recorded.Radio}))
		defer mesh.Close()
		mesh.Base.Connect()
		for _, heard := range recorded.Heard {
			recorded.Opening = append(recorded.Opening, heard.Frame)
		}
		mesh.Base.Become(recorded.Opening)
	})
}
