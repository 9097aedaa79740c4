package install

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"radio-dm-gateway/internal/hostconfig/openclawconfig"
	"radio-dm-gateway/radio"
)

// unasked is the plugin's own setting, by which an owner lets radio sessions follow OpenClaw's policy.
const unasked = "allow_unasked_commands"

type openClaw struct {
	home    openclawconfig.Home
	account string
	read    *openclawconfig.Config
}

// OpenClaw is that account of the install in that home.
func OpenClaw(home openclawconfig.Home, account string) Install {
	return &openClaw{home: home, account: account}
}

func (*openClaw) Name() string      { return "OpenClaw" }
func (o *openClaw) DataDir() string { return o.home.DataDir(o.account) }
func (*openClaw) Restart() string   { return "Run: openclaw gateway restart" }

func (o *openClaw) Program() string {
	if o.account == openclawconfig.OnlyAccount && !o.home.Several() {
		return "openclaw " + plugin
	}
	return "openclaw " + plugin + " --account " + o.account
}

func (o *openClaw) Read() (Config, error) {
	read, err := o.home.Load()
	if err != nil {
		return Config{}, err
	}
	o.read = read
	c := Config{
		Path: o.home.ConfigPath, Missing: read.Missing, Version: openclawconfig.Version(),
		Block: read.Block(o.account), Getenv: read.Getenv, Reloads: true,
	}
	if o.account != openclawconfig.OnlyAccount && len(read.Accounts()) == 0 {
		if c.Sets("url") {
			if err := read.MakeRoom(); err != nil {
				return Config{}, err
			}
			c.Block = read.Block(o.account)
			c.SaveNote = "The first radio becomes the account default, and keeps its settings and keys. "
		}
		c.Getenv = func(string) string { return "" }
	}
	if read.HandWritten {
		c.SaveNote += "OpenClaw rewrites its file as plain JSON, without comments, and keeps the old one beside it as a .bak file."
	}
	switch {
	case !read.Installed:
		c.find(radio.Fault, "plugin-missing", "The plugin is not installed in OpenClaw.", "Run: openclaw plugins install <the plugin's tarball>")
	case !read.Enabled:
		c.find(radio.Fault, "plugin-disabled", "The plugin is not enabled in OpenClaw.", "Run: openclaw plugins enable "+plugin)
	}
	if read.SwitchedOff(o.account) {
		c.find(radio.Fault, "switched-off", "The channel or this account is switched off in "+c.Path+".", "Run: radio-dm-gateway setup")
	}
	if accounts := read.Accounts(); len(accounts) > 0 && !slices.Contains(accounts, o.account) {
		c.find(radio.Fault, "no-account", fmt.Sprintf("There is no account %s, only %v.", o.account, accounts), "Name one of those with --account, or add this one with setup.")
	}
	o.checkPolicy(&c)
	return c, nil
}

func (o *openClaw) checkPolicy(c *Config) {
	switch {
	case c.Block[unasked] == true:
		c.Tools = "An allowed node reaches all of the agent's tools, under OpenClaw's own policy, because " + unasked + " is true."
		c.ApprovalOffer = "The plugin can ask you before every command, and keep the radio from tools that write (" + unasked + ": false)."
		c.find(radio.Warning, "approvals-off", unasked+" is true, and by default OpenClaw runs every command unasked.", "Remove that setting, or run: radio-dm-gateway setup")
	case o.read.NoCommands:
		c.Tools = "An allowed node can have the agent read files, the web and its memory. It can run no command, because of OpenClaw's exec policy or sandbox."
	default:
		c.Tools = "An allowed node can have the agent read files, the web and its memory, and is asked before every command."
	}
	if o.read.UnisolatedCode() {
		c.ApprovalOffer = strings.TrimSpace(c.ApprovalOffer + " With many models, OpenClaw runs the model's own JavaScript unasked (Code Mode), so the plugin would allow them no tool. " +
			"OpenClaw can isolate that code instead (tools.codeMode.executor: quickjs). This holds for all of its chats, not only for the radio.")
		if c.Block[unasked] != true {
			c.find(radio.Warning, "code-mode", "A model that uses OpenClaw's Code Mode gets no tool over the radio, since its code is not isolated.", "Run: radio-dm-gateway setup")
		}
	}
}

func (o *openClaw) Save(ctx context.Context, changes Changes) error {
	values, block := map[string]any{}, o.read.Block(o.account)
	for name, value := range changes.Settings {
		values[keyFor(name, block)] = value
	}
	if changes.Approvals && block[unasked] == true {
		values[unasked] = false
	}
	return o.read.Set(ctx, o.account, values, changes.Approvals)
}
