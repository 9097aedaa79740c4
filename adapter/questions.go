package adapter

import (
	"context"
	"crypto/rand"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/internal/text/command"
)

const (
	// codeWindow is how long after a question a second copy of its answer may still arrive.
	codeWindow = 10 * time.Minute
	// codeMemory is how many of a node's codes are not used again.
	codeMemory           = 16
	confirmationLifetime = 5 * time.Minute
)

// question is an approval that the host holds, or the confirmation of a command. A node has at most one.
type question struct {
	line string
	code string
	// approval is nil in a confirmation, and confirms nil in an approval.
	approval *Approval
	confirms *message
	// verdict tells the host, once, whether its question went out.
	verdict chan<- Asked
	// exposed says that it may have reached the radio; written that it has.
	exposed bool
	written bool
	acked   bool
	// reminded says that other text has had the question again.
	reminded bool
	expiry   alarm
}

// questionHistory is what a node's next question must not be mistaken for.
type questionHistory struct {
	// leftover is when its last question closed, or it last sent what reads as an approval.
	leftover time.Time
	codes    []string
}

// lowestCode gives two digits, or six where a recorded answer can be played back.
func lowestCode(replayable bool) int64 {
	if replayable {
		return 100_000
	}
	return 10
}

// nextCode returns "" where a bare /approve cannot be a leftover.
func (g *Gateway) nextCode(p *peer) string {
	replayable := g.config.Driver.Replayable || p.seen.full()
	recent := !p.questions.leftover.IsZero() && time.Since(p.questions.leftover) <= codeWindow
	if !recent && !replayable {
		return ""
	}
	lowest := lowestCode(replayable)
	for {
		offset, _ := rand.Int(rand.Reader, big.NewInt(9*lowest))
		if code := fmt.Sprint(lowest + offset.Int64()); !slices.Contains(p.questions.codes, code) {
			return code
		}
	}
}

// ask saves that a question is open, then puts it first in line.
func (g *Gateway) ask(p *peer, q *question) {
	if q.code != "" {
		codes := append(p.questions.codes, q.code)
		p.questions.codes = codes[max(0, len(codes)-codeMemory):]
	}
	g.saveSeen(p, func(err error) {
		switch {
		case p.question != q:
		case err != nil || g.disk.fault() != nil:
			g.dropQuestion(p, reasonDisk)
			if q.confirms != nil {
				g.say(p, lineDiskRefuses)
			}
		default:
			if reason := g.queueQuestion(p); reason != "" {
				g.dropQuestion(p, reason)
			}
		}
	})
}

// queueQuestion puts a node's question first in line, and says why not.
func (g *Gateway) queueQuestion(p *peer) (refusal string) {
	if g.hurry(p, p.question.line) {
		return ""
	}
	out := g.newOutgoing(p, classQuestion, p.question.line)
	out.question = p.question
	return g.enqueue(out)
}

// questionWritten opens the question to answers.
func (g *Gateway) questionWritten(p *peer, q *question) {
	if p.question != q || q.written {
		return
	}
	q.written = true
	q.report(Asked{Sent: true})
	if q.confirms != nil {
		g.set(&q.expiry, confirmationLifetime, func() { g.dropQuestion(p, reasonExpired) })
	}
}

func (q *question) report(asked Asked) {
	if q.verdict != nil {
		q.verdict <- asked
		q.verdict = nil
	}
}

// dropQuestion closes a node's question, if it has one, and takes it off the queue.
func (g *Gateway) dropQuestion(p *peer, reason string) {
	q := p.question
	if q == nil {
		return
	}
	p.question = nil
	q.expiry.stop()
	q.report(Asked{Reason: reason})
	g.discard(reason, func(out *outgoing) bool { return out.question == q })
	if q.exposed {
		p.questions.leftover = time.Now()
	}
	g.saveSeen(p, nil)
	g.watchForSlowness(p)
}

// denyQuestion also tells a host that believes the question to be open.
func (g *Gateway) denyQuestion(p *peer, reason string) {
	q := p.question
	g.dropQuestion(p, reason)
	if q != nil && q.written && q.approval != nil {
		g.passAnswer(p, q.approval, false)
	}
}

// answerQuestion reports whether the message was about a question, and so has had its effect.
func (g *Gateway) answerQuestion(p *peer, m *message) bool {
	q, read := p.question, m.command
	explicit := read.Kind == command.Approve || read.Kind == command.Deny
	switch {
	case q == nil:
		if explicit {
			g.say(p, lineNothingToApprove)
		}
		return explicit
	case explicit || read.Answer != command.Chat || q.confirms != nil && read == q.confirms.command:
	case q.confirms != nil:
		g.dropQuestion(p, reasonStopped)
		return false
	case read.Kind != command.Chat || m.question != q:
		return false
	}
	switch current := m.question == q; {
	case read.Answer == command.Refused:
		g.say(p, command.LineOnceOnly)
	case current && (read.Kind == command.Deny || read.Answer == command.Deny):
		g.settle(p, q, false)
	case current && read.Approves() && read.Code == q.code && (explicit || m.afterAck):
		g.settle(p, q, true)
	default:
		g.remind(p, m)
	}
	return true
}

// remind sends the open question again: for each approval that did not count, and once for other text.
func (g *Gateway) remind(p *peer, m *message) {
	q := p.question
	attempt := m.command.Approves() || m.command.Kind == command.Deny
	if m.command.Approves() && q.code == "" && (!m.afterAck || m.dropped != "") {
		// It crossed the question, and the phone's next copy of it must not count.
		if !g.recode(p, q) {
			g.denyQuestion(p, reasonCrossed)
			return
		}
	}
	if q.written && (attempt || !q.reminded) {
		q.reminded = q.reminded || !attempt
		g.queueQuestion(p)
	}
}

// recode gives a question a code, and reports whether it still fits.
func (g *Gateway) recode(p *peer, q *question) bool {
	q.code = g.nextCode(p)
	p.questions.codes = append(p.questions.codes, q.code)
	q.line = strings.Replace(q.line, approveWith(""), approveWith(q.code), 1)
	for _, out := range g.air.queue {
		if out.question == q {
			out.parts[0].text = q.line
			out.parts[0].setMark("")
		}
	}
	return len(q.line) <= g.config.ChunkBytes
}

func (g *Gateway) settle(p *peer, q *question, approve bool) {
	g.dropQuestion(p, "")
	switch {
	case q.approval != nil:
		g.passAnswer(p, q.approval, approve)
	case approve:
		g.queueTurn(p, q.confirms)
	default:
		g.say(p, lineCancelled)
	}
}

func (g *Gateway) passAnswer(p *peer, approval *Approval, approve bool) {
	g.callHost(func(ctx context.Context) func() {
		resolved, err := g.host.Answer(ctx, p.id, approval.Question, approval.Command, approve)
		return func() {
			switch {
			case !approve:
			case err != nil:
				g.tell(p, lineAnswerUnconfirmed)
			case !resolved:
				g.say(p, lineNothingToApprove)
			}
		}
	})
}

// confirm asks before a command that discards history is handed over.
func (g *Gateway) confirm(p *peer, m *message) {
	if p.turn != nil {
		if m.command.Kind == command.New {
			g.say(p, lineTurnRunning)
		} else {
			g.tell(p, lineUndoDuringTurn)
		}
		return
	}
	q := &question{code: g.nextCode(p), confirms: m}
	q.line = confirmationLine(m.command, q.code)
	if len(q.line) > g.config.ChunkBytes {
		g.say(p, lineConfirmationTooLong)
		return
	}
	p.question = q
	g.ask(p, q)
}
