package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/rpc"
)

const (
	apps         = 8
	handshakes   = 15
	sharedFrames = 2000
	// proxyOnPTY runs meshcore-proxy without setting the control lines, which a pseudo-terminal lacks.
	proxyOnPTY = `import serial
from meshcore_proxy.cli import main
serial.Serial._update_dtr_state = serial.Serial._update_rts_state = lambda self: None
main()`
)

func (b *bench) share(ctx context.Context) error {
	return errors.Join(b.shareMeshtastic(ctx), b.shareMeshCore(ctx))
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// dialApps waits for something to listen there.
func dialApps(address string, count int) (conns []net.Conn, err error) {
	for deadline := time.Now().Add(30 * time.Second); len(conns) < count; time.Sleep(20 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.SetDeadline(time.Now().Add(2 * time.Minute))
			conns = append(conns, conn)
		} else if time.Now().After(deadline) {
			return nil, err
		}
	}
	return conns, nil
}

// timeEach runs do that many times, with a rest before each.
func timeEach(count int, do func() error) (times []time.Duration, err error) {
	for range count {
		time.Sleep(2 * time.Millisecond)
		start := time.Now()
		if err := do(); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
	}
	return times, nil
}

func (b *bench) shareMeshtastic(ctx context.Context) error {
	radio, stop, err := b.startSim(ctx, "meshtastic", meshNodes)
	if err != nil {
		return err
	}
	defer stop()
	tap, err := newTap(strings.TrimPrefix(radio.URL, "tcp://"))
	if err != nil {
		return err
	}
	defer tap.Close()
	address, err := freeAddress()
	if err != nil {
		return err
	}
	gateway, err := b.serve(ctx, map[string]any{"url": "tcp://" + tap.Addr().String(), "share": address}, rpc.Host{})
	if err != nil {
		return err
	}
	defer gateway.Close()
	before, err := statusMiB(gateway.pid, "VmRSS:")
	if err != nil {
		return err
	}
	conns, err := dialApps(address, apps)
	if err != nil {
		return err
	}
	var readers []*wire.Reader
	for _, conn := range conns {
		defer conn.Close()
		readers = append(readers, wire.NewReader(conn))
	}
	await := func(reader *wire.Reader, last func(*wire.FromRadio) bool) error {
		for frame := new(wire.FromRadio); ; {
			if err := reader.Read(frame); err != nil || last(frame) {
				return err
			}
		}
	}
	next := 0
	shaken, err := timeEach(handshakes, func() error {
		next = (next + 1) % apps
		return errors.Join(wire.Write(conns[next], &wire.ToRadio{Body: &wire.ToRadio_WantConfig{WantConfig: 1}}),
			await(readers[next], func(frame *wire.FromRadio) bool { return frame.GetConfigComplete() == 1 }))
	})
	if err != nil {
		return err
	}
	after, err := statusMiB(gateway.pid, "VmRSS:")
	if err != nil {
		return err
	}
	passed, err := timeEach(sharedFrames, func() error {
		packet := directMessage(firstSender, wire.Broadcast, "Is anyone at the hut?")
		err := tap.inject(packet)
		for _, reader := range readers {
			err = errors.Join(err, await(reader, func(frame *wire.FromRadio) bool { return frame.GetPacket().GetId() == packet.GetId() }))
		}
		return err
	})
	if err != nil {
		return err
	}
	handshake, p99 := percentile(shaken, 50), percentile(passed, 99)
	b.judge(fmt.Sprintf("share, Meshtastic: handshake with %d nodes, median of %d", meshNodes, handshakes), ms(handshake), "", "under 50 ms", handshake < 50*time.Millisecond)
	b.report("share, Meshtastic: radio to the last of 8 apps, p50", ms(percentile(passed, 50)), "")
	b.judge("share, Meshtastic: radio to the last of 8 apps, p99", ms(p99), "", "under 1 ms", p99 < time.Millisecond)
	b.judge("share, Meshtastic: resident memory added by 8 apps", fmt.Sprintf("%.1f MiB", after-before), "", "under 5 MiB", after-before < 5)
	return nil
}

// companion is a client of a MeshCore radio, or of what stands for one.
type companion struct {
	io.Writer
	from *bufio.Reader
}

// ask reads up to the frame with that code.
func (c companion) ask(last byte, command ...byte) error {
	_, err := c.Write(append([]byte{'<', byte(len(command)), 0}, command...))
	for err == nil {
		var header []byte
		if header, err = c.from.Peek(4); err != nil {
			break
		}
		size, code := 3+int(header[1]), header[3]
		if header[0] != '>' || header[2] != 0 {
			_, err = c.from.Discard(1)
		} else if _, err = c.from.Discard(size); code == last {
			break
		}
	}
	return err
}

type companionTimes struct {
	handshake, p50, p99 time.Duration
	addedMiB, wholeMiB  float64
}

