package contract_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/internal/sim/medium"
	simcore "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// faults are what is wrong between the gateway and the air.
type faults struct {
	unplugged bool
	// mute loses what is written, and reorders puts a proxy in the next connection.
	mute, reorders bool
	// jammed keeps the radio's queue full.
	jammed bool
	// hangsOn is a text whose write never finishes.
	hangsOn string
	// refusals answer the next Meshtastic texts in the firmware's place, where it cannot be provoked.
	refusals     []wire.Reason
	refusalDelay time.Duration
}

func (w *world) fault() faults {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.faults
}

func (w *world) setFault(change func(*faults)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.faults)
}

// cable is the stream to the base radio.
type cable struct {
	io.ReadWriteCloser
	w      *world
	once   sync.Once
	closed chan struct{}
}

func (c *cable) Write(frame []byte) (int, error) {
	fault := c.w.fault()
	if fault.mute {
		return len(frame), nil
	}
	if fault.hangsOn != "" && bytes.Contains(frame, []byte(fault.hangsOn)) {
		<-c.closed
		return 0, io.ErrClosedPipe
	}
	var request wire.ToRadio
	if len(fault.refusals) > 0 && proto.Unmarshal(frame[4:], &request) == nil && request.GetPacket().GetDecoded().GetPort() == wire.Port_PORT_TEXT {
		c.w.setFault(func(f *faults) { f.refusals = f.refusals[1:] })
		routing, err := proto.Marshal(&wire.Routing{Reason: &fault.refusals[0]})
		self := request.GetPacket().GetFrom()
		time.AfterFunc(fault.refusalDelay, func() {
			c.w.mesh.Base.Meshtastic().Inject(&wire.Packet{From: self, To: self, Body: &wire.Packet_Decoded{
				Decoded: &wire.Data{Port: wire.Port_PORT_ROUTING, Payload: routing, RequestId: request.GetPacket().GetId()},
			}})
		})
		// With no delay, the refusal is heard before the write has returned.
		time.Sleep(time.Millisecond)
		return len(frame), err
	}
	return c.ReadWriteCloser.Write(frame)
}

func (c *cable) Close() error {
	c.once.Do(func() { close(c.closed) })
	return c.ReadWriteCloser.Close()
}

// jam fills the base radio's queue and keeps it full, or lets it drain.
func (w *world) jam(on bool) {
	if w.isMeshCore() {
		w.mesh.Base.MeshCore().Configure(func(s *simcore.Settings) { s.QueueFull = on })
		return
	}
	if w.setFault(func(f *faults) { f.jammed = on }); on {
		for range 17 {
			w.queueFiller()
		}
		w.wait(0)
	}
}

func (w *world) keepQueueFull(frame sim.Frame) {
	if w.fault().jammed && frame.Sender.Name == string(w.mesh.Base.ID) {
		go w.queueFiller()
	}
}

func (w *world) queueFiller() {
	w.mesh.Base.Meshtastic().Submit(&wire.Packet{To: wire.Broadcast, Body: &wire.Packet_Decoded{
		Decoded: &wire.Data{Port: wire.Port_PORT_POSITION, Payload: make([]byte, 200)},
	}})
}

// written is a packet that the driver has, or may have, given to the radio.
type written struct {
	radio.Packet
	at time.Time
}

// watchedDriver is the real driver, with a note taken of what it writes.
func (w *world) watchedDriver() radio.Driver {
	driver, open := w.config.Driver, w.config.Driver.Open
	driver.Open = func(ctx context.Context, stream io.ReadWriteCloser) (radio.Conn, error) {
		conn, err := open(ctx, stream)
		if err != nil {
			return nil, err
		}
		return watchedConn{conn.(driverConn), w}, nil
	}
	return driver
}

// driverConn is all that both drivers offer.
type driverConn interface {
	radio.Conn
	radio.Pairer
	Advertise(ctx context.Context, flood bool, position *radio.Position) (string, error)
}

type watchedConn struct {
	driverConn
	w *world
}

func (c watchedConn) Send(ctx context.Context, packet radio.Packet) error {
	err := c.driverConn.Send(ctx, packet)
	if !errors.Is(err, radio.ErrNotSent) {
		c.w.mu.Lock()
		defer c.w.mu.Unlock()
		c.w.written = append(c.w.written, written{packet, time.Now()})
	}
	return err
}

// packets are the texts, without the pings.
func (w *world) packets() []written {
	return slices.DeleteFunc(w.packetsAndPings(), func(p written) bool { return p.Ping })
}

func (w *world) packetsAndPings() []written {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.written)
}

// gapBefore is the time between a packet and the one before it.
func (w *world) gapBefore(packet int) time.Duration {
	packets := w.packets()
	return packets[packet].at.Sub(packets[packet-1].at)
}

// awaitPackets waits until the gateway has written that many in all.
func (w *world) awaitPackets(count int) {
	w.Helper()
	if !w.within(time.Hour, func() bool { return len(w.packets()) >= count }) {
		w.Fatalf("%d packets were written, want %d", len(w.packets()), count)
	}
}

// busiestHour is the most that the base radio transmitted in any rolling hour, by the medium's own count.
func (w *world) busiestHour() time.Duration { return busiestHour(w.mesh.Base.Bursts()) }

func busiestHour(bursts []medium.Burst) (most time.Duration) {
	var sum time.Duration
	oldest := 0
	for _, burst := range bursts {
		for sum += burst.Air; burst.Start.Sub(bursts[oldest].Start) >= time.Hour; oldest++ {
			sum -= bursts[oldest].Air
		}
		most = max(most, sum)
	}
	return most
}
