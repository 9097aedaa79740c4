package settings

import (
	"slices"
	"strings"
	"testing"

	"radio-dm-gateway/radio"
)

func TestGuestsAsPeopleTypeThem(t *testing.T) {
	s := mustRead(t, block{"Guests": "0xAABBCCDD;"}, variables{"MESHTASTIC_GUEST_TOOLS": "'web_search', tides\r"})
	if !slices.Equal(s.Guests, []radio.Contact{{ID: "!aabbccdd"}}) || !slices.Equal(s.GuestTools, []string{"web_search", "tides"}) {
		t.Errorf("got %+v", s)
	}
}

func TestASlipNeverGivesAGuestMore(t *testing.T) {
	for cause, blocks := range map[string][]block{
		"write guests": {{"guest": "!aabbccdd"}, {"geusts": "!aabbccdd"}, {"guest_nodes": "!aabbccdd"}, {"guest_list": "!aabbccdd"}},
		"another key":  {{"guests": "!aabbccdd=" + key, "allowed_nodes": "!aabbccdd=" + otherKey}},
		"could reach":  {{"guest_tools": "web_search, Terminal"}, {"guest_tools": "*"}, {"guest_tools": "memory"}, {"guest_tools": "radio_nodes"}},
	} {
		for _, b := range blocks {
			if _, err := read(b, nil); err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%v: %v", b, err)
			}
		}
	}
}
