package rpc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"time"
)

const (
	// spoolLimit is how much may wait before further writes are dropped.
	spoolLimit = 2 * MaxLine
	// spoolChunk is small enough for a slow reader to show progress.
	spoolChunk = 16 << 10
	// stallTimeout is how long a reader may take nothing and still be waited for.
	stallTimeout = 2 * time.Second
)

// ErrNotReading reports a write that a full Spool dropped.
var ErrNotReading = errors.New("the other end has stopped reading")

// Spool is a writer that never blocks. What its reader has yet to take waits in
// bounded memory; past the bound, whole writes are dropped.
type Spool struct {
	out    io.Writer
	broken chan struct{}

	mu      sync.Mutex
	waiting bytes.Buffer
	unsent  int // waiting, and the step being written
	err     error
	movedAt time.Time
	moved   chan struct{} // closed and replaced after each step
}

// NewSpool returns a Spool that writes to out.
func NewSpool(out io.Writer) *Spool {
	return &Spool{out: out, broken: make(chan struct{}), moved: make(chan struct{})}
}

func (s *Spool) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.err != nil:
		return 0, s.err
	case s.unsent >= spoolLimit:
		return 0, ErrNotReading
	case s.unsent == 0 && len(data) > 0:
		s.movedAt = time.Now()
		go s.drain()
	}
	s.unsent += len(data)
	return s.waiting.Write(data)
}

// Flush gives the reader a short while to take what waits.
func (s *Spool) Flush() {
	ctx, cancel := context.WithTimeout(context.Background(), stallTimeout)
	defer cancel()
	s.waitUntil(ctx, 0)
}

// makeRoom paces a writer that can afford to wait for a slow reader.
func (s *Spool) makeRoom(ctx context.Context) { s.waitUntil(ctx, spoolLimit/4) }

// waitUntil returns once at most that many bytes are unsent, or the reader has stopped.
func (s *Spool) waitUntil(ctx context.Context, unsent int) {
	for ctx.Err() == nil {
		s.mu.Lock()
		done, left, moved := s.unsent <= unsent, stallTimeout-time.Since(s.movedAt), s.moved
		s.mu.Unlock()
		if done || left <= 0 {
			return
		}
		select {
		case <-moved:
		case <-time.After(left):
		case <-ctx.Done():
		}
	}
}

// drain runs while anything is unsent.
func (s *Spool) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.unsent > 0 {
		step := bytes.Clone(s.waiting.Next(spoolChunk))
		s.mu.Unlock()
		_, err := s.out.Write(step)
		s.mu.Lock()
		s.unsent -= len(step)
		if err != nil {
			s.err, s.unsent = err, 0
			close(s.broken)
		}
		close(s.moved)
		s.moved, s.movedAt = make(chan struct{}), time.Now()
	}
	s.waiting = bytes.Buffer{}
}
