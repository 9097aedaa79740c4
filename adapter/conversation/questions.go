package conversation

import (
	"fmt"
	"slices"
	"time"

	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/command"
)

const (
	// codeWindow is how long a second copy of an answer may still arrive.
	codeWindow = 10 * time.Minute
	// codeMemory is how many codes are not used again.
	codeMemory = 16
	// A code has two digits, or six where a recorded answer can be played back.
	lowestCode, lowestLongCode = 10, 100_000
	// guessLimit is how many wrong codes a question takes from doubted messages.
	guessLimit           = 5
	confirmationLifetime = 5 * time.Minute
	// ackTimeout is how long a question has to go unacknowledged to count as missed.
	ackTimeout = 30 * time.Second
)

// question is an approval that the host holds, or the confirmation of a command.
type question struct {
	exchange event.Exchange
	code     string
	// line words it with a code.
	line func(code string) string
	// ahead are the parts that have yet to arrive before the line may be sent.
	ahead []string
	// An approval has a turn, and a confirmation the message that it confirms.
	approval           Approval
	turn               *turn
	confirms           *message
	expires, writtenAt time.Time
	// ticket names the step before it is queued; written and acked are those after.
	ticket                 int
	queued, written, acked bool
	// reminded says that other text has had it again.
	reminded bool
	guesses  int
}

// approvedBy is the one rule for what runs a command.
func (q *question) approvedBy(m *message) bool {
	return m.question == q && m.dropped == "" && m.command.Approves() && m.command.Code == q.code && m.sawQuestion
}

// questions has at most one open, and sees that no leftover answers it.
type questions struct {
	out  *output
	open *question
	// leftover is when the last one closed, or the node last sent what reads as an approval.
	leftover time.Time
	// unanswered says that the person may yet come upon the last one, and answer it however late.
	unanswered bool
	// mayResend says that the node has sent no chat since its last approval, and so may still be repeating that.
	mayResend bool
	// answeredBy is the text that settled the last one, whose exchange is answered.
	answeredBy string
	answered   event.Exchange
	codes      []string
	replayable bool
}

// hear notes what a message can have known of the open question when it was sent.
func (qs *questions) hear(m *message) {
	if q := qs.open; q != nil && q.written && !m.Backlog {
		// A plain yes is also chat, and /approve with no code may be for an earlier question.
		deliberate := m.command.Kind == command.Approve && (q.code != "" || !qs.unanswered)
		m.question, m.sawQuestion = q, q.acked || deliberate
	} else if q != nil && !q.writtenAt.IsZero() && !m.Backlog && m.denies() {
		m.question = q // Its first part is enough to refuse it by.
	}
	if qs.replayable = m.Replayable; m.command.Approves() {
		qs.leftover, qs.mayResend = m.at, true
	} else if m.command.Kind == command.Chat && m.Doubt == "" {
		qs.mayResend = false
	}
}

// LongestCode is as long as any.
func LongestCode(replayable bool) string {
	return fmt.Sprint(lowest(replayable))
}

func lowest(replayable bool) int {
	if replayable {
		return lowestLongCode
	}
	return lowestCode
}

// giveCode leaves none where a bare /approve cannot be a leftover, and returns the bytes that do not fit a part.
func (qs *questions) giveCode(q *question, always bool) (over int) {
	if always || qs.replayable || !qs.leftover.IsZero() && qs.out.now.Sub(qs.leftover) <= codeWindow {
		used, from := qs.codes[max(0, len(qs.codes)-codeMemory):], lowest(qs.replayable)
		for q.code == "" || slices.Contains(used, q.code) {
			q.code = fmt.Sprint(from + qs.out.Random(9*from))
		}
		qs.codes = append(used, q.code)
	}
	return len(q.line(q.code)) - qs.out.PartBytes
}

