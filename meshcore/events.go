package meshcore

import "radio-dm-gateway/radio"

// handlePush issues no command, since one may be in flight. It ignores unknown pushes.
func (c *Conn) handlePush(frame []byte) {
	if frame[0] < pushAdvert {
		c.noteDamage() // a command has one answer, so either this one or another was not the radio's
	}
	switch frame[0] {
	case pushWaiting:
		c.inbox.waiting = true
	case pushDelivered:
		c.acknowledged(le.Uint32(frame[1:]))
	case pushPacketHeard:
		c.overheard(parseLogged(frame))
	case pushAdvert:
		c.table.stale = true
		c.heardAdvert(radio.Key(frame[1:]))
	case pushStranger:
		advert := parseContact(frame)
		c.nodes.addStranger(advert)
		c.heardAdvert(advert.key)
	case pushPath:
		c.table.stale = true
		c.heard(radio.Key(frame[1:]), radio.Heard{To: c.info.Self, Kind: "path", Signal: noSignal})
	case pushEvicted:
		c.table.stale = true
		c.table.remove(radio.Key(frame[1:]))
	}
}

// overheard takes in an entry of the radio's log of raw packets.
func (c *Conn) overheard(packet loggedPacket) {
	switch kind, payload := packet.kind, packet.payload; {
	case len(payload) < 4:
	case kind == packetAck:
		// The radio reports only its last eight codes, and that push can be lost.
		c.acknowledged(le.Uint32(payload))
	case kind == packetPath && payload[0] == c.self.key[0]:
		c.outbox.returnHops = packet.hops
	case kind == packetText && payload[0] == c.self.key[0] && c.inbox.live: // no entry is that of a backlog's message
		sender := payload[1]
		c.inbox.longest[sender] = max(c.inbox.longest[sender], len(payload[4:]))
	}
}

var noSignal = radio.Signal{Relays: radio.UnknownRelays}

func (c *Conn) heardAdvert(from radio.Key) {
	c.heard(from, radio.Heard{Kind: "advert", Signal: noSignal, Announced: from})
}

func (c *Conn) heard(from radio.Key, packet radio.Heard) {
	packet.From = idOf(from)
	c.nodes.heard(from, packet.Signal)
	if c.hasRoom() {
		c.emit(packet)
	}
}

func (c *Conn) hasRoom() bool { return len(c.events) < eventRoom/2 }

// emit never waits. Only a receipt can find the queue full, since all else asks hasRoom first.
func (c *Conn) emit(event radio.Event) {
	c.emitting.Lock()
	defer c.emitting.Unlock()
	if !c.finished && len(c.events) < eventRoom {
		c.events <- event
	}
}

func (c *Conn) finish() {
	c.emitting.Lock()
	defer c.emitting.Unlock()
	c.finished = true
	close(c.events)
}
