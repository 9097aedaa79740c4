package meshcore

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"radio-dm-gateway/radio"
)

const (
	// pollEvery bounds what a lost push can delay a message.
	pollEvery   = 5 * time.Second
	surveyEvery = time.Minute
	// eventRoom is how many events may wait. Half of it is kept for receipts.
	eventRoom = 1024
)

// Conn is a session with a companion radio. Answers carry no request id, so one
// goroutine, run, issues every command and reads every frame.
type Conn struct {
	stream io.ReadWriteCloser
	// life ends with the session, and its cause says why.
	life   context.Context
	cancel context.CancelCauseFunc
	ending sync.Once
	frames chan []byte
	jobs   chan func()
	info   radio.Info

	// listening is closed by the first call of Events.
	listening chan struct{}
	listen    sync.Once
	emitting  sync.Mutex
	events    chan radio.Event
	finished  bool

	nodes    nodeList
	findings atomic.Pointer[[]radio.Finding]
	// damage counts the signs that bytes were lost, after which a frame may be a stranger's packet.
	damage atomic.Uint64

	// The rest belongs to run.
	device deviceInfo
	self   selfInfo
	table  table
	inbox  inbox
	outbox outbox
	health health
}

func newConn(stream io.ReadWriteCloser, tap func([]byte)) *Conn {
	c := &Conn{
		stream:    stream,
		frames:    make(chan []byte, 64),
		jobs:      make(chan func()),
		listening: make(chan struct{}),
		events:    make(chan radio.Event, eventRoom),
	}
	c.life, c.cancel = context.WithCancelCause(context.Background())
	go c.read(tap)
	return c
}

// Info implements radio.Conn. Its findings are those of the last listing of contacts.
func (c *Conn) Info() radio.Info {
	info := c.info
	info.Findings = *c.findings.Load()
	return info
}

// Events implements radio.Conn. Reading the radio's inbox empties it for good,
// so a session that never asks for events leaves the inbox alone.
func (c *Conn) Events() <-chan radio.Event {
	c.listen.Do(func() { close(c.listening) })
	return c.events
}

// Err implements radio.Conn.
func (c *Conn) Err() error { return context.Cause(c.life) }

// Close implements radio.Conn.
func (c *Conn) Close() error {
	c.end(net.ErrClosed)
	return nil
}

func (c *Conn) end(cause error) {
	c.ending.Do(func() {
		c.cancel(cause)
		c.stream.Close()
	})
}

func (c *Conn) read(tap func([]byte)) {
	from := bufio.NewReader(c.stream)
	for {
		frame, err := readFrame(from, c.noteDamage)
		if err != nil {
			c.end(fmt.Errorf("the link to the radio ended: %w", err))
			return
		}
		if !isWhole(frame) {
			continue
		}
		tap(frame)
		select {
		case c.frames <- frame:
		case <-c.life.Done():
			return
		}
	}
}

func (c *Conn) noteDamage() { c.damage.Add(1) }

func (c *Conn) run() {
	defer c.finish()
	poll, survey := time.NewTicker(pollEvery), time.NewTicker(surveyEvery)
	defer poll.Stop()
	defer survey.Stop()
	always := make(chan struct{})
	close(always)
	listening := c.listening
	for c.Err() == nil {
		// One chore at a time, so that a long backlog holds up no Send.
		var pull, relist <-chan struct{}
		if c.inbox.waiting && listening == nil && c.hasRoom() {
			pull = always
		}
		if c.table.stale {
			relist = always
		}
		select {
		case frame := <-c.frames:
			c.handlePush(frame)
		case job := <-c.jobs:
			job()
		case <-pull:
			c.pullMessage()
		case <-relist:
			_ = c.refresh() // whatever relies on the table refreshes it again
		case <-listening:
			listening, c.inbox.waiting = nil, true
		case <-poll.C:
			c.inbox.waiting = true
		case <-survey.C:
			c.table.stale = true
			c.measureLoad()
		case <-c.life.Done():
		}
	}
}

// do hands a job to run. The job is finished even if ctx ends first, because
// its answer would otherwise be taken for that of the next command.
func (c *Conn) do(ctx context.Context, job func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	result := make(chan error, 1)
	select {
	case c.jobs <- func() { result <- job() }:
	case <-ctx.Done():
		return ctx.Err()
	case <-c.life.Done():
		return c.Err()
	}
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
