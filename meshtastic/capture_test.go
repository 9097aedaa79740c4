package meshtastic

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// captured is a real frame and the official decoder's reading of it.
type captured struct {
	reading string
	raw     []byte
}

func (c captured) field(name string) string {
	match := regexp.MustCompile(`\s` + regexp.QuoteMeta(name) + `(?:=|: )('[^']*'|\S+)`).FindStringSubmatch(c.reading)
	if match == nil {
		return ""
	}
	return strings.Trim(match[1], "'")
}

func (c captured) number(name string) uint32 {
	number, _ := strconv.ParseUint(c.field(name), 0, 32)
	return uint32(number)
}

func (c captured) key(name string) radio.Key {
	raw, _ := hex.DecodeString(c.field(name))
	return keyOf(raw)
}

func capture(t testing.TB, name string) (frames []captured) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name+".hex"))
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(strings.Split(strings.TrimSpace(string(text)), "\n"), 2) {
		raw, err := hex.DecodeString(strings.TrimSpace(pair[1]))
		if err != nil {
			t.Fatal(err)
		}
		frames = append(frames, captured{strings.TrimSpace(pair[0]), raw})
	}
	return frames
}

func captureNames(t testing.TB, pattern string) (names []string) {
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern+".hex"))
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(filepath.Base(path), ".hex"))
	}
	if len(names) == 0 {
		t.Fatalf("no capture matches %s", pattern)
	}
	return names
}

func joined(frames []captured) (stream []byte) {
	for _, frame := range frames {
		stream = append(stream, frame.raw...)
	}
	return stream
}

func TestCapturedPacketsDecodeAsTheOfficialDecoderReadsThem(t *testing.T) {
	for _, name := range captureNames(t, "*") {
		frames := capture(t, name)
		reader := wire.NewReader(bytes.NewReader(joined(frames)))
		for _, c := range frames {
			var frame wire.FromRadio
			if err := reader.Read(&frame); err != nil {
				t.Fatalf("%s: %s: %v", name, c.reading, err)
			}
			if reader.Damaged() {
				t.Errorf("%s: %s is taken for damaged", name, c.reading)
			}
			var want string
			if p := frame.GetPacket(); p != nil {
				equal(t, name, []uint32{p.GetFrom(), p.GetTo(), p.GetId(), p.GetHopLimit(), p.GetHopStart(), p.GetRxTime()},
					[]uint32{c.number("from"), c.number("to"), c.number("id"), c.number("hop_limit"), c.number("hop_start"), c.number("rx_time")})
			} else if q := frame.GetQueueStatus(); q != nil {
				want = fmt.Sprintf("# queueStatus res=%d free=%d maxlen=%d id=%#x", q.GetResult(), q.GetFree(), q.GetCapacity(), q.GetPacketId())
			}
			if !strings.HasPrefix(c.reading, want) {
				t.Errorf("%s: decoded %q, want %q", name, want, c.reading)
			}
		}
	}
}

func TestCapturedHandshakes(t *testing.T) {
	for name, firmware := range map[string]string{"handshake": "2.7.26.54e0d8d", "handshake-2.8": "2.8.0.7754068"} {
		withFake(t, func(t *testing.T, f *fake) {
			frames := capture(t, name)
			f.dump = joined(frames) // Its last frame has another client's nonce.
			f.open()
			var want, got []radio.Contact
			for _, c := range frames {
				if strings.HasPrefix(c.reading, "# node_info") {
					want = append(want, radio.Contact{ID: nodeID(c.number("num")), Key: c.key("key")})
				}
			}
			info := f.conn.Info()
			info.Cost = nil
			equal(t, name, info, radio.Info{
				Self: want[0].ID, Key: want[0].Key, Name: "Meshtastic 1111", Family: "Meshtastic", Firmware: firmware,
				Region: "US", Modem: "ShortFast (SF7, 250 kHz, CR 4/5)", DutyCycle: 100,
			})
			for _, contact := range want[1:] {
				got = append(got, f.node(contact.ID).Contact)
			}
			equal(t, "nodes", got, want[1:])
			equal(t, "node count", len(f.conn.Nodes()), 2)
			equal(t, "signal", f.node(want[1].ID).Signal, radio.Signal{SNR: 6.25})
			equal(t, "unknown path", f.node(want[2].ID).Relays, radio.UnknownRelays)
		})
	}
}

