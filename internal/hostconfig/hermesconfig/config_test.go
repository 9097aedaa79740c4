package hermesconfig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/gateway/settings"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func homeWith(t testing.TB, config string) Home {
	t.Helper()
	home := Home(t.TempDir())
	must(t, os.WriteFile(home.ConfigPath(), []byte(config), 0o600))
	return home
}

func load(t testing.TB, home Home) *Config {
	t.Helper()
	c, err := home.Load()
	must(t, err)
	return c
}

func contentOf(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

const extraHead = "platforms:\n  radio-dm-gateway:\n    extra:\n      "

func TestFindHome(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the default home is elsewhere")
	}
	user := t.TempDir()
	root := filepath.Join(user, ".hermes")
	expect := func(want string) {
		t.Helper()
		if home, err := FindHome(); err != nil || home.DataDir() != want+"/plugin-data/radio-dm-gateway" {
			t.Errorf("got %q, %v; want %q", home, err, want)
		}
	}
	t.Setenv("HOME", user)
	t.Setenv("HERMES_HOME", " ")
	expect(root)
	must(t, os.Mkdir(root, 0o700))
	must(t, os.WriteFile(root+"/active_profile", []byte("work\n"), 0o600))
	expect(root + "/profiles/work")
	t.Setenv("HERMES_HOME", "/srv/hermes")
	expect("/srv/hermes")
}

func TestLoad(t *testing.T) {
	want := Config{
		Extra: map[string]any{
			"url": "tcp://radio.example", "allowed_nodes": []any{"!aabbccdd", "!11223344"},
			"delivery": "confirmed", "airtime_percent": 2.5, "max_chunks": int64(3),
		},
		Enabled: new(true), PluginsEnabled: []string{Plugin}, PluginsDisabled: []string{"weather"},
		ApprovalMode: "manual", ApprovalTimeout: 5 * time.Minute, Toolsets: []string{"web", "clarify"}, Variables: map[string]string{},
	}
	sample := contentOf(t, "testdata/config.yaml")
	for _, source := range []string{sample, byteOrderMark + strings.ReplaceAll(sample, "\n", "\r\n"), "---\n" + sample + "...\n"} {
		got := load(t, homeWith(t, source))
		got.path, got.document = "", nil
		if !reflect.DeepEqual(*got, want) {
			t.Errorf("got %+v", got)
		}
	}
}

