package meshtastic

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"radio-dm-gateway/radio"
)

func TestParseNode(t *testing.T) {
	for text, want := range map[string]radio.NodeID{
		"!aabbccdd": "!aabbccdd", "!AABBCCDD": "!aabbccdd", "0XaabbCCDD": "!aabbccdd", "AABBCCDD": "!aabbccdd",
		"2864434397": "!aabbccdd", " \t!aabbccdd\r\n": "!aabbccdd", "!12345678": "!12345678", "!1f": "!0000001f",
		"12345678": "!00bc614e", "0123": "!0000007b", "1e3": "!000001e3", "0b11": "!00000b11", "4294967294": "!fffffffe",
	} {
		if got, err := Driver.ParseNode(text); err != nil || got != (radio.Contact{ID: want}) {
			t.Errorf("%q is %v (%v), want %s", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", "!", "0x", "0", "!00000000", "!ffffffff", "4294967295", "4294967296", "!1aabbccdd", "-5", "+5", "!-5",
		"*", "ALL", "^all", "1_000", "1.5", "!aabb ccdd", "!0xaabbccdd", "!!aabbccdd", "١٢٣", "Dad", "ada", "Ed2",
	} {
		if got, err := Driver.ParseNode(text); err == nil || !strings.Contains(err.Error(), strconv.Quote(text)) {
			t.Errorf("%q is %v (%v), want an error that quotes it", text, got, err)
		}
	}
}

func FuzzParseNode(f *testing.F) {
	for _, seed := range []string{"!aabbccdd", "0x1", "123", "ff", "all"} {
		f.Add(seed)
	}
	canonical := regexp.MustCompile(`^![0-9a-f]{8}$`)
	f.Fuzz(func(t *testing.T, text string) {
		contact, err := Driver.ParseNode(text)
		if err != nil {
			return
		}
		if again, err := Driver.ParseNode(string(contact.ID)); err != nil || again != contact || !canonical.MatchString(string(contact.ID)) {
			t.Errorf("%q is %v, which reads back as %v (%v)", text, contact, again, err)
		}
	})
}