func TestCapturedReceptions(t *testing.T) {
	want := map[string]string{
		"rx-backlog":          "text proved ack text proved ack text proved ack",
		"rx-broadcast":        "text broadcast",
		"rx-channel-dm":       "text not_encrypted ack",
		"rx-nodeinfo-new-key": "nodeinfo",
		"rx-pki-dm":           "text proved ack",
		"rx-pki-dm-220":       "text proved ack",
		"rx-tapback":          "text proved ack",
		"rx-undecryptable":    "encrypted undecryptable 3.68%",
	}
	for name := range want {
		withFake(t, func(t *testing.T, f *fake) {
			f.own.Number, f.extra = peer, nil
			f.open()
			var story []string
			for _, c := range capture(t, name) {
				f.write(c.raw)
				for _, event := range f.events() {
					switch e := event.(type) {
					case radio.Heard:
						story = append(story, e.Kind)
						equal(t, name+" heard", radio.Contact{ID: e.From, Key: e.Announced}, radio.Contact{ID: "!11111111", Key: c.key("user.key")})
					case radio.Message:
						story = append(story, string(e.Proof))
						if len(e.Text) == maxText {
							e.Text = "220B"
						}
						equal(t, name, e, radio.Message{
							From: "!11111111", ID: uint64(c.number("id")), Text: c.field("text"), Proof: e.Proof,
							Key: c.key("key"), Reaction: c.field("emoji") != "", Signal: radio.Signal{SNR: 6.25, RSSI: -80},
						})
					case radio.Load:
						story = append(story, fmt.Sprintf("%.2f%%", e.ChannelBusy))
					default:
						t.Errorf("%s: unexpected %+v", name, e)
					}
				}
			}
			equal(t, name, strings.Join(story, " "), want[name])
		})
	}
}

func TestCapturesBeyondText(t *testing.T) {
	want := map[string]string{
		"rx-port7-untouched":                "other 28",
		"rx-private-port-219":               "other 219",
		"rx-waypoint-pki":                   "other 50",
		"rx-reaction-pki":                   "text 4, proved reaction true",
		"rx-position-13-bits":               "position 23, {46.688 8.31 3651}",
		"rx-position-reply":                 "position 23, {46.688 8.31 3651}",
		"rx-position-reply-private-channel": "position 23, {46.7123456 8.3212345 0}",
		"tx-ack-on-unknown-channel":         "encrypted 13, ack_unreadable",
	}
	for prefix, want := range want {
		names := slices.DeleteFunc(captureNames(t, prefix+"*"), func(name string) bool { return strings.TrimSuffix(name, "-2.8") != prefix })
		for _, name := range names {
			withFake(t, func(t *testing.T, f *fake) {
				c := capture(t, name)[0]
				if to := c.number("to"); to != wire.Broadcast {
					f.own.Number = to
				}
				f.open()
				from := radio.Contact{ID: nodeID(c.number("from")), Key: peerKey}
				if err := f.conn.Send(t.Context(), radio.Packet{To: from, Text: "hello"}); err != nil {
					t.Fatal(err)
				}
				f.write(c.raw)
				var story []string
				for _, event := range f.events() {
					switch e := event.(type) {
					case radio.Heard:
						story = append(story, fmt.Sprint(e.Kind, " ", e.Bytes))
					case radio.Message:
						story = append(story, fmt.Sprint(e.Proof, " reaction ", e.Reaction))
						if strings.HasSuffix(name, "2.8") {
							equal(t, "its number", Driver.IDOfKey(e.Key), e.From)
						}
					case radio.Receipt:
						story = append(story, string(e.Outcome))
					}
				}
				if position := f.node(from.ID).Position; position != nil {
					story = append(story, fmt.Sprint(*position))
				}
				equal(t, name, strings.Join(story, ", "), want)
			})
		}
	}
}

