package recording

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"radio-dm-gateway/radio"
)

const (
	maxSettings = 64
	// maxWaiting is how many lines wait for a command that has stalled, and lease for how long.
	maxWaiting = 20_000
	lease      = time.Minute
	// maxBatch keeps a batch within one message of the control socket.
	maxBatch = 500
)

// frameKind says whether a frame is needed by a recording that starts later.
type frameKind int

const (
	heard frameKind = iota
	setting
	firstSetting
)

// Recorder is a gateway's end of any number of recordings. The zero Recorder is ready for Tap.
type Recorder struct {
	mu    sync.Mutex
	radio string
	conn  radio.Conn
	// settings is the last handshake, scrubbed and without its nodes.
	settings [][]byte
	queues   map[int]*queue
	lastID   int
}

// queue is what one recording has yet to fetch.
type queue struct {
	started time.Time
	lines   []Line
	lost    int
	expiry  *time.Timer
}

func (q *queue) add(line Line) {
	if len(q.lines) >= maxWaiting {
		q.lost++
		return
	}
	line.Millis = time.Since(q.started).Milliseconds() + 1
	q.lines = append(q.lines, line)
}

// Tap returns the driver with each of its sessions open to recording.
func (r *Recorder) Tap(driver radio.Driver) radio.Driver {
	r.radio, r.queues = strings.ToLower(driver.Name), map[int]*queue{}
	open := driver.Open
	driver.Open = func(ctx context.Context, stream io.ReadWriteCloser) (radio.Conn, error) {
		conn, err := open(radio.WithTap(radio.WithTap(ctx, r.meshtasticTap()), r.meshCoreTap), stream)
		if err == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.conn = conn
			for _, q := range r.queues {
				q.add(Line{Note: "reconnected"})
			}
		}
		return conn, err
	}
	return driver
}

// hear calls scrub only for a frame that is wanted.
func (r *Recorder) hear(kind frameKind, scrub func() []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if kind == heard && len(r.queues) == 0 {
		return
	}
	frame := scrub()
	if frame == nil {
		return
	}
	if kind == firstSetting {
		r.settings = nil
	}
	if kind != heard && len(r.settings) < maxSettings {
		r.settings = append(r.settings, frame)
	}
	for _, q := range r.queues {
		q.add(Line{Frame: hex.EncodeToString(frame)})
	}
}

// Poll asks for a recording's next lines. With no ID it starts one.
type Poll struct {
	ID int `json:"id"`
	// Last ends the recording with the first batch that is not full.
	Last bool `json:"last"`
}

// Batch answers a Poll.
type Batch struct {
	ID    int    `json:"id"`
	Lines []Line `json:"lines"`
}

// Poll never waits.
func (r *Recorder) Poll(poll Poll) (Batch, error) {
	if poll.ID == 0 {
		poll.ID = r.start()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.queues[poll.ID]
	if q == nil {
		return Batch{}, errors.New("the gateway has no radio, or this command was suspended for over a minute")
	}
	q.expiry.Reset(lease)
	size := min(len(q.lines), maxBatch)
	batch := Batch{poll.ID, q.lines[:size:size]}
	if q.lines = q.lines[size:]; q.lost > 0 {
		q.add(Line{Note: fmt.Sprintf("%d frames were lost", q.lost)})
		q.lost = 0
	}
	if poll.Last && size < maxBatch {
		delete(r.queues, poll.ID)
	}
	return batch, nil
}

// start returns 0 if there has been no session.
func (r *Recorder) start() int {
	r.mu.Lock()
	conn, frames := r.conn, slices.Clone(r.settings)
	r.mu.Unlock()
	if conn == nil {
		return 0
	}
	family := families()[r.radio]
	for _, node := range conn.Nodes() {
		if frame := family.scrub(family.describe(node)); frame != nil {
			frames = append(frames, frame)
		}
	}
	q := &queue{started: time.Now()}
	q.lines = []Line{{Format: format, Radio: r.radio, Started: q.started.UTC().Format(time.RFC3339)}}
	for _, frame := range frames {
		q.lines = append(q.lines, Line{Frame: hex.EncodeToString(frame)})
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastID++
	id := r.lastID
	r.queues[id] = q
	q.expiry = time.AfterFunc(lease, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.queues, id)
	})
	return id
}
