package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"radio-dm-gateway/rpc"
)

const (
	// Each sender's first message also pins its key, and those count too.
	senders       = 200
	messages      = 1000
	handOverLimit = 10 * time.Millisecond
	largeReplies  = 5
)

func (b *bench) traffic(ctx context.Context) error {
	return b.converse(ctx, meshNodes, senders, func(c *conversation) error {
		if err := b.handOver(ctx, c); err != nil {
			return err
		}
		return b.largeReply(ctx, c)
	})
}

func (b *bench) handOver(ctx context.Context, c *conversation) error {
	var times []time.Duration
	for range messages {
		message, took, err := c.next()
		if err != nil {
			return err
		}
		times = append(times, took)
		if err := c.EndTurn(ctx, rpc.EndTurn{Node: message.Node, Turn: message.Turn}); err != nil {
			return err
		}
	}
	p99 := percentile(times, 99)
	b.report(fmt.Sprintf("packet to handle_message, saved, p50 of %d", messages), ms(percentile(times, 50)), "")
	b.judge("packet to handle_message, saved, p99", ms(p99), "", "under 10 ms", p99 < handOverLimit)
	return b.reportPeak("peak resident memory after those", c)
}

// largeReply compares a reply with a call of the same size that is read and then ignored.
func (b *bench) largeReply(ctx context.Context, c *conversation) error {
	const paragraph = "## Route\n\nKeep **left** at the cairn, then follow the `blue` marks for 2.5 km.\n\n- water at the hut\n\n"
	text := strings.Repeat(paragraph, (rpc.MaxLine-1000)/len(strconv.Quote(paragraph)))
	var queued, read []time.Duration
	for range largeReplies {
		message, _, err := c.next()
		if err != nil {
			return err
		}
		start := time.Now()
		if err := c.Withdraw(ctx, rpc.Question{Node: message.Node, Question: text}); err != nil {
			return err
		}
		read, start = append(read, time.Since(start)), time.Now()
		result, err := c.Send(ctx, rpc.Send{Node: message.Node, Turn: message.Turn, Text: text})
		queued = append(queued, time.Since(start))
		if err != nil {
			return err
		}
		if !result.Queued || !result.Cut {
			return fmt.Errorf("a large reply got %+v", result)
		}
	}
	ours, reading := percentile(queued, 50), percentile(read, 50)
	b.judge(fmt.Sprintf("1 MiB reply, call to result, median of %d", largeReplies), ms(ours), "only read "+ms(reading), "at most twice", ours <= 2*reading)
	return b.reportPeak("peak resident memory after those", c)
}

func (b *bench) reportPeak(measure string, c *conversation) error {
	peak, err := peakMiB(c.pid)
	b.report(measure, fmt.Sprintf("%.1f MiB", peak), "")
	return err
}
