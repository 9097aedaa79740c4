package history

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// files appends to the newest segment, and deletes the oldest.
type files struct {
	folder  string
	current segment
}

// append does not sync: the system then writes a burst of records to the card as one block.
func (f *files) append(now time.Time, lines []byte) (written int, err error) {
	// One that an earlier run wrote may end in half a line.
	resumed := !f.current.takes(now)
	if resumed {
		if err := f.rotate(now); err != nil {
			return 0, err
		}
	}
	file, err := os.OpenFile(f.current.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	if resumed && f.current.size() > 0 {
		if _, err := file.WriteString("\n"); err != nil {
			f.current = segment{}
			return 0, errors.Join(err, file.Close())
		}
	}
	written, err = file.Write(lines)
	return written, errors.Join(err, file.Close())
}

func (s segment) takes(now time.Time) bool {
	info, err := os.Stat(s.path)
	return err == nil && info.Size() < segmentBytes && s.version == version && !now.Before(s.start) && now.Before(s.end)
}

func (f *files) rotate(now time.Time) error {
	if err := os.Mkdir(f.folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	last, err := f.prune(now)
	if f.current = last; !last.takes(now) {
		start, next := now.Truncate(time.Second), last.sequence+1
		name := fmt.Sprintf(nameFormat, next, start.Unix(), version)
		f.current = segment{filepath.Join(f.folder, name), next, version, start, start.Add(segmentAge)}
	}
	return err
}

// prune leaves room for one more segment and a write past its end, and returns the newest.
func (f *files) prune(now time.Time) (last segment, _ error) {
	all, err := segments(f.folder)
	room := int64(MaxBytes - segmentBytes - backlogBytes)
	for _, s := range slices.Backward(all) {
		if room -= s.size(); room < 0 || now.Sub(s.end) > MaxAge {
			_ = os.Remove(s.path) // Windows refuses while it is being read. The next time will do.
		} else if last.path == "" {
			last = s
		}
	}
	return last, err
}
