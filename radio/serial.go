package radio

import "io"

// Intact marks a stream that loses no bytes, as TCP is and a serial line is not.
type Intact struct{ io.ReadWriteCloser }

// IsNoLogText reports whether a byte between frames is a sign of lost bytes.
// Radios write their log there, in ASCII with colours.
func IsNoLogText(b byte) bool {
	return b > '~' || b < ' ' && b != '\r' && b != '\n' && b != '\t' && b != 0x1b
}
