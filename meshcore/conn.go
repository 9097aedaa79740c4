package meshcore

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"radio-dm-gateway/radio"
)

const (
	// answerTimeout leaves a slow board time to write its flash.
	answerTimeout = 10 * time.Second
	// pollEvery bounds what a lost push can delay a message.
	pollEvery   = 5 * time.Second
	surveyEvery = time.Minute
	// eventRoom is how many events may wait. Half of it is kept for receipts.
	eventRoom = 1024
)

var errSilent = errors.New("the radio did not answer within " + answerTimeout.String())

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

	nodes nodeList

	// The rest belongs to run.
	self   selfInfo
	table  table
	inbox  inbox
	outbox outbox
	health health
}

func newConn(stream io.ReadWriteCloser) *Conn {
	c := &Conn{
		stream:    stream,
		frames:    make(chan []byte, 64),
		jobs:      make(chan func()),
		listening: make(chan struct{}),
		events:    make(chan radio.Event, eventRoom),
	}
	c.life, c.cancel = context.WithCancelCause(context.Background())
	go c.read()
	return c
}

// Info implements radio.Conn.
func (c *Conn) Info() radio.Info { return c.info }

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

func (c *Conn) read() {
	from := bufio.NewReader(c.stream)
	for {
		frame, err := readFrame(from)
		if err != nil {
			c.end(fmt.Errorf("the link to the radio ended: %w", err))
			return
		}
		if !isWhole(frame) {
			continue
		}
		select {
		case c.frames <- frame:
		case <-c.life.Done():
			return
		}
	}
}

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

// ask writes a command and returns its answer, which has one of the given codes.
func (c *Conn) ask(command []byte, answers ...byte) ([]byte, error) {
	// Whatever has already arrived is no answer to this command.
	for range len(c.frames) {
		c.handlePush(<-c.frames)
	}
	if err := c.write(command); err != nil {
		return nil, err
	}
	return c.await(answers...)
}

func (c *Conn) write(command []byte) error {
	if c.Err() != nil {
		return c.Err()
	}
	defer c.watchdog().Stop()
	if _, err := c.stream.Write(framed(command)); err != nil {
		c.end(fmt.Errorf("writing to the radio: %w", err))
		return c.Err()
	}
	return nil
}

// watchdog ends the session unless it is stopped in time: after a missed
// answer, no later one can be matched to its command.
func (c *Conn) watchdog() *time.Timer {
	return time.AfterFunc(answerTimeout, func() { c.end(errSilent) })
}

func (c *Conn) await(answers ...byte) ([]byte, error) {
	defer c.watchdog().Stop()
	for {
		select {
		case frame := <-c.frames:
			switch code := frame[0]; {
			case code < pushAdvert && slices.Contains(answers, min(code, ansUnknown)):
				return frame, nil
			case code == ansError:
				return nil, refusal(frame[1])
			case code == ansDisabled:
				return nil, errUnsupported
			}
			c.handlePush(frame)
		case <-c.life.Done():
			return nil, c.Err()
		}
	}
}

// handlePush issues no command, since one may be in flight. It ignores unknown
// pushes, and answers that nobody waits for.
func (c *Conn) handlePush(frame []byte) {
	switch frame[0] {
	case pushWaiting:
		c.inbox.waiting = true
	case pushDelivered:
		c.acknowledged(le.Uint32(frame[1:]))
	case pushPacketHeard:
		// The radio reports only its last eight codes, and that push can be lost.
		if code, found := parseHeardAck(frame); found {
			c.acknowledged(code)
		}
	case pushAdvert:
		c.table.stale = true
		c.heardAdvert(radio.Key(frame[1:]))
	case pushStranger:
		stranger := parseContact(frame)
		c.nodes.addStranger(stranger)
		c.heardAdvert(stranger.key)
	case pushPath:
		c.table.stale = true
		c.heard(radio.Key(frame[1:]), radio.Heard{To: c.info.Self, Kind: "path", Signal: noSignal})
	case pushEvicted:
		c.table.stale = true
		c.table.remove(radio.Key(frame[1:]))
	}
}

var noSignal = radio.Signal{Relays: radio.UnknownRelays}

func (c *Conn) heardAdvert(from radio.Key) {
	c.heard(from, radio.Heard{Kind: "advert", Signal: noSignal, Announced: from})
}

func (c *Conn) heard(from radio.Key, packet radio.Heard) {
	packet.From = idOf(from)
	c.nodes.heard(from, packet.Signal)
	if c.hasRoom() {
		c.emit(packet)
	}
}

func (c *Conn) hasRoom() bool { return len(c.events) < eventRoom/2 }

// emit never waits. Only a receipt can find the queue full, since all else asks hasRoom first.
func (c *Conn) emit(event radio.Event) {
	c.emitting.Lock()
	defer c.emitting.Unlock()
	if !c.finished && len(c.events) < eventRoom {
		c.events <- event
	}
}

func (c *Conn) finish() {
	c.emitting.Lock()
	defer c.emitting.Unlock()
	c.finished = true
	close(c.events)
}
