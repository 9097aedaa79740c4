package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"

	"radio-dm-gateway/rpc"
)

const meshNodes = 250

// simRadio is the base radio, as `sim --json` announces it.
type simRadio struct {
	Event, Role, Node, URL string
}

func (b *bench) startSim(ctx context.Context) (stop func(), err error) {
	sim := exec.CommandContext(ctx, b.binary, "sim", "--json", "--nodes", strconv.Itoa(meshNodes))
	sim.Stderr = os.Stderr
	out, err := sim.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := sim.Start(); err != nil {
		return nil, err
	}
	stop = func() { _ = sim.Process.Kill(); _ = sim.Wait() }
	for events := json.NewDecoder(out); ; {
		var event simRadio
		if err := events.Decode(&event); err != nil {
			stop()
			return nil, fmt.Errorf("starting the simulator: %w", err)
		}
		if event.Role == "base" {
			b.radio = event
		}
		if event.Event == "ready" {
			go func() { _, _ = io.Copy(io.Discard, out) }()
			return stop, nil
		}
	}
}

type gateway struct {
	*rpc.Client
	pid int
}

// serve launches the gateway on a new data folder and connects it.
func (b *bench) serve(ctx context.Context, settings map[string]any, host rpc.Host) (gateway, error) {
	dir, err := os.MkdirTemp(b.scratch, "data-")
	if err != nil {
		return gateway{}, err
	}
	command := exec.CommandContext(ctx, b.binary, "serve")
	command.Env, command.Stderr = []string{}, io.Discard
	client, err := rpc.Start(command, host)
	if err != nil {
		return gateway{}, err
	}
	if _, err := client.Connect(ctx, rpc.Connect{DataDir: dir, Settings: settings}); err != nil {
		_ = client.Close()
		return gateway{}, err
	}
	return gateway{client, command.Process.Pid}, nil
}

// peakMiB is a live process's peak resident memory. The figure that wait4 gives
// would not do: it starts from the parent's.
func peakMiB(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kib float64
	_, err = fmt.Sscan(string(rest), &kib)
	return kib / 1024, err
}
