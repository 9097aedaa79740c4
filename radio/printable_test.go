package radio_test

import (
	"testing"

	"radio-dm-gateway/radio"
)

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[2J\r\n\u009b\xff":    "a\ufffd[2J\ufffd\ufffd\ufffd\ufffd",
		"\u202e\u2028\U000e0041":    "\ufffd\ufffd\ufffd",
		"one\tcell":                 "one cell",
		"é \u2600\ufe0f a\u200cb 山": "é \u2600\ufe0f a\u200cb 山",
	} {
		if got := radio.Printable(text); got != want {
			t.Errorf("%+q became %+q", text, got)
		}
	}
}
