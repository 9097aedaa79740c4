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
	firstSender = 0x0be00000
	// messageGap is far less than any radio leaves between two packets.
	messageGap = 10 * time.Millisecond
)

// conversation feeds a gateway messages and times their way to the host.
type conversation struct {
	served
	radio    simRadio
	settings map[string]any
	tap      *tap
	self     uint32
	// senders is how many nodes take turns to write.
	senders uint32
	count   uint32
	arrived chan rpc.Message
}

// converse runs measure with a gateway whose radio knows so many nodes, and which allows so many more.
func (b *bench) converse(ctx context.Context, known, allowed int, measure func(*conversation) error) error {
	radio, stop, err := b.startSim(ctx, "meshtastic", known)
	if err != nil {
		return err
	}
	defer stop()
	self, err := strconv.ParseUint(strings.TrimPrefix(radio.Node, "!"), 16, 32)
	if err != nil {
		return err
	}
	c := &conversation{radio: radio, self: uint32(self), senders: uint32(allowed), arrived: make(chan rpc.Message, 1)}
	if c.tap, err = newTap(strings.TrimPrefix(radio.URL, "tcp://")); err != nil {
		return err
	}
	defer c.tap.Close()
	var ids []string
	for i := range allowed {
		ids = append(ids, fmt.Sprintf("!%08x", firstSender+i))
	}
	c.settings = map[string]any{
		"url": "tcp://" + c.tap.Addr().String(), "allowed_nodes": ids, "delivery": "confirmed", "notify_nodes": ids[0], "digest_channels": 0,
	}
	c.served, err = b.serve(ctx, c.settings, rpc.Host{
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
	return measure(c)
}

// next starts a turn, and returns how long that took from the packet's first byte.
func (c *conversation) next() (rpc.Message, time.Duration, error) {
	time.Sleep(messageGap)
	c.count++
	start := time.Now()
	if err := c.tap.inject(directMessage(firstSender+c.count%c.senders, c.self, fmt.Sprintf("What is the weather at camp %d?", c.count))); err != nil {
		return rpc.Message{}, 0, err
	}
	select {
	case message := <-c.arrived:
		return message, time.Since(start), nil
	case <-time.After(10 * time.Second):
		return rpc.Message{}, 0, fmt.Errorf("message %d was not handed over", c.count)
	}
}
