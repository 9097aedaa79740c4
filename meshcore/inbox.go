package meshcore

import (
	"crypto/sha256"

	"radio-dm-gateway/radio"
)

type inbox struct {
	// waiting says that the radio may hold a message.
	waiting bool
	// live is true once the inbox has been empty, which ends the backlog.
	live bool
}

// messageID is the same for a retry and a replay. The radio hides the attempt, and numbers nothing.
func messageID(sender radio.Key, timestamp uint32, text string) uint64 {
	sum := sha256.Sum256(append(le.AppendUint32(sender[:], timestamp), text...))
	return le.Uint64(sum[:])
}

func (c *Conn) pullMessage() {
	c.inbox.waiting = false
	frame, err := c.ask([]byte{cmdNextMessage}, ansInboxEmpty, ansText, ansOldText, ansChannel, ansOldChannel, ansUnknown)
	if err != nil {
		return // the next poll tries again
	}
	switch frame[0] {
	case ansInboxEmpty:
		c.inbox.live = true
		clear(c.table.departed)
		return
	case ansText, ansOldText, ansChannel, ansOldChannel:
		c.receive(parseText(frame))
	}
	c.inbox.waiting = true
}

func (c *Conn) receive(text inboxText) {
	message := radio.Message{Text: text.text, Signal: text.signal, Channel: text.channel}
	if !c.inbox.live {
		message.Backlog, message.Age = true, radio.UnknownAge
	}
	sender, proof := c.prove(text)
	message.ID, message.Proof = messageID(sender.key, text.timestamp, text.text), proof
	if proof == radio.Proved {
		message.Key = sender.key
		c.outbox.follow(text.timestamp)
	}
	if !sender.key.IsZero() {
		message.From = idOf(sender.key)
		// A routed packet has used up its path, so ours to the sender is the best guide.
		if message.Signal.Relays == radio.UnknownRelays {
			message.Signal.Relays = sender.relays
		}
		c.heard(sender.key, radio.Heard{To: c.info.Self, Kind: "text", Bytes: len(text.text), Signal: message.Signal})
	}
	c.emit(message)
}

// prove lists the contacts after the message has arrived, so that a twin which
// was stored at any time before it is found.
func (c *Conn) prove(text inboxText) (contact, radio.Proof) {
	if text.onChannel {
		return contact{}, radio.Broadcast
	}
	if c.refresh() != nil {
		return contact{}, radio.Ambiguous
	}
	sender, found := c.table.sender(text.sender)
	switch {
	case !found:
		return contact{}, radio.Ambiguous
	case text.kind != textPlain || sender.kind != kindPerson:
		return sender, radio.NotAPerson
	}
	return sender, radio.Proved
}
