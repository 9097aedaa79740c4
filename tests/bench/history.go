package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

const (
	historyNodes = 8
	pageLimit    = 300 * time.Millisecond
)

// history times the readers, and a start, with a history that is at both of its limits.
func (b *bench) history(ctx context.Context) error {
	return b.converse(ctx, meshNodes, historyNodes, func(c *conversation) error {
		exchanges, err := fillHistory(c.dir)
		if err != nil {
			return err
		}
		b.report(fmt.Sprintf("a history of %d MiB and 30 days, %d exchanges; median (slowest):", history.MaxBytes>>20, exchanges), "", "")
		for _, arguments := range []string{"history", "history --json", "history --since 7d", "history --since all", "status"} {
			var wall, cpu timing
			for range calls / 5 {
				command := exec.CommandContext(ctx, b.binary, append(strings.Fields(arguments), "--data-dir", c.dir)...)
				command.Env = []string{"HERMES_HOME=" + c.dir}
				start := time.Now()
				printed, err := command.Output()
				if err != nil || !strings.Contains(string(printed), "delivered") {
					return errors.Join(err, fmt.Errorf("%s printed %.200s", arguments, printed))
				}
				wall.samples = append(wall.samples, time.Since(start))
				cpu.samples = append(cpu.samples, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
			}
			if beside := "processor " + cpu.String(); strings.Contains(arguments, "--since") {
				b.report("  "+arguments, wall.String(), beside)
			} else {
				b.judge("  "+arguments, wall.String(), beside, fmt.Sprint("under ", commandLimit), percentile(wall.samples, 50) < commandLimit)
			}
		}
		var all timings
		err = errors.Join(b.page(ctx, c, &all), all.repeat("radio_history", 0, calls/5, func() error {
			result, err := c.CallTool(ctx, rpc.ToolCall{Name: "radio_history"})
			if result.IsError {
				return errors.New(result.Text)
			}
			return err
		}))
		launches, launchErr := b.restart(ctx, c)
		all.add("launch to connected", 0, launches...)
		for _, t := range all {
			if t.name == "page, opened to drawn" {
				b.judge("  "+t.name, t.String(), "", fmt.Sprint("under ", pageLimit), percentile(t.samples, 50) < pageLimit)
			} else if len(t.samples) > 0 {
				b.report("  "+t.name, t.String(), "")
			}
		}
		return errors.Join(err, launchErr)
	})
}

// fillHistory writes segments of the real size, with exchanges evenly spread, in place of the gateway's own.
func fillHistory(dataDir string) (exchanges int, _ error) {
	const segmentBytes = 128 << 10
	folder, end := filepath.Join(dataDir, "history"), time.Now().Add(-time.Minute)
	if err := errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o700)); err != nil {
		return 0, err
	}
	exchanges = history.MaxBytes / len(exchangeLines(end, 0))
	var content []byte
	var start time.Time
	for i := range exchanges {
		at := end.Add(-history.MaxAge / time.Duration(exchanges) * time.Duration(exchanges-i))
		if len(content) == 0 {
			start = at
		}
		if content = append(content, exchangeLines(at, i)...); len(content) >= segmentBytes || i == exchanges-1 {
			if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%08d-%d.v1.jsonl", i, start.Unix())), content, 0o600); err != nil {
				return 0, err
			}
			content = nil
		}
	}
	return exchanges, nil
}

// exchangeLines is an answer of two parts, one of which needs a second try.
func exchangeLines(at time.Time, number int) (lines []byte) {
	sent := func(part, try int) event.Event {
		return event.Event{Kind: event.Sent, Class: event.Reply, Part: part, Try: try, Bytes: 190, Air: 1700 * time.Millisecond}
	}
	for i, e := range []event.Event{
		{Kind: event.Heard, Signal: &radio.Signal{SNR: float32(number%20 - 10), RSSI: -100, Relays: 1}}, {Kind: event.Accepted, Bytes: 30}, {Kind: event.Started},
		{Kind: event.Queued, Class: event.Reply, Bytes: 370}, {Kind: event.Finished},
		sent(1, 1), {Kind: event.Acked, Class: event.Reply, Part: 1}, sent(2, 1), sent(2, 2), {Kind: event.Acked, Class: event.Reply, Part: 2},
		{Kind: event.Delivered, Class: event.Reply},
	} {
		e.At, e.Exchange = at.Add(time.Duration(i)*4*time.Second).UTC().Truncate(time.Millisecond), event.Exchange(at.UnixMilli())
		if e.Node = radio.NodeID(fmt.Sprintf("!%08x", firstSender+number%historyNodes)); e.Class != "" {
			e.Parts = 2
		}
		line, _ := json.Marshal(e)
		lines = append(append(lines, line...), '\n')
	}
	return lines
}
