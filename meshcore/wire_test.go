package meshcore

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"net"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"radio-dm-gateway/radio"
)

const someID = "a1a2a3a4a5a60708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f20"

func unhex(text string) []byte {
	raw, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return raw
}

func TestParseNode(t *testing.T) {
	for _, text := range []string{someID, strings.ToUpper(someID), " 0X" + someID + "\r\n", "!" + someID} {
		if got, err := ParseNode(text); err != nil || got != (radio.Contact{ID: someID, Key: radio.Key(unhex(someID))}) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "*", "all", "!aabbccdd", someID[:12], someID[1:], someID + "00", "g" + someID[1:],
		strings.Repeat("0", 64), strings.Repeat("F", 64)} {
		if _, err := ParseNode(text); err == nil {
			t.Errorf("%q was taken for a node", text)
		}
	}
}

func TestCommands(t *testing.T) {
	key := radio.Key(unhex(someID))
	for want, command := range map[string][]byte{
		"3c 0f00 02 00 05 04030201 a1a2a3a4a5a6 6869": sendText(prefixOf(key), 0x01020304, 5, "hi"),
		"3c 0900 0e c0bdf0ff 80841e00":                setPosition(radio.Position{Latitude: -1, Longitude: 2}),
		"3c 9000 09" + someID + "01 01 ff" + strings.Repeat("00", 64) + "6131613261336134" + strings.Repeat("00", 24+12): putFavourite(newRecord(key, "a1a2a3a4")),
	} {
		if got := framed(command); !bytes.Equal(got, unhex(want)) {
			t.Errorf("got  %x\nwant %s", got, want)
		}
	}
}

func TestParseText(t *testing.T) {
	sender := prefix(unhex(someID))
	for frame, want := range map[string]inboxText{
		"07 a1a2a3a4a5a6 ff 00 01000000 6869":                {sender: sender, signal: noSignal, timestamp: 1, text: "hi"},
		"10 f6 0000 a1a2a3a4a5a6 42 00 02000000 ff":          {sender: sender, signal: radio.Signal{SNR: -2.5, Relays: 2}, timestamp: 2, text: "\xff"},
		"10 04 0000 a1a2a3a4a5a6 00 02 03000000 deadbeef 61": {sender: sender, signal: radio.Signal{SNR: 1}, kind: textPost, timestamp: 3, text: "a"},
		"08 03 01 00 04000000 613a2062":                      {onChannel: true, channel: 3, signal: radio.Signal{Relays: 1}, timestamp: 4, text: "a: b"},
		"11 08 0000 00 00 00 05000000":                       {onChannel: true, signal: radio.Signal{SNR: 2}, timestamp: 5},
	} {
		if got := parseText(unhex(frame)); got != want || !isWhole(unhex(frame)) {
			t.Errorf("%s gave %+v, want %+v", frame, got, want)
		}
	}
}

func TestParseLogged(t *testing.T) {
	for frame, want := range map[string]bool{
		"88 0000 0e 00 04030201":                      true,
		"88 0000 0c 11223344 42 aabbccdd 04030201 00": true,
		"88 0000 0a 00 04030201":                      false,
		"88 0000 0e 01 04030201":                      false,
	} {
		if got := parseLogged(unhex(frame)); (got.kind == packetAck && bytes.HasPrefix(got.payload, []byte{4, 3, 2, 1})) != want {
			t.Errorf("%s gave %+v", frame, got)
		}
	}
}

func TestReadFrameSkipsDebugText(t *testing.T) {
	from := bufio.NewReader(iotest.OneByteReader(strings.NewReader("boot -> ok\r\n>>\x01\x00\x83>\x00\x00>\xff\xff>\x02\x00\x01\x02>\x05\x00\x09")))
	for _, want := range []string{"\x83", "\x01\x02"} {
		if got, err := readFrame(from, func() {}); err != nil || string(got) != want {
			t.Fatalf("got %x, %v; want %x", got, err, want)
		}
	}
	if _, err := readFrame(from, func() {}); err == nil {
		t.Error("a cut frame was read")
	}
}

// Stored ids must match those of every later release.
func TestMessageIDIsStable(t *testing.T) {
	if got := messageID(radio.Key(unhex(someID)), 1, "hi"); got != 0x7e572ad438d52334 {
		t.Errorf("got %#x", got)
	}
}

func TestAirtime(t *testing.T) {
	for m, want := range map[modem][4]time.Duration{
		{1, 62_500, 7, 5}:   {162, 357, 582, 633},
		{1, 62_500, 8, 5}:   {304, 632, 1041, 1123},
		{1, 62_500, 8, 8}:   {378, 902, 1558, 1689},
		{1, 250_000, 11, 5}: {395, 887, 1501, 1624},
	} {
		for i, size := range []int{11, 75, 155, 160} {
			if got := m.cost(size, 0, 1).Air.Round(time.Millisecond); got != want[i]*time.Millisecond {
				t.Errorf("%d bytes at %s take %v, want %d ms", size, m, got, want[i])
			}
		}
	}
}

