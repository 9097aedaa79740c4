package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"radio-dm-gateway/internal/hostconfig/openclawconfig"
)

// user makes a home with those files, and a path with nothing on it but its bin.
func user(t *testing.T, files map[string]string) string {
	home := t.TempDir()
	for _, name := range []string{"HERMES_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_HOME", "OPENCLAW_PROFILE"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("PATH", filepath.Join(home, "bin"))
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func read(t *testing.T, choice Choice) (Install, Config) {
	t.Helper()
	found, err := Find(choice)
	if err != nil {
		t.Fatal(err)
	}
	config, err := found.Read()
	if err != nil {
		t.Fatal(err)
	}
	return found, config
}

const (
	hermesFile, clawFile = ".hermes/config.yaml", ".openclaw/openclaw.json"

	oneRadio  = `{channels: {"radio-dm-gateway": {url: "tcp://one"}}}`
	twoRadios = "\ufeff// Mine.\r\n{channels: {'radio-dm-gateway': {delivery: 'confirmed', max_chunks: 2, accounts: {\r\n" +
		"  roof: {url: 'tcp://roof', allowed_nodes: [2864434397,], max_chunks: 0x3}, /* later */ barn: {},\r\n}}}} // end"
)

func TestWhichInstallIsMeant(t *testing.T) {
	for name, c := range map[string]struct {
		files    map[string]string
		variable string
		choice   Choice
		want     string
	}{
		"neither":             {want: ".hermes/plugin-data/radio-dm-gateway"},
		"only OpenClaw":       {files: map[string]string{clawFile: "{}"}, want: ".openclaw/plugin-data/radio-dm-gateway/default"},
		"the one with it":     {files: map[string]string{hermesFile: "", clawFile: oneRadio}, want: "/default"},
		"both have it":        {files: map[string]string{hermesFile: "plugins: {enabled: [radio-dm-gateway]}", clawFile: oneRadio}, want: ".hermes"},
		"Hermes runs it":      {files: map[string]string{clawFile: oneRadio}, variable: "HERMES_HOME", want: "set/plugin-data/radio-dm-gateway"},
		"OpenClaw runs it":    {files: map[string]string{hermesFile: ""}, variable: "OPENCLAW_STATE_DIR", want: "set/plugin-data/radio-dm-gateway/default"},
		"the flag wins":       {variable: "HERMES_HOME", choice: Choice{Host: "openclaw"}, want: ".openclaw"},
		"several accounts":    {files: map[string]string{clawFile: twoRadios}, want: "--account: barn, roof"},
		"by its data folder":  {files: map[string]string{clawFile: twoRadios}, choice: Choice{DataDir: ".openclaw/plugin-data/radio-dm-gateway/barn"}, want: "/barn"},
		"a path as a name":    {choice: Choice{Account: "a/../b"}, want: "not an account's name"},
		"an account to spare": {choice: Choice{Host: "hermes", Account: "a"}, want: "is for OpenClaw"},
	} {
		t.Run(name, func(t *testing.T) {
			home := user(t, c.files)
			if c.variable != "" {
				t.Setenv(c.variable, filepath.Join(home, "set"))
			}
			c.choice.DataDir = filepath.Join(home, c.choice.DataDir)
			var got string
			if found, err := Find(c.choice); err != nil {
				got = err.Error()
			} else {
				got = found.DataDir()
			}
			if !strings.Contains(got, c.want) {
				t.Error(got)
			}
		})
	}
}

func TestAnAccountHasTheChannelsSettingsAndNoVariables(t *testing.T) {
	user(t, map[string]string{clawFile: twoRadios, ".openclaw/.env": "MESHTASTIC_NOTIFY_NODES=7"})
	_, config := read(t, Choice{Account: "roof"})
	got, err := config.Settings(nil)
	if err != nil || got.Endpoint.Address != "roof:4403" || got.Pace != "confirmed" || got.MaxChunks != 3 || got.Allowed[0].ID != "!aabbccdd" || got.Notify != nil || config.SaveNote == "" {
		t.Errorf("%+v, %v", got, err)
	}

	user(t, map[string]string{clawFile: oneRadio, ".openclaw/.env": "MESHTASTIC_NOTIFY_NODES=7"})
	_, config = read(t, Choice{})
	if got, _ := config.Settings(nil); len(got.Notify) != 1 {
		t.Errorf("the only radio has %+v", got)
	}
}

func TestOpenClawsPolicyAndPluginAreUnderstood(t *testing.T) {
	for config, want := range map[string]string{
		`{}`:                                   "asked before every command",
		`{tools: {exec: {mode: "allowlist"}}}`: "no command",
		`{tools: {codeMode: true}}`:            "code-mode",
		`{channels: {"radio-dm-gateway": {allow_unasked_commands: true}}}`: "approvals-off",
		`{channels: {"radio-dm-gateway": {enabled: false}}}`:               "switched-off",
		`{plugins: {entries: {"radio-dm-gateway": {enabled: false}}}}`:     "plugin-disabled",
		`{plugins: {allow: ["other"], entries: {"radio-dm-gateway": {}}}}`: "plugin-disabled",
	} {
		user(t, map[string]string{clawFile: config})
		_, got := read(t, Choice{})
		for _, finding := range got.Findings {
			got.Tools += finding.Code
		}
		if !strings.Contains(got.Tools, want) {
			t.Errorf("%s gives %s", config, got.Tools)
		}
	}
}

func TestHermesIsStartedForItsOwnProfileAndNoOtherIsStopped(t *testing.T) {
	home := user(t, nil)
	for folder, command := range map[string]string{".hermes": "hermes", ".hermes/profiles/work/": "hermes -p work"} {
		t.Setenv("HERMES_HOME", home+"/"+folder)
		found, _ := read(t, Choice{})
		usual, service, _ := strings.Cut(found.Restart(), "only if it is installed as a service")
		if !strings.Contains(usual, "run: "+command+" gateway run (") || !strings.Contains(service, command+" gateway restart") {
			t.Error(found.Restart())
		}
	}
}

func TestAnApprovalTransportIsFoundWhereHermesHasThem(t *testing.T) {
	for _, c := range []struct {
		transport, version string
		found              bool
	}{{"pager", "0.22.2", true}, {"pager", "0.19.0", false}, {"' BuiltIn'", "0.22.2", false}, {"''", "0.22.2", false}, {"", "0.22.2", false}} {
		user(t, map[string]string{
			hermesFile: "security: {approval: {transport: " + c.transport + "}}",
			".hermes/hermes-agent/venv/lib/python3.11/site-packages/hermes_agent-" + c.version + ".dist-info/METADATA": "",
		})
		if _, got := read(t, Choice{}); strings.Contains(fmt.Sprint(got.Findings), "approvals-elsewhere") != c.found {
			t.Errorf("%+v gives %v", c, got.Findings)
		}
	}
}

func TestABadOpenClawFileIsRefusedWithItsCause(t *testing.T) {
	for cause, config := range map[string]string{
		"line 2 is not JSON5":     "{\n a: ,\n}",
		"limit of 2 MiB":          strings.Repeat(" ", 3<<20),
		"nested more than 1000":   strings.Repeat("[", 1<<20),
		"only OpenClaw can resol": `{channels: {$include: "other.json5"}}`,
	} {
		user(t, map[string]string{clawFile: config})
		found, _ := Find(Choice{Account: "new"})
		if _, err := found.Read(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %s, got %v", cause, err)
		}
	}
}

func TestOpenClawIsHandedOnlyWhatChanges(t *testing.T) {
	const records = "#!/bin/sh\nread -r patch; echo \"$* $patch\" >> \"$HOME/calls\"\n"
	home := user(t, map[string]string{clawFile: twoRadios, "bin/openclaw": records})
	found, _ := read(t, Choice{Account: "barn"})
	save := func(settings map[string]any) error { return found.Save(t.Context(), Changes{Settings: settings}) }
	err := errors.Join(save(map[string]any{"delivery": "confirmed"}), save(map[string]any{"delivery": "confirmed", "url": "tcp://barn"}))

	_ = os.WriteFile(filepath.Join(home, clawFile), []byte(oneRadio), 0o600)
	if err := save(map[string]any{"url": "tcp://late"}); !errors.Is(err, openclawconfig.ErrChanged) {
		t.Error(err)
	}
	calls, _ := os.ReadFile(filepath.Join(home, "calls"))
	if want := `config patch --stdin {"channels":{"radio-dm-gateway":{"accounts":{"barn":{"url":"tcp://barn"}}}}}` + "\n"; err != nil || string(calls) != want {
		t.Errorf("%v: %s", err, calls)
	}
}

func TestWhatSetupHandsOpenClaw(t *testing.T) {
	const (
		records = "#!/bin/sh\nread -r patch; echo \"$patch\" > \"$HOME/patch\"\n"
		ours    = `{"channels":{"radio-dm-gateway":`
		barn    = `"barn":{"url":"tcp://barn"}`
		quick   = `,"tools":{"codeMode":{"enabled":%s,"executor":"quickjs"}}}`
	)
	for name, c := range map[string]struct{ config, dotenv, want string }{
		"the first radio keeps its settings to itself": {
			config: `{tools: {codeMode: false}, channels: {"radio-dm-gateway": {url: "tcp://one", allowed_nodes: [7], binary: "b"}}}`,
			want:   ours + `{"accounts":{` + barn + `,"default":{"allowed_nodes":[7],"url":"tcp://one"}},"allowed_nodes":null,"url":null}}}`,
		},
		"but not if it would lose a variable": {config: oneRadio, dotenv: "MESHTASTIC_APPROVERS=7", want: "the variable MESHTASTIC_APPROVERS"},
		"other radios stay off": {
			config: `{channels: {"radio-dm-gateway": {enabled: false, accounts: {roof: {}}}}}`,
			want:   `"roof":{"enabled":false}},"enabled":true}`,
		},
		"Code Mode stays automatic": {config: `{}`, want: fmt.Sprintf(quick, `"auto"`)},
		"Code Mode stays on":        {config: `{tools: {codeMode: {enabled: true}}}`, want: fmt.Sprintf(quick, "true")},
		"Code Mode stays off":       {config: `{tools: {codeMode: {timeoutMs: 500}}}`, want: barn + "}}}}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			home := user(t, map[string]string{clawFile: c.config, ".openclaw/.env": c.dotenv, "bin/openclaw": records})
			found, _ := Find(Choice{Account: "barn"})
			config, err := found.Read()
			if err == nil {
				err = found.Save(t.Context(), Changes{Settings: map[string]any{"url": "tcp://barn"}, Approvals: true})
			}
			patch, _ := os.ReadFile(filepath.Join(home, "patch"))
			if got := fmt.Sprint(err, string(patch)); !strings.Contains(got, c.want) || config.Block["allowed_nodes"] != nil {
				t.Error(got, config.Block)
			}
		})
	}
}

func TestTheFirstOfSeveralRadiosIsNamedInACommand(t *testing.T) {
	user(t, map[string]string{clawFile: `{channels: {"radio-dm-gateway": {accounts: {default: {}, barn: {}}}}}`})
	if found, _ := read(t, Choice{Account: "default"}); found.Program() != "openclaw radio-dm-gateway --account default" {
		t.Error(found.Program())
	}
}

func TestHermesVersionDecidesItsUnsetTimeOut(t *testing.T) {
	for version, warned := range map[string]bool{"0.19.0": true, "0.20.3": false, "0.22.2.post1": false} {
		user(t, map[string]string{
			hermesFile: "approvals: {mode: manual}", "bin/hermes": "",
			"lib/python3.12/site-packages/hermes_agent-" + version + ".dist-info/METADATA": "",
		})
		_, config := read(t, Choice{})
		if config.Version != version || warned != (config.ApprovalOffer != "") {
			t.Errorf("%s: %+v", version, config)
		}
	}
}

func TestSavingEnablesThePluginAndKeepsTheOthers(t *testing.T) {
	user(t, map[string]string{hermesFile: "plugins:\n  enabled: [a]\n  disabled: [radio-dm-gateway, b]\n"})
	found, _ := read(t, Choice{})
	err := found.Save(t.Context(), Changes{Approvals: true})
	found, config := read(t, Choice{})
	if saved := found.(*hermes).read; err != nil || len(config.Findings) > 0 || !slices.Contains(saved.PluginsEnabled, "a") || !slices.Equal(saved.PluginsDisabled, []string{"b"}) {
		t.Error(err, config.Findings, saved)
	}
}
