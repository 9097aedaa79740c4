package history

import (
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/radio"
)

const (
	// unprovedAnHour bounds what anyone in range can add under an allowed node's id.
	unprovedAnHour = 8
	// linkChangesAnHour bounds what a link that flaps can add.
	linkChangesAnHour = 20
)

// quota counts within an hour from its first use.
type quota struct {
	since time.Time
	used  int
}

func (q *quota) take(now time.Time, limit int) bool {
	if now.Sub(q.since).Abs() >= time.Hour {
		*q = quota{since: now}
	}
	q.used++
	return q.used <= limit
}

type refusal struct {
	node   radio.NodeID
	reason event.Reason
}

// filter keeps noise from wearing the disk and pushing out the rest.
type filter struct {
	unproved, linkChanges quota
	// recorded is when each refusal last was, since its node's last accepted message.
	recorded map[refusal]time.Time
	// muted is the last doubted message that was left out.
	muted event.Exchange
	// link is the latest change that was left out. It goes before the next record, so that none follows an untrue state.
	link *Record
}

// pass returns what is to be written for a record.
func (f *filter) pass(r Record) []Record {
	switch doubt := r.About == event.Reason(radio.Forgeable) || r.About == event.Reason(radio.Damaged); {
	case r.Kind == event.LinkUp || r.Kind == event.LinkDown:
		if f.link = nil; !f.linkChanges.take(r.At, linkChangesAnHour) {
			f.link = &r
			return nil
		}
	case doubt && r.Class != "", r.Kind == event.Dropped && r.Exchange != 0 && r.Exchange == f.muted:
		return nil
	case r.Kind == event.Dropped && r.Exchange == 0, r.Kind == event.Heard && r.Reason != "":
		key := refusal{r.Node, r.Reason}
		if r.At.Sub(f.recorded[key]).Abs() < time.Hour || !f.unproved.take(r.At, unprovedAnHour) {
			f.muted = r.Exchange
			return nil
		}
		f.recorded[key] = r.At
	case r.Kind == event.Accepted:
		for key := range f.recorded {
			if key.node == r.Node {
				delete(f.recorded, key)
			}
		}
	}
	return append(f.takeLink(), r)
}

func (f *filter) takeLink() (records []Record) {
	if f.link != nil {
		records, f.link = []Record{*f.link}, nil
	}
	return records
}
