package recording

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/meshtastic/wire"
)

const (
	header = `{"recording":1,"radio":"meshcore"}` + "\n"
	sample = header + `{"frame":"0d0d"}` + "\n" + `{"ms":5,"note":"reconnected"}` + "\n" + `{"ms":9,"frame":"90"}` + "\n"
)

func TestABadFileIsRefusedByCauseAndLine(t *testing.T) {
	const row = `{"ts":1,"from_node":1`
	for text, want := range map[string]string{
		"":                                       "empty",
		header:                                   "cut short",
		sample + `{"ms":10,"fra`:                 "line 5: it is cut short",
		sample + `{"ms":10,,}`:                   "line 5: it is damaged",
		sample + `{"ms":"x"}`:                    `line 5: "ms" cannot be this string`,
		sample + `{"ms":10,"frame":"9z"}`:        "line 5: \"frame\" is missing, or is not in hex",
		sample + `{"ms":8,"frame":"90"}`:         "line 5: \"ms\" is out of order",
		sample + `{"ms":10,"frame":"0e"}`:        "line 5: its frame is damaged",
		sample + sample:                          "line 5: a second recording",
		sample + strings.Repeat("x", maxLine):    "line 5: it is longer than 64 KiB",
		`{"recording":2}`:                        "line 1: it has format 2",
		`{"recording":1,"radio":"cb"}`:           `line 1: the radio "cb"`,
		"\xff\xfe{\x00":                          "UTF-16",
		"\nfrom,to":                              "line 2: it is not a JSON object",
		`{"ts":1,"line":"boot"}`:                 "line 1: it is neither",
		row + `,"to_node":"bob"}`:                `"bob" is not a node`,
		row + `,"payload_size":99999999}`:        "larger than a packet",
		row + "}\n" + `{"ts":1e9,"from_node":1}`: `line 2: "ts" is more than a year`,
		`{"ts":1760000000000,"from_node":1}`:     "not in Unix seconds",
	} {
		if _, err := read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: %v, want %q", strings.TrimPrefix(text, sample), err, want)
		}
	}
	huge := filepath.Join(t.TempDir(), "huge")
	if err := errors.Join(os.WriteFile(huge, nil, 0o600), os.Truncate(huge, maxFile+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(huge); !errors.Is(err, errTooLarge) {
		t.Error(err)
	}
}

func TestAFileFromWindowsReadsTheSame(t *testing.T) {
	want := &Recording{Radio: "meshcore", Opening: [][]byte{{13, 13}}, Heard: []Heard{{9 * time.Millisecond, []byte{0x90}}}}
	got, err := read(strings.NewReader("\xef\xbb\xbf" + strings.ReplaceAll(sample, "\n", "\r\n\r\n")))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestATextWrittenIntoAFileIsNotPlayed(t *testing.T) {
	text := "10" + strings.Repeat("00", 15) + hex.EncodeToString([]byte("yes"))
	got, err := read(strings.NewReader(sample + `{"ms":10,"frame":"` + text + `"}`))
	if err != nil || string(got.Heard[1].Frame[16:]) != "xxx" {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestPacketsJSONL(t *testing.T) {
	log, err := Load("testdata/packets.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, heard := range log.Heard {
		p := unmarshal(t, heard.Frame, &wire.FromRadio{}).GetPacket()
		got = append(got, fmt.Sprintf("%v %x>%x %d %q", heard.At, p.GetFrom(), p.GetTo(), p.GetDecoded().GetPort(), p.GetDecoded().GetPayload()))
	}
	want := []string{`0s a001>ffffffff 1 "hello"`, `1.75s a001>ffffffff 4 "\n\t!0000a001\x12\x03Hut"`, `2.75s a002>b000 1 "hi xxx"`, `3.75s a003>ffffffff 0 ""`}
	if self := unmarshal(t, log.Opening[0], &wire.FromRadio{}).GetIdentity().GetNumber(); self != 0xb000 || !reflect.DeepEqual(got, want) {
		t.Errorf("base %x, %q", self, got)
	}
}

// smallDisk holds so many bytes.
type smallDisk struct {
	text string
	room int
}

func (d *smallDisk) Write(text []byte) (int, error) {
	if d.text += string(text); len(d.text) > d.room {
		d.text = d.text[:d.room]
		return 0, errors.New("full")
	}
	return len(text), nil
}

func (d *smallDisk) Truncate(size int64) error { d.text = d.text[:size]; return nil }

func TestAFullDiskLeavesWholeLines(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	disk := &smallDisk{room: 20}
	lines, err := Save(ctx, disk, func(Poll) (Batch, error) { return Batch{1, []Line{{Frame: "90"}}}, nil })
	if lines != 1 || err == nil || disk.text != `{"frame":"90"}`+"\n" {
		t.Errorf("%d lines, %v, %q", lines, err, disk.text)
	}
}

func TestNothingIsDoneWhileNobodyRecords(t *testing.T) {
	var recorder Recorder
	tap, packet, text := recorder.meshtasticTap(), &wire.FromRadio{Body: &wire.FromRadio_Packet{Packet: &wire.Packet{Id: 1}}}, []byte{codeText}
	if allocations := testing.AllocsPerRun(10, func() { tap(packet); recorder.meshCoreTap(text) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestAStalledCommandLosesFramesAndTheFileSaysSo(t *testing.T) {
	q := &queue{expiry: time.NewTimer(lease)}
	recorder := Recorder{queues: map[int]*queue{1: q}}
	for range maxWaiting + 3 {
		recorder.meshCoreTap([]byte{codeFull})
	}
	if _, err := recorder.Poll(Poll{ID: 1}); err != nil || q.lines[len(q.lines)-1].Note != "3 frames were lost" {
		t.Errorf("%v, %+v", err, q.lines[len(q.lines)-1])
	}
}
