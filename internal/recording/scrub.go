package recording

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// filler stands in for a text or a payload of that size.
func filler(size int) []byte { return bytes.Repeat([]byte("x"), size) }

// blur moves a coordinate to the middle of its cell, as Meshtastic does. It leaves
// alone zero, which is no position, and what its sender has blurred more.
func blur(coordinate int32, cellBits int) int32 {
	if cell := coordinate >> cellBits << cellBits; cell != coordinate {
		return cell | 1<<(cellBits-1)
	}
	return coordinate
}

// name cuts a name where it stops being text: behind that lies stale memory or, after lost bytes, another frame.
func name(field []byte) []byte {
	if end := bytes.IndexFunc(field, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) }); end >= 0 {
		return field[:end]
	}
	return field
}
