package sim

import (
	"context"
	"time"

	"radio-dm-gateway/internal/recording"
)

// Become makes the radio the one whose handshake and list of nodes these frames are.
func (n *Node) Become(opening [][]byte) {
	n.mesh.air.Do(func() {
		for _, frame := range opening {
			n.Firmware.Replay(frame)
		}
		n.Contact = n.Firmware.Contact()
	})
}

// Replay hands the frames to the radio's client, speed times faster than they came. It starts
// a moment after a client has connected, and stands still while there is none.
func (n *Node) Replay(ctx context.Context, frames []recording.Heard, speed float64) error {
	const leadIn, retryEvery = time.Second, 20 * time.Millisecond
	sleep := func(d time.Duration) {
		if d > 0 {
			select {
			case <-ctx.Done():
			case <-time.After(d):
			}
		}
	}
	// await returns how long done stayed false.
	await := func(done func() bool) (waited time.Duration) {
		for ok := false; ctx.Err() == nil; waited += retryEvery {
			if n.mesh.air.Do(func() { ok = done() }); ok {
				break
			}
			sleep(retryEvery)
		}
		return waited
	}
	await(n.Firmware.HasClient)
	start := time.Now().Add(leadIn)
	for _, next := range frames {
		sleep(time.Until(start.Add(time.Duration(float64(next.At) / speed))))
		start = start.Add(await(func() bool { return n.Firmware.Replay(next.Frame) }))
	}
	return ctx.Err()
}
