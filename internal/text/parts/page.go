package parts

import "fmt"

const (
	cutMark    = " /more [cut]"
	labelBytes = len("1/2 ")
	leftBytes  = len(" (999 parts left)")
)

// Page is a text and the parts that carry as much of it as one answer holds.
type Page struct {
	Text  string `json:"text"`
	Spans []Span `json:"parts"`
	// RestAt is where the text that no part carries begins.
	RestAt int `json:"rest_at"`
	// Left is about how many parts the rest would fill, if the last part says so.
	Left int `json:"left,omitempty"`
}

// Span is a part's place in its text, in bytes.
type Span struct {
	From int `json:"from"`
	To   int `json:"to"`
}

// Whole is a text that goes in one part as it stands.
func Whole(text string) Page {
	return Page{Text: text, Spans: []Span{{0, len(text)}}, RestAt: len(text)}
}

// Rest is what the cut left for another page.
func (p Page) Rest() string { return p.Text[p.RestAt:] }

// Part is part i, from 0, as it goes on the air: its label if there are
// several, the mark, its text and, if the text is cut after it, a sign of that.
func (p Page) Part(i int, mark string) string {
	part := mark + p.Text[p.Spans[i].From:p.Spans[i].To]
	if len(p.Spans) > 1 {
		part = fmt.Sprintf("%d/%d %s", i+1, len(p.Spans), part)
	}
	switch {
	case i < len(p.Spans)-1 || p.Rest() == "":
		return part
	case p.Left == 1:
		part += " (1 part left)"
	case p.Left > 1:
		part += fmt.Sprintf(" (%d parts left)", p.Left)
	}
	return part + cutMark
}

// Holds is the bytes of text that so many parts carry.
func (l Layout) Holds(count int) int {
	if count == 1 {
		return l.Bytes
	}
	return count * (l.Bytes - labelBytes)
}

// Sound reports whether a page that was read from a file can be used.
func (p Page) Sound() bool {
	at := 0
	for _, span := range p.Spans {
		if span.From < at || span.To <= span.From {
			return false
		}
		at = span.To
	}
	return len(p.Spans) > 0 && len(p.Spans) <= 8 && at <= p.RestAt && p.RestAt <= len(p.Text)
}
