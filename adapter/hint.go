package adapter

import "fmt"

// Hint is for the agent's prompt: what fits, and what it can promise.
func (g *Gateway) Hint() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	one, count := g.partBytes(), g.config.MaxChunks
	all := one
	if count > 1 {
		all = count * (one - len("1/2 "))
	}
	later := "You cannot message the person later, so promise no reminder and schedule none."
	if len(g.config.Notify) > 0 {
		later = fmt.Sprintf("You can message %v later, for example with a scheduled reminder, and no other node.", g.config.Notify)
	}
	return fmt.Sprintf("You are talking over a slow LoRa radio. Write plain text, no Markdown or emoji, with the answer first. "+
		"Aim for %d bytes, which is one packet; past %d bytes the reply is cut. A letter outside ASCII takes 2 or 3 bytes. "+
		"Only your final reply is sent, so ask any question in it. "+
		"A command that needs approval must be one line, and with its reason at most %d bytes. %s",
		one, all, g.config.ChunkBytes-len(approvalLine("", " ", fmt.Sprint(lowestCode(g.config.Driver.Replayable))))+1, later)
}
