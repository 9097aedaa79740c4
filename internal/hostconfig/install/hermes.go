package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"radio-dm-gateway/internal/hostconfig/hermesconfig"
	"radio-dm-gateway/radio"
)

const plugin = hermesconfig.Plugin

type hermes struct {
	home hermesconfig.Home
	// read is the file as Read saw it. Save refuses one that has changed since.
	read *hermesconfig.Config
}

// Hermes is the install in that home.
func Hermes(home hermesconfig.Home) Install { return &hermes{home: home} }

func (*hermes) Name() string      { return "Hermes" }
func (h *hermes) DataDir() string { return h.home.DataDir() }
func (h *hermes) Program() string { return h.command() + " " + plugin }

// Restart avoids both restart and run --replace, which with no service can stop the gateways of other homes.
func (h *hermes) Restart() string {
	return fmt.Sprintf("Stop Hermes's gateway with Ctrl-C if it is running, and run: %[1]s gateway run (or, only if it is installed as a service: %[1]s gateway restart)", h.command())
}

// command runs Hermes for this home's profile.
func (h *hermes) command() string {
	if profiles, name := filepath.Split(filepath.Clean(string(h.home))); filepath.Base(profiles) == "profiles" {
		return "hermes -p " + name
	}
	return "hermes"
}

func (h *hermes) Read() (Config, error) {
	read, err := h.home.Load()
	if err != nil {
		return Config{}, err
	}
	h.read = read
	_, err = os.Stat(string(h.home))
	c := Config{
		Path: h.home.ConfigPath(), Missing: errors.Is(err, fs.ErrNotExist), Version: h.version(),
		Block: read.Extra, Getenv: read.Getenv, Findings: slices.Clone(read.Findings), Tools: hermesTools(read.Toolsets),
	}
	if !slices.Contains(read.PluginsEnabled, plugin) || slices.Contains(read.PluginsDisabled, plugin) {
		c.find(radio.Fault, "plugin-disabled", "The plugin is not enabled in Hermes.", "Run: "+h.command()+" plugins enable "+plugin)
	}
	if read.Enabled != nil && !*read.Enabled {
		c.find(radio.Fault, "switched-off", "The platform is switched off in "+c.Path+".", "Set platforms."+plugin+".enabled to true.")
	}
	if c.Version != "" && older(c.Version, 0, 19, 0) {
		c.find(radio.Fault, "host-too-old", fmt.Sprintf("Hermes is at %s, and the plugin needs 0.19.0 or later.", c.Version), "Run: hermes update")
	}
	h.checkApprovals(&c)
	return c, nil
}

func (h *hermes) checkApprovals(c *Config) {
	const fix = "Set approvals.%s in config.yaml, or run: radio-dm-gateway setup"
	switch h.read.ApprovalMode {
	case "off":
		c.find(radio.Warning, "approvals-off", "Hermes runs every command unasked, also for a radio.", fmt.Sprintf(fix, "mode to manual"))
	case "", "smart":
		c.find(radio.Warning, "approvals-smart", "Hermes lets a model approve dangerous commands. The plugin keeps it from radio turns and from jobs that report by radio, but relies on a private part of Hermes for that.", fmt.Sprintf(fix, "mode to manual"))
	}
	if name := h.read.ApprovalTransport; name != "" && (c.Version == "" || !older(c.Version, 0, 20, 0)) {
		c.find(radio.Fault, "approvals-elsewhere", fmt.Sprintf("Hermes puts every approval to the transport %q, so a person on the radio is not asked.", name),
			"Remove security.approval.transport from config.yaml, or give the radio a profile without it.")
	}
	timeout := h.read.ApprovalTimeout
	longByDefault := timeout == 0 && c.Version != "" && !older(c.Version, 0, 20, 3)
	short := timeout < radioPatience && !longByDefault
	if short && h.read.ApprovalMode != "off" {
		c.find(radio.Warning, "approval-timeout", "Hermes may give up on an approval before the answer comes back by radio.", fmt.Sprintf(fix, "timeout to 300"))
	}
	if short || h.read.ApprovalMode != "manual" {
		c.ApprovalOffer = "Hermes can ask you before every dangerous command, and wait five minutes for the answer " +
			"(approvals.mode: manual, approvals.timeout: 300). This holds for the whole profile, not only for the radio."
	}
}

func hermesTools(toolsets []string) string {
	const narrow = "To change that, run: hermes tools"
	switch {
	case toolsets == nil:
		return "An allowed node reaches nearly all of the agent's tools: the terminal, files, the browser, code and cron. Most uses need no approval. " + narrow
	case len(toolsets) == 0:
		return "An allowed node reaches only the tools that plugins add. " + narrow
	}
	return fmt.Sprintf("An allowed node reaches these toolsets, and the tools that plugins add: %s. %s", strings.Join(toolsets, ", "), narrow)
}

func (h *hermes) Save(_ context.Context, changes Changes) error {
	edits := []hermesconfig.Change{{Path: "platforms." + plugin + ".enabled", Value: true}}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(changes.Settings))) { // url first
		edits = append(edits, hermesconfig.Setting(keyFor(name, h.read.Extra), changes.Settings[name]))
	}
	if !slices.Contains(h.read.PluginsEnabled, plugin) {
		edits = append(edits, hermesconfig.Change{Path: "plugins.enabled", Value: append(slices.Clone(h.read.PluginsEnabled), plugin)})
	}
	if others := slices.DeleteFunc(slices.Clone(h.read.PluginsDisabled), func(name string) bool { return name == plugin }); len(others) < len(h.read.PluginsDisabled) {
		edits = append(edits, hermesconfig.Change{Path: "plugins.disabled", Value: others})
	}
	if changes.Approvals {
		edits = append(edits, hermesconfig.Change{Path: "approvals.mode", Value: "manual"})
		if h.read.ApprovalTimeout < radioPatience {
			edits = append(edits, hermesconfig.Change{Path: "approvals.timeout", Value: int(radioPatience.Seconds())})
		}
	}
	return h.read.Set(edits...)
}

// version reads the name of Hermes's package record, since running Hermes takes seconds.
func (h *hermes) version() string {
	environments := []string{filepath.Join(string(h.home), "hermes-agent", "venv")}
	if program, err := exec.LookPath("hermes"); err == nil {
		program, _ = filepath.EvalSymlinks(program)
		environments = slices.Insert(environments, 0, filepath.Dir(filepath.Dir(program)))
	}
	for _, environment := range environments {
		for _, packages := range []string{"lib/python*/*-packages", "Lib/site-packages"} {
			records, _ := fs.Glob(os.DirFS(environment), packages+"/hermes_agent*-*.dist-info")
			if len(records) > 0 {
				_, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(records[0]), ".dist-info"), "-")
				return version
			}
		}
	}
	return ""
}

func older(version string, than ...int) bool {
	parts := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &parts[0], &parts[1], &parts[2])
	return slices.Compare(parts, than) < 0
}