// ask checks an approval, and has the host's own copy read.
// It needs a code if the person has had anything else to say yes to, or may be repeating an approval.
func (qs *questions) ask(t *turn, approval Approval, needsCode bool) (refusal event.Reason, over int) {
	out := qs.out
	switch {
	case t.stopped:
		return event.Stopped, 0
	case t.guest || out.guest() || !out.Approves(out.node):
		return event.NotApprover, 0
	case qs.open != nil:
		return event.QuestionOpen, 0
	case approval.ExpiresIn < 0:
		return event.Expired, 0
	}
	q := &question{exchange: t.message.Exchange, approval: approval, turn: t, ticket: out.ticket()}
	if refusal, over := qs.word(q, needsCode || qs.mayResend); refusal != "" {
		return refusal, over
	}
	if qs.open = q; approval.ExpiresIn > 0 {
		q.expires = out.now.Add(approval.ExpiresIn)
	}
	out.do(ReadHeld{q.ticket, approval.Question})
	return "", 0
}

// confirm asks before a command that discards history is handed over.
func (qs *questions) confirm(m *message) {
	undone := 0
	if m.command.Kind == command.Undo {
		undone = max(m.command.Number, 1)
	}
	q := &question{exchange: m.Exchange, confirms: m, ticket: qs.out.ticket()}
	q.line = func(code string) string { return words.Confirmation(code, undone) }
	if qs.giveCode(q, false) > 0 {
		qs.out.say(m.Exchange, words.LineConfirmationTooLong)
		return
	}
	qs.open = q
	qs.out.do(Save{q.ticket})
}

func (qs *questions) heldRead(read HeldRead) {
	switch q := qs.open; {
	case q == nil || q.ticket != read.Ticket:
	case !read.Held || read.Command != q.approval.Command:
		qs.close(event.NotHeld)
	default:
		qs.out.do(Save{q.ticket})
	}
}

// saved follows the note on disk that a question is open.
func (qs *questions) saved(saved Saved) {
	switch q := qs.open; {
	case q == nil || q.ticket != saved.Ticket:
	case !saved.Failed:
		q.queued = true
		qs.send("")
	default:
		if qs.close(event.DiskFault); q.confirms != nil {
			qs.out.say(q.exchange, words.LineDiskRefuses)
		}
	}
}

// send puts the open question first in line, after a few words if they fit.
func (qs *questions) send(before string) {
	q := qs.open
	text := qs.out.text(q.exchange, event.Question, q.line(q.code))
	if len(q.ahead) > 0 {
		text.Page.Text = q.ahead[0]
	}
	if before != "" && len(before)+len(text.Page.Text) <= qs.out.PartBytes {
		text.Page.Text = before + text.Page.Text
		qs.out.do(Drop{Class: event.Question, Reason: event.Overtaken})
	}
	if !q.written {
		text.AtOnce, text.Deadline = true, q.expires
	}
	qs.out.do(text)
}

func (qs *questions) observe(outcome delivery.Outcome) {
	q := qs.open
	switch {
	case outcome.Class != event.Question:
	case outcome.Kind == event.Sent && (outcome.Ended || outcome.Reason != ""):
		// It may have reached the air after all, and be answered.
		if qs.leftover, qs.unanswered = outcome.At, true; outcome.Ended {
			qs.outdate()
		}
		qs.out.do(Save{})
	case q == nil || !q.queued || outcome.Reason == event.Overtaken:
	case len(q.ahead) > 0:
		qs.observeAhead(outcome)
	case outcome.Kind == event.Sent && !q.written:
		if q.written, q.writtenAt = true, outcome.At; q.confirms != nil {
			q.expires = outcome.At.Add(confirmationLifetime)
		} else {
			qs.out.do(Verdict{})
		}
		qs.out.emit(event.Event{Kind: event.Asked, Exchange: q.exchange})
	case outcome.Kind == event.Delivered:
		q.acked = true
	case outcome.Kind == event.Failed:
		// The outbox itself tells of a full hour.
		if qs.deny(outcome.Reason); q.confirms != nil && !q.written && outcome.Reason != event.HourUsed {
			qs.out.explain(q.exchange, outcome.Reason, words.LineNotAsked)
		}
	}
}