func TestAMissingHomeHasNoSettings(t *testing.T) {
	t.Setenv("MESHTASTIC_URL", "")
	c := load(t, Home(filepath.Join(t.TempDir(), "none")))
	if _, err := c.Settings(); !errors.Is(err, settings.ErrNoURL) || c.Enabled != nil || c.Toolsets != nil || c.ApprovalMode != "" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestExtraAndFindings(t *testing.T) {
	for _, c := range []struct{ source, extra, findings string }{
		{extraHead + "a: [off, 12345e67, 0xff, 1_000, 0o17, .5, ~, '1', !!str 2, 0123]", `{"a": [false, "12345e67", 255, 1000, "0o17", 0.5, null, "1", "2", "0123"]}`, ""},
		{extraHead + "url: one\n      url: two", `{url: two}`, RepeatedKey},
		{"approvals: {mode: manual}\nmodel: x\n'approvals': {timeout: 300}", "{}", RepeatedKey},
		{"x: &x {k: 1, k: 2}\nz: [*x, {k: 1}, {1: a, '1': b}]", "{}", RepeatedKey},
		{extraHead + "approvers: [12345e67, 1234E005, '22345e67', e1234567, 1234567e, 12e45e67]", `{approvers: ["12345e67", "1234E005", "22345e67", "e1234567", "1234567e", "12e45e67"]}`, Ambiguous + Ambiguous},
		{extraHead + "delivery: n\n    enabled: Y", `{delivery: "n"}`, Ambiguous + Ambiguous},
		{"approvals: {mode: n}\nother: [y, 1e5]", "{}", Ambiguous},
		{"x: &x {url: one, k: 1}\ny: &y {url: two, l: 2}\n" + extraHead + "k: 3\n      <<: [*x, *y]", `{k: 3, l: 2, url: one}`, ""},
		{"gateway: {platforms: {radio-dm-gateway: {extra: {url: one, k: 1}}}}\n" + extraHead + "url: two", `{k: 1, url: two}`, ""},
		{extraHead + "allowed_nodes:\n      - !aabbccdd\n      - !11223344=AQ+/=", `{allowed_nodes: ["!aabbccdd", "!11223344=AQ+/="]}`, UnquotedID + UnquotedID},
		{extraHead + "approvers: !aabbccdd,!11223344 55", `{approvers: "!aabbccdd,!11223344 55"}`, UnquotedID},
		{extraHead + "approvers: [0123, 0189, 07]", `{approvers: ["0123", "0189", "07"]}`, LeadingZero},
		{"platforms: {radio-dm-gateway: {Allowed-Nodes: x, home_channel: y}}", "{}", BesideExtra},
		{extraHead + "url:tcp://radio", "{}", NotAMapping},
	} {
		got, findings := load(t, homeWith(t, c.source)), ""
		for _, finding := range got.Findings {
			findings += finding.Code
		}
		if inline(got.Extra) != c.extra || findings != c.findings {
			t.Errorf("%s\ngave %s, %v", c.source, inline(got.Extra), got.Findings)
		}
	}
}

func TestApprovalModeAsHermesReadsIt(t *testing.T) {
	for written, want := range map[string]string{"off": "off", "'OFF'": "off", "Smart": "smart", "auto": "manual", "on": "manual", "'false'": "manual"} {
		if got := load(t, homeWith(t, "approvals: {mode: "+written+"}")).ApprovalMode; got != want {
			t.Errorf("%s gave %q", written, got)
		}
	}
}

func TestABrokenFileNamesItsCause(t *testing.T) {
	bomb := "k0: &k0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("k%d: &k%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*k%d,", i-1), 9))
	}
	for source, want := range map[string]string{
		"x: 1\nids: [!aabbccdd, !11223344]": "line 2 has node ids without quotes",
		"ids: !aabbccdd !11223344":          "line 1 has node ids without quotes",
		"x:\n\ty: 1":                        "line 2 is indented with a tab",
		"x: 1\npassword: !hunter2":          "line 2 has a value that starts with !",
		"x: 'open":                          "unexpected end",
		"x: 1\n---\ny: 2":                   "second YAML document",
		"```yaml\nx: 1\n```":                "line 1 is a Markdown fence",
		"x:\n  y:\u00a01\n  z: 2":           "line 2 has a no-break space",
		"- x":                               "top level",
		"x: {{name}}":                       "as a key",
		"<<: 1":                             "not a mapping",
		"\xff\xfex\x00:\x00":                "UTF-8",
		"x: &x [*x]":                        "refers to itself",
		bomb:                                "aliases are expanded",
		strings.Repeat("#\n", largestFile):  "1 MiB",
	} {
		_, err := homeWith(t, source).Load()
		if text := fmt.Sprint(err); !strings.Contains(text, want) || !strings.Contains(text, "config.yaml") || strings.Contains(text, "hunter2") {
			t.Errorf("%.40q: want %q, got %v", source, want, err)
		}
	}
}

func TestOnlyOurVariablesAreReadAndTheyOverrideTheEnvironment(t *testing.T) {
	home := homeWith(t, "")
	must(t, os.WriteFile(filepath.Join(string(home), ".env"), []byte(strings.Join([]string{
		"\ufeffMESHTASTIC_URL=tcp://radio.example # upstairs",
		"OTHER=private", "not an assignment\r" +
			`export MESHTASTIC_ALLOWED_NODES = '!aabbccdd, 5'`,
		`MESHTASTIC_BINARY="C:\\my #1\\gateway"`,
		"NOTE=\"two lines", "MESHTASTIC_MAX_CHUNKS=1\"",
		"# MESHTASTIC_DELIVERY=confirmed", "MESHTASTIC_APPROVERS=", "",
	}, "\r\n")), 0o600))
	t.Setenv("MESHTASTIC_URL", "tcp://other.example")
	t.Setenv("MESHTASTIC_CHUNK_BYTES", "100")
	c := load(t, home)
	if want := map[string]string{
		"MESHTASTIC_URL": "tcp://radio.example", "MESHTASTIC_ALLOWED_NODES": "!aabbccdd, 5",
		"MESHTASTIC_BINARY": `C:\my #1\gateway`, "MESHTASTIC_APPROVERS": "",
	}; !reflect.DeepEqual(c.Variables, want) {
		t.Errorf("got %q", c.Variables)
	}
	if s, err := c.Settings(); err != nil || s.Endpoint.Address != "radio.example:4403" || s.ChunkBytes != 100 || s.Approvers == nil {
		t.Errorf("got %+v, %v", s, err)
	}
}

func BenchmarkLoad(b *testing.B) {
	for _, entries := range []int{0, 20_000} {
		source := []byte(contentOf(b, "testdata/config.yaml"))
		for i := range entries {
			source = fmt.Appendf(source, "key%d: [some, value]  # and a comment\n", i)
		}
		home := homeWith(b, string(source))
		b.Run(fmt.Sprint(len(source), "-bytes"), func(b *testing.B) {
			for b.Loop() {
				load(b, home)
			}
		})
	}
}
