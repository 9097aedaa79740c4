package adapter

import (
	"errors"
	"time"
)

const (
	// diskPatience is how long one call may take before the disk counts as failed.
	diskPatience = 3 * time.Second
	// diskRetry spaces the tries at what could not be saved.
	diskRetry = time.Minute
	// diskBacklog bounds the traffic rows that wait for a stuck disk.
	diskBacklog = 200
)

var errSlowDisk = errors.New("the disk does not answer")

// disk runs the store's calls one at a time, in order, away from the state.
type disk struct {
	store Store
	jobs  []*diskJob
	// working says that a goroutine is taking the jobs, and running is the one in its hands.
	working bool
	running *diskJob
	// stuck says that the running job has taken too long, and nobody waits any more.
	stuck bool
	// failed holds each document whose last save failed.
	failed map[string]*diskJob
	retry  alarm
}

type diskJob struct {
	// name is a document's; a job without one is not tried again.
	name string
	// prepare runs inside the state, just before the call that it returns.
	prepare func() (call func() error)
	started time.Time
	err     error
	// waiters run inside the state, unless the gateway has closed; finally runs even then.
	waiters []func(error)
	finally []func()
}

// always runs done once the job has ended or been given up on.
func (j *diskJob) always(done func()) { j.finally = append(j.finally, done) }

func (d *disk) fault() error {
	if d.stuck {
		return errSlowDisk
	}
	for _, job := range d.failed {
		return job.err
	}
	return nil
}

// waiting returns the save of that document that has not begun, or nil.
func (d *disk) waiting(name string) *diskJob {
	for _, job := range d.jobs {
		if name != "" && job.name == name {
			return job
		}
	}
	return nil
}

// save writes a document as it stands when its turn comes, so saves that pile up cost one write.
func (g *Gateway) save(name string, snapshot func() any, then func(error)) *diskJob {
	return g.submit(name, then, func() func() error {
		document := snapshot()
		return func() error { return g.disk.store.Save(name, formatVersion, document) }
	})
}

func (g *Gateway) recordRow(p *peer, direction string, bytes int) {
	if at := time.Now(); len(g.disk.jobs) < diskBacklog+2*len(g.peers) {
		g.submit("", nil, func() func() error {
			return func() error { return g.disk.store.Record(string(p.id), direction, bytes, at) }
		})
	}
}

func (g *Gateway) submit(name string, then func(error), prepare func() func() error) *diskJob {
	d := &g.disk
	job := d.waiting(name)
	if job == nil {
		job = &diskJob{name: name, prepare: prepare}
		d.jobs = append(d.jobs, job)
	}
	if then != nil {
		job.waiters = append(job.waiters, then)
	}
	if d.stuck {
		go g.giveUpIfStuck()
	}
	if !d.working {
		d.working = true
		go g.work()
	}
	return job
}

// giveUpIfStuck lets everyone go on without the disk. One that is only slow is waited for.
func (g *Gateway) giveUpIfStuck() {
	d := &g.disk
	g.mu.Lock()
	defer g.mu.Unlock()
	if d.running == nil || time.Since(d.running.started) < diskPatience {
		return
	}
	g.changeDisk(func() { d.stuck = true })
	for _, job := range append([]*diskJob{d.running}, d.jobs...) {
		g.release(job, errSlowDisk)
	}
	if !g.closed {
		g.schedule()
	}
}

// flush returns a channel that is closed once the jobs so far have ended or been given up on.
func (g *Gateway) flush() <-chan struct{} {
	flushed := make(chan struct{})
	g.submit("", nil, func() func() error { return func() error { return nil } }).always(func() { close(flushed) })
	return flushed
}

// work outlives Close if the disk is stuck.
func (g *Gateway) work() {
	d := &g.disk
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(d.jobs) > 0 {
		job := d.jobs[0]
		d.jobs, d.running, job.started = d.jobs[1:], job, time.Now()
		call := job.prepare()
		g.mu.Unlock()
		patience := time.AfterFunc(diskPatience, g.giveUpIfStuck)
		err := call()
		patience.Stop()
		g.mu.Lock()

		g.changeDisk(func() {
			d.running, d.stuck, job.err = nil, false, err
			if delete(d.failed, job.name); err != nil && job.name != "" {
				d.failed[job.name] = job
			}
		})
		g.release(job, err)
		if !g.closed {
			g.retryFailed(err == nil && job.name != "")
			g.schedule()
		}
	}
	d.working = false
}

// retryFailed tries again what could not be saved: now if the disk seems well, else in a while.
func (g *Gateway) retryFailed(now bool) {
	d := &g.disk
	again := func() {
		for name, job := range d.failed {
			g.submit(name, nil, job.prepare)
		}
	}
	switch {
	case len(d.failed) == 0:
		d.retry.stop()
	case now:
		again()
	case d.retry.timer == nil:
		g.set(&d.retry, diskRetry, again)
	}
}

func (g *Gateway) release(job *diskJob, err error) {
	waiters, finally := job.waiters, job.finally
	job.waiters, job.finally = nil, nil
	for _, waiter := range waiters {
		if !g.closed {
			waiter(err)
		}
	}
	for _, done := range finally {
		done()
	}
}

// changeDisk logs when a change makes or mends a fault.
func (g *Gateway) changeDisk(change func()) {
	before := g.disk.fault()
	change()
	if after := g.disk.fault(); before == nil && after != nil {
		g.log.Error("cannot write the data folder: pinned nodes are answered, but nobody is pinned and no approval is asked", "error", after)
	} else if before != nil && after == nil {
		g.log.Info("the data folder can be written again")
	}
}
