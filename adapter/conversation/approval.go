package conversation

import (
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"radio-dm-gateway/adapter/event"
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

// shown returns the command and its reason in a form of which a phone hides
// nothing, or why the person would not see exactly what runs.
func (a Approval) shown() (command, reason string, refusal event.Reason) {
	invisible := func(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsGraphic(r) }
	switch both := a.Command + " " + a.Reason; {
	case strings.TrimSpace(a.Command) == "":
		return "", "", event.NoCommand
	case strings.Contains(both, "```") || strings.ContainsFunc(both, invisible):
		return "", "", event.NotOneLine
	case a.Altered || mask().MatchString(a.Command):
		return "", "", event.Masked
	}
	command, reason, ok := parts.LiteralCommand(a.Command, a.Reason)
	if !ok {
		return "", "", event.Markup
	}
	return command, reason, ""
}
