package meshcore

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/radio"
)

func capture(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".hex"))
	if err != nil {
		t.Fatal(err)
	}
	return unhex(strings.TrimSpace(string(text)))
}

// describe is what the driver's parsers make of a frame.
func describe(frame []byte) string {
	switch frame[0] {
	case ansDeviceInfo:
		return fmt.Sprintf("%+v", parseDeviceInfo(frame))
	case ansSelfInfo:
		self := parseSelfInfo(frame)
		return fmt.Sprintf("%.4x %q %d kHz, %s", self.key[:], self.name, self.modem.kHz, self.modem)
	case ansContact, pushStranger:
		c := parseContact(frame)
		return fmt.Sprintf("%.4x %q kind %d, favourite %v, %d relays, advertised %v, changed %d", c.key[:], c.name, c.kind, c.favourite, c.relays, c.advertised, c.changed)
	case ansText, ansOldText, ansChannel:
		m := parseText(frame)
		return fmt.Sprintf("%x channel %v, kind %d, SNR %g, %d relays, at %d, %d bytes %.15q", m.sender, m.onChannel, m.kind, m.signal.SNR, m.signal.Relays, m.timestamp, len(m.text), m.text)
	case ansSent:
		flooded, code, wait := parseSent(frame)
		return fmt.Sprintf("flooded %v, code %08x, %v", flooded, code, wait)
	case pushPacketHeard:
		packet := parseLogged(frame)
		return fmt.Sprintf("kind %d, %d hops, %d bytes %.4x", packet.kind, packet.hops, len(packet.payload), packet.payload)
	case ansError:
		return refusal(frame[1]).Error()
	}
	return "no parser"
}

var parsedCaptures = map[string]string{
	"device-info-1.11.0":           "{maxContacts:350 model:Native version:v1.11.0 repeats:false hopBytes:1}",
	"device-info-1.14.0":           "{maxContacts:350 model:Native version:v1.14.0 repeats:false hopBytes:1}",
	"device-info-1.17.1":           "{maxContacts:350 model:Native version:v1.17.1 repeats:false hopBytes:1}",
	"self-info":                    `8bfda4cd "8BFDA4CD" 910525 kHz, SF7, 62.5 kHz, CR 4/5`,
	"contact-added-by-key":         `daa5cdaf "daa5cdaf" kind 1, favourite true, -1 relays, advertised false, changed 1799082819`,
	"contact-one-relay":            `df61c0a4 "df61c0a4" kind 1, favourite true, 1 relays, advertised false, changed 1799082831`,
	"contact-two-byte-path":        `04e41263 "04e41263" kind 1, favourite true, 1 relays, advertised false, changed 1799083808`,
	"push-stranger":                `6fd3a90f "Anna" kind 1, favourite false, -1 relays, advertised true, changed 1799083789`,
	"error-table-full":             "the radio refused: full",
	"sent-flood":                   "flooded true, code af1b19dd, 10.132s",
	"sent-direct":                  "flooded false, code 5a8d5e38, 8.224s",
	"text-flood-one-relay":         `df61c0a41381 channel false, kind 0, SNR 8, 1 relays, at 1799082824, 33 bytes "What is the wea"`,
	"text-direct":                  `df61c0a41381 channel false, kind 0, SNR 8, -1 relays, at 1799082840, 24 bytes "please clean up"`,
	"text-old-format-after-reboot": `c030d8348fc8 channel false, kind 0, SNR 0, -1 relays, at 1799083049, 86 bytes "Question: how i"`,
	"text-160-bytes":               "57783d6d3b52 channel false, kind 0, SNR 8, -1 relays, at 1799083349, 160 bytes \"`abcdefghijklmn\"",
	"text-cut-at-156":              `c74b90409f1a channel false, kind 0, SNR 8, -1 relays, at 1799083298, 156 bytes "xxxxxxxxxxxxxxx"`,
	"text-cli-data":                `04e41263be89 channel false, kind 1, SNR 8, -1 relays, at 1799083840, 3 bytes "ver"`,
	"channel-text":                 `000000000000 channel true, kind 0, SNR 8, 1 relays, at 1799083837, 18 bytes "Anna: channel t"`,
	"log-ack":                      "kind 3, 0 hops, 6 bytes 385e8d5a",
	"log-path-flood":               "kind 8, 2 hops, 20 bytes dfec9360",
	"log-text-scoped":              "kind 2, 1 hops, 20 bytes a3473c0f",
}

func TestCapturesAreParsed(t *testing.T) {
	for name, want := range parsedCaptures {
		if frame := capture(t, name); !isWhole(frame) || describe(frame) != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, describe(frame), want)
		}
	}
}

// replay gives a session with no radio those captures, and returns its events.
func replay(t *testing.T, c *Conn, names ...string) (events []radio.Event) {
	c.events = make(chan radio.Event, eventRoom)
	for _, name := range names {
		frame := capture(t, name)
		if !isWhole(frame) {
			t.Errorf("%s is taken for a cut frame", name)
		}
		c.handlePush(frame)
	}
	for len(c.events) > 0 {
		events = append(events, <-c.events)
	}
	return events
}

