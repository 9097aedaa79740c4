package radio

// IsNoLogText reports whether a byte between frames is a sign of lost bytes.
// Radios write their log there, in ASCII with colours.
func IsNoLogText(b byte) bool {
	return b > '~' || b < ' ' && b != '\r' && b != '\n' && b != '\t' && b != 0x1b
}
