package medium

import (
	"container/heap"
	"sync"
	"time"
)

// clock runs events in order on one standard timer. An event sees the time for
// which it was set, so a late wake-up changes no outcome.
type clock struct {
	mu      sync.Mutex
	epoch   time.Time
	now     time.Duration
	events  eventHeap
	serial  uint64
	timer   *time.Timer
	wakeFor *Event
	closed  bool
}

// Event is a call that After has set.
type Event struct {
	at     time.Duration
	serial uint64
	run    func()
}

// Cancel keeps the event from running. A nil or past event is left alone.
func (e *Event) Cancel() {
	if e != nil {
		e.run = nil
	}
}

func (c *clock) start() {
	c.epoch = time.Now()
	c.timer = time.AfterFunc(time.Hour, func() { c.Do(func() {}) })
	c.timer.Stop()
}

// Now is the medium's time.
func (c *clock) Now() time.Time { return c.epoch.Add(c.now) }

// After calls run after delay. Events set for one instant run in the order they were set.
func (c *clock) After(delay time.Duration, run func()) *Event {
	c.serial++
	event := &Event{at: c.now + max(delay, 0), serial: c.serial, run: run}
	heap.Push(&c.events, event)
	return event
}

// Do calls f under the medium's lock, after every event that is due. A callback must not call it.
func (c *clock) Do(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		f()
		return
	}
	now := time.Since(c.epoch)
	c.runUntil(now)
	f()
	c.runUntil(now)
	if len(c.events) > 0 && c.events[0] != c.wakeFor {
		c.wakeFor = c.events[0]
		c.timer.Reset(c.wakeFor.at - time.Since(c.epoch))
	}
}

func (c *clock) runUntil(now time.Duration) {
	for len(c.events) > 0 && (c.events[0].at <= now || c.events[0].run == nil) {
		if event := heap.Pop(&c.events).(*Event); event.run != nil {
			c.now = event.at
			event.run()
		}
	}
	c.now = now
}

// Close stops the clock: no event runs after it returns. A callback must not call it.
func (c *clock) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.timer.Stop()
}

type eventHeap []*Event

func (h eventHeap) Len() int      { return len(h) }
func (h eventHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *eventHeap) Push(e any)   { *h = append(*h, e.(*Event)) }

func (h eventHeap) Less(i, j int) bool {
	return h[i].at < h[j].at || h[i].at == h[j].at && h[i].serial < h[j].serial
}

func (h *eventHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
