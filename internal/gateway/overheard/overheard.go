// Package overheard remembers the mesh's recent traffic for the agent's tools.
// Strangers fill it, so it is bounded and lives in memory alone.
package overheard

import (
	"slices"
	"strings"
	"sync"
	"time"

	"radio-dm-gateway/radio"
)

const (
	// Lifetime is how long a packet or a text is remembered.
	Lifetime = 24 * time.Hour
	// MostPackets bounds the window of packets.
	MostPackets = 500
	// MostTexts bounds each channel by itself, so that a busy one cannot push out a quiet one.
	MostTexts = 200
	// longestText is more than either family's packet holds. Only a broken radio or a bridge exceeds it.
	longestText = 256
)

// Packet is any packet from another node, without its content.
type Packet struct {
	radio.Heard
	At time.Time
}

// Text is a message on a channel. Nothing in it is authenticated.
type Text struct {
	// From is empty where the radio names no sender.
	From    radio.NodeID
	Channel int
	Text    string
	At      time.Time
	// Delayed says that it waited in the radio for an unknown time before At.
	Delayed bool

	id uint64
}

// Log is safe for concurrent use.
type Log struct {
	// Since is when listening began.
	Since time.Time

	mu       sync.Mutex
	packets  []Packet
	channels map[int][]Text
}

// New keeps the text of those channels, and of no other.
func New(channels []int) *Log {
	l := &Log{Since: time.Now(), channels: map[int][]Text{}}
	for _, index := range channels {
		l.channels[index] = nil
	}
	return l
}

// Hear takes one event from the radio.
func (l *Log) Hear(event radio.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch event := event.(type) {
	case radio.Heard:
		l.packets = appendWithin(MostPackets, l.packets, Packet{event, time.Now().Add(-max(event.Age, 0))})
	case radio.Message:
		l.keep(event)
	}
}

func (l *Log) keep(message radio.Message) {
	texts, listed := l.channels[message.Channel]
	if message.Proof != radio.Broadcast || !listed || message.Reaction || strings.TrimSpace(message.Text) == "" {
		return
	}
	if slices.ContainsFunc(texts, func(t Text) bool { return t.id == message.ID && t.From == message.From }) {
		return
	}
	text := Text{
		From: message.From, Channel: message.Channel, At: time.Now(), id: message.ID,
		Text: strings.Clone(message.Text[:min(len(message.Text), longestText)]),
	}
	if message.Backlog {
		text.At, text.Delayed = text.At.Add(-max(message.Age, 0)), message.Age < 0
	}
	l.channels[message.Channel] = appendWithin(MostTexts, texts, text)
}

func appendWithin[T any](limit int, list []T, item T) []T {
	return append(list[max(len(list)+1-limit, 0):], item)
}

// Packets returns the window, newest first.
func (l *Log) Packets() []Packet {
	l.mu.Lock()
	defer l.mu.Unlock()
	return newestFirst(slices.Clone(l.packets), func(p Packet) time.Time { return p.At })
}

// Texts returns what is kept of every channel, newest first.
func (l *Log) Texts() []Text {
	l.mu.Lock()
	defer l.mu.Unlock()
	var all []Text
	for _, texts := range l.channels {
		all = append(all, texts...)
	}
	return newestFirst(all, func(t Text) time.Time { return t.At })
}

func newestFirst[T any](list []T, at func(T) time.Time) []T {
	slices.Reverse(list)
	slices.SortStableFunc(list, func(a, b T) int { return at(b).Compare(at(a)) })
	return slices.DeleteFunc(list, func(item T) bool { return time.Since(at(item)) > Lifetime })
}
