package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/radio"
)

type (
	block     = map[string]any
	variables = map[string]string
)

var key, otherKey = radio.Key{1}.String(), radio.Key{2}.String()

// read supplies a URL by variable, unless the test has its own, and leaves out
// the drivers, whose functions cannot be compared.
func read(b block, env variables) (Settings, error) {
	s, err := Read(b, func(name string) string {
		value, set := env[name]
		if !set && name == "MESHTASTIC_URL" && b["url"] == nil {
			return "tcp://radio.example"
		}
		return value
	})
	s.Driver, s.Endpoint.Driver = radio.Driver{}, radio.Driver{}
	return s, err
}

func mustRead(t *testing.T, b block, env variables) Settings {
	t.Helper()
	s, err := read(b, env)
	if err != nil {
		t.Fatalf("%v %v: %v", b, env, err)
	}
	return s
}

func codes(s Settings) (codes []string) {
	for _, note := range s.Notes {
		codes = append(codes, note.Code)
	}
	return codes
}

func TestDefaults(t *testing.T) {
	want := adapter.Config{
		Pace: Timed, Limits: delivery.Limits{MinGap: 20 * time.Second, MaxPerHour: 12, AirtimePercent: 10},
		Lifted: delivery.Limits{AirtimePercent: 10}, ChunkBytes: 200, MaxChunks: 4, ApprovalParts: 1,
	}
	s := mustRead(t, block{"group_sessions_per_user": true, "_enabled_explicit": true, "approvals": block{}, "enabled": true}, nil)
	if !reflect.DeepEqual(s.Config, want) || s.Endpoint.Address != "radio.example:4403" || s.Notes != nil || s.DigestChannels != nil {
		t.Errorf("got %+v", s)
	}
}

func TestGapAndHourlyLimitBindConfirmedOnlyWhenSet(t *testing.T) {
	if s := mustRead(t, block{"delivery": "confirmed"}, nil); s.Pace != Confirmed || s.MinGap != 0 || s.MaxPerHour != 0 {
		t.Errorf("unset: %+v", s)
	}
	s := mustRead(t, block{"delivery": "confirmed", "min_gap_seconds": 20, "max_per_hour": 12}, nil)
	if s.MinGap != 20*time.Second || s.MaxPerHour != 12 {
		t.Errorf("set: %+v", s)
	}
}

func TestSettingsAsPeopleTypeThem(t *testing.T) {
	written := delivery.Limits{MinGap: 90 * time.Second, MaxPerHour: 6, AirtimePercent: 2.5}
	want := Settings{
		Config: adapter.Config{
			Allowed:   []radio.Contact{{ID: "!aabbccdd", Key: radio.Key{1}}, {ID: "!0000007b"}},
			Approvers: []radio.NodeID{"!aabbccdd"}, Notify: []radio.NodeID{"!0000007b"},
			Pace: Confirmed, Limits: written, Lifted: written, ChunkBytes: 180, MaxChunks: 3, ApprovalParts: 2,
		},
		Binary: "/opt/my radio/gateway", DigestChannels: []int{0, 2},
	}
	want.Endpoint.Address = "radio.example:4403"
	forms := map[string][]any{
		"url": {"tcp://radio.example", "\ufeff'TCP://radio.example:4403/'\r\n"},
		"allowed_nodes": {
			[]any{"!aabbccdd=" + key, 123}, []string{"!aabbccdd=" + key, "0123"}, []any{2864434397.0, json.Number("1.23e2"), nil, "aabbccdd=" + key},
			`["0xAABBCCDD=` + key + `", '!7b',]`, "!AABBCCDD = " + key + " 123;\r\n", "“!aabbccdd=base64:" + key + "”，\u200e123",
		},
		"approvers":       {[]any{"!aabbccdd"}, json.Number("2864434397"), "!aabbccdd=" + key},
		"notify_nodes":    {123, "123, 123,"},
		"delivery":        {"confirmed", ` "Confirmed";`},
		"min_gap_seconds": {90, 90.0, json.Number("90"), "90s", "90 Seconds", "1,5 min", "090"},
		"max_per_hour":    {6, "6.0", "6/h", "6 per hour"},
		"airtime_percent": {2.5, "2,5", "2.5%", "2,50 %"},
		"chunk_bytes":     {180, "180 B"},
		"approval_parts":  {2, "2 parts"},
		"max_chunks":      {3, "'3'"},
		"binary":          {"/opt/my radio/gateway", "\"/opt/my radio/gateway\"\r"},
		"digest_channels": {[]any{0, 2}, "[2, 0, 2]"},
	}
	for name, values := range forms {
		for _, value := range values {
			for _, key := range []string{name, Variable(name), strings.ToUpper(name), strings.ReplaceAll(name, "_", "-"), "\ufeff" + strings.ReplaceAll(name, "_", ""), ""} {
				b, env := block{}, variables{"MESHTASTIC_URL": ""}
				for other := range forms {
					b[other] = forms[other][0]
				}
				if text, isText := value.(string); key != "" {
					delete(b, name)
					b[key] = value
				} else if isText {
					delete(b, name)
					env[Variable(name)] = text
				}
				if got := mustRead(t, b, env); !reflect.DeepEqual(got, want) {
					t.Errorf("%s as %q = %#v:\n got %+v\nwant %+v", name, key, value, got, want)
				}
			}
		}
	}
}

