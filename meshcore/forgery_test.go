package meshcore_test

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
	firmware "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/radio"
)

// pathReturn is what the radio makes of a path return that it is given as a text.
// The path holds as much of the text as it has room for, and then NULs.
func pathReturn(from radio.Key, length byte, pathBytes int, text, tail string) firmware.Incoming {
	path := make([]byte, pathBytes)
	copy(path[4:], text)
	shown, _, _ := strings.Cut(string(path[4:])+tail, "\x00")
	return firmware.Incoming{From: from, Timestamp: 0x6b390000 | uint32(length), Text: shown, Unread: len(path[4:]) + len(tail) - len(shown)}
}

// pathLengths has the bytes of each path that holds a text's header, by the byte that gives its length.
func pathLengths() map[byte]int {
	lengths := map[byte]int{64: 64}
	for size := 1; size <= 3; size++ {
		for relays := 1; relays < 64 && relays*size <= 64; relays++ {
			if relays*size >= 4 {
				lengths[byte((size-1)<<6|relays)] = relays * size
			}
		}
	}
	return lengths
}

func TestNoPathReturnIsProvedAsAText(t *testing.T) {
	lengths := pathLengths()
	for _, when := range []string{"live", "with its log lost", "after a short decoy", "in the backlog"} {
		onMesh(t, sim.Options{}, func(r *rig) {
			r.base.Configure(func(s *firmware.Settings) { s.InboxSize = 1000 })
			if when != "in the backlog" {
				r.connect()
			}
			if when == "with its log lost" {
				r.lose(func(f []byte) bool { return f[0] == 0x88 })
			}
			var got []radio.Message
			for length, size := range lengths {
				for _, tail := range []string{"\x03abcdef", "\xffabcd"} {
					if when == "after a short decoy" || when == "in the backlog" {
						r.base.Configure(func(s *firmware.Settings) {
							s.BeforeAnswers = [][]byte{append([]byte{0x88, 0, 0, 0x0a, 0, r.mesh.Base.Key[0], r.person.Key[0]}, make([]byte, 2+16)...)}
						})
					}
					r.base.Inject(pathReturn(r.person.Key, length, size, "run it", tail))
					if when != "in the backlog" {
						got = append(got, within[radio.Message](r, time.Second)...)
					}
				}
			}
			if when == "in the backlog" {
				got = r.connect()
			}
			if len(got) != 2*len(lengths) || slices.ContainsFunc(got, func(m radio.Message) bool { return m.Proof != radio.Forgeable }) {
				r.Errorf("%s, %d path returns became %+v", when, 2*len(lengths), got)
			}
		})
	}
}

func TestADoubtedTextCarriesAllThatAProvedOneDoes(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		text := firmware.Incoming{From: r.person.Key, Timestamp: 40, Text: "/stop"}
		r.base.Inject(text)
		doubted := r.connect()[0]
		r.base.Inject(text) // The retry is logged with its size.
		proved := r.oneMessage()
		if doubted.Proof != radio.Forgeable || proved.Proof != radio.Proved ||
			doubted.From != proved.From || doubted.Key != r.person.Key || doubted.ID != proved.ID || doubted.Text != "/stop" {
			r.Errorf("got %+v, then %+v", doubted, proved)
		}
	})
}

// A text is doubted only if a path return would look the same in all that the
// radio shows, so no guard could doubt fewer. This is the source of the manual's figures.
func TestFewTrueTextsAreTakenForForged(t *testing.T) {
	lengths := pathLengths()
	blocks := func(text firmware.Incoming) int { return (5 + len(text.Text) + text.Unread + 15) / 16 }
	for _, logged := range []bool{true, false} {
		onMesh(t, sim.Options{}, func(r *rig) {
			r.connect()
			r.lose(func(f []byte) bool { return !logged && f[0] == 0x88 })
			dropped, longest := 0, 0
			for size := 1; size <= 64; size++ {
				for second := range uint32(256) {
					text := firmware.Incoming{From: r.person.Key, Timestamp: second, Text: strings.Repeat("x", size)}
					r.base.Inject(text)
					if within[radio.Message](r, time.Millisecond)[0].Proof == radio.Proved {
						continue
					}
					dropped, longest = dropped+1, size
					twin := pathReturn(r.person.Key, byte(second), lengths[byte(second)], text.Text, "\xffabcd")
					if twin.Text != text.Text || logged && blocks(twin) != blocks(text) {
						r.Errorf("logged %v: %d bytes at second %d are doubted, and no path return looks so", logged, size, second)
					}
				}
			}
			percent := 100 * float64(dropped) / float64(256*longest)
			r.Logf("logged %v: %.1f%% of texts of up to %d bytes", logged, percent, longest)
			if longest >= 60 || percent > 25 || logged && percent > 2.5 {
				r.Fail()
			}
		})
	}
}

