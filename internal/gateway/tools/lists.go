package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway/overheard"
	"radio-dm-gateway/radio"
)

// list is one page of what matched.
type list[Row any] struct {
	Warning string `json:"warning,omitempty"`
	// ListeningSince tells a quiet mesh from a gateway that has just started.
	ListeningSince time.Time `json:"listening_since,omitzero"`
	Total          int       `json:"total"`
	NextOffset     int       `json:"next_offset,omitempty"`
	Items          []Row     `json:"items"`
}

func pageOf[Item, Row any](matched []Item, given arguments, row func(Item) Row) list[Row] {
	start := min(given.numbers["offset"], len(matched))
	end := min(start+cmp.Or(given.numbers["limit"], pageSize), len(matched))
	page := list[Row]{Total: len(matched), Items: []Row{}}
	if end < len(matched) {
		page.NextOffset = end
	}
	for _, item := range matched[start:end] {
		page.Items = append(page.Items, row(item))
	}
	return page
}

// moment also gives the age, since a model may not know the time.
type moment struct {
	At         time.Time `json:"at,omitzero"`
	MinutesAgo *int      `json:"minutes_ago,omitempty"`
	// Age is "unknown", in place of the other two.
	Age string `json:"age,omitempty"`
}

func momentOf(at time.Time) moment {
	if at.IsZero() {
		return moment{Age: "unknown"}
	}
	return moment{At: at.Truncate(time.Second), MinutesAgo: new(int(max(time.Since(at), 0).Minutes()))}
}

// heardAt gives no time for what waited in the radio for an unknown while.
func heardAt(at time.Time, delayed bool) moment {
	if delayed {
		at = time.Time{}
	}
	return momentOf(at)
}

type position struct {
	radio.Position
	moment
}

// signal leaves out what the radio did not report.
type signal struct {
	SNR  float32 `json:"snr_db,omitempty"`
	RSSI int     `json:"rssi_dbm,omitempty"`
	Hops *int    `json:"hops,omitempty"`
}

func signalOf(heard radio.Signal) signal {
	s := signal{SNR: heard.SNR, RSSI: heard.RSSI}
	if heard.Relays != radio.UnknownRelays {
		s.Hops = &heard.Relays
	}
	return s
}

type nodeRow struct {
	Node      radio.NodeID `json:"node"`
	Name      string       `json:"untrusted_name,omitempty"`
	Allowed   bool         `json:"allowed,omitempty"`
	LastHeard moment       `json:"last_heard"`
	signal
	Battery  int       `json:"battery_percent,omitempty"`
	OnMains  bool      `json:"on_mains,omitempty"`
	Position *position `json:"position,omitempty"`
}

func (b Box) nodes(_ context.Context, given arguments) (any, error) {
	nodes, status := b.Gateway.Rules.RadioNodes(), b.Gateway.Rules.Status()
	if !status.Up {
		return nil, errors.New("the radio is not connected, so its list of nodes cannot be read")
	}
	found := given.finder()
	maxHops, near := given.numbers["max_hops"]
	nodes = slices.DeleteFunc(nodes, func(n radio.Node) bool {
		far := near && (n.Relays == radio.UnknownRelays || n.Relays > maxHops)
		return far || n.ID == status.Radio.Self || !given.recent(n.LastHeard) || !found(string(n.ID)) && !found(n.Name)
	})
	slices.SortFunc(nodes, func(a, b radio.Node) int {
		return cmp.Or(b.LastHeard.Compare(a.LastHeard), cmp.Compare(a.ID, b.ID))
	})
	page := pageOf(nodes, given, func(n radio.Node) nodeRow {
		row := nodeRow{
			Node: n.ID, Name: shortName(n.Name), LastHeard: momentOf(n.LastHeard), signal: signalOf(n.Signal),
			Allowed: slices.ContainsFunc(status.Nodes, func(own adapter.NodeStatus) bool { return cmp.Or(own.Renumbered, own.ID) == n.ID && own.Allowed }),
		}
		if n.Position != nil && b.Settings.PositionForAgent {
			row.Position = &position{*n.Position, momentOf(n.Located)}
		}
		if row.OnMains = n.Battery > 100; !row.OnMains {
			row.Battery = n.Battery
		}
		return row
	})
	page.Warning = untrustedWarning
	return page, nil
}

type packetRow struct {
	moment
	From  radio.NodeID `json:"from"`
	To    radio.NodeID `json:"to"`
	Kind  string       `json:"kind"`
	Bytes int          `json:"bytes"`
	signal
}

func (b Box) packets(_ context.Context, given arguments) (any, error) {
	var node radio.Contact
	if text := given.texts["node"]; text != "" {
		var err error
		if node, err = b.parseNode(text); err != nil {
			return nil, err
		}
	}
	kind := strings.ToLower(given.texts["kind"])
	packets := slices.DeleteFunc(b.Overheard.Packets(), func(p overheard.Packet) bool {
		return !given.recent(p.At) || kind != "" && p.Kind != kind || node.ID != "" && p.From != node.ID && p.To != node.ID
	})
	page := pageOf(packets, given, func(p overheard.Packet) packetRow {
		return packetRow{heardAt(p.At, p.Age == radio.UnknownAge), p.From, cmp.Or(p.To, "everyone"), p.Kind, p.Bytes, signalOf(p.Signal)}
	})
	page.ListeningSince = b.Overheard.Since.Truncate(time.Second)
	return page, nil
}

type textRow struct {
	moment
	Delayed bool         `json:"may_be_older,omitempty"`
	Channel int          `json:"channel"`
	From    radio.NodeID `json:"untrusted_from,omitempty"`
	Name    string       `json:"untrusted_name,omitempty"`
	Text    string       `json:"untrusted_text"`
}

func (b Box) digest(_ context.Context, given arguments) (any, error) {
	kept := b.Settings.DigestChannels
	channel, one := given.numbers["channel"]
	switch {
	case len(kept) == 0:
		return nil, errors.New("no channel's text is kept: the owner can list channels in the setting digest_channels")
	case one && !slices.Contains(kept, channel):
		return nil, fmt.Errorf("channel %d is not kept: digest_channels is %v", channel, kept)
	}
	found := given.finder()
	texts := slices.DeleteFunc(b.Overheard.Texts(), func(t overheard.Text) bool {
		return one && t.Channel != channel || !given.recent(t.At) || !found(t.Text)
	})
	names := map[radio.NodeID]string{}
	for _, node := range b.Gateway.Rules.RadioNodes() {
		names[node.ID] = node.Name
	}
	page := pageOf(texts, given, func(t overheard.Text) textRow {
		return textRow{heardAt(t.At, t.Delayed), t.Delayed, t.Channel, t.From, shortName(names[t.From]), oneLine(t.Text)}
	})
	page.Warning, page.ListeningSince = untrustedWarning, b.Overheard.Since.Truncate(time.Second)
	return page, nil
}