func TestAnOverlongPathHoldsAnAnswerOnlyForSeconds(t *testing.T) {
	if busy := (modem{1, 62_500, 7, 5}).busyAfter(true, 63, 1); busy > 15*time.Second {
		t.Errorf("got %v", busy)
	}
}

func TestDutyCycle(t *testing.T) {
	for _, c := range []struct {
		kHz, bandwidthHz uint32
		want             float64
	}{
		{869_618, 62_500, 10}, {869_525, 250_000, 10}, {869_524, 250_000, 10}, {869_618, 250_000, 0.1}, {868_100, 125_000, 1},
		{867_500, 250_000, 1}, {868_950, 62_500, 0.1}, {864_000, 62_500, 0.1}, {869_850, 125_000, 1}, {433_650, 250_000, 10},
		{910_525, 62_500, 100}, {915_800, 250_000, 100},
	} {
		if got := (modem{kHz: c.kHz, bandwidthHz: c.bandwidthHz}).dutyCycle(); got != c.want {
			t.Errorf("%+v gave %v", c, got)
		}
	}
}

func FuzzParseNode(f *testing.F) {
	f.Add(someID)
	f.Add("!0X" + strings.ToUpper(someID))
	f.Fuzz(func(t *testing.T, text string) {
		if contact, err := ParseNode(text); err == nil {
			if again, _ := ParseNode(string(contact.ID)); again != contact || len(contact.ID) != 64 || contact.Key.IsZero() {
				t.Errorf("%q gave %v, then %v", text, contact, again)
			}
		}
	})
}

// handBuiltRadio answers each command with the next of its answers, then hangs up.
func handBuiltRadio(link net.Conn, answers [][]byte) {
	defer link.Close()
	for _, answer := range answers {
		if _, err := link.Read(make([]byte, 256)); err != nil {
			return
		}
		_, _ = link.Write(answer)
	}
	_, _ = io.ReadFull(link, make([]byte, 1))
}

func fromRadio(frames ...string) (stream []byte) {
	for _, frame := range frames {
		stream = append(append(stream, '>', byte(len(unhex(frame))), 0), unhex(frame)...)
	}
	return stream
}

// converse shakes hands as old firmware would, goes on with the given answers, and returns the messages that came of it.
func converse(t *testing.T, answers ...[]byte) []radio.Message {
	return converseFromTheStart(t, append([][]byte{
		fromRadio("0d 02"),
		fromRadio("05 01 16 16" + strings.Repeat("77", 32) + strings.Repeat("00", 12) + "f2440d00 24f40000 08 05 42"),
		someClock, someClock, someListing, fromRadio("01 01"), someClock,
	}, answers...)...)
}

func converseFromTheStart(t *testing.T, answers ...[]byte) (messages []radio.Message) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		go handBuiltRadio(theirs, answers)
		conn, err := open(context.Background(), ours)
		if err != nil {
			t.Fatal(err)
		}
		for event := range conn.Events() {
			if message, is := event.(radio.Message); is {
				messages = append(messages, message)
			}
		}
	})
	return messages
}

var (
	someClock   = fromRadio("09 00000070")
	someListing = fromRadio("02 01000000", "03"+someID+"01 00 ff"+strings.Repeat("00", 64+32+12)+"00000070", "04 00000070")
	someText    = fromRadio("07 a1a2a3a4a5a6 00 00 01000000 6869")
)

func TestAHandBuiltSession(t *testing.T) {
	got := converse(t, someText, someClock, someListing)
	if len(got) != 1 || got[0].From != someID || got[0].Proof != radio.Proved || got[0].Text != "hi" {
		t.Errorf("got %+v", got)
	}
	if got := converse(t, someText); len(got) != 1 || got[0].Proof != radio.Ambiguous {
		t.Errorf("with no fresh table, got %+v", got)
	}
}

// FuzzFrames fails on a panic, on a session that never ends, and on a proof for a key that no listing gave.
func FuzzFrames(f *testing.F) {
	f.Add(someText, someClock, someListing)
	f.Add(fromRadio("82 01020304", "88 0000 0e 00 01020304", "8f"+someID, "80"+someID, "0a"), someText, fromRadio("18 01 000000000000"))
	f.Fuzz(func(t *testing.T, first, second, third []byte) {
		for _, message := range converse(t, first, second, third) {
			if message.Proof == radio.Proved && message.From != someID && !bytes.Contains(bytes.Join([][]byte{first, second, third}, nil), message.Key[:]) {
				t.Errorf("got %+v", message)
			}
		}
	})
}

func TestAListingPastItsLimitProvesNobody(t *testing.T) {
	start, end := fromRadio("02 01000000"), fromRadio("04 00000070")
	entry := someListing[len(start) : len(someListing)-len(end)]
	for count, want := range map[int]bool{mostContacts: true, mostContacts + 1: false} {
		got := converse(t, someText, someClock, bytes.Join([][]byte{start, bytes.Repeat(entry, count), end}, nil))
		if proved := len(got) == 1 && got[0].Proof == radio.Proved; proved != want {
			t.Errorf("after %d entries, got %+v", count, got)
		}
	}
}
