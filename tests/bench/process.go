package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"radio-dm-gateway/rpc"
)

const meshNodes = 250

// simRadio is the base radio, as `sim --json` announces it.
type simRadio struct {
	Event, Role, Node, URL string
}

// startSim runs a mesh with a crowd of that size until stop.
func (b *bench) startSim(ctx context.Context, family string, nodes int, flags ...string) (base simRadio, stop func(), err error) {
	sim := exec.CommandContext(ctx, b.binary, append([]string{"sim", "--json", "--radio", family, "--nodes", strconv.Itoa(nodes)}, flags...)...)
	sim.Stderr = os.Stderr
	out, err := sim.StdoutPipe()
	if err != nil {
		return base, nil, err
	}
	if err := sim.Start(); err != nil {
		return base, nil, err
	}
	stop = func() { _ = sim.Process.Kill(); _ = sim.Wait() }
	for events := json.NewDecoder(out); ; {
		var event simRadio
		if err := events.Decode(&event); err != nil {
			stop()
			return base, nil, fmt.Errorf("starting the simulator: %w", err)
		}
		if event.Role == "base" {
			base = event
		}
		if event.Event == "ready" {
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return base, stop, nil
		}
	}
}

// served is a running `serve`.
type served struct {
	*rpc.Client
	pid int
	dir string
	log *byteCount
}

type byteCount struct{ atomic.Int64 }

func (c *byteCount) Write(data []byte) (int, error) {
	c.Add(int64(len(data)))
	return len(data), nil
}

// serve launches the gateway on a new data folder and connects it.
func (b *bench) serve(ctx context.Context, settings map[string]any, host rpc.Host) (served, error) {
	dir, err := os.MkdirTemp(b.scratch, "data-")
	if err != nil {
		return served{}, err
	}
	return b.serveIn(ctx, dir, settings, host)
}

func (b *bench) serveIn(ctx context.Context, dir string, settings map[string]any, host rpc.Host) (served, error) {
	command, log := exec.CommandContext(ctx, b.binary, "serve"), new(byteCount)
	command.Env, command.Stderr = []string{}, log
	client, err := rpc.Start(command, host)
	if err != nil {
		return served{}, err
	}
	if _, err := client.Connect(ctx, rpc.Connect{DataDir: dir, Settings: settings}); err != nil {
		_ = client.Close()
		return served{}, err
	}
	return served{client, command.Process.Pid, dir, log}, nil
}

// peakMiB is a live process's peak resident memory. The figure that wait4 gives
// would not do: it starts from the parent's.
func peakMiB(pid int) (float64, error) { return statusMiB(pid, "VmHWM:") }

func statusMiB(pid int, label string) (float64, error) {
	kib, err := procNumber(fmt.Sprintf("/proc/%d/status", pid), label)
	return float64(kib) / 1024, err
}

// usage is what a process has taken so far.
type usage struct {
	cpu time.Duration
	// written is the kernel's count of the bytes that it has sent towards any disk.
	written int64
}

func usageOf(pid int) (u usage, err error) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if len(threads) == 0 {
		return u, errors.New("this kernel does not show the time that a thread has run")
	}
	for _, thread := range threads {
		nanoseconds, err := procNumber(thread, "")
		if err != nil {
			return u, err
		}
		u.cpu += time.Duration(nanoseconds)
	}
	u.written, err = procNumber(fmt.Sprintf("/proc/%d/io", pid), "\nwrite_bytes:")
	return u, err
}

func procNumber(path, label string) (number int64, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	_, rest, _ := bytes.Cut(content, []byte(label))
	_, err = fmt.Sscan(string(rest), &number)
	return number, err
}
