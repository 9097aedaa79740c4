package meshcore

import "strings"

// couldBePathReturn reports whether a text has the form of a path return. A radio
// answers a flood by encrypting the path that it came by, which any relay can
// write, and nothing authenticates a packet's type or direction. Taken for a
// text, such a packet has the path's length as the low byte of its timestamp.
//
// The size of the ciphertext, or 0 if that is unknown, clears most texts that fit by chance.
func couldBePathReturn(timestamp uint32, text string, ciphertext int) bool {
	const (
		longestPath = 64
		// After the path stand one of these kinds, and at least four bytes.
		kinds     = "\x01\x03\xff"
		leastTail = 5
	)
	length := byte(timestamp)
	path := pathBytes(length)
	if length == longestPath { // Older firmware counts bytes, not relays.
		path = longestPath
	}
	// The rest of the timestamp and the text's type take the path's first four bytes.
	switch room := path - 4; {
	case length>>6 == 3, path > longestPath, room < 0:
		return false
	case ciphertext >= cipherBytes(len(text)) && ciphertext < 1+path+leastTail:
		return false
	case room < len(text):
		return strings.IndexByte(kinds, text[room]) >= 0
	default:
		return room > len(text) // A NUL must end it within the path.
	}
}