func TestCapturedBacklogIsDatedByTheRadiosClock(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.own.Number, f.own.LastHeard, f.extra = peer, radioTime+602, nil
		f.backlog = joined(capture(t, "rx-backlog")[1:])
		f.open()
		var got []string
		for _, m := range only[radio.Message](f.events()) {
			got = append(got, fmt.Sprint(m.Text, " ", m.Backlog, " ", m.Age))
		}
		equal(t, "backlog", got, []string{"m0 true 10m2s", "m1 true 9m59s", "m2 true 9m57s"})
	})
}

func TestCapturedReceipts(t *testing.T) {
	want := map[string]string{
		"tx-ack":               "0x104 queued, 0x104 delivered",
		"tx-ack-twice":         "0x203 queued, 0x203 delivered",
		"tx-implicit-only":     "0x117 queued, 0x117 relayed",
		"tx-implicit-then-ack": "0x116 queued, 0x116 relayed, 0x116 delivered",
		"tx-nak-5":             "0x115 queued, 0x115 unanswered",
		"tx-nak-6":             "0x120 queued, 0x120 peer_has_wrong_key",
		"tx-nak-7":             "0x10dd too_large",
		"tx-nak-9":             "0x304 duty_limit 59m0s",
		"tx-nak-34":            "0x105 key_missing",
		"tx-nak-35":            "0x103 queued, 0x103 peer_lacks_our_key",
		"tx-nak-39":            "0x101 key_missing",
		"tx-rate-limit":        "0x112 queued, 0x112 delivered, 0x113 queued, 0x113 too_soon",
		"tx-rate-limit-from-0": "0x110 queued, 0x110 delivered, 0x111 queued",
	}
	for name := range want {
		withFake(t, func(t *testing.T, f *fake) {
			f.open()
			frames := capture(t, name)
			s := f.conn.(*session)
			s.mu.Lock()
			for _, c := range frames {
				// The capture's texts have small ids, and the radio's own packets large ones.
				if id := c.number("id"); id != 0 && id <= 0xffff {
					s.tries.byID[id] = &try{ticket: uint64(id), to: peer}
				}
			}
			s.mu.Unlock()
			f.write(joined(frames))
			var got []string
			for _, r := range only[radio.Receipt](f.events()) {
				got = append(got, strings.TrimSuffix(fmt.Sprintf("%#x %s %s", r.Ticket, r.Outcome, r.Wait), " "+time.Duration(0).String()))
			}
			equal(t, name, strings.Join(got, ", "), want[name])
		})
	}
}

func FuzzSession(f *testing.F) {
	for _, name := range captureNames(f, "*") {
		f.Add(joined(capture(f, name)), strings.HasPrefix(name, "handshake"))
	}
	f.Fuzz(func(t *testing.T, input []byte, inHandshake bool) {
		withFake(t, func(t *testing.T, fake *fake) {
			fake.backlog = input
			if inHandshake {
				fake.dump, fake.backlog = append(fake.handshake(), input...), nil
			}
			var err error
			if fake.conn, err = fake.dial(); err != nil {
				return
			}
			defer fake.conn.Close()
			for _, m := range only[radio.Message](fake.events()) {
				if (m.Proof == radio.Proved || m.Proof == radio.Damaged && m.From != "") == m.Key.IsZero() || m.Age < radio.UnknownAge {
					t.Errorf("inconsistent message %+v", m)
				}
			}
			info := fake.conn.Info()
			if cost := info.Cost(200, radio.UnknownRelays); cost.Air < 0 || cost.RoundTrip <= cost.Air {
				t.Errorf("%s costs %+v", info.Modem, cost)
			}
			if _, err := json.Marshal([]any{info, fake.conn.Nodes()}); err != nil {
				t.Error(err)
			}
		})
	})
}
