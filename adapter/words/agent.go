package words

import (
	"fmt"
	"time"

	"radio-dm-gateway/radio"
)

// Hint is for the agent's prompt: the bytes that fit a part and a reply, what can be approved, and whom it can write to later.
func Hint(part, reply int, approvalRoom string, notify []radio.NodeID) string {
	later := "You cannot message the person later, so promise no reminder and schedule none, unless the turn's context says that notices are on."
	if len(notify) > 0 {
		later = fmt.Sprintf("You can message %v later, for example with a scheduled reminder, and another node only if the turn's context says that notices are on.", notify)
	}
	return fmt.Sprintf("You are talking over a slow LoRa radio. Write plain text, no Markdown or emoji, with the answer first. "+
		"Put backticks only round a command, path or formula. "+
		"Aim for %d bytes, which is one packet; past %d bytes the reply is cut. A letter outside ASCII takes 2 or 3 bytes. "+
		"Only your final reply is sent, so ask any question in it. %s %s",
		part, reply, approvalRoom, later)
}

// RoomInOnePart is what can be approved by default.
func RoomInOnePart(bytes int) string {
	return fmt.Sprintf("A command that needs approval must be one line, and with its reason at most %d bytes.", bytes)
}

// RoomInParts is what can be approved where a question may take several.
func RoomInParts(bytes, lineBreak int) string {
	return fmt.Sprintf("A command or code that needs approval may have several lines, no backticks, and at most %d bytes, "+
		"counting %d for a line break and 2 for a tab or a leading space. One short line is quickest.", bytes, lineBreak)
}

// Context tells the agent the room that one turn has. With no packet left, the reply has to wait.
func Context(bytes, packetsLeft int, wait time.Duration) string {
	left := "The hour has room for " + Count(packetsLeft, "more packet")
	if packetsLeft == 0 {
		left = "The hour's airtime is used up, so the reply will wait about " + Span(wait+time.Minute-1)
	}
	return fmt.Sprintf("Up to %d bytes suit the radio link now. %s.", bytes, left)
}

// GuestPrompt is all that the model is told in a guest's turn, but for the turn's context.
const GuestPrompt = "You are talking over a slow LoRa radio with a guest of its owner. Write plain text, no Markdown or emoji, with the answer first, " +
	"in one or two sentences. You know nothing of the owner. You cannot run commands, message anyone or write later, so promise none of that. " +
	"The guest can send /help for what the radio's gateway does by itself."

// Sender tells the agent who is writing.
func Sender(id radio.NodeID, name string, notices bool) string {
	who := string(id)
	if name != "" {
		who = name + " (" + who + ")"
	}
	return fmt.Sprintf("The sender is %s, and notices to them are %s.", who, map[bool]string{true: "on", false: "off"}[notices])
}

// Link tells the agent how the message came, and the battery if that is known.
func Link(signal radio.Signal, battery int) string {
	line := fmt.Sprintf("Their message had an SNR of %.0f dB", signal.SNR)
	if signal.Relays != radio.UnknownRelays {
		line += " and crossed " + Count(signal.Relays, "relay")
	}
	if battery > 100 {
		line += ", and their radio is on mains power"
	} else if battery > 0 {
		line += fmt.Sprintf(", and their radio last reported %d%% battery", battery)
	}
	return line + "."
}

// CheckInPending keeps the agent from taking "I am back" for the end of it.
func CheckInPending(left time.Duration) string {
	return "Their check-in is due in " + exactSpan(left) + ", and only their own /safe clears it."
}
