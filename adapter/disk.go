package adapter

import (
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// diskTimeout is how long one call may take before the disk counts as failed.
	diskTimeout = 3 * time.Second
	// diskRetry spaces the tries at what could not be saved.
	diskRetry = time.Minute
)

var errSlowDisk = errors.New("the disk does not answer")

// disk runs the store's calls one at a time, in order, on a goroutine of its own.
// It holds no lock while it calls a job or a waiter.
type disk struct {
	store Store
	log   *slog.Logger

	mu sync.Mutex
	// jobs are waiting, but for the first while working is set.
	jobs    []*job
	working bool
	// stuck says that the first has taken too long, and nobody waits any more.
	stuck bool
	// failed holds each document whose last save failed.
	failed map[string]*job
	retry  *time.Timer
	closed bool
}

type job struct {
	// name is a document's; a job without one is not tried again.
	name    string
	run     func() error
	err     error
	waiters []func(error)
}

func newDisk(store Store, log *slog.Logger) *disk {
	return &disk{store: store, log: log, failed: map[string]*job{}}
}

// submit runs a job, unless one of that name still waits. then gets its error, or word that the disk is stuck.
func (d *disk) submit(name string, run func() error, then func(error)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	j := d.enqueue(name, run)
	if then != nil && d.stuck {
		go then(errSlowDisk)
	} else if then != nil {
		j.waiters = append(j.waiters, then)
	}
}

func (d *disk) enqueue(name string, run func() error) *job {
	j := d.waiting(name)
	if j == nil {
		j = &job{name: name, run: run}
		d.jobs = append(d.jobs, j)
	}
	if !d.working {
		d.working = true
		go d.work()
	}
	return j
}

func (d *disk) waiting(name string) *job {
	for i, j := range slices.Backward(d.jobs) {
		if name != "" && j.name == name && i > 0 {
			return j
		}
	}
	return nil
}

// backlog is how many jobs there are, and whether that document is among them.
func (d *disk) backlog(name string) (jobs int, waits bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.jobs), d.waiting(name) != nil
}

func (d *disk) fault() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.faultLocked()
}

func (d *disk) faultLocked() error {
	for j := range maps.Values(d.failed) {
		return j.err
	}
	if d.stuck {
		return errSlowDisk
	}
	return nil
}

// work outlives close if the disk is stuck.
func (d *disk) work() {
	for more := true; more; {
		d.mu.Lock()
		j := d.jobs[0]
		d.mu.Unlock()
		timeout := time.AfterFunc(diskTimeout, func() { d.giveUp(j) })
		err := j.run()
		timeout.Stop()
		d.change(err, func() []*job {
			d.jobs, d.stuck, j.err = d.jobs[1:], false, err
			if delete(d.failed, j.name); err != nil && j.name != "" {
				d.failed[j.name] = j
			}
			d.retryFailed(err == nil && j.name != "")
			return []*job{j}
		})
		d.mu.Lock()
		more, d.working = len(d.jobs) > 0, len(d.jobs) > 0
		d.mu.Unlock()
	}
}

// giveUp lets everyone go on without the disk, if that job still has it.
func (d *disk) giveUp(j *job) {
	d.change(errSlowDisk, func() []*job {
		if len(d.jobs) == 0 || d.jobs[0] != j {
			return nil
		}
		d.stuck = true
		return d.jobs
	})
}

// change logs when it makes or mends a fault, and gives err to the waiters of the jobs that it returns.
func (d *disk) change(err error, change func() []*job) {
	d.mu.Lock()
	before := d.faultLocked()
	var waiters []func(error)
	for _, j := range change() {
		waiters, j.waiters = append(waiters, j.waiters...), nil
	}
	if after := d.faultLocked(); before == nil && after != nil {
		d.log.Error("cannot write the data folder: pinned nodes are answered, but nobody is pinned and no approval is asked", "error", after)
	} else if before != nil && after == nil {
		d.log.Info("the data folder can be written again")
	}
	d.mu.Unlock()
	for _, waiter := range waiters {
		waiter(err)
	}
}

// retryFailed tries again what could not be saved: now if the disk seems well, else in a while.
func (d *disk) retryFailed(now bool) {
	switch {
	case d.closed || len(d.failed) == 0:
	case now:
		for name, j := range d.failed {
			d.enqueue(name, j.run)
		}
	case d.retry == nil:
		d.retry = time.AfterFunc(diskRetry, func() {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.retry = nil
			d.retryFailed(true)
		})
	}
}

// close returns once the jobs so far, and those that they lead to, have ended or been given up on.
func (d *disk) close() {
	d.mu.Lock()
	if d.closed = true; d.retry != nil {
		d.retry.Stop()
	}
	d.mu.Unlock()
	flushed := make(chan error)
	for jobs := 1; jobs > 0; jobs, _ = d.backlog("") {
		if d.submit("", func() error { return nil }, func(err error) { flushed <- err }); <-flushed != nil {
			return
		}
	}
}
