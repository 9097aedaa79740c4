package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	calls    = 50
)

// timing is one measure at one size. Where limit is not zero, no sample may pass it.
type timing struct {
	name    string
	limit   time.Duration
	samples []time.Duration
}

type timings []*timing

func (all *timings) add(name string, limit time.Duration, samples ...time.Duration) {
	at := slices.IndexFunc(*all, func(t *timing) bool { return t.name == name })
	if at < 0 {
		at, *all = len(*all), append(*all, &timing{name: name, limit: limit})
	}
	(*all)[at].samples = append((*all)[at].samples, samples...)
}

func (all *timings) repeat(name string, limit time.Duration, times int, run func() error) error {
	for range times {
		start := time.Now()
		if err := run(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		all.add(name, limit, time.Since(start))
	}
	return nil
}

// scale times each interface at the usual size and at ten times it. None may grow faster than the job.
func (b *bench) scale(ctx context.Context) error {
	var sizes [2]timings
	var peaks [2]float64
	for i, times := range []int{1, 10} {
		all := &sizes[i]
		err := b.converse(ctx, times*meshNodes, times*usualAllowed, func(c *conversation) (err error) {
			if err := errors.Join(c.keepAnswers(ctx, times, all), c.overhear(ctx)); err != nil {
				return err
			}
			if err := errors.Join(b.commands(ctx, c, all), b.tools(ctx, c, all), b.page(ctx, c, all)); err != nil {
				return err
			}
			if peaks[i], err = peakMiB(c.pid); err != nil {
				return err
			}
			launches, err := b.restart(ctx, c)
			all.add("launch to connected", 0, launches...)
			return err
		})
		if err != nil {
			return err
		}
	}
	b.report(fmt.Sprintf("ten times %d nodes known, %d allowed, %d answers of %d B kept; median (slowest):", meshNodes, usualAllowed, usualKept, usualReply), "", "")
	for i, large := range sizes[1] {
		usual, target := sizes[0][i], "at most 10x"
		growth := float64(percentile(large.samples, 50)) / float64(percentile(usual.samples, 50))
		met := growth <= 10
		if large.limit > 0 {
			target, met = fmt.Sprintf("%s, each under %v", target, large.limit), met && slices.Max(slices.Concat(usual.samples, large.samples)) < large.limit
		}
		b.judge("  "+large.name, large.String(), fmt.Sprintf("usual size %s, %.1fx", usual, growth), target, met)
	}
	b.report("  peak resident memory", fmt.Sprintf("%.1f MiB", peaks[1]), fmt.Sprintf("usual size %.1f MiB", peaks[0]))
	return nil
}

func (t *timing) String() string {
	return fmt.Sprintf("%s (%s)", ms(percentile(t.samples, 50)), ms(slices.Max(t.samples)))
}

// keepAnswers answers nodes that never acknowledge, and times the last exchanges, when the most is kept.
func (c *conversation) keepAnswers(ctx context.Context, times int, all *timings) error {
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
		if left <= usualKept/2 {
			all.add("packet to handle_message", 0, handOver)
			all.add("send, call to result", 0, time.Since(start))
		}
		if err := c.EndTurn(ctx, rpc.EndTurn{Node: message.Node, Turn: message.Turn}); err != nil {
			return err
		}
	}
	return all.repeat("status", 0, calls, func() error {
		_, err := c.Status(ctx)
		return err
	})
}

// overhear fills the lists of packets, channel texts and strangers.
func (c *conversation) overhear(ctx context.Context) error {
	const packets = 1000
	for sent := 1; sent <= packets; sent++ {
		if err := c.tap.inject(strangerPacket(sent, c.self)); err != nil {
			return err
		}
	}
	return c.awaitStrangers(ctx, packets/4)
}

// restart times launches on the folder that a conversation has left.
func (b *bench) restart(ctx context.Context, c *conversation) (times []time.Duration, err error) {
	c.settings["url"] = c.radio.URL
	for last := c.served; ; {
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
