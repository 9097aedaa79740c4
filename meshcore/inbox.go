package meshcore

import (
	"crypto/sha256"
	"strings"
	"time"

	"radio-dm-gateway/radio"
)

// lineRest is far longer than the radio takes to write any frame.
const lineRest = 500 * time.Millisecond

type inbox struct {
	// waiting says that the radio may hold a message.
	waiting bool
	// live is true once the inbox has been empty, which ends the backlog.
	live bool
	// longest is the longest ciphertext logged for us since the inbox was last
	// empty, by the first byte of its sender's key.
	longest [256]int
	// settled is the count of damage when the line was last known to be in step.
	settled uint64
}

// messageID is the same for a retry and a replay. The radio hides the attempt, and numbers nothing.
func messageID(sender radio.Key, timestamp uint32, text string) uint64 {
	sum := sha256.Sum256(append(le.AppendUint32(sender[:], timestamp), text...))
	return le.Uint64(sum[:])
}

func (c *Conn) pullMessage() {
	c.settle()
	c.inbox.waiting = false
	frame, err := c.ask([]byte{cmdNextMessage}, ansInboxEmpty, ansText, ansOldText, ansChannel, ansOldChannel, ansUnknown)
	if err != nil {
		return // the next poll tries again
	}
	switch frame[0] {
	case ansInboxEmpty:
		c.inbox.live = true
		clear(c.table.departed)
		clear(c.inbox.longest[:])
		return
	case ansText, ansOldText, ansChannel, ansOldChannel:
		c.receive(parseText(frame))
	}
	c.inbox.waiting = true
}

// settle lets a damaged packet run out, with any frames hidden in it, and then
// has the radio answer once. Meanwhile true messages wait in the inbox.
func (c *Conn) settle() {
	if c.damage.Load() == c.inbox.settled {
		return
	}
	for rested := time.After(lineRest); rested != nil; {
		select {
		case frame := <-c.frames:
			c.handlePush(frame)
		case <-rested:
			rested = nil
		case <-c.life.Done():
			return
		}
	}
	c.inbox.settled = c.damage.Load()
	_, _ = c.readClock() // a missing answer ends the session, and a second one counts as damage
}

func (c *Conn) receive(text inboxText) {
	message := radio.Message{Text: text.text, Signal: text.signal, Channel: text.channel}
	if !c.inbox.live {
		message.Backlog, message.Age = true, radio.UnknownAge
	}
	sender, proof := c.prove(text)
	message.ID, message.Proof = messageID(sender.key, text.timestamp, text.text), proof
	if proof == radio.Proved || proof == radio.Forgeable || proof == radio.Damaged {
		message.Key = sender.key
		c.outbox.usedIDs.put(message.ID, struct{}{})
	}
	if !sender.key.IsZero() {
		message.From = idOf(sender.key)
		// A routed packet has used up its path, so ours to the sender is the best guide.
		flooded := message.Signal.Relays != radio.UnknownRelays
		if message.Flooded = flooded; !flooded {
			message.Signal.Relays = sender.relays
		}
		if c.inbox.live {
			message.Busy = c.self.modem.busyAfter(flooded, message.Signal.Relays, c.device.hopBytes)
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
	// The radio cuts a text at a NUL, so one that holds any has run into the next frame.
	case c.damage.Load() != c.inbox.settled || strings.Contains(text.text, "\x00"):
		return sender, radio.Damaged
	case couldBePathReturn(text.timestamp, text.text, c.inbox.longest[sender.key[0]]):
		return sender, radio.Forgeable
	}
	return sender, radio.Proved
}
