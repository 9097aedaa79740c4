package delivery

import (
	"cmp"
	"slices"
	"time"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/parts"
	"radio-dm-gateway/radio"
)

// Text is something to deliver to one node. A kept one is stored as it stands here.
type Text struct {
	Node     radio.NodeID   `json:"-"`
	Exchange event.Exchange `json:"exchange,omitempty"`
	Class    event.Class    `json:"kind"`
	// About is the reason that a line gives.
	About event.Reason `json:"about,omitempty"`
	// Page has only its Text, unless the parts must be those that went before.
	Page parts.Page `json:"page"`
	// Done marks the parts that need no sending.
	Done []bool `json:"done,omitempty"`
	// Mark stands before the first part that is sent.
	Mark string `json:"mark,omitempty"`
	// Continues says that it follows a cut, and so says how much is left. Repeat says that it has been delivered before.
	Repeat    bool      `json:"repeat,omitempty"`
	Continues bool      `json:"continues,omitempty"`
	Made      time.Time `json:"made"`
	// Asked is a hash of the message that it answers.
	Asked uint64 `json:"asked,omitempty"`
	// Reported says that the host wants to hear of it, under Turn.
	Reported bool   `json:"reported,omitempty"`
	Turn     string `json:"turn,omitempty"`
	// Kept texts are stored, and outlast any setback for a day.
	Kept bool `json:"-"`
	// A Waypoint, or with Locate a request for a position, goes in place of the text, which only prices it.
	Waypoint *radio.Waypoint `json:"-"`
	Locate   bool            `json:"-"`
	// AtOnce is for a question's first asking, which is given up rather than held, or sent after Deadline.
	AtOnce   bool      `json:"-"`
	Deadline time.Time `json:"-"`
}

// Left counts the parts that are not done.
func (t Text) Left() int {
	left := 0
	for _, done := range t.Done {
		if !done {
			left++
		}
	}
	return left
}

// item is a Text in the outbox.
type item struct {
	Text
	parts []*part
	// preface carries a mark for which the next part has no room. It is not waited for.
	preface *part
	// prefaced says that one has arrived, so that its mark needs no other.
	prefaced bool
	// held is why it waits, if that has been reported; stalled says that it has waited since it last moved.
	held              event.Reason
	heldAt, heldUntil time.Time
	stalled           bool
	// aged is the part whose mark has its age, first sent at agedAt. movedAt is when a part last arrived.
	aged            *part
	agedAt, movedAt time.Time
	// cutFor is the size of the mark for which it was last cut anew since it moved.
	cutFor int
	// tells says that it carries the word that the hour is used up.
	tells bool
	// unconfirmed says that a part is done with no acknowledgement.
	unconfirmed bool
	ended       bool
}

// part is one packet's worth of an item.
type part struct {
	// index is -1 for a preface.
	index      int
	mark, tail string
	due        time.Time
	// assumed says that no acknowledgement will come, so it is done when due unless the radio refuses it.
	assumed bool
	// tries counts all its packets, and round those since its node was last lost.
	tries, round int
	// first and latest are the tickets of its tries, and since the time of the first, with the present mark.
	first, latest uint64
	since         time.Time
	attempts      int
}

// cut gives it parts of that layout, unless it has them.
func (it *item) cut(layout parts.Layout) {
	switch text := it.Page.Text; {
	case len(it.Page.Spans) > 0:
	case it.paged():
		layout.CountsRest = it.Continues
		it.Page = layout.Split(text)
	default:
		it.Page = parts.Whole(text)
	}
	done := make([]bool, len(it.Page.Spans))
	copy(done, it.Done)
	it.Done, it.parts = done, nil
	for i := range done {
		it.parts = append(it.parts, &part{index: i})
	}
}

// refit cuts what is left anew if a part is too large for the layout, and reports whether it did.
func (it *item) refit(layout parts.Layout) bool {
	tooLarge := func(p *part) bool { return !it.Done[p.index] && len(it.Page.Part(p.index, "")) > layout.Bytes }
	if !it.paged() || !slices.ContainsFunc(it.parts, tooLarge) {
		return false
	}
	from := it.Page.Spans[slices.Index(it.Done, false)].From
	it.Page, it.Done = parts.Page{Text: it.Page.Text[from:]}, nil
	it.cut(layout)
	return true
}

func (it *item) paged() bool { return it.Class == event.Reply || it.Class == event.Notice }

func (it *item) untouched() bool {
	return !slices.ContainsFunc(it.parts, func(p *part) bool { return p.latest != 0 || it.Done[p.index] })
}

func (it *item) onAir(p *part) string {
	if p.index < 0 {
		return p.mark + words.Follows
	}
	return it.Page.Part(p.index, p.mark) + p.tail
}

