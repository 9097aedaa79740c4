package adapter

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/internal/text/command"
	"radio-dm-gateway/radio"
)

// What the gateway itself says on the air. Each fits the smallest part, 64 bytes.
const (
	lineDelayed             = "Not run: that message was delayed. Send it again."
	lineUnverified          = "Not run: that message could not be verified. Send it again."
	lineTurnRunning         = "Turn still running. /new and /reset refused. Session not reset."
	lineNothingToApprove    = "Nothing to approve. Not run."
	lineConfirmationTooLong = "Confirmation does not fit. Command not run."
	lineUndoDuringTurn      = "Turn still running. /undo refused."
	lineDiskRefuses         = "The gateway cannot write its disk. Command not run."
	lineCancelled           = "Cancelled."
	lineStopped             = "Stopped."
	lineNothingToStop       = "Nothing to stop."
	lineNothingMore         = "No cut answer is kept."
	lineNothingToResend     = "No answer is kept."
	lineNoSuchPart          = "No such part. The last is %d."
	lineAge                 = "(%s ago) An earlier message follows."
	linePaused              = "That looks like an auto-reply loop. Paused for 10 min."
	linePaired              = "Paired. Send your message, or /help."
	lineSlow                = "Still working. /stop cancels."
	lineFailed              = "The agent failed. Send it again."
	lineNoReply             = "The agent finished with no reply."
	lineInterrupted         = "The agent was interrupted. It may have done part. Ask again."
	lineQueueFull           = "Not run: queue full. Wait for the answers, or /stop."
	lineAnswerUnconfirmed   = "The agent did not confirm that. It may have run."
	lineBudget              = "Airtime used up. More in %s."
)

// Why a reply or a question did not go out. The agent reads these.
const (
	reasonLinkDown     = "The radio is not connected. Nothing was sent."
	reasonLinkAwaited  = "The radio is not connected. It is kept until the link is back."
	reasonClosed       = "The gateway is disconnected. Nothing was sent."
	reasonHourUsed     = "The radio's allowance for this hour is used up."
	reasonNeverFits    = "One packet takes more airtime than the hour allows. Raise airtime_percent or use a faster preset."
	reasonRadioBusy    = "The radio's queue stayed full, or it would not take the packet."
	reasonWriteFailed  = "The link to the radio failed during the write."
	reasonRadioRefused = "The radio refused the packet (%s)."
	reasonAway         = "The node does not answer. It may be out of range."
	reasonPeerWrongKey = "The node holds another key for this radio, and must delete it from its own list."
	reasonTooOld       = "It was kept for 24 hours and could not be delivered."
	reasonNoTurn       = "That turn is not running."
	reasonReplied      = "That turn has had its one reply."
	reasonStopped      = "The person stopped it."
	reasonForgotten    = "The owner no longer allows that node."
	reasonEmpty        = "There is no text to send."
	reasonNoNotices    = "That node is not both allowed and in notify_nodes, so it gets only replies."
	reasonNoKey        = "That node has no pinned key yet. It must send one message first."
	reasonNoticesFull  = "Too many notices are waiting for that node."
	reasonCut          = "The reply was cut. The person can ask for the rest with /more."

	reasonNotApprover  = "This node may not approve commands."
	reasonQuestionOpen = "Another question is still open. Run one command at a time."
	reasonTooLong      = "The question is %d bytes too long for one radio packet. Try a shorter one-line command."
	reasonNoCommand    = "There is no command to show."
	reasonNotOneLine   = "The command or its reason has a line break, a code fence or an invisible character. Try a short one-line command."
	reasonMasked       = "Part of the command is hidden, so the person cannot see what would run. Try a one-line command with no secret in it."
	reasonNotHeld      = "The host does not hold exactly this command."
	reasonWouldExpire  = "The question would expire before the radio may send again."
	reasonExpired      = "The question expired."
	reasonCrossed      = "An approval crossed the question, which has no room for a code. Try a shorter one-line command."
	reasonWithdrawn    = "The question was withdrawn."
	reasonDisk         = "The gateway cannot write its data folder, so it asks no approval."
)

func approveWith(code string) string { return strings.TrimSpace("/approve " + code) }

func approvalLine(commandText, reason, code string) string {
	line := "Reply " + approveWith(code) + " or /deny (once only). Run: " + commandText
	if reason != "" {
		line += " — " + reason
	}
	return line
}

func confirmationLine(request command.Command, code string) string {
	effect := "/new discards history."
	if request.Number > 1 {
		effect = fmt.Sprintf("/undo drops %d turns.", request.Number)
	} else if request.Kind == command.Undo {
		effect = "/undo drops last exchange."
	}
	return effect + " " + approveWith(code) + " or /cancel. always refused."
}

func (g *Gateway) helpLine() string {
	items := []string{
		"/more", "/resend [n]", "/stop", "/new", "/undo", "/retry", "/ping", "/approve", "/deny", "/status", "/whoami",
		"- anything else goes to the agent.",
	}
	items = slices.DeleteFunc(items, func(item string) bool { return command.Lacked(item[1:], g.traits.Lacks) })
	return fitting(g.config.ChunkBytes, " ", items...)
}

func statusLine(p *peer) string {
	state := "Working"
	if p.question != nil {
		state = "Waiting for your approval"
	}
	return fmt.Sprintf("%s. Turn is %s old, %d waiting.", state, span(time.Since(p.turn.started)), len(p.waiting))
}

func (g *Gateway) pingLine(p *peer) string {
	facts := []string{fmt.Sprintf("SNR %.1f", p.signal.SNR)}
	if p.signal.Relays != radio.UnknownRelays {
		facts = append(facts, fmt.Sprintf("relays %d", p.signal.Relays))
	}
	if hour := g.budgetStatus(); g.config.Confirmed {
		facts = append(facts, fmt.Sprintf("air %.0f/%.0f s", hour.AirUsed, hour.AirLimit))
	} else {
		facts = append(facts, fmt.Sprintf("sent %d/%d", hour.PacketsUsed, hour.PacketLimit))
	}
	facts = append(facts, fmt.Sprintf("queue %d", len(p.waiting)+g.unsentParts(p)))
	for _, fault := range g.faults() {
		if fault.Severity != radio.Warning {
			facts = append(facts, "fault: "+fault.Code)
		}
	}
	return fitting(g.config.ChunkBytes, ", ", facts...)
}

// fitting joins as many of the items, in order, as fit.
func fitting(room int, separator string, items ...string) string {
	line := items[0]
	for _, item := range items[1:] {
		if len(line)+len(separator)+len(item) > room {
			break
		}
		line += separator + item
	}
	return line
}

func span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%d h", d/time.Hour)
}
