package settings

import (
	"strings"
	"testing"
)

func TestShareAsPeopleTypeIt(t *testing.T) {
	for want, spellings := range map[string][]any{
		"off":            {nil, "", false, "Off", "no"},
		"127.0.0.1:4404": {true, 4404, ":4404", "localhost", " 'LocalHost:4404'\r\n", "tcp://127.0.0.1:4404/"},
		"0.0.0.0:4404":   {"0.0.0.0"},
		"[fd00::1]:4404": {"fd00::1", "[fd00::1]", "[FD00::1]:4404"},
		"10.1.2.3:5000":  {"10.1.2.3:5000"},
	} {
		for _, typed := range spellings {
			if s := mustRead(t, block{"share": typed}, nil); s.Summary()["share"] != want || s.Share.Admin {
				t.Errorf("%q gives %+v", typed, s.Share)
			}
		}
	}
	if !mustRead(t, nil, variables{"MESHTASTIC_SHARE_ADMIN": "True"}).Share.Admin {
		t.Error("share_admin is not read")
	}
	for cause, b := range map[string]block{
		"share: 203.0.113.9 is not a private address": {"share": "203.0.113.9:4404"},
		`share: "pi.example:4404" is not an address`:  {"share": "pi.example:4404"},
		`share: "70000" is not an address`:            {"share": 70000},
		`share_admin: "maybe" is neither`:             {"share_admin": "maybe"},
	} {
		if _, err := read(b, nil); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v: %v", b, err)
		}
	}
}
