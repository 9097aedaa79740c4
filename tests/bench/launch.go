package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"radio-dm-gateway/rpc"
)

const (
	launches = 15
	// settle lets the work that follows a handshake show in the memory.
	settle = 300 * time.Millisecond
)

// pythonClient connects as the library's documentation shows, and says how many nodes it read.
const pythonClient = `
import sys
from meshtastic.tcp_interface import TCPInterface
name, port = sys.argv[1].rsplit(":", 1)
radio = TCPInterface(name, portNumber=int(port))
print(len(radio.nodesByNum), flush=True)
sys.stdin.read()
`

type launchSamples struct {
	times            []time.Duration
	peaks, anonymous []float64
}

func (s *launchSamples) add(start time.Time, pid int) error {
	s.times = append(s.times, time.Since(start))
	time.Sleep(settle)
	peak, peakErr := peakMiB(pid)
	anonymous, anonymousErr := statusMiB(pid, "RssAnon:")
	s.peaks, s.anonymous = append(s.peaks, peak), append(s.anonymous, anonymous)
	return errors.Join(peakErr, anonymousErr)
}

// launch has the two take turns, so that a busy machine slows both.
func (b *bench) launch(ctx context.Context) error {
	radio, stop, err := b.startSim(ctx, "meshtastic", meshNodes)
	if err != nil {
		return err
	}
	defer stop()
	var ours, python launchSamples
	for range launches {
		if err := errors.Join(b.launchOurs(ctx, radio, &ours), b.launchPython(ctx, radio, &python)); err != nil {
			return err
		}
	}
	ourTime, pythonTime := percentile(ours.times, 50), percentile(python.times, 50)
	b.judge(fmt.Sprintf("launch to connected, %d nodes, median of %d", meshNodes, launches), ms(ourTime),
		fmt.Sprintf("Python %s (%.1fx)", ms(pythonTime), float64(pythonTime)/float64(ourTime)), "a tenth", ourTime*10 <= pythonTime)
	b.judgeMemory("anonymous memory, median", ours.anonymous, python.anonymous, 5, "a fifth")
	b.judgeMemory("peak resident memory, median", ours.peaks, python.peaks, 2, "half")
	return nil
}

func (b *bench) judgeMemory(measure string, ours, python []float64, factor float64, target string) {
	our, their := percentile(ours, 50), percentile(python, 50)
	b.judge(measure, fmt.Sprintf("%.1f MiB", our), fmt.Sprintf("Python %.1f MiB (%.1fx)", their, their/our), target, our*factor <= their)
}

func (b *bench) launchOurs(ctx context.Context, radio simRadio, samples *launchSamples) error {
	start := time.Now()
	gateway, err := b.serve(ctx, map[string]any{"url": radio.URL, "allowed_nodes": "!aabbccdd"}, rpc.Host{})
	if err != nil {
		return err
	}
	return errors.Join(samples.add(start, gateway.pid), gateway.Close())
}

func (b *bench) launchPython(ctx context.Context, radio simRadio, samples *launchSamples) error {
	python := exec.CommandContext(ctx, b.python, "-c", pythonClient, strings.TrimPrefix(radio.URL, "tcp://"))
	python.Stderr = os.Stderr
	_, inErr := python.StdinPipe()
	out, outErr := python.StdoutPipe()
	start := time.Now()
	if err := errors.Join(inErr, outErr, python.Start()); err != nil {
		return err
	}
	defer func() { _ = python.Process.Kill(); _ = python.Wait() }()
	var nodes int
	if _, err := fmt.Fscan(out, &nodes); err != nil {
		return fmt.Errorf("the Python library did not connect: %w", err)
	}
	if nodes < meshNodes {
		return fmt.Errorf("the Python library read only %d nodes", nodes)
	}
	return samples.add(start, python.Process.Pid)
}
