package wire

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"
)

const logLine = "\x1b[34mDEBUG\x1b[0m | 12:00:01 7 [Router] Received a packet\r\n"

func text(t testing.TB, payload string) string {
	t.Helper()
	packet := &Packet{From: 1, Id: 2, Body: &Packet_Decoded{Decoded: &Data{Port: Port_PORT_TEXT, Payload: []byte(payload)}}}
	var frame strings.Builder
	if err := Write(&frame, &FromRadio{Body: &FromRadio_Packet{Packet: packet}}); err != nil {
		t.Fatal(err)
	}
	return frame.String()
}

// payloads reads to the end, and marks a frame that came with a sign of damage with a question mark.
func payloads(stream io.Reader) (found []string) {
	var frame FromRadio
	for reader := NewReader(stream); reader.Read(&frame) == nil; {
		payload := string(frame.GetPacket().GetDecoded().GetPayload())
		if reader.Damaged() {
			payload += "?"
		}
		found = append(found, payload)
	}
	return found
}

func TestReaderFindsTheGoodFrames(t *testing.T) {
	a, b, long := text(t, "a"), text(t, "b"), text(t, strings.Repeat("x", 200))
	for name, c := range map[string]struct {
		stream string
		want   []string
	}{
		"log text between":   {logLine + a + logLine + b + logLine, []string{"a", "b"}},
		"log text inside":    {a[:5] + logLine + a[5:] + b, []string{"b?"}},
		"stray first byte":   {"\x94" + a + "\x94\x94" + b, []string{"a?", "b?"}},
		"stray marker":       {marker + a, []string{"a?"}},
		"wake bytes":         {strings.Repeat("\xc3", 5000) + a, []string{"a?"}},
		"over-long header":   {marker + "\x02\x01" + a, []string{"a?"}},
		"header alone":       {marker + "\x00\x20" + a + b + a, []string{"a?", "b", "a"}},
		"half a frame":       {a[:9] + b + a, []string{"b?", "a"}},
		"half a long frame":  {long[:20] + a + b, []string{"a?", "b"}},
		"cut at the end":     {a + b[:7], []string{"a"}},
		"invalid UTF-8":      {text(t, "\xff\x00"), []string{"\xff\x00"}},
		"a frame as payload": {text(t, a), []string{a}},
	} {
		for _, stream := range []io.Reader{strings.NewReader(c.stream), iotest.OneByteReader(strings.NewReader(c.stream))} {
			if got := payloads(stream); !slices.Equal(got, c.want) {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
}

func TestHalfAFrameIsGivenUpWhenAnotherStartsLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		long := text(t, strings.Repeat("x", 200))
		in, out := io.Pipe()
		defer in.Close()
		go func() {
			for _, piece := range []string{long[:50], long[50:], long[:50], text(t, "next")} {
				time.Sleep(time.Minute)
				_, _ = io.WriteString(out, piece)
			}
		}()
		reader := NewReader(in)
		for _, want := range []int{200, len("next")} {
			var frame FromRadio
			if err := reader.Read(&frame); err != nil || len(frame.GetPacket().GetDecoded().GetPayload()) != want {
				t.Fatalf("got %v (%v), want %d bytes", &frame, err, want)
			}
		}
	})
}

func TestWriteRefusesWhatNoFrameHolds(t *testing.T) {
	var stream bytes.Buffer
	if err := Write(&stream, &Data{Payload: make([]byte, MaxBody)}); err == nil || stream.Len() > 0 {
		t.Errorf("wrote %d bytes, error %v", stream.Len(), err)
	}
}

func FuzzReaderRecoversFromAnyNoise(f *testing.F) {
	for _, seed := range []string{logLine, marker, marker + "\x02\x00\x12", text(f, "hello")[:12]} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, noise string) {
		got := payloads(strings.NewReader(noise + strings.Repeat(" ", MaxBody+headerSize) + text(t, "good")))
		if len(got) == 0 || strings.TrimSuffix(got[len(got)-1], "?") != "good" {
			t.Errorf("got %q", got)
		}
	})
}
