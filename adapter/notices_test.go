package adapter

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

// The time for one notice must not grow with the number of nodes.
func BenchmarkANoticeToEachNodeOnAFullHour(b *testing.B) {
	for _, nodes := range []int{30, 300, 1000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			config := Config{
				Driver: meshtastic.Driver, Limits: delivery.Limits{MinGap: 20 * time.Second, MaxPerHour: 12, AirtimePercent: 10}, ChunkBytes: 200, MaxChunks: 4,
			}
			for i := range nodes {
				id := radio.NodeID(fmt.Sprintf("!%08x", 0xa0000000+i))
				config.Allowed, config.Notify = append(config.Allowed, radio.Contact{ID: id, Key: radio.Key{1, byte(i), byte(i >> 8)}}), append(config.Notify, id)
			}
			for b.Loop() {
				b.StopTimer()
				store := memory{hourName: fmt.Appendf(nil, `{"spent":[{"at":%q,"packets":12}]}`, time.Now().Format(time.RFC3339))}
				g, err := New(config, Traits{}, deafHost{}, store, slog.New(slog.DiscardHandler))
				if err != nil {
					b.Fatal(err)
				}
				g.LinkUp(willingRadio{})
				b.StartTimer()
				for _, id := range config.Notify {
					if queued := <-g.Send(id, "", "Frost tonight."); !queued.Queued {
						b.Fatal(queued.Reason)
					}
				}
				b.StopTimer()
				if last := g.Status().Nodes[nodes-1]; last.Held != "hour_used" {
					b.Fatalf("the last notice is not held for the hour: %+v", last)
				}
				g.Close()
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*nodes), "µs/notice")
		})
	}
}
