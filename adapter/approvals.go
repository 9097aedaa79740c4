package adapter

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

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

// Asked says whether a question reached the radio. If it did not, the host
// denies it and gives the agent the reason.
type Asked struct {
	Sent   bool
	Reason string
}

// AskApproval returns at once. The channel gets one value, when the question is written or given up.
func (g *Gateway) AskApproval(approval Approval) <-chan Asked {
	verdict := make(chan Asked, 1)
	reason := reasonClosed
	g.do(func() { reason = g.openApproval(approval, verdict) })
	if reason != "" {
		g.log.Info("did not ask an approval", "why", reason)
		verdict <- Asked{Reason: reason}
	}
	return verdict
}

func (g *Gateway) openApproval(approval Approval, verdict chan<- Asked) (refusal string) {
	p, t := g.liveTurn(approval.Node, approval.Turn)
	switch {
	case t == nil:
		return reasonNoTurn
	case t.stopped:
		return reasonStopped
	case g.config.Approvers != nil && !slices.Contains(g.config.Approvers, p.id):
		return reasonNotApprover
	case p.question != nil:
		return reasonQuestionOpen
	case approval.ExpiresIn < 0:
		return reasonExpired
	}
	q := &question{code: g.nextCode(p), approval: &approval, verdict: verdict}
	q.line = approvalLine(approval.Command, approval.Reason, q.code)
	if over := len(q.line) - g.config.ChunkBytes; over > 0 {
		return fmt.Sprintf(reasonTooLong, over)
	}
	if reason := unshowable(approval); reason != "" {
		return reason
	}
	if approval.ExpiresIn > 0 {
		if time.Until(g.gapEnds()) >= approval.ExpiresIn {
			return reasonWouldExpire
		}
		g.set(&q.expiry, approval.ExpiresIn, func() { g.denyQuestion(p, reasonExpired) })
	}

	p.question = q
	g.callHost(func(ctx context.Context) func() {
		command, held, err := g.host.ReadHeldApproval(ctx, p.id, approval.Question)
		return func() {
			switch {
			case p.question != q:
			case err != nil || !held || command != approval.Command:
				g.dropQuestion(p, reasonNotHeld)
			default:
				g.ask(p, q)
			}
		}
	})
	return ""
}

// Withdraw closes a question that the host no longer holds.
func (g *Gateway) Withdraw(node radio.NodeID, questionID string) {
	g.do(func() {
		p := g.peers[node]
		if p != nil && p.question != nil && p.question.approval != nil && p.question.approval.Question == questionID {
			g.dropQuestion(p, reasonWithdrawn)
		}
	})
}

// mask matches the marks that hosts leave where they hid part of a command.
var mask = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\*\*\*|(?i:\[redacted|«redacted)|\S{6}\.\.\.\S{4}|…|\\u\{`)
})

// unshowable says why the person would not see exactly what runs, or "".
func unshowable(approval Approval) string {
	switch shown := approval.Command + " " + approval.Reason; {
	case strings.TrimSpace(approval.Command) == "":
		return reasonNoCommand
	case strings.Contains(shown, "```") || strings.ContainsFunc(shown, invisible):
		return reasonNotOneLine
	case approval.Altered || mask().MatchString(approval.Command):
		return reasonMasked
	}
	return ""
}

func invisible(r rune) bool { return r == unicode.ReplacementChar || !unicode.IsGraphic(r) }
