package adapter

import (
	"log/slog"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/radio"
)

const (
	// recentLimit bounds each list that strangers can fill.
	recentLimit = 32
	// dropLogEvery spaces the log's lines for one cause, so that a flood writes few.
	dropLogEvery = 10 * time.Minute
)

// Drop is a direct message that was not run.
type Drop struct {
	Node  radio.NodeID `json:"node"`
	Cause string       `json:"cause"`
	// Why explains the cause and, where there is one, gives the remedy.
	Why string    `json:"why"`
	At  time.Time `json:"at"`
}

// Stranger is a node that is not allowed and sent an encrypted direct message.
type Stranger struct {
	radio.Contact
	At time.Time `json:"at"`
}

// drops counts and logs the messages that were not run.
type drops struct {
	log       *slog.Logger
	counts    map[event.Reason]int
	recent    []Drop
	strangers []Stranger
	logged    map[Drop]time.Time
}

func newDrops(log *slog.Logger) *drops {
	return &drops{log: log, counts: map[event.Reason]int{}, logged: map[Drop]time.Time{}}
}

// note logs each named node apart. Strangers could make up any number of ids.
func (d *drops) note(e event.Event, why string, named bool) {
	d.counts[e.Reason]++
	d.recent = appendRecent(d.recent, Drop{Node: e.Node, Cause: string(e.Reason), Why: why, At: e.At})
	key := Drop{Cause: string(e.Reason)}
	if named {
		key.Node = e.Node
	}
	if last, ok := d.logged[key]; !ok || e.At.Sub(last) >= dropLogEvery {
		d.logged[key] = e.At
		d.log.Warn("dropped a message", "from", e.Node, "cause", e.Reason, "so_far", d.counts[e.Reason], "why", why)
	}
}

func (d *drops) noteStranger(stranger Stranger) {
	d.forgetStranger(stranger.ID)
	d.strangers = appendRecent(d.strangers, stranger)
}

func (d *drops) forgetStranger(id radio.NodeID) {
	d.strangers = slices.DeleteFunc(d.strangers, func(s Stranger) bool { return s.ID == id })
}

// forgetRecent follows the owner's trust, after which their advice is out of date.
func (d *drops) forgetRecent(id radio.NodeID) {
	d.recent = slices.DeleteFunc(d.recent, func(drop Drop) bool { return drop.Node == id })
}

func (d *drops) strangerKey(id radio.NodeID) radio.Key {
	if i := slices.IndexFunc(d.strangers, func(s Stranger) bool { return s.ID == id }); i >= 0 {
		return d.strangers[i].Key
	}
	return radio.Key{}
}

func appendRecent[T any](list []T, item T) []T {
	return append(slices.Delete(list, 0, max(0, len(list)+1-recentLimit)), item)
}
