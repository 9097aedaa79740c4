package recording

import (
	"encoding/binary"
	"slices"

	"radio-dm-gateway/radio"
)

const (
	// meshCoreCell is 0.066 degrees.
	meshCoreCell     = 16
	maxMeshCoreFrame = 255
)

// The first byte of each frame that is kept.
const (
	codeError       = 1
	codeContact     = 3
	codeSelf        = 5
	codeSent        = 6
	codeOldText     = 7
	codeOldChannel  = 8
	codeDevice      = 13
	codeText        = 16
	codeChannel     = 17
	codeAdvert      = 0x80
	codePath        = 0x81
	codeDelivered   = 0x82
	codePacketHeard = 0x88
	codeStranger    = 0x8a
	codeEvicted     = 0x8f
	codeFull        = 0x90
)

var le = binary.LittleEndian

// copier fills a blank frame from another, left to right. Past the end it does nothing.
type copier struct{ from, to []byte }

func (c *copier) skip(n int) (from, to []byte) {
	n = min(n, len(c.from))
	from, to = c.from[:n], c.to[:n]
	c.from, c.to = c.from[n:], c.to[n:]
	return from, to
}

// keep returns the last byte that it kept.
func (c *copier) keep(n int) (last byte) {
	if from, to := c.skip(n); copy(to, from) > 0 {
		return from[len(from)-1]
	}
	return 0
}

func (c *copier) name(n int) {
	from, to := c.skip(n)
	copy(to, name(from))
}

func (c *copier) position() {
	for range 2 {
		if from, to := c.skip(4); len(from) == 4 {
			le.PutUint32(to, uint32(blur(int32(le.Uint32(from)), meshCoreCell)))
		}
	}
}

// path keeps a path and the length before it, and returns the path's size.
func (c *copier) path() (size int) {
	length := c.keep(1)
	if size = int(length&63) * int(length>>6+1); size > 64 { // no path is known
		return 0
	}
	c.keep(size)
	return size
}

// scrubMeshCore keeps no acknowledgement code: each is a hash of its text, from which a short one can be guessed.
func scrubMeshCore(frame []byte) []byte {
	if len(frame) > maxMeshCoreFrame {
		return nil
	}
	kept := make([]byte, len(frame))
	c := copier{frame, kept}
	switch code := c.keep(1); code {
	case codeFull, codeDelivered:
	case codeError, codeSent:
		c.keep(1) // the error, or whether it was flooded
	case codeAdvert, codePath, codeEvicted:
		c.keep(32)
	case codeDevice:
		c.keep(3)      // level, most contacts, most channels
		c.skip(4 + 12) // Bluetooth PIN, build date
		c.name(40)     // model
		c.name(20)     // version
		c.keep(2)      // repeats, size of a hop
	case codeSelf:
		c.keep(3 + 32) // kind, power, most power, public key
		c.position()
		c.keep(4 + 10) // what it shares, modem
		c.name(32)
	case codeContact, codeStranger:
		c.keep(32 + 2) // public key, kind, flags
		c.skip(64 - c.path())
		c.name(32)
		c.keep(4) // time of its advert
		c.position()
		c.keep(4) // time of change
	case codeText, codeChannel, codeOldText, codeOldChannel:
		if code >= codeText {
			c.keep(1) // SNR
			c.skip(2)
		}
		if code == codeText || code == codeOldText {
			c.keep(6) // sender
		} else {
			c.keep(1) // channel
		}
		c.keep(6) // length of its path, type, timestamp
		copy(c.to, filler(len(c.to)))
	case codePacketHeard:
		const scopedFlood, scopedDirect, text, path = 0, 3, 2, 8
		header := c.keep(3) // after SNR and RSSI
		if route := header & 3; route == scopedFlood || route == scopedDirect {
			c.skip(4) // a hash of the payload
		}
		c.path()
		if kind := header >> 2; kind == text || kind == path {
			c.keep(2) // the first byte of each party's key
		}
	default:
		return nil
	}
	if swallowsFrame(frame) || swallowsFrame(kept) {
		return nil
	}
	return kept
}

// swallowsFrame reports whether a frame, having lost bytes on a serial line, has run on into one that holds a secret.
func swallowsFrame(frame []byte) bool {
	secret := []byte{codeOldText, codeOldChannel, codeDevice, codeText, codeChannel, codePacketHeard}
	for ; len(frame) > 3; frame = frame[1:] {
		if frame[0] == '>' && frame[1] != 0 && frame[2] == 0 && slices.Contains(secret, frame[3]) {
			return true
		}
	}
	return false
}

func (r *Recorder) meshCoreTap(frame []byte) {
	kind := heard
	switch frame[0] {
	case codeDevice:
		kind = firstSetting
	case codeSelf:
		kind = setting
	}
	r.hear(kind, func() []byte { return scrubMeshCore(frame) })
}

// describeMeshCore lists every node as a person with no known path.
func describeMeshCore(node radio.Node) []byte {
	frame := make([]byte, 148)
	frame[0], frame[33], frame[35] = codeContact, 1, 0xff
	copy(frame[1:], node.Key[:])
	copy(frame[100:131], node.Name)
	if !node.LastHeard.IsZero() {
		le.PutUint32(frame[132:], uint32(node.LastHeard.Unix()))
	}
	if at := node.Position; at != nil {
		le.PutUint32(frame[136:], uint32(int32(at.Latitude*1e6)))
		le.PutUint32(frame[140:], uint32(int32(at.Longitude*1e6)))
	}
	return frame
}
