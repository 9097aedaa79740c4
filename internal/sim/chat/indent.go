package chat

import (
	"strings"

	"radio-dm-gateway/radio"
)

// Indent shows a message in a terminal, so that no later line passes for a new message.
func Indent(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = radio.Printable(line)
	}
	return strings.Join(lines, "\n    ")
}
