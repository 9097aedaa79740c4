package command

import (
	"testing"
	"time"
)

func TestTheCommandsBetweenPeopleAreReadAsTyped(t *testing.T) {
	for text, want := range map[string]Command{
		"/sos": {Kind: SOS}, "Sos!!": {Kind: SOS}, "／ＳＯＳ": {Kind: SOS}, "@[Base] / SOS, Leg": {Kind: SOS, Text: "Leg"},
		"sos!! fell, at 51.5,-0.1": {Kind: SOS, Text: "fell, at 51.5,-0.1"}, "Sos, leg": {Kind: SOS, Text: "leg"}, "sos!leg": {Kind: SOS, Text: "leg"},
		"🆘": {Kind: SOS}, "🆘🆘 leg": {Kind: SOS, Text: "leg"},
		"SOS broke my leg": {Kind: SOS, Text: "broke my leg"}, "/sos hut 🔔 leg broken!": {Kind: SOS, Text: "hut 🔔 leg broken!"},
		"/sos 🔔 Alert Bell Character!": {Kind: SOS}, "/tell Sam see @file:x": {Kind: Tell, Text: "Sam see @file:x"},
		"/tell !12345678 hi": {Kind: Tell, Text: "!12345678 hi"}, "/safe ?": {Kind: CheckIn},
		"/Check-in 3h": {Kind: CheckIn, Text: "3h"}, "/safe at the hut": {Kind: Safe}, "/safe👍": {Kind: Safe}, "/safe?": {Kind: CheckIn},
	} {
		if got := Read(text, Situation{}); got != want {
			t.Errorf("%q: %+v", text, got)
		}
	}
	for _, text := range []string{"SOS in Morse?", "sos un genio", "sos.txt is missing", "safe", "/safe/file", "/safe-mode", "/sosumi", "tell Sam", "> /safe\nwhat is that"} {
		if got := Read(text, Situation{}); got.ForPeople() {
			t.Errorf("%q: %+v", text, got)
		}
	}
}

func TestADeadlineIsASpanOrATimeOfDay(t *testing.T) {
	now := time.Date(2027, 3, 1, 15, 30, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"3h": "3h", "1m": "1m", "in 90 min.": "90m", "1h30": "90m", "1,5 Hours": "90m", "2d 1h": "49h", "19:00": "3h30m", "at 19.00": "3h30m",
		"7pm": "3h30m", "7:15 P.M.": "3h45m", "12am": "8h30m", "7:00": "15h30m", "15:30": "24h", "3": "", "1900": "", "25:00": "", "13pm": "", "-1h": "", "off": "", "": "",
	} {
		span, err := time.ParseDuration(want)
		if got, ok := ReadDeadline(text, now); ok != (err == nil) || got != span {
			t.Errorf("%q: %v", text, got)
		}
	}
}
