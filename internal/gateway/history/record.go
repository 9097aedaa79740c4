// Package history keeps a gateway's events on disk, and tells from them what
// became of each message. It holds no text, and nothing of strangers.
package history

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"radio-dm-gateway/adapter/event"
)

// The history ends at whichever of these comes first.
const (
	MaxAge   = 30 * 24 * time.Hour
	MaxBytes = 16 << 20
)

// A segment ends at whichever of these comes first. Only whole segments are read and deleted.
const (
	segmentAge   = 24 * time.Hour
	segmentBytes = 128 << 10
)

const (
	version = 1
	// nameFormat has a sequence number, since the clock may jump; then the start, in Unix seconds, and the version.
	nameFormat = "%08d-%d.v%d.jsonl"
)

// Record is one line of the history.
type Record struct {
	event.Event
	// Detail is the command of GatewayStarted, or the error of LinkDown and StartFailed.
	Detail string `json:"detail,omitempty"`
}

// What happens to the gateway itself.
const (
	GatewayStarted event.Kind = "gateway_started"
	GatewayStopped event.Kind = "gateway_stopped"
	StartFailed    event.Kind = "start_failed"
)

// segment is one file of records.
type segment struct {
	path              string
	sequence, version int
	// None of its records is later than end.
	start, end time.Time
}

func folderIn(dataDir string) string { return filepath.Join(dataDir, "history") }

// segments lists them oldest first.
func segments(folder string) (all []segment, _ error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		s, start := segment{path: filepath.Join(folder, entry.Name())}, int64(0)
		if _, err := fmt.Sscanf(entry.Name(), nameFormat, &s.sequence, &start, &s.version); err != nil || !entry.Type().IsRegular() {
			continue
		}
		s.start = time.Unix(start, 0)
		s.end = s.start.Add(segmentAge)
		if n := len(all); n > 0 && !s.start.Before(all[n-1].start) && s.start.Before(all[n-1].end) {
			all[n-1].end = s.start.Add(time.Second)
		}
		all = append(all, s)
	}
	return all, err
}

func (s segment) size() int64 {
	info, err := os.Stat(s.path)
	if err != nil {
		return 0
	}
	return info.Size()
}
