// Package words holds the gateway's sentences: its own lines on the air, and
// what it tells the agent and the owner. No logic reads them.
package words

import (
	"fmt"
	"strings"
	"time"

	"radio-dm-gateway/adapter/event"
)

// What the gateway says on the air. Each fits the smallest part, 64 bytes.
const (
	LineDelayed             = "Not run: that message was delayed. Send it again."
	LineUnverified          = "Not run: that message could not be verified. Send it again."
	LineQueueFull           = "Not run: queue full. Wait for the answers, or /stop."
	LineTurnRunning         = "Turn still running. /new and /reset refused. Session not reset."
	LineUndoDuringTurn      = "Turn still running. /undo refused."
	LineNothingToApprove    = "Nothing to approve. Not run."
	LineConfirmationTooLong = "Confirmation does not fit. Command not run."
	LineNotAsked            = "Not run: the confirmation could not be sent. Send it again."
	LineDiskRefuses         = "The gateway cannot write its disk. Command not run."
	LineAnswerUnconfirmed   = "The agent did not confirm that. It may have run."
	LineQuestionMissed      = "An approval did not reach you in time. That command did not run."
	LineGuestUnserved       = "Not run: this agent cannot chat with guests. Try /help."
	LineTooLarge            = "The base radio refused the answer as too large."
	LineWordsUnread         = "Nobody got your words. Put /sos before them, or send them alone."
	LineGuestNew            = "New chat."
	LineCancelled           = "Cancelled."
	LineNothingToStop       = "Nothing to stop."
	LineNothingMore         = "No cut answer is kept."
	LineNothingToResend     = "No answer is kept."
	LineNoSuchPart          = "No such part. The last is %d."
	LinePaused              = "That looks like an auto-reply loop. Paused for 10 min."
	LinePaired              = "Paired. Send your message, or /help."
	LineSlow                = "Still working. /stop cancels."
	LineStuck               = "Still working after %s. It may be stuck. /stop cancels."
	LineFailed              = "The agent failed. Send it again."
	LineNoReply             = "The agent finished with no reply."
	LineInterrupted         = "The agent was interrupted. It may have done part. Ask again."
	LineRestarted           = "The gateway restarted. Send again anything still unanswered."
	LineAnswerExpired       = "An answer expired: it could not reach you in 24 h."
	LineNoticeExpired       = "A notice expired: it could not reach you in 24 h."
	LineAirLow              = "Airtime is low."
	LineLifted              = "Limits lifted for an hour. %d more /urgent today."
	LineStillLifted         = "The limits stay lifted for %s more."
	LineNoUrgentLeft        = "/urgent works three times a day. The next is in %s."
	LineNothingToLift       = "The owner's settings allow no more airtime."

	// Follows ends a line that carries the mark of a part with no room for it.
	Follows = "An earlier message follows."
	// StillOpen stands before a question that other text has met.
	StillOpen = "Your text was not run. Still open: "
)

// UsedUp says when the hour has room again, and whether /urgent would help.
func UsedUp(wait time.Duration, liftable bool) string {
	line := "Airtime used up. More in " + Span(wait+time.Minute-1) + "."
	if liftable {
		line += " /urgent lifts it."
	}
	return line
}

// Age marks a text that comes late.
func Age(age time.Duration) string { return "(" + Span(age) + " ago) " }

// Re marks a part with the start of the message that it answers.
func Re(asked string) string {
	const longest = 16
	if asked = strings.Join(strings.Fields(asked), " "); asked == "" {
		return "(earlier answer) "
	}
	return "(re: " + strings.TrimSpace(strings.ToValidUTF8(asked[:min(len(asked), longest)], "")) + ") "
}

func approveWith(code string) string { return strings.TrimSpace("/approve " + code) }

// Approval asks whether a command may run.
func Approval(code, command, reason string) string {
	line := "Reply " + approveWith(code) + " or /deny (once only). Run: " + command
	if reason != "" {
		line += " — " + reason
	}
	return line
}

// ApprovalPart is a piece of a command. Nothing of ours follows it, so nothing in it can pass for that.
func ApprovalPart(name string, part, parts int, piece string) string {
	return fmt.Sprintf("Command %s %d/%d:\n%s", name, part, parts, piece)
}

// ApprovalEnd is the last part, which has none of the command.
func ApprovalEnd(name string, parts int, code, reason string) string {
	line := fmt.Sprintf("Command %s %d/%d. Reply %s or /deny (once only).", name, parts, parts, approveWith(code))
	if reason != "" {
		line += " — " + reason
	}
	return line
}

// Confirmation asks before /undo drops that many turns or, with none, before /new.
func Confirmation(code string, undone int) string {
	effect := "/new discards history."
	if undone == 1 {
		effect = "/undo drops last exchange."
	} else if undone > 1 {
		effect = fmt.Sprintf("/undo drops %d turns.", undone)
	}
	return effect + " " + approveWith(code) + " or /cancel. always refused."
}

// Stop says how many waiting messages and unsent parts a /stop dropped.
func Stop(messages, parts int) string {
	var dropped []string
	if messages > 0 {
		dropped = append(dropped, Count(messages, "waiting message"))
	}
	if parts > 0 {
		dropped = append(dropped, Count(parts, "unsent part"))
	}
	if len(dropped) == 0 {
		return "Stopped."
	}
	return "Stopped. Dropped " + strings.Join(dropped, " and ") + "."
}

// TurnStatus answers /status during a turn.
func TurnStatus(asking bool, age time.Duration, waiting int) string {
	state := "Working"
	if asking {
		state = "Waiting for your approval"
	}
	return fmt.Sprintf("%s. Turn is %s old, %d waiting.", state, Span(age), waiting)
}

// TurnEnded is the line that stands in for an answer, or "".
func TurnEnded(reason event.Reason) string {
	return map[event.Reason]string{
		event.AgentFailed: LineFailed, event.HostRefused: LineFailed, event.NoReply: LineNoReply,
		event.Interrupted: LineInterrupted, event.Delayed: LineDelayed,
	}[reason]
}

// Fitting joins as many of the items, in order, as fit.
func Fitting(room int, separator string, items ...string) string {
	line := items[0]
	for _, item := range items[1:] {
		if len(line)+len(separator)+len(item) > room {
			break
		}
		line += separator + item
	}
	return line
}

// Count is a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Span is a length of time in one unit, rounded down.
func Span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%d h", d/time.Hour)
}
