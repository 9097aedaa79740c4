package tools

import (
	"cmp"
	"context"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/radio"
)

// exchangeRow has no fix, since some would admit a node.
type exchangeRow struct {
	moment
	Node    radio.NodeID    `json:"node"`
	Outcome history.Outcome `json:"outcome"`
	Reason  event.Reason    `json:"reason,omitempty"`
	Summary string          `json:"summary"`
	Why     string          `json:"why,omitempty"`
	signal
}

type changeRow struct {
	moment
	Kind event.Kind `json:"kind"`
}

func (b Box) history(_ context.Context, given arguments) (any, error) {
	within := time.Duration(cmp.Or(given.numbers["within_minutes"], minutesADay)) * time.Minute
	query := history.Query{Since: time.Now().Add(-within), Running: true}
	if text := given.texts["node"]; text != "" {
		node, err := b.parseNode(text)
		if err != nil {
			return nil, err
		}
		query.Node = func(id radio.NodeID) bool { return id == node.ID }
	}
	report, err := history.NewReader(b.DataDir).Read(query)
	if err != nil {
		return nil, err
	}
	slices.Reverse(report.Exchanges)
	slices.Reverse(report.Changes)
	changes := []changeRow{}
	for _, change := range report.Changes[:min(len(report.Changes), pageSize)] {
		changes = append(changes, changeRow{momentOf(change.At), change.Kind})
	}
	return struct {
		Figures history.Figures `json:"figures"`
		Changes []changeRow     `json:"latest_link_changes"`
		list[exchangeRow]
	}{report.Figures, changes, pageOf(report.Exchanges, given, func(x *history.Exchange) exchangeRow {
		row := exchangeRow{moment: momentOf(x.At), Node: x.Node, Outcome: x.Outcome, Reason: x.Reason, Summary: x.Summary, Why: x.Why}
		if x.Signal != nil {
			row.signal = signalOf(*x.Signal)
		}
		return row
	})}, nil
}
