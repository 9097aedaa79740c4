package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/radio"
)

// longestExchange allows for an answer that was kept for a day, after a long turn.
const longestExchange = 48 * time.Hour

// Reader needs no lock on the folder. It decodes each line once, however often it is asked.
type Reader struct {
	folder string

	mu      sync.Mutex
	decoded map[string]*decoded
}

// decoded is a segment up to an offset.
type decoded struct {
	records []Record
	offset  int64
	damaged int
	err     error
}

// NewReader reads the history in a data folder.
func NewReader(dataDir string) *Reader { return &Reader{folder: folderIn(dataDir)} }

// Query narrows a report.
type Query struct {
	Since time.Time
	// Node is nil for all.
	Node func(radio.NodeID) bool
	// Running says that a gateway serves the folder now.
	Running bool
}

// Report is the history since a time. Its lists are oldest first.
type Report struct {
	Since     time.Time   `json:"since"`
	Exchanges []*Exchange `json:"exchanges"`
	// Changes are those of the link and the gateway.
	Changes []Change `json:"changes"`
	// Absent says why no gateway is running, if none is.
	Absent  *radio.Finding `json:"absent,omitempty"`
	Figures Figures        `json:"figures"`
	// Damaged counts the lines that could not be read.
	Damaged int `json:"damaged_lines,omitempty"`
}

// Read tells of every exchange in which something happened since then, from its start.
func (r *Reader) Read(query Query) (Report, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now, from := time.Now(), query.Since
	records, damaged, err := r.records(from)
	for i := range records {
		// An exchange's id is the time of its start.
		if start := time.UnixMilli(int64(records[i].Exchange)); start.Before(from) && !records[i].At.Before(query.Since) && query.Since.Sub(start) < longestExchange {
			from = start
		}
	}
	if err == nil && len(records) > 0 && from.Before(records[0].At) {
		records, damaged, err = r.records(from)
	}
	report := Report{Since: query.Since, Changes: []Change{}, Damaged: damaged}
	report.Exchanges = slices.DeleteFunc(exchanges(records, now, query.Running), func(x *Exchange) bool {
		return x.Events[len(x.Events)-1].At.Before(query.Since) || query.Node != nil && !query.Node(x.Node)
	})
	report.Figures = figuresOf(report.Exchanges)
	var last Record
	for _, record := range records {
		if slices.Contains(changeKinds, record.Kind) && !record.At.Before(query.Since) {
			report.Changes = append(report.Changes, changeOf(record, last, now))
		}
		last = record
	}
	if !query.Running {
		report.Absent = new(absence(last, now))
	}
	return report, err
}

// records has all since then, and always the newest segment's.
func (r *Reader) records(since time.Time) (records []Record, damaged int, err error) {
	all, err := segments(r.folder)
	kept := map[string]*decoded{}
	var wanted []*decoded
	var decoding sync.WaitGroup
	for i, s := range all {
		// The day before stays decoded, for the exchanges that began in it.
		if d := r.decoded[s.path]; d != nil && since.Sub(s.end) < longestExchange {
			kept[s.path] = d
		}
		switch {
		case s.end.Before(since) && i < len(all)-1:
		case s.version != version:
			err = fmt.Errorf("%s was written by a later release: update this one to read it", s.path)
		default:
			d := cmp.Or(kept[s.path], &decoded{})
			kept[s.path], wanted = d, append(wanted, d)
			decoding.Go(func() { d.err = d.catchUp(s.path) })
		}
	}
	decoding.Wait()
	r.decoded = kept
	var lists [][]Record
	for _, d := range wanted {
		lists, damaged, err = append(lists, d.records), damaged+d.damaged, cmp.Or(err, d.err)
	}
	if err != nil {
		err = fmt.Errorf("cannot read all of the history: %w", err)
	}
	return slices.Concat(lists...), damaged, err
}

// catchUp leaves a last line with no end, which may still be being written.
func (d *decoded) catchUp(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // It has just been pruned.
	} else if err != nil {
		return err
	}
	defer file.Close()
	// No writer makes a longer one.
	content, err := io.ReadAll(io.NewSectionReader(file, d.offset, segmentBytes+backlogBytes-d.offset))
	content = content[:bytes.LastIndexByte(content, '\n')+1]
	d.offset += int64(len(content))
	d.records = slices.Grow(d.records, min(bytes.Count(content, []byte("\n")), segmentBytes/64))
	for line := range bytes.Lines(content) {
		var record Record
		if json.Unmarshal(line, &record) == nil && record.Kind != "" {
			d.records = append(d.records, record)
		} else if len(line) > 1 {
			d.damaged++
		}
	}
	return err
}

// exchanges groups the records. A refusal at the door is an exchange by itself.
func exchanges(records []Record, now time.Time, running bool) []*Exchange {
	type key struct {
		id   event.Exchange
		node radio.NodeID
	}
	all, byKey, run := []*Exchange{}, map[key]*Exchange{}, 0
	for _, r := range records {
		if r.Kind == GatewayStarted || r.Kind == GatewayStopped {
			run++
		}
		if r.Exchange == 0 && r.Kind != event.Dropped {
			continue
		}
		x := byKey[key{r.Exchange, r.Node}]
		if x == nil || r.Exchange == 0 {
			x = &Exchange{ID: r.Exchange, Node: r.Node, At: r.At}
			all, byKey[key{r.Exchange, r.Node}] = append(all, x), x
		}
		x.Events, x.run = append(x.Events, r.Event), run
	}
	for _, x := range all {
		x.judge(now, running && x.run == run)
	}
	return all
}
