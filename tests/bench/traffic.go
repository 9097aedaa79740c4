package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"radio-dm-gateway/rpc"
)

const (
	// Each sender's first message also pins its key, and those count too.
	senders     = 200
	firstSender = 0x0be00000
	messages    = 1000
	// messageGap is far less than any radio leaves between two packets.
	messageGap    = 10 * time.Millisecond
	handOverLimit = 10 * time.Millisecond
	largeReplies  = 5
)

// conversation feeds a gateway messages and times their way to the host.
type conversation struct {
	gateway
	tap     *tap
	self    uint32
	count   uint32
	arrived chan rpc.Message
}

func (b *bench) traffic(ctx context.Context) error {
	self, err := strconv.ParseUint(strings.TrimPrefix(b.radio.Node, "!"), 16, 32)
	if err != nil {
		return err
	}
	c := &conversation{self: uint32(self), arrived: make(chan rpc.Message, 1)}
	if c.tap, err = newTap(strings.TrimPrefix(b.radio.URL, "tcp://")); err != nil {
		return err
	}
	defer c.tap.Close()
	var allowed []string
	for i := range senders {
		allowed = append(allowed, fmt.Sprintf("!%08x", firstSender+i))
	}
	c.gateway, err = b.serve(ctx, map[string]any{"url": "tcp://" + c.tap.Addr().String(), "allowed_nodes": allowed, "delivery": "confirmed"}, rpc.Host{
		HandleMessage: func(_ *rpc.Client, message rpc.Message) (bool, error) {
			c.arrived <- message
			return false, nil
		},
	})
	if err != nil {
		return err
	}
	defer c.Close()
	time.Sleep(1500 * time.Millisecond) // Until then, a packet might count as the radio's backlog.
	if err := b.handOver(ctx, c); err != nil {
		return err
	}
	return b.largeReply(ctx, c)
}

// next starts a turn, and returns how long that took from the packet's first byte.
func (c *conversation) next() (rpc.Message, time.Duration, error) {
	time.Sleep(messageGap)
	c.count++
	start := time.Now()
	if err := c.tap.inject(firstSender+c.count%senders, c.self, rand.Uint32()|1, fmt.Sprintf("What is the weather at camp %d?", c.count)); err != nil {
		return rpc.Message{}, 0, err
	}
	select {
	case message := <-c.arrived:
		return message, time.Since(start), nil
	case <-time.After(10 * time.Second):
		return rpc.Message{}, 0, fmt.Errorf("message %d was not handed over", c.count)
	}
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
