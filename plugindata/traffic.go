package plugindata

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"
	"unicode/utf8"

	"github.com/gofrs/flock"
)

const (
	trafficName = "nodes.json"
	trafficRows = 200
	// trafficLockTimeout is short because documents wait behind the record.
	trafficLockTimeout = 250 * time.Millisecond
)

type trafficRow struct {
	Node      string  `json:"node"`
	Direction string  `json:"direction"`
	Bytes     int     `json:"bytes"`
	At        float64 `json:"at"`
}

// Record adds a row to nodes.json and keeps the last 200. A damaged file is left
// as it is and logged once; that is no fault of the disk, so it is no error.
func (f *Folder) Record(node, direction string, size int, at time.Time) error {
	row, err := json.Marshal(trafficRow{node, direction, size, float64(at.UnixMilli()) / 1000})
	if err == nil {
		err = f.record(row)
	}
	if err != nil {
		return fmt.Errorf("cannot record in %s: %w", f.path(trafficName), err)
	}
	return nil
}

func (f *Folder) record(row json.RawMessage) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.acquire(); err != nil {
		return err
	}
	// People's own scripts use this file, and can take its lock while a gateway runs.
	path := f.path(trafficName)
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	ctx, cancel := context.WithTimeout(context.Background(), trafficLockTimeout)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, trafficLockTimeout/25); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()

	content, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		content = []byte("[]")
	} else if err != nil && !errors.Is(err, errTooLarge) {
		return err
	}
	rows, isList := parseList(content)
	if !isList {
		if !f.damageLogged {
			f.log.Warn("nodes.json is not a readable JSON list, so it is left as it is; delete it to resume recording", "path", path)
		}
		f.damageLogged = true
		return nil
	}
	f.damageLogged = false
	rows = append(rows, row)
	// The folder is not synced: a power cut may cost the last row, never the file.
	return f.replace(path, formatList(rows[max(0, len(rows)-trafficRows):]))
}

func parseList(content []byte) (items []json.RawMessage, ok bool) {
	ok = utf8.Valid(content) && json.Unmarshal(content, &items) == nil && items != nil
	return items, ok
}

// formatList writes an item a line, each byte for byte as it was.
func formatList(items []json.RawMessage) []byte {
	var list bytes.Buffer
	separator := "[\n"
	for _, item := range items {
		list.WriteString(separator)
		list.Write(item)
		separator = ",\n"
	}
	list.WriteString("\n]\n")
	return list.Bytes()
}