func TestNumbersAreClampedWithANote(t *testing.T) {
	for value, want := range map[string]adapter.Config{
		"-1":    {Limits: delivery.Limits{MinGap: 10 * time.Second, MaxPerHour: 1, AirtimePercent: 0.1}, ChunkBytes: 64, MaxChunks: 1, ApprovalParts: 1},
		"0":     {Limits: delivery.Limits{MinGap: 10 * time.Second, MaxPerHour: 1, AirtimePercent: 0.1}, ChunkBytes: 64, MaxChunks: 1, ApprovalParts: 1},
		"1e999": {Limits: delivery.Limits{MinGap: time.Hour, MaxPerHour: 30, AirtimePercent: 10}, ChunkBytes: 200, MaxChunks: 8, ApprovalParts: 4},
	} {
		s := mustRead(t, block{"min_gap_seconds": value, "max_per_hour": value, "airtime_percent": value, "chunk_bytes": value, "max_chunks": value, "approval_parts": value}, nil)
		if want.Pace, want.Lifted = Timed, want.Limits; !reflect.DeepEqual(s.Config, want) || !slices.Equal(codes(s), slices.Repeat([]string{Clamped}, 6)) {
			t.Errorf("%s: %+v", value, s)
		}
	}
}

func TestAPartIsNoLargerThanTheRadioCarries(t *testing.T) {
	small := Drivers[0]
	small.Name, small.SchemePrefix, small.MaxText = "Small", "small+", 150
	defer func(all []radio.Driver) { Drivers = all }(Drivers)
	Drivers = []radio.Driver{small}
	if s := mustRead(t, block{"url": "small+tcp://a", "digest_channels": 255}, nil); s.ChunkBytes != 150 || s.Notes != nil {
		t.Errorf("default: %+v", s)
	}
	if s := mustRead(t, block{"url": "small+tcp://a", "chunk_bytes": 200}, nil); s.ChunkBytes != 150 || len(s.Notes) != 1 {
		t.Errorf("set: %+v", s)
	}
}

