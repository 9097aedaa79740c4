package delivery

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/radio"
)

// ours is the real gateway, with the settings that it has beside its URL and its nodes.
type ours struct {
	label    string
	settings func(radio.Info) map[string]any
}

var (
	oursDefault = ours{"default", func(radio.Info) map[string]any { return nil }}
	oursSetup   = ours{"setup", func(info radio.Info) map[string]any {
		return settings.Recommended(delivery.PercentFor(info, 200, 4))
	}}
	// The peers have no budget and cut no answer, so this has the most airtime and parts that the settings allow.
	oursWidest = ours{"ours", func(radio.Info) map[string]any {
		return map[string]any{"delivery": "confirmed", "airtime_percent": "10", "max_chunks": "8"}
	}}
)

func (o ours) name() string { return o.label }

func (o ours) start(t *testing.T, at site) service {
	var allowed []any
	for _, person := range at.mesh.People {
		allowed = append(allowed, string(person.ID))
	}
	block := map[string]any{"url": at.driver.SchemePrefix + "tcp://base", "allowed_nodes": allowed}
	maps.Copy(block, o.settings(at.info))
	read, err := settings.Read(block, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	s := &gatewayService{}
	if s.rules, err = adapter.New(read.Config, adapter.Traits{}, &host{agent: at.agent}, at.disk, at.link().Log); err != nil {
		t.Fatal(err)
	}
	if s.link, err = link.Start(t.Context(), at.link(), s.rules); err != nil {
		t.Fatal(err)
	}
	return s
}

type gatewayService struct {
	rules *adapter.Gateway
	link  *link.Link
}

func (s *gatewayService) answer(turn turn, text string) {
	s.rules.Send(turn.node, turn.token, text)
	s.rules.EndTurn(turn.node, turn.token, false)
}

func (s *gatewayService) fail(turn turn) { s.rules.EndTurn(turn.node, turn.token, true) }

func (s *gatewayService) askApproval(turn turn, refused func()) {
	verdict := s.rules.AskApproval(adapter.Approval{
		Node: turn.node, Turn: turn.token, Question: turn.token, Command: approvalCommand, ExpiresIn: approvalLifetime,
	})
	go func() {
		if !(<-verdict).Sent {
			refused()
		}
	}()
}

func (s *gatewayService) budget() delivery.Usage { return s.rules.Status().Budget }

func (s *gatewayService) busy() bool {
	return slices.ContainsFunc(s.rules.Status().Nodes, func(n adapter.NodeStatus) bool { return n.Unsent+n.Waiting > 0 })
}

func (s *gatewayService) close() { s.link.Close(); s.rules.Close() }

type host struct {
	gateway.NoHost
	agent agent
}

func (h *host) HandleMessage(_ context.Context, m adapter.Message) (bool, error) {
	h.agent.run(turn{m.Node, m.Turn}, m.Text)
	return false, nil
}

func (*host) ReadHeldApproval(context.Context, radio.NodeID, string) (string, bool, error) {
	return approvalCommand, true, nil
}

func (h *host) Answer(_ context.Context, node radio.NodeID, _, _ string, _ bool) (bool, error) {
	h.agent.decided(node)
	return true, nil
}

// memoryDisk encodes a document only when it is loaded, which few are.
type memoryDisk struct{ documents sync.Map }

func (d *memoryDisk) Save(name string, _ int, document any) error {
	d.documents.Store(name, document)
	return nil
}

func (d *memoryDisk) Load(name string, _ int, into any) error {
	document, saved := d.documents.Load(name)
	if !saved {
		return nil
	}
	encoded, err := json.Marshal(document)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

func (d *memoryDisk) List(folder string) (names []string, _ error) {
	for name := range d.documents.Range {
		if name, inside := strings.CutPrefix(name.(string), folder+"/"); inside {
			names = append(names, name)
		}
	}
	return names, nil
}

func (*memoryDisk) Record(string, string, int, time.Time) error { return nil }