// outdate gives the open question a code if it has none, since an approval that was not meant for it is about.
func (qs *questions) outdate() {
	q := qs.open
	if q == nil || q.code != "" {
		return
	}
	if qs.giveCode(q, true) > 0 {
		qs.deny(event.TooLong)
	} else if q.queued {
		qs.out.do(Drop{Class: event.Question, Reason: event.Overtaken})
		qs.send("")
	}
}

// close ends the open question, if there is one.
func (qs *questions) close(reason event.Reason) {
	q, out := qs.open, qs.out
	if q == nil {
		return
	}
	qs.open = nil
	closed := event.Event{Kind: event.Answered, Exchange: q.exchange, Reason: reason}
	if reason == event.TooLong {
		closed.Bytes = len(q.line(q.code)) - out.PartBytes
	}
	if out.emit(closed); !q.written && q.confirms == nil {
		out.do(Verdict{closed})
	}
	out.do(Drop{Class: event.Question, Reason: event.Overtaken})
	if q.written {
		qs.leftover, qs.unanswered = out.now, reason != event.Approved && reason != event.Denied
	}
	out.do(Save{})
	missed := reason == event.Expired || reason == event.Withdrawn || reason == event.NoTurn
	if missed && !q.writtenAt.IsZero() && out.now.Sub(q.writtenAt) >= ackTimeout && !q.acked && q.confirms == nil {
		out.explainInstead(q.exchange, 0, event.Expired, words.LineQuestionMissed)
	}
}

// deny also tells a host that believes the question to be open.
func (qs *questions) deny(reason event.Reason) {
	q := qs.open
	if qs.close(reason); q != nil && q.written && q.confirms == nil {
		qs.out.do(Resolve{q.exchange, q.approval.Question, q.approval.Command, false})
	}
}

func (qs *questions) resolved(resolved Resolved) {
	if resolved.Unknown {
		qs.out.explain(resolved.Exchange, "", words.LineAnswerUnconfirmed)
	} else if resolved.Gone {
		qs.out.explain(resolved.Exchange, "", words.LineNothingToApprove)
	}
}

// proves reports whether a doubted message has the open question's long code, and counts a wrong one.
func (qs *questions) proves(m *message) bool {
	q := m.question
	if q == nil || !m.command.Approves() || len(q.code) < len(LongestCode(true)) || q.guesses >= guessLimit {
		return false
	}
	if m.command.Code != q.code && m.command.Code != "" {
		q.guesses++
	}
	return m.command.Code == q.code
}

// answer takes a message that concerns the open question. It returns the command that this has confirmed, if any.
func (qs *questions) answer(m *message) (confirmed *message) {
	q, read := qs.open, m.command
	switch {
	case read.Answer == command.Refused:
		qs.out.say(m.Exchange, command.LineOnceOnly)
	case m.question == q && m.denies():
		if !q.written {
			// The agent is to hear that the person refused, not that they could not be asked.
			q.written = true
			qs.out.do(Verdict{})
		}
		if qs.deny(event.Denied); q.confirms != nil {
			qs.out.say(m.Exchange, words.LineCancelled)
		}
	case q.approvedBy(m):
		if qs.close(event.Approved); q.confirms == nil {
			qs.out.do(Resolve{q.exchange, q.approval.Question, q.approval.Command, true})
		}
		confirmed = q.confirms
	default:
		qs.remind(m)
	}
	if qs.open == nil && read.Kind != command.Deny {
		qs.answeredBy, qs.answered = m.Text, q.exchange
	}
	return confirmed
}

// remind sends the question again: for each answer that did not count, and once for other text.
func (qs *questions) remind(m *message) {
	q, read := qs.open, m.command
	other := read.Kind == command.Chat && (!read.Approves() || m.dropped != "")
	switch {
	case !q.written, other && q.reminded:
	case other && read.Answer == command.Chat && m.dropped == "":
		qs.send(words.StillOpen)
	default:
		qs.send("")
	}
	q.reminded = q.reminded || other && m.sawQuestion
}