func TestUnreadableNamesTheSettingAndTheValue(t *testing.T) {
	for name, values := range map[string][]any{
		"url":             {"udp://radio", "tcp://radio:0", "radio.example", true, 4403},
		"allowed_nodes":   {"*", "all", 0, -5, "!ffffffff", 4294967296, 1.5, true, "bob"},
		"approvers":       {"all", false},
		"notify_nodes":    {"*"},
		"delivery":        {"fast", true},
		"min_gap_seconds": {"soon", "NaN", "inf", "1,000", "20 kg", "20ms", "1,2,3", true},
		"max_chunks":      {2.5, "3%"},
		"digest_channels": {8, -1, "LongFast"},
	} {
		for _, value := range values {
			_, err := read(block{name: value}, nil)
			if err == nil || errors.Is(err, ErrNoURL) || !strings.HasPrefix(err.Error(), name) || !strings.Contains(err.Error(), fmt.Sprint(value)) {
				t.Errorf("%s = %v: %v", name, value, err)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, b := range map[string]block{
		"two different keys": {"allowed_nodes": "1=" + key + " 1=" + otherKey},
		"not a public key":   {"allowed_nodes": "1= 2"},
		"pinned only there":  {"allowed_nodes": "1", "approvers": "1=" + key},
		"set twice":          {"allowed_nodes": "1", "Allowed-Nodes": ""},
		"more than 1000":     {"allowed_nodes": strings.Repeat("1,", MostNodes+1)},
		"too long":           {"allowed_nodes": strings.Repeat("a", 1<<20)},
		"a list of 2":        {"max_chunks": []any{1, 2}},
		"a mapping":          {"url": block{"password": "hunter2"}},
		"user or password":   {"url": "tcp://me:hunter2@radio"},
		"\nmax_chunks":       {"delivery": "x", "max_chunks": "\x1b[2J"},
	} {
		_, err := read(b, nil)
		if text := fmt.Sprint(err); !strings.Contains(text, want) || len(text) > 300 || strings.Contains(text, "hunter2") || strings.Contains(text, "\x1b") {
			t.Errorf("want %q, got %.400q", want, text)
		}
	}
}

func TestAMissingURLIsRecognisable(t *testing.T) {
	s, err := Read(block{"url": " ", "uri": "tcp://a", "allowed_nodes": "1"}, func(string) string { return "" })
	if !errors.Is(err, ErrNoURL) || len(s.Allowed) != 1 || !slices.Equal(codes(s), []string{NearMiss}) {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestTheBlockOverridesTheVariable(t *testing.T) {
	env := variables{"MESHTASTIC_MAX_CHUNKS": "2"}
	for _, c := range []struct {
		block       block
		want, notes int
	}{
		{nil, 2, 0},
		{block{"max_chunks": nil}, 2, 0},
		{block{"max_chunks": ""}, 2, 0},
		{block{"max_chunks": 2}, 2, 0},
		{block{"MESHTASTIC_MAX_CHUNKS": 3}, 3, 1},
		{block{"MESHTASTIC_MAX_CHUNKS": 3, "max_chunks": 5}, 5, 2},
	} {
		if s := mustRead(t, c.block, env); s.MaxChunks != c.want || strings.Count(fmt.Sprint(codes(s)), Overridden) != c.notes {
			t.Errorf("%v: %+v", c.block, s)
		}
	}
	for _, empty := range []any{"", []any{}} {
		s := mustRead(t, block{"allowed_nodes": empty}, variables{"MESHTASTIC_ALLOWED_NODES": "1"})
		if len(s.Allowed) != 0 || !slices.Equal(codes(s), []string{Overridden}) {
			t.Errorf("an emptied list let the variable in: %+v", s)
		}
	}
}

func TestApproversNeverWidenByAccident(t *testing.T) {
	for _, c := range []struct {
		block block
		notes []string
	}{
		{block{"approvers": []any{}}, nil},
		{block{"approvers": "[]"}, nil},
		{block{"approvers": "None"}, nil},
		{block{"approvers": []any{""}}, nil},
		{block{"approvers": nil}, []string{NoApprovers}},
		{block{"approvers": ""}, []string{NoApprovers}},
		{block{"approver": "1"}, []string{NearMiss, NoApprovers}},
	} {
		if s := mustRead(t, c.block, nil); s.Approvers == nil || len(s.Approvers) > 0 || !slices.Equal(codes(s), c.notes) {
			t.Errorf("%v: %#v, %v", c.block, s.Approvers, s.Notes)
		}
	}
	t.Setenv("MESHTASTIC_APPROVERS", "")
	if s, _ := Read(nil, Getenv); s.Approvers == nil {
		t.Error("an empty variable let everyone approve")
	}
}

func TestNodesOutsideTheAllowlistAreKeptAndNotAllowed(t *testing.T) {
	s := mustRead(t, block{"allowed_nodes": "1", "approvers": "2", "notify_nodes": "1 3"}, nil)
	if len(s.Allowed) != 1 || len(s.Approvers) != 1 || len(s.Notify) != 2 {
		t.Errorf("got %+v", s)
	}
}

func TestTheSummaryHasEverySettingThatAGatewayUses(t *testing.T) {
	summary := mustRead(t, block{}, nil).Summary()
	for _, name := range names {
		if _, has := summary[name]; has == (name == "binary") {
			t.Errorf("%s is in the summary: %v", name, has)
		}
	}
}

func TestNearMisses(t *testing.T) {
	for key, want := range map[string]string{
		"allowed_node": "allowed_nodes", "allowde_ndoes": "allowed_nodes", "min_gap": "min_gap_seconds", "ulr": "url",
		"MESHTASTIC_MAX_CHUNK": "max_chunks", "name": "", "accounts": "", "notice_delivery": "", "max": "", "": "",
	} {
		if got := nearMiss(key); got != want {
			t.Errorf("nearMiss(%q) = %q, want %q", key, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"allowed_nodes":["!aabbccdd = x", 1e3],"min_gap_seconds":"1,5 min","approvers":null,"max_chunks":"-0"}`)
	f.Fuzz(func(t *testing.T, text string) {
		var b block
		if json.Unmarshal([]byte(text), &b) != nil {
			return
		}
		s, err := read(b, nil)
		if err != nil {
			return
		}
		_, narrowed := b["approvers"]
		if s.ChunkBytes < 64 || s.ChunkBytes > 200 || s.MaxChunks < 1 || s.MaxChunks > 8 || !(s.AirtimePercent >= 0.1 && s.AirtimePercent <= 10) ||
			s.Pace == Timed && (s.MinGap < 10*time.Second || s.MaxPerHour < 1) || narrowed && s.Approvers == nil {
			t.Errorf("got %+v", s)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, count := range []int{2, MostNodes} {
		var nodes []any
		for i := range count {
			nodes = append(nodes, fmt.Sprintf("!%08x=%s", i+1, key))
		}
		b.Run(fmt.Sprint(count, "-nodes"), func(b *testing.B) {
			for b.Loop() {
				if _, err := read(block{"allowed_nodes": nodes, "approvers": nodes}, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
