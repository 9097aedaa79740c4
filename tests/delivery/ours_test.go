package delivery

import (
	"context"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/radio"
)

// ours is the real gateway in confirmed delivery. The peers have no budget and
// cut no answer, so it gets the most airtime and parts that its settings allow.
type ours struct{}

func (ours) name() string { return "ours" }

func (ours) attach(t *testing.T, base link.Config, reader radio.Contact) sender {
	read, err := settings.Read(map[string]any{
		"url": base.Endpoint.Driver.SchemePrefix + "tcp://base", "allowed_nodes": string(reader.ID),
		"delivery": "confirmed", "airtime_percent": "10", "max_chunks": "8",
	}, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	a := &agent{reader: reader.ID, turns: make(chan string, 100)}
	if a.rules, err = adapter.New(read.Config, adapter.Traits{}, a, noDisk{}, base.Log); err != nil {
		t.Fatal(err)
	}
	if a.link, err = link.Start(t.Context(), base, a.rules); err != nil {
		t.Fatal(err)
	}
	return a
}

type agent struct {
	gateway.NoHost
	rules  *adapter.Gateway
	link   *link.Link
	reader radio.NodeID
	turns  chan string
}

func (a *agent) HandleMessage(_ context.Context, _ radio.NodeID, turn, _ string, _ bool) (bool, error) {
	a.turns <- turn
	return false, nil
}

func (a *agent) answer(ctx context.Context, text string) {
	select {
	case turn := <-a.turns:
		a.rules.Send(a.reader, turn, text)
		a.rules.EndTurn(a.reader, turn, false)
	case <-ctx.Done():
	}
}

func (a *agent) close() { a.link.Close(); a.rules.Close() }

type noDisk struct{}

func (noDisk) Load(string, int, any) error                 { return nil }
func (noDisk) Save(string, int, any) error                 { return nil }
func (noDisk) Record(string, string, int, time.Time) error { return nil }
