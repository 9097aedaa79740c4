package conversation

import (
	"math"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/parts"
	"radio-dm-gateway/radio"
)

// Approval is a command that the host will run only if the person agrees.
type Approval struct {
	Node radio.NodeID
	Turn string
	// Question is the host's own id for it.
	Question string
	Command  string
	Reason   string
	// ExpiresIn is zero if the host sets no limit.
	ExpiresIn time.Duration
	// Altered says that the host shows less than it runs.
	Altered bool
}

// mask matches the marks that hosts leave where they hid part of a command.
var mask = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\*\*\*|(?i:\[redacted|«redacted)|\S{6}\.\.\.\S{4}|…|\\u\{`)
})

// mimicry matches what could pass for the last part of a question, in an earlier one.
var mimicry = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(^|\s)/(approve|deny)\b`) })

// unshowable is why the person would not see exactly what runs, however it was worded.
func (a Approval) unshowable(severalLines bool) event.Reason {
	invisible := func(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsGraphic(r) }
	command := a.Command
	if severalLines {
		command = strings.NewReplacer("\n", " ", "\t", " ").Replace(command)
	}
	switch both := command + " " + a.Reason; {
	case strings.TrimSpace(command) == "":
		return event.NoCommand
	case strings.Contains(both, "```") || strings.ContainsFunc(both, invisible):
		return map[bool]event.Reason{false: event.NotOneLine, true: event.Invisible}[severalLines]
	case a.Altered || mask().MatchString(command):
		return event.Masked
	case severalLines && strings.Contains(command, parts.LineSign):
		return event.Mimics
	}
	return ""
}

// word gives an approval's question its line and, if that cannot hold the command, the parts that go before it.
func (qs *questions) word(q *question, needsCode bool) (refusal event.Reason, over int) {
	a, out := q.approval, qs.out
	// Before any closer look, which would cost what the text's size does.
	switch size := len(a.Command) + len(a.Reason); {
	case out.ApprovalParts > 1 && size > out.ApprovalParts*out.PartBytes:
		return event.TooManyParts, 0
	case out.ApprovalParts <= 1 && size > out.PartBytes:
		return event.TooLong, len(words.Approval(LongestCode(qs.replayable), a.Command, a.Reason)) - out.PartBytes
	}
	if refusal := a.unshowable(out.ApprovalParts > 1); refusal != "" {
		return refusal, 0
	}
	refusal = event.Markup
	if command, reason, ok := a.inOnePart(); ok {
		q.line = func(code string) string { return words.Approval(code, command, reason) }
		if refusal, over = event.TooLong, qs.giveCode(q, needsCode); over <= 0 {
			return "", 0
		}
	}
	if out.ApprovalParts <= 1 {
		return refusal, over
	}
	return qs.wordInParts(q)
}

// inOnePart returns the command and its reason in a form of which a phone hides nothing.
func (a Approval) inOnePart() (command, reason string, ok bool) {
	// Outside a code span, a dash could pass for the one that ends the command.
	needsSpan := func(r rune) bool { return r == '\n' || r == '\t' || r != '-' && unicode.Is(unicode.Dash, r) }
	if !strings.ContainsFunc(a.Command, needsSpan) && !strings.HasPrefix(a.Command, " ") {
		return parts.LiteralCommand(a.Command, a.Reason)
	}
	pieces, _ := parts.Verbatim(a.Command, math.MaxInt)
	if len(pieces) != 1 {
		return "", "", false
	}
	reason, ok = parts.LiteralAfter(pieces[0], a.Reason)
	return pieces[0], reason, ok
}

// wordInParts labels each part with letters that the agent cannot know, so that no other text passes for one.
func (qs *questions) wordInParts(q *question) (refusal event.Reason, over int) {
	const letters = "ABCDEFGHJKLMNPRSTUVWXYZ"
	a, out := q.approval, qs.out
	pieces, shown := parts.Verbatim(a.Command, pieceBytes(out.PartBytes))
	reason, literal := parts.LiteralAfter("", a.Reason)
	switch {
	case mimicry().MatchString(a.Command), strings.ContainsAny(a.Command, parts.SpaceSign+parts.TabSign):
		return event.Mimics, 0
	case !shown || !literal:
		return event.Markup, 0
	case len(pieces) >= out.ApprovalParts:
		return event.TooManyParts, 0
	}
	name := string([]byte{letters[out.Random(len(letters))], letters[out.Random(len(letters))]})
	for i, piece := range pieces {
		q.ahead = append(q.ahead, words.ApprovalPart(name, i+1, len(pieces)+1, piece))
	}
	q.line = func(code string) string { return words.ApprovalEnd(name, len(pieces)+1, code, reason) }
	if over := qs.giveCode(q, true); over > 0 {
		return event.ReasonTooLong, over
	}
	return "", 0
}

func pieceBytes(partBytes int) int { return partBytes - len(words.ApprovalPart("AB", 1, 2, "")) }

// ApprovalRoom tells the agent what it can have approved.
func (c Config) ApprovalRoom(replayable bool) string {
	code := LongestCode(replayable)
	if c.ApprovalParts <= 1 {
		return words.RoomInOnePart(c.PartBytes - len(words.Approval(code, "", " ")) + 1)
	}
	return words.RoomInParts((c.ApprovalParts-1)*(pieceBytes(c.PartBytes)-parts.PieceCost), parts.LineCost)
}

// observeAhead sends a question's next part once the one before is known to have arrived.
func (qs *questions) observeAhead(outcome delivery.Outcome) {
	switch q := qs.open; {
	case outcome.Text.Page.Text != q.ahead[0]:
	case outcome.Kind == event.Sent && q.writtenAt.IsZero():
		q.writtenAt = outcome.At
	case outcome.Kind == event.Delivered:
		q.ahead = q.ahead[1:]
		qs.send("")
	case outcome.Kind == event.Unconfirmed:
		qs.close(event.PartUnconfirmed)
	case outcome.Kind == event.Failed:
		qs.close(outcome.Reason)
	}
}