// waiting lists the parts that are not done.
func (it *item) waiting() (waiting []*part) {
	if it.preface != nil {
		waiting = append(waiting, it.preface)
	}
	for _, p := range it.parts {
		if !it.Done[p.index] {
			waiting = append(waiting, p)
		}
	}
	return waiting
}

// next is, of the parts that are due, the one with the fewest tries, so that
// a lost part never holds up the rest. With none due it is the next to be.
func (it *item) next(now time.Time) *part {
	waiting := it.waiting()
	if it.stalled && slices.Contains(waiting, it.aged) {
		// Without its age, the rest would read as new.
		return it.aged
	}
	return slices.MinFunc(waiting, func(a, b *part) int {
		return cmp.Or(latest(a.due, now).Compare(latest(b.due, now)), cmp.Compare(a.round, b.round))
	})
}

// expires is zero for a question, which ends with its turn, and for the word that a text expired.
func (it *item) expires(gap time.Duration) time.Time {
	switch {
	case it.Class == event.Question || it.About == event.TooOld:
		return time.Time{}
	case it.Kept:
		return it.Made.Add(keptFor)
	}
	return it.Made.Add(lineLifetime + gap)
}

// showMarks puts its mark, and its age if it is late by then, in the next part: as
// that stands, or cut anew if that costs nothing. Failing both, a preface has them.
func (it *item) showMarks(now, then time.Time, layout parts.Layout) {
	age := then.Sub(it.Made)
	late := it.Kept && age >= lateAfter && then.Sub(it.movedAt) >= lateAfter && (it.stalled || it.movedAt.IsZero())
	if it.aged != nil && (it.agedAt.IsZero() || late && now.Sub(it.agedAt) >= lateAfter) {
		it.aged.setMark("")
		it.aged, it.agedAt, it.preface = nil, time.Time{}, nil
	}
	mark, next := it.Mark, it.next(now)
	if late && it.aged == nil {
		mark = words.Age(age) + mark
	} else if mark == "" || it.preface != nil || it.prefaced || slices.ContainsFunc(it.parts, func(p *part) bool { return p.latest != 0 || p.mark != "" }) {
		return
	}
	fits := func() bool { return next.index >= 0 && len(it.Page.Part(next.index, mark)) <= layout.Bytes }
	if it.paged() && !it.Repeat && len(mark) <= layout.Bytes/4 && len(mark) != it.cutFor && (!fits() || it.cutFor > 0) {
		it.recut(layout, len(mark))
		next = it.next(now)
	}
	if !fits() {
		next = &part{index: -1}
		it.preface = next
	}
	if next.index >= 0 && len(it.Page.Part(next.index, mark))+len(next.tail) > layout.Bytes {
		next.tail = ""
	}
	if next.setMark(mark); late {
		it.aged = next
	}
}

// recut makes room for a mark in the parts that have not gone, if that cuts off no more than before.
// It adds a part, which costs less than a preface, only while no label has been read.
func (it *item) recut(layout parts.Layout, room int) {
	gone := func(p *part) bool { return p.latest != 0 || it.Done[p.index] }
	first := slices.Index(it.Done, false)
	if slices.ContainsFunc(it.parts[first:], gone) {
		return
	}
	from, count := it.Page.Spans[first].From, len(it.parts)-first
	if layout.CountsRest, it.cutFor = it.Continues, room; first > 0 {
		layout.Most = count
	}
	inFirst, inEach := layout, layout
	inFirst.Lead, inEach.Bytes = room, layout.Bytes-room
	var best parts.Page
	for _, layout := range []parts.Layout{inEach, inFirst} {
		page := layout.Split(it.Page.Text[from:])
		usable := (page.Rest() == "") == (it.Page.Rest() == "") && (len(page.Spans) == count || first == 0 && len(page.Spans) <= count+1)
		if usable && (best.Spans == nil || len(page.Spans) < len(best.Spans)) {
			best = page
		}
	}
	if best.Spans == nil {
		return
	}
	// Copies of the page share its spans.
	it.Page.Spans, it.Page.RestAt, it.Page.Left = slices.Clone(it.Page.Spans[:first]), from+best.RestAt, best.Left
	old := append(slices.Clone(it.parts), &part{})
	it.parts, it.Done = slices.Clone(it.parts[:first]), it.Done[:first]
	for i, span := range best.Spans {
		it.Page.Spans = append(it.Page.Spans, parts.Span{From: from + span.From, To: from + span.To})
		it.parts, it.Done = append(it.parts, &part{index: first + i, tries: old[first+i].tries}), append(it.Done, false)
	}
}

// setMark makes it another message to a radio.
func (p *part) setMark(mark string) { p.mark, p.first, p.attempts = mark, 0, 0 }

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// earliest takes zero for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
