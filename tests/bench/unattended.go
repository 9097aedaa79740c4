package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/rpc"
)

const (
	crowdNodes      = 3000
	strangerPackets = 100_000
	crowdLimitMiB   = 30
	strangerLog     = 4 << 10
	// idleTime spans each of the gateway's periodic checks of its radio.
	idleTime = 61 * time.Second
)

// strangers sends every packet under a new node number, which is the most that a table can be made to grow.
func (b *bench) strangers(ctx context.Context) error {
	return b.converse(ctx, crowdNodes, 1, func(c *conversation) error {
		before, err := usageOf(c.pid)
		if err != nil {
			return err
		}
		logged := c.log.Load()
		for sent := 1; sent <= strangerPackets; sent++ {
			if err := c.tap.inject(strangerPacket(sent, c.self)); err != nil {
				return err
			}
			// Waiting for the gateway's own count shows that it took them all.
			if sent%2000 == 0 {
				if err := c.awaitStrangers(ctx, sent/4); err != nil {
					return err
				}
			}
		}
		after, usageErr := usageOf(c.pid)
		peak, peakErr := peakMiB(c.pid)
		logged = c.log.Load() - logged
		b.judge(fmt.Sprintf("peak resident memory, %d nodes, %d strangers' packets", crowdNodes, strangerPackets),
			fmt.Sprintf("%.1f MiB", peak), "", fmt.Sprintf("under %d MiB", crowdLimitMiB), peak < crowdLimitMiB)
		b.judge("written to disk for those", fmt.Sprint(after.written-before.written, " B"), "", "nothing", after.written == before.written)
		b.judge("logged for those", fmt.Sprint(logged, " B"), "", "under 4 KiB", logged < strangerLog)
		b.report("processor time for each", fmt.Sprint((after.cpu-before.cpu)/strangerPackets), "")
		return errors.Join(usageErr, peakErr)
	})
}

// strangerPacket is, in turn, a direct message, channel text, a name, and a message that the radio could not decrypt.
func strangerPacket(number int, self uint32) *wire.Packet {
	packet := directMessage(0x10000000+rand.Uint32N(0xe0000000), self, fmt.Sprint("Anybody out there? ", number))
	key := packet.PublicKey
	if number%4 != 0 {
		packet.To, packet.PkiEncrypted, packet.PublicKey = wire.Broadcast, false, nil
	}
	switch number % 4 {
	case 2:
		user, _ := proto.Marshal(&wire.User{LongName: fmt.Appendf(nil, "A stranger with a long name, no. %d", number), ShortName: []byte("ASLN"), PublicKey: key})
		packet.Body = &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_NODEINFO, Payload: user}}
	case 3:
		packet.To, packet.Body = self, &wire.Packet_Encrypted{Encrypted: make([]byte, 60)}
	}
	return packet
}

func (c *conversation) awaitStrangers(ctx context.Context, count int) error {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		result, err := c.Status(ctx)
		var status struct{ Drops map[string]int }
		if err == nil {
			err = json.Unmarshal(result.JSON, &status)
		}
		if err != nil || status.Drops["not_allowed"] >= count {
			return err
		}
	}
	return fmt.Errorf("the gateway did not count %d direct messages from strangers", count)
}

// idle watches a gateway on each family of radios, among a crowd that chatters and never writes to it.
func (b *bench) idle(ctx context.Context) error {
	families := []string{"meshtastic", "meshcore"}
	var pids []int
	for _, family := range families {
		radio, stop, err := b.startSim(ctx, family, meshNodes)
		if err != nil {
			return err
		}
		defer stop()
		gateway, err := b.serve(ctx, map[string]any{"url": radio.URL, "delivery": "confirmed"}, rpc.Host{})
		if err != nil {
			return err
		}
		defer gateway.Close()
		pids = append(pids, gateway.pid)
	}
	var samples [2][]usage
	for i, wait := range []time.Duration{settle, idleTime} {
		time.Sleep(wait)
		for _, pid := range pids {
			sample, err := usageOf(pid)
			if err != nil {
				return err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	for i, family := range families {
		before, after := samples[0][i], samples[1][i]
		percent := 100 * (after.cpu - before.cpu).Seconds() / idleTime.Seconds()
		b.judge("idle for a minute, "+family+": share of a core", fmt.Sprintf("%.3f %%", percent), "", "under 0.1 %", percent < 0.1)
		b.judge("idle for a minute, "+family+": written to disk", fmt.Sprint(after.written-before.written, " B"), "", "nothing", after.written == before.written)
	}
	return nil
}