// timeCompanion times a handshake with a listing, and a question about the battery, which only the radio can answer.
func timeCompanion(stream io.ReadWriter) (t companionTimes, err error) {
	c := companion{stream, bufio.NewReader(stream)}
	shaken, err := timeEach(handshakes, func() error {
		return errors.Join(c.ask(13, 22, 3), c.ask(5, 1, 0, 0, 0, 0, 0, 0, 0), c.ask(4, 4))
	})
	if err != nil {
		return t, err
	}
	asked, err := timeEach(sharedFrames, func() error { return c.ask(12, 20) })
	if err != nil {
		return t, err
	}
	return companionTimes{handshake: percentile(shaken, 50), p50: percentile(asked, 50), p99: percentile(asked, 99)}, nil
}

// timeShared is timeCompanion for one of eight apps of that process.
func timeShared(pid int, address string) (t companionTimes, err error) {
	probe, err := dialApps(address, 1)
	if err != nil {
		return t, err
	}
	_ = probe[0].Close()
	time.Sleep(3 * time.Second) // The proxy listens before it has opened the radio.
	before, _ := statusMiB(pid, "VmRSS:")
	conns, err := dialApps(address, apps)
	if err != nil {
		return t, err
	}
	for _, conn := range conns {
		defer conn.Close()
	}
	for _, conn := range conns[1:] {
		go func() { _, _ = io.Copy(io.Discard, conn) }()
		_, _ = conn.Write([]byte{'<', 8, 0, 1, 0, 0, 0, 0, 0, 0, 0, '<', 1, 0, 4})
		time.Sleep(300 * time.Millisecond)
	}
	// The proxy has sent the first app the others' answers.
	_ = conns[0].SetReadDeadline(time.Now().Add(time.Second))
	_, _ = io.Copy(io.Discard, conns[0])
	_ = conns[0].SetDeadline(time.Now().Add(time.Minute))
	if t, err = timeCompanion(conns[0]); err != nil {
		return t, err
	}
	t.wholeMiB, err = statusMiB(pid, "VmRSS:")
	t.addedMiB = t.wholeMiB - before
	return t, err
}

// shareMeshCore uses a pseudo-terminal, since meshcore-proxy takes no radio on TCP.
func (b *bench) shareMeshCore(ctx context.Context) error {
	var direct, ours, theirs companionTimes
	withRadio := func(measure func(url, port, address string) error) error {
		radio, stop, err := b.startSim(ctx, "meshcore", meshNodes, "--pty")
		if err != nil {
			return err
		}
		defer stop()
		address, err := freeAddress()
		if err != nil {
			return err
		}
		return measure(radio.URL, strings.TrimPrefix(radio.URL, "meshcore+serial://"), address)
	}
	if err := errors.Join(withRadio(func(_, port, _ string) error {
		line, err := os.OpenFile(port, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		defer line.Close()
		direct, err = timeCompanion(line)
		return err
	}), withRadio(func(url, _, address string) error {
		gateway, err := b.serve(ctx, map[string]any{"url": url, "share": address}, rpc.Host{})
		if err != nil {
			return err
		}
		defer gateway.Close()
		ours, err = timeShared(gateway.pid, address)
		return err
	}), withRadio(func(_, port, address string) (err error) {
		host, number, _ := net.SplitHostPort(address)
		proxy := exec.CommandContext(ctx, b.proxy, "-c", proxyOnPTY, "--serial", port, "--host", host, "--port", number, "--log-level", "off")
		if err := proxy.Start(); err != nil {
			return err
		}
		defer func() { _ = proxy.Process.Kill(); _ = proxy.Wait() }()
		theirs, err = timeShared(proxy.Process.Pid, address)
		return err
	})); err != nil {
		return err
	}
	const peer = "meshcore-proxy "
	b.judge(fmt.Sprintf("share, MeshCore: handshake with %d nodes, median of %d", meshNodes, handshakes), ms(ours.handshake), peer+ms(theirs.handshake), "under 50 ms", ours.handshake < 50*time.Millisecond)
	b.report("share, MeshCore: added to a command and its answer, p50", ms(ours.p50-direct.p50), peer+ms(theirs.p50-direct.p50))
	b.judge("share, MeshCore: added to a command and its answer, p99", ms(ours.p99-direct.p99), peer+ms(theirs.p99-direct.p99), "under 1 ms", ours.p99-direct.p99 < time.Millisecond)
	b.judge("share, MeshCore: resident memory added by 8 apps", fmt.Sprintf("%.1f of %.1f MiB", ours.addedMiB, ours.wholeMiB),
		fmt.Sprintf(peer+"%.1f of %.1f MiB", theirs.addedMiB, theirs.wholeMiB), "under 5 MiB", ours.addedMiB < 5)
	return nil
}
