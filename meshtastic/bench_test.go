package meshtastic

import (
	"fmt"
	"runtime"
	"testing"
)

func liveKiB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1024
}

func BenchmarkHandshake(b *testing.B) {
	for _, nodes := range []uint32{250, 3000} {
		b.Run(fmt.Sprint(nodes, " nodes"), func(b *testing.B) {
			f := newFake(b)
			for i := range nodes {
				f.extra = append(f.extra, listed(0x1000+i, otherKey, "A node with a name"))
			}
			dump := f.handshake()
			for b.Loop() {
				f := newFake(b)
				f.dump = dump
				conn, err := f.dial()
				if err != nil {
					b.Fatal(err)
				}
				conn.Close()
			}
		})
	}
}

// BenchmarkStrangers reports the heap that a session still holds after 100,000 packets from as many nodes.
func BenchmarkStrangers(b *testing.B) {
	const packets = 100_000
	flood, f := framed(crowd(packets)...), newFake(b)
	before := liveKiB()
	conn, err := f.dial()
	if err != nil {
		b.Fatal(err)
	}
	defer conn.Close()
	for b.Loop() {
		go f.write(flood)
		for range packets {
			<-conn.Events()
		}
	}
	b.ReportMetric(liveKiB()-before, "KiB-held")
	runtime.KeepAlive(flood)
}