func TestOurOwnTextsAreNeverTakenForForged(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		sender := r.conn
		r.openOn(r.person.Connect())
		within[radio.Message](r, time.Second)
		for ticket := range uint64(256) {
			if err := sender.Send(r.Context(), radio.Packet{First: ticket, Since: time.Now(), To: r.person.Contact, Text: "twelve bytes"}); err != nil {
				r.Fatal(err)
			}
			if got := within[radio.Message](r, time.Second); len(got) != 1 || got[0].Proof != radio.Proved {
				r.Fatalf("got %+v", got)
			}
		}
	})
}

// noisy is a line on which the test can put bytes before a frame.
type noisy struct {
	io.ReadWriteCloser
	before func(frames []byte) []byte
}

func (n noisy) Read(into []byte) (int, error) {
	size, err := n.ReadWriteCloser.Read(into[:len(into)/2])
	return copy(into, append(n.before(into[:size]), into[:size]...)), err
}

// openWithNoise puts noise before that frame, the first time that it follows the handshake.
func (r *rig) openWithNoise(frame, noise []byte) {
	armed := make(chan []byte, 1)
	r.openOn(noisy{r.mesh.Base.ConnectSerial(), func(frames []byte) []byte {
		if len(armed) > 0 && bytes.Contains(frames, frame) {
			return slices.Clone(<-armed)
		}
		return nil
	}})
	within[radio.Message](r, time.Second)
	armed <- noise
}

func TestATextHiddenInALoggedPacketIsNotProved(t *testing.T) {
	const header = ">\x50\x00\x88\x1e\xa6"
	for lost := 1; lost <= len(header); lost++ {
		onMesh(t, sim.Options{}, func(r *rig) {
			hidden := slices.Concat([]byte(">\x0f\x00\x07"), r.person.Key[:6], []byte("\x00\x00\xff\x00\x00\x00hi"))
			// While a sign of the loss is left, it is no help that the true answer is swallowed.
			if lost < len(header) {
				hidden = append(hidden, ">\x05\x00\x88"...)
			}
			r.openWithNoise([]byte(">\x01\x00\x0a"), append([]byte(header[lost:]), hidden...))
			if got := r.oneMessage(); got.Proof != radio.Damaged || got.Key != r.person.Key {
				r.Errorf("with %d bytes lost, got %+v", lost, got)
			}
			r.person.Say("real")
			if got := r.oneMessage(); got.Proof != radio.Proved {
				r.Errorf("afterwards, got %+v", got)
			}
		})
	}
}

func TestAMessageWaitsOutTheDamageBeforeIt(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.openWithNoise([]byte(">\x01\x00\x83"), []byte("\x00\x88\xa6"))
		r.person.Say("real")
		if got := r.oneMessage(); got.Proof != radio.Proved {
			r.Errorf("got %+v", got)
		}
	})
}

func TestATextThatRanIntoTheNextFrameIsNotProved(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		r.base.InjectFrame(slices.Concat([]byte{7}, r.person.Key[:6], []byte("\x00\x00\xff\x00\x00\x00remove >\x09\x00\x88 all")))
		if got := r.oneMessage(); got.Proof != "damaged_line" {
			r.Errorf("got %+v", got)
		}
	})
}

func TestASimulatedPersonDatesATextAsAPhoneDoes(t *testing.T) {
	onMesh(t, sim.Options{}, func(r *rig) {
		r.connect()
		doubted := 0
		for range 256 {
			r.person.Say("What's next?")
			if within[radio.Message](r, 11*time.Second)[0].Proof == radio.Forgeable {
				doubted++
			}
		}
		if doubted != 18 {
			r.Errorf("%d of 256 seconds gave a doubted text, want the 18 whose path fits its two blocks", doubted)
		}
	})
}
