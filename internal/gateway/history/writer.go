package history

import (
	"encoding/json"
	"log/slog"
	"math"
	"strings"
	"sync"
	"time"
	"unicode"

	"radio-dm-gateway/adapter/event"
)

const (
	// queueLimit is how many records wait for a slow disk, and backlogBytes how much for a full one.
	queueLimit   = 8192
	backlogBytes = 256 << 10
	retryAfter   = time.Minute
	closeTimeout = time.Second
	longestError = 500
)

// Writer records one run of a gateway, from its first link on. Only Close waits for the disk.
type Writer struct {
	command    string
	log        *slog.Logger
	wake, done chan struct{}

	mu              sync.Mutex
	filter          filter
	queue           []Record
	started, closed bool

	// These belong to run.
	files   files
	backlog []byte
	warned  bool
}

// NewWriter is for the command that holds dataDir.
func NewWriter(dataDir, command string, log *slog.Logger) *Writer {
	w := &Writer{
		command: command, log: log, wake: make(chan struct{}, 1), done: make(chan struct{}),
		filter: filter{recorded: map[refusal]time.Time{}}, files: files{folder: folderIn(dataDir)},
	}
	go w.run()
	return w
}

// Watch reads the event stream, whose LinkDown lacks the cause.
func (w *Writer) Watch(e event.Event) {
	if e.Kind != event.LinkDown {
		w.add(Record{Event: e})
	}
}

// LinkDown records a lost link, or with paused one that was lent out.
func (w *Writer) LinkDown(cause error, paused bool) {
	r := Record{event.Event{At: time.Now(), Kind: event.LinkDown}, detail(cause)}
	if paused {
		r.Reason = lentOut
	}
	w.add(r)
}

func detail(err error) string {
	return strings.ToValidUTF8(err.Error()[:min(len(err.Error()), longestError)], "")
}

func (w *Writer) add(r Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.closed || len(w.queue) >= queueLimit, !w.started && r.Kind != event.LinkUp:
	case !w.started:
		w.started = true
		w.enqueue(Record{event.Event{At: r.At, Kind: GatewayStarted}, w.command})
	default:
		deferring := w.filter.link != nil
		if records := w.filter.pass(r); len(records) > 0 || !deferring && w.filter.link != nil {
			w.enqueue(records...)
		}
	}
}

func (w *Writer) enqueue(records ...Record) {
	w.queue = append(w.queue, records...)
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Close records the stop, or the error for which the gateway did not start, if that is not nil.
func (w *Writer) Close(startErr error) {
	w.mu.Lock()
	switch {
	case w.closed:
	case w.started:
		w.enqueue(Record{Event: event.Event{At: time.Now(), Kind: GatewayStopped}})
	case startErr != nil:
		w.enqueue(Record{event.Event{At: time.Now(), Kind: StartFailed}, detail(startErr)})
	}
	w.closed = true
	w.enqueue()
	w.mu.Unlock()
	select {
	case <-w.done:
	case <-time.After(closeTimeout):
	}
}

func (w *Writer) run() {
	defer close(w.done)
	const linkDelay = 10 * time.Minute
	for wait, closed := segmentAge, false; !closed; {
		select {
		case <-w.wake:
		case <-time.After(wait):
			_, _ = w.files.prune(time.Now())
			w.mu.Lock()
			w.queue = append(w.queue, w.filter.takeLink()...)
			w.mu.Unlock()
		}
		w.mu.Lock()
		records := w.queue
		if w.queue, closed, wait = nil, w.closed, segmentAge; w.filter.link != nil {
			wait = linkDelay
		}
		w.mu.Unlock()
		if w.write(records); len(w.backlog) > 0 {
			wait = retryAfter
		}
	}
}

func (w *Writer) write(records []Record) {
	for _, r := range records {
		if r.Kind == StartFailed && w.repeats(r) {
			continue
		}
		r.At, r.Until = r.At.UTC().Truncate(time.Millisecond), r.Until.UTC().Truncate(time.Second)
		if r.Signal != nil && (math.IsNaN(float64(r.Signal.SNR)) || math.IsInf(float64(r.Signal.SNR), 0)) {
			r.Signal = nil
		}
		if line, err := json.Marshal(r); err == nil && len(w.backlog)+len(line) < backlogBytes {
			w.backlog = append(append(w.backlog, line...), '\n')
		}
		if len(w.backlog) >= segmentBytes/4 && !w.warned {
			w.flush()
		}
	}
	w.flush()
}

func (w *Writer) flush() {
	if len(w.backlog) == 0 {
		return
	}
	written, err := w.files.append(time.Now(), w.backlog)
	if err != nil && !w.warned {
		w.log.Warn("the history cannot be written for now; messages are not affected", "error", err)
	}
	w.backlog, w.warned = w.backlog[written:], err != nil
}

// repeats spots a host's retry. Digits are left out, since an error may name a port that changes.
func (w *Writer) repeats(failure Record) bool {
	records, _, _ := (&Reader{folder: w.files.folder}).records(failure.At)
	if len(records) == 0 {
		return false
	}
	last, wording := records[len(records)-1], func(r Record) string { return strings.Join(strings.FieldsFunc(r.Detail, unicode.IsDigit), "") }
	return last.Kind == StartFailed && wording(last) == wording(failure) && failure.At.Sub(last.At).Abs() < segmentAge
}
