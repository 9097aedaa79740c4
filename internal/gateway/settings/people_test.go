package settings

import (
	"fmt"
	"testing"
)

func TestNamesAreReadAsPeopleTypeThemAndWorkInTheLists(t *testing.T) {
	for _, names := range []any{
		block{"!aabbccdd": "Ada", "123": " José "}, map[any]any{"!aabbccdd": "Ada", 123: "José"}, "!aabbccdd=Ada, 123 = José",
		`{"!aabbccdd": "Ada", "123": "José"}`, []any{"!aabbccdd: Ada", block{"123": "José"}},
	} {
		s := mustRead(t, block{"names": names, "allowed_nodes": "ada josé", "notify_nodes": "JOSÉ"}, nil)
		if got := fmt.Sprintf("%v%v%v", s.Names, s.Allowed[0].ID, s.Notify); got != "map[!0000007b:José !aabbccdd:Ada]!aabbccdd[!0000007b]" {
			t.Errorf("%v: %s", names, got)
		}
	}
	for _, names := range []any{"Sam", "!aabbccdd=Mary Ann", "1=Sam 2=sam", "1=Sam 1=Kim", "Sam=!aabbccdd", block{"1": true}} {
		if _, err := read(block{"names": names}, nil); err == nil {
			t.Errorf("%v was taken", names)
		}
	}
}

func TestChatsAndTheSwitchForPositionsAreReadAsPeopleTypeThem(t *testing.T) {
	s := mustRead(t, block{"alert_to": "'Telegram:-100:7'; telegram:-100:7, slack:C0AB"}, variables{"MESHTASTIC_POSITION_FOR_AGENT": "Yes\r"})
	if got := fmt.Sprint(s.AlertTo, s.PositionForAgent, mustRead(t, nil, nil).PositionForAgent); got != "[telegram:-100:7 slack:C0AB] true false" {
		t.Error(got)
	}
	for _, b := range []block{{"alert_to": "telegram: 42"}, {"alert_to": "42"}, {"alert_to": "radio-dm-gateway:1"}, {"position_for_agent": "maybe"}} {
		if _, err := read(b, nil); err == nil {
			t.Errorf("%v was taken", b)
		}
	}
}
