package endurance_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"testing"
	"time"

	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

func TestFramesPastTheLimitAreSkipped(t *testing.T) {
	// Each header announces 65,535 bytes, and all of them together are more than the cap.
	const frames, frameBytes = 2560, 0xffff
	for family, header := range map[string]string{"meshtastic": "\x94\xc3\xff\xff", "meshcore": ">\xff\xff"} {
		t.Run(family, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, family, 1, t.TempDir())
			relay, err := net.Listen("tcp", "127.0.0.1:0")
			s.must(err)
			defer relay.Close()
			go func() {
				gateway, err := relay.Accept()
				if err != nil {
					return
				}
				defer gateway.Close()
				frame := append([]byte(header), bytes.Repeat([]byte("x"), frameBytes)...)
				for range frames {
					_, _ = gateway.Write(frame)
				}
				base := s.mesh.Base.Connect()
				go func() { _, _ = io.Copy(base, gateway) }()
				_, _ = io.Copy(gateway, base)
			}()
			s.settings["url"] = s.urlAt(relay.Addr().String())
			s.must(s.connect(s.start(capped(s.command())).Client))
			s.chat(s.mesh.People[0], "hello")
		})
	}
}

func TestNodesPastTheLimitAreForgotten(t *testing.T) {
	const strangers, limit = 20_000, 4096
	s, gateway := newCappedSite(t)
	s.must(s.connect(gateway.Client))
	for number := 1; number <= strangers; number++ {
		s.inject(radio.Contact{ID: radio.NodeID(fmt.Sprintf("!%08x", 0xa0000000+number)), Key: radio.Key{1}}, uint32(number), "hello?")
		if number%200 == 0 {
			s.await("the drops", time.Minute, func() bool { return s.status(gateway.Client).Drops["not_allowed"] == number })
		}
	}
	result, err := gateway.CallTool(t.Context(), rpc.ToolCall{Name: "radio_nodes"})
	s.must(err)
	var known struct{ Total int }
	if s.must(json.Unmarshal([]byte(result.Text), &known)); known.Total > limit || known.Total < limit/2 {
		t.Errorf("%d nodes are known", known.Total)
	}
	s.chat(s.mesh.People[0], "hello")
}
