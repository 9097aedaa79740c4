package adapter

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/adapter/conversation"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/roster"
	"radio-dm-gateway/internal/text/parts"
	"radio-dm-gateway/radio"
)

// What a release has stored must open in each later one: add fields, or migrate.
const formatVersion, outboxVersion = 1, 2

const pinsName, hourName, outboxFolder = "pins", "hour", "outbox"

func seenName(id radio.NodeID) string { return "seen/" + strings.TrimPrefix(string(id), "!") }
func outboxName(id radio.NodeID) string {
	return outboxFolder + "/" + strings.TrimPrefix(string(id), "!")
}

type hourDocument struct {
	delivery.Hour
	// Attached says that a serial radio had us for its client, and was not told of our going.
	Attached bool `json:"attached,omitempty"`
}

type seenDocument struct {
	roster.Packets
	conversation.Memory
}

type outboxDocument struct {
	// Key is the one that the texts were written for.
	Key   radio.Key    `json:"key,omitzero"`
	Texts []storedText `json:"texts"`
}

type storedText struct {
	delivery.Text
	// Parts and Rest are format 1's, which held each part as it went on the air.
	Parts []struct {
		Text      string `json:"text"`
		Delivered bool   `json:"delivered"`
	} `json:"parts,omitempty"`
	Rest string `json:"rest,omitempty"`
}

func newOutboxDocument(kept delivery.Kept) outboxDocument {
	document := outboxDocument{Key: kept.Key, Texts: []storedText{}}
	for _, text := range slices.DeleteFunc(kept.Texts, betweenPeople) {
		text.Made = toWall(text.Made)
		document.Texts = append(document.Texts, storedText{Text: text})
	}
	return document
}

func (d outboxDocument) texts() (texts []delivery.Text, err error) {
	for _, stored := range d.Texts {
		stored.Made = fromWall(stored.Made)
		if stored.Page.Text == "" {
			texts = append(texts, stored.migrate()...)
		} else {
			texts = append(texts, stored.Text)
		}
	}
	if slices.ContainsFunc(texts, func(text delivery.Text) bool {
		return !text.Page.Sound() || !slices.Contains([]event.Class{event.News, event.Reply, event.Notice}, text.Class)
	}) {
		return nil, errors.New("a text in it is damaged")
	}
	return texts, nil
}

// migrate joins format 1's parts into one text again. Those that /resend picked out keep their labels, each as a text of its own.
func (stored storedText) migrate() (texts []delivery.Text) {
	whole := stored.Text
	whole.Reported, whole.Exchange = whole.Class != event.News, event.Exchange(whole.Made.UnixMilli())
	labelled := true
	for i, part := range stored.Parts {
		alone := whole
		alone.Page, alone.Done, alone.Exchange = parts.Whole(part.Text), []bool{part.Delivered}, whole.Exchange+event.Exchange(i)
		texts = append(texts, alone)

		body, hasLabel := strings.CutPrefix(part.Text, fmt.Sprintf("%d/%d ", i+1, len(stored.Parts)))
		if labelled = labelled && (hasLabel || len(stored.Parts) == 1); len(stored.Parts) == 1 {
			body = part.Text
		}
		if stored.Rest != "" && i == len(stored.Parts)-1 {
			body = strings.TrimSuffix(body, " /more [cut]")
		}
		page := &whole.Page
		page.Spans = append(page.Spans, parts.Span{From: len(page.Text), To: len(page.Text) + len(body)})
		page.Text, whole.Done = page.Text+body+" ", append(whole.Done, part.Delivered)
	}
	if !labelled || len(texts) == 0 {
		return texts
	}
	whole.Page.RestAt, whole.Page.Text = len(whole.Page.Text), whole.Page.Text+stored.Rest
	return []delivery.Text{whole}
}

func redate(hour delivery.Hour, convert func(time.Time) time.Time) delivery.Hour {
	for i := range hour.Spent {
		hour.Spent[i].At = convert(hour.Spent[i].At)
	}
	for i := range hour.Urgent {
		hour.Urgent[i].At = convert(hour.Urgent[i].At)
	}
	return hour
}

// toWall dates a moment by the wall clock as it stands now, in case that has been set since.
func toWall(t time.Time) time.Time {
	if now := time.Now(); !t.IsZero() {
		return now.Add(t.Sub(now)).Round(0).UTC()
	}
	return t
}

// fromWall takes a stored time that lies ahead, or so far back that the clock
// cannot have been set, for just now: that is the side on which no limit is
// passed and nothing is lost.
func fromWall(t time.Time) time.Time {
	const unset = 20 * 365 * 24 * time.Hour
	now := time.Now()
	if t.IsZero() {
		return t
	}
	if age := now.Sub(t); age > 0 && age < unset {
		return now.Add(-age)
	}
	return now
}