func TestCapturedPushes(t *testing.T) {
	for name, kind := range map[string]string{"push-advert": "advert", "push-stranger": "advert", "push-path": "path"} {
		from := radio.Key(capture(t, name)[1:])
		want := radio.Heard{From: idOf(from), Kind: kind, Signal: noSignal}
		if kind == "advert" {
			want.Announced = from
		}
		if got := replay(t, &Conn{}, name); !slices.Equal(got, []radio.Event{want}) {
			t.Errorf("%s gave %+v", name, got)
		}
	}
	for name, code := range map[string]uint32{"push-delivered": 0x568dc7aa, "log-ack": 0x5a8d5e38} {
		c := &Conn{}
		c.outbox.tries.put(code, try{ticket: 7})
		if got := replay(t, c, name); !slices.Contains(got, radio.Event(radio.Receipt{Ticket: 7, Outcome: radio.Delivered})) {
			t.Errorf("%s gave %+v", name, got)
		}
	}
	c, evicted := &Conn{}, radio.Key(capture(t, "push-evicted")[1:])
	c.table.contacts = map[radio.Key]contact{evicted: {}}
	if replay(t, c, "push-evicted"); len(c.table.contacts) > 0 {
		t.Error("the evicted contact is still known")
	}
	if got := replay(t, c, "push-contacts-full", "push-raw-data", "telemetry-battery", "telemetry-position", "binary-response-position"); len(got) > 0 || c.damage.Load() > 0 {
		t.Errorf("pushes that are of no use gave %+v, or count as damage", got)
	}
}

func framesOf(frames ...[]byte) (stream []byte) {
	for _, frame := range frames {
		stream = append(stream, fromRadio(fmt.Sprintf("%x", frame))...)
	}
	return stream
}

// capturedSession shakes hands with captured answers and finds the inbox empty. Then the radio logs a packet and hands over a text.
func capturedSession(t *testing.T, logged, text []byte) (messages []radio.Message) {
	self, sender := capture(t, "self-info"), capture(t, "contact-one-relay")
	self[4] = parseLogged(logged).payload[0]
	copy(sender[1:], text[4:10])
	clock := framesOf(capture(t, "clock-unset"))
	listing := framesOf([]byte{ansContactsStart, 1, 0, 0, 0}, sender, capture(t, "contacts-end-none"))
	return converseFromTheStart(t,
		framesOf(capture(t, "device-info-1.17.1")), framesOf(self), clock, clock, listing,
		framesOf(capture(t, "stats-core")), framesOf(capture(t, "stats-radio")),
		framesOf(capture(t, "channel-data")), framesOf([]byte{ansInboxEmpty}, logged, []byte{pushWaiting}),
		framesOf(text), clock, listing)
}

// The two differ in nothing that the radio shows, so the gateway tells them apart by the code.
func TestACapturedForgeryAndATrueTextOfItsFormAreBothDoubted(t *testing.T) {
	for name, text := range map[string]string{"path-return-as-text": "guard test", "true-text-dropped": "/approve 133501"} {
		frame := capture(t, name)
		got := capturedSession(t, capture(t, name+"-log"), frame)
		if len(got) != 1 || got[0].Proof != radio.Forgeable || got[0].Text != text || got[0].Backlog || !bytes.HasPrefix(got[0].Key[:], frame[4:10]) {
			t.Errorf("%s gave %+v", name, got)
		}
		frame[12] += 32 // Half a minute later, no path of that length fits the logged size.
		if got := capturedSession(t, capture(t, name+"-log"), frame); len(got) != 1 || got[0].Proof != radio.Proved {
			t.Errorf("%s, later, gave %+v", name, got)
		}
	}
}

func TestCapturedCounters(t *testing.T) {
	answer := func(ask func(c *Conn), frames ...[]byte) {
		ours, theirs := net.Pipe()
		go handBuiltRadio(theirs, [][]byte{framesOf(frames...)})
		c := newConn(ours, func([]byte) {})
		defer c.Close()
		ask(c)
	}
	answer(func(c *Conn) {
		if clock, err := c.readClock(); err != nil || time.Unix(int64(clock), 0).UTC().Format(time.DateOnly) != "2024-05-15" {
			t.Errorf("the clock is %d, %v", clock, err)
		}
	}, capture(t, "clock-unset"))
	answer(func(c *Conn) {
		if uptime, err := c.readUptime(); err != nil || uptime != 1 {
			t.Errorf("the uptime is %d, %v", uptime, err)
		}
	}, capture(t, "stats-core"))
	answer(func(c *Conn) {
		if c.measureLoad(); c.health.busy.seconds != 81+25 {
			t.Errorf("%d seconds sent and received", c.health.busy.seconds)
		}
	}, capture(t, "stats-radio"))
	answer(func(c *Conn) {
		if got, err := c.list(1); err != nil || !got.intact || got.total != 350 || len(got.contacts) > 0 {
			t.Errorf("a listing with no change is %+v, %v", got, err)
		}
	}, capture(t, "contacts-start-350"), capture(t, "contacts-end-none"))
}

func TestWeWriteAContactAsTheRadioListsIt(t *testing.T) {
	listed := capture(t, "contact-added-by-key")
	key := parseContact(listed).key
	if written := putFavourite(newRecord(key, shortName(key))); !bytes.HasPrefix(listed[1:], written[1:]) {
		t.Errorf("we write %x", written)
	}
}
