package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"radio-dm-gateway/rpc"
)

// The usual size is already a large one: ten times its allowed nodes is the limit.
const (
	usualAllowed = 100
	usualReply   = 760
	usualKept    = 50
	// keptEach is how many answers the gateway keeps for one node.
	keptEach = 10
	restarts = 7
)

// scale takes each figure at the usual size and at ten times it. None may grow faster than the job.
func (b *bench) scale(ctx context.Context) error {
	var timings [2]map[string][]time.Duration
	var peaks [2]float64
	for i, times := range []int{1, 10} {
		timings[i] = map[string][]time.Duration{}
		err := b.converse(ctx, times*meshNodes, times*usualAllowed, func(c *conversation) (err error) {
			if err := c.keepAnswers(ctx, times, timings[i]); err != nil {
				return err
			}
			if peaks[i], err = peakMiB(c.pid); err != nil {
				return err
			}
			timings[i]["launch to connected"], err = b.restart(ctx, c)
			return err
		})
		if err != nil {
			return err
		}
	}
	b.report(fmt.Sprintf("ten times %d nodes known, %d allowed, %d answers of %d B kept:", meshNodes, usualAllowed, usualKept, usualReply), "", "")
	for _, measure := range []string{"launch to connected", "packet to handle_message", "send, call to result", "status"} {
		usual, large := percentile(timings[0][measure], 50), percentile(timings[1][measure], 50)
		b.judge("  "+measure+", median", ms(large), fmt.Sprintf("usual size %s (%.1fx)", ms(usual), float64(large)/float64(usual)), "at most 10x", large <= 10*usual)
	}
	b.report("  peak resident memory", fmt.Sprintf("%.1f MiB", peaks[1]), fmt.Sprintf("usual size %.1f MiB", peaks[0]))
	return nil
}

// keepAnswers answers nodes that never acknowledge, and times the last exchanges, when the most is kept.
func (c *conversation) keepAnswers(ctx context.Context, times int, timings map[string][]time.Duration) error {
	const sentence = "Follow the **blue** marks for 2.5 km. "
	text := strings.Repeat(sentence, times*usualReply/len(sentence))
	c.senders = uint32(times * usualKept / keptEach)
	for left := times * usualKept; left > 0; left-- {
		message, handOver, err := c.next()
		if err != nil {
			return err
		}
		start := time.Now()
		if result, err := c.Send(ctx, rpc.Send{Node: message.Node, Turn: message.Turn, Text: text}); err != nil || !result.Queued {
			return fmt.Errorf("a reply got %+v: %w", result, err)
		}
		send := time.Since(start)
		if err := c.EndTurn(ctx, rpc.EndTurn{Node: message.Node, Turn: message.Turn}); err != nil {
			return err
		}
		if left > usualKept/2 {
			continue
		}
		start = time.Now()
		if _, err := c.Status(ctx); err != nil {
			return err
		}
		for measure, took := range map[string]time.Duration{"packet to handle_message": handOver, "send, call to result": send, "status": time.Since(start)} {
			timings[measure] = append(timings[measure], took)
		}
	}
	return nil
}

// restart times launches on the folder that a conversation has left.
func (b *bench) restart(ctx context.Context, c *conversation) (times []time.Duration, err error) {
	c.settings["url"] = c.radio.URL
	for last := c.gateway; ; {
		if err := last.Close(); err != nil || len(times) == restarts {
			return times, err
		}
		start := time.Now()
		if last, err = b.serveIn(ctx, c.dir, c.settings, rpc.Host{}); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
	}
}
