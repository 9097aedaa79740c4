// Package recording saves what a radio hears, fit to be published, and reads it back.
//
// A recording is JSON lines: a header, the frames that describe the radio and its
// nodes, and then what was heard. Each frame is built anew from a list of what
// may be kept, so whatever this package does not know stays out.
package recording

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"radio-dm-gateway/radio"
)

const (
	format    = 1
	maxFile   = 128 << 20
	maxLine   = 64 << 10
	maxLength = 366 * 24 * time.Hour
)

var errTooLarge = fmt.Errorf("a recording holds at most %d MiB", maxFile>>20)

// Line is one line of a recording.
type Line struct {
	Format  int    `json:"recording,omitempty"`
	Radio   string `json:"radio,omitempty"`
	Started string `json:"started,omitempty"`

	// Millis is zero for the frames that describe the radio as it was at the start.
	Millis int64 `json:"ms,omitempty"`
	// Frame is in hex, without the link's header.
	Frame string `json:"frame,omitempty"`
	Note  string `json:"note,omitempty"`
}

// family is what differs between kinds of radio.
type family struct {
	// scrub returns what may be kept of a frame, or nil.
	scrub func(frame []byte) []byte
	// describe returns a node as the radio would list it.
	describe func(radio.Node) []byte
}

func families() map[string]family {
	return map[string]family{
		"meshtastic": {scrubEncodedMeshtastic, describeMeshtastic},
		"meshcore":   {scrubMeshCore, describeMeshCore},
	}
}

// Recording is a file that has been read.
type Recording struct {
	// Radio is "meshtastic" or "meshcore".
	Radio   string
	Opening [][]byte
	Heard   []Heard
}

// Heard is a frame, and how long after the start it came.
type Heard struct {
	At    time.Duration
	Frame []byte
}

// Length is the time of the last frame.
func (r *Recording) Length() time.Duration {
	if len(r.Heard) == 0 {
		return 0
	}
	return r.Heard[len(r.Heard)-1].At
}

// Load reads one of our recordings, or meshtastic-mcp's packets.jsonl.
func Load(path string) (*Recording, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxFile {
		return nil, fmt.Errorf("%s is too large: %w", path, errTooLarge)
	}
	recording, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return recording, nil
}

func read(from io.Reader) (*Recording, error) {
	var (
		r       Recording
		packets packetLog
		number  = 1
	)
	limited := &io.LimitedReader{R: from, N: maxFile + 1}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, maxLine)
	for ; lines.Scan(); number++ {
		text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\xef\xbb\xbf")))
		var err error
		switch {
		case limited.N == 0:
			err = errTooLarge
		case len(text) == 0:
		case bytes.HasPrefix(text, []byte("\xff\xfe")), bytes.HasPrefix(text, []byte("\xfe\xff")):
			err = errors.New("it is in UTF-16: save it as UTF-8")
		case r.Radio != "" || len(packets.rows) == 0 && bytes.Contains(text, []byte(`"recording"`)):
			err = r.add(text)
		default:
			err = packets.add(text)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d: it is longer than %d KiB, so this is not a recording", number, maxLine>>10)
	case err != nil:
		return nil, err
	case len(packets.rows) > 0:
		return packets.recording(), nil
	case len(r.Opening) == 0:
		return nil, errors.New("it is empty, or was cut short before its first frame")
	}
	return &r, nil
}

func decode(text []byte, into any) error {
	err := json.Unmarshal(text, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("%q cannot be this %s", wrong.Field, wrong.Value)
	}
	switch {
	case text[0] != '{':
		return errors.New("it is not a JSON object, as each line of a recording is")
	case err != nil && text[len(text)-1] != '}':
		return errors.New("it is cut short: delete it to play the rest")
	case err != nil:
		return fmt.Errorf("it is damaged: %w", err)
	}
	return nil
}

func (r *Recording) add(text []byte) error {
	var line Line
	if err := decode(text, &line); err != nil {
		return err
	}
	if r.Radio == "" {
		if line.Format != format {
			return fmt.Errorf("it has format %d, and this release reads format %d", line.Format, format)
		}
		if _, known := families()[line.Radio]; !known {
			return fmt.Errorf("the radio %.40q is neither meshtastic nor meshcore", line.Radio)
		}
		r.Radio = line.Radio
		return nil
	}
	frame, err := hex.DecodeString(line.Frame)
	at := time.Duration(line.Millis) * time.Millisecond
	switch {
	case line.Note != "":
		return nil
	case line.Format != 0:
		return errors.New("a second recording starts here: give each its own file")
	case err != nil || len(frame) == 0:
		return errors.New(`"frame" is missing, or is not in hex`)
	case line.Millis < 0 || line.Millis > maxLength.Milliseconds() || at < r.Length():
		return errors.New(`"ms" is out of order, or more than a year`)
	}
	// Scrubbed again, a stranger's file cannot give the agent an order in an allowed node's name.
	switch frame = families()[r.Radio].scrub(frame); {
	case frame == nil:
		return errors.New("its frame is damaged, or of a kind that no recording holds")
	case at == 0:
		r.Opening = append(r.Opening, frame)
	default:
		r.Heard = append(r.Heard, Heard{at, frame})
	}
	return nil
}
