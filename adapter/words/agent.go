package words

import (
	"fmt"
	"time"

	"radio-dm-gateway/radio"
)

// Hint is for the agent's prompt: the bytes that fit a part, a reply and a question, and whom it can write to later.
func Hint(part, reply, question int, notify []radio.NodeID) string {
	later := "You cannot message the person later, so promise no reminder and schedule none."
	if len(notify) > 0 {
		later = fmt.Sprintf("You can message %v later, for example with a scheduled reminder, and no other node.", notify)
	}
	return fmt.Sprintf("You are talking over a slow LoRa radio. Write plain text, no Markdown or emoji, with the answer first. "+
		"Put backticks only round a command, path or formula. "+
		"Aim for %d bytes, which is one packet; past %d bytes the reply is cut. A letter outside ASCII takes 2 or 3 bytes. "+
		"Only your final reply is sent, so ask any question in it. "+
		"A command that needs approval must be one line, and with its reason at most %d bytes. %s",
		part, reply, question, later)
}

// Context tells the agent the room that one turn has. With no packet left, the reply has to wait.
func Context(bytes, packetsLeft int, wait time.Duration) string {
	left := "The hour has room for " + Count(packetsLeft, "more packet")
	if packetsLeft == 0 {
		left = "The hour's airtime is used up, so the reply will wait about " + Span(wait+time.Minute-1)
	}
	return fmt.Sprintf("Up to %d bytes suit the radio link now. %s.", bytes, left)
}
