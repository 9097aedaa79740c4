// Package openclawconfig reads an OpenClaw install, and has OpenClaw change it.
package openclawconfig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/titanous/json5"

	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/hostconfig/hermesconfig"
)

const (
	// Channel is our name in OpenClaw, as a plugin and as a channel.
	Channel = "radio-dm-gateway"
	// OnlyAccount is the radio of a channel that has no accounts.
	OnlyAccount = "default"

	largestFile = 2 << 20
	deepest     = 1000
)

// Home is where OpenClaw keeps its state and its configuration.
type Home struct{ State, ConfigPath string }

// FindHome returns the home that the openclaw command would use. It need not exist.
func FindHome() (Home, error) {
	user, err := os.UserHomeDir()
	path := func(variable string) string {
		value := strings.TrimSpace(os.Getenv(variable))
		if rest, inHome := strings.CutPrefix(value, "~/"); inHome {
			return filepath.Join(user, rest)
		}
		return value
	}
	state := path("OPENCLAW_STATE_DIR")
	if state == "" {
		root, name := cmp.Or(path("OPENCLAW_HOME"), user), ".openclaw"
		if root == "" {
			return Home{}, fmt.Errorf("cannot find OpenClaw's folder, so set OPENCLAW_STATE_DIR: %w", err)
		}
		if profile := os.Getenv("OPENCLAW_PROFILE"); profile != "" && profile != "default" {
			name += "-" + profile
		}
		state = filepath.Join(root, name)
	}
	return Home{state, cmp.Or(path("OPENCLAW_CONFIG_PATH"), filepath.Join(state, "openclaw.json"))}, nil
}

// DataDir is the folder that an account's gateway stores its files in.
func (h Home) DataDir(account string) string {
	return filepath.Join(h.State, "plugin-data", Channel, account)
}

// Config is what openclaw.json says about the gateway.
type Config struct {
	// Missing says that there is no file.
	Missing bool
	// HandWritten says that the file is more than plain JSON, which OpenClaw does not keep when it writes.
	HandWritten bool
	// Installed and Enabled are about the plugin.
	Installed, Enabled bool
	// NoCommands says that the exec policy is stricter than asking, or that commands run in a sandbox.
	NoCommands bool

	home      Home
	channel   map[string]any
	variables map[string]string
	codeMode  map[string]any
	// written is the channel with its variables unresolved, unless it includes other files.
	written  map[string]any
	includes bool
	// moved are the written settings that MakeRoom has put under an account.
	moved map[string]any
}

// Load reads the files. Only where the channel's settings come from another
// file or a variable does it run OpenClaw, which takes seconds.
func (h Home) Load() (*Config, error) {
	source, err := readFile(h.ConfigPath)
	if errors.Is(err, fs.ErrNotExist) {
		return &Config{Missing: true, home: h}, nil
	}
	if err != nil {
		return nil, err
	}
	root, err := decode(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", h.ConfigPath, err)
	}
	dotenv, _ := readFile(filepath.Join(h.State, ".env"))
	c := &Config{
		HandWritten: !json.Valid(source), home: h,
		channel: object(root, "channels", Channel), variables: hermesconfig.OurVariables(string(dotenv)),
	}
	c.written = c.channel
	text, _ := json.Marshal(c.written)
	c.includes = root["$include"] != nil || object(root, "channels")["$include"] != nil || bytes.Contains(text, []byte(`"$include"`))
	if c.includes || bytes.Contains(text, []byte("${")) {
		if c.channel, err = h.resolvedChannel(); err != nil {
			return nil, err
		}
	}
	if c.includes {
		c.written = c.channel
	}
	c.readPlugin(object(root, "plugins"), root["$include"] != nil)
	c.readPolicy(root)
	return c, nil
}

// Several reports, without running OpenClaw, whether the file names more than one radio.
func (h Home) Several() bool {
	source, _ := readFile(h.ConfigPath)
	root, _ := decode(source)
	return len(object(root, "channels", Channel, "accounts")) > 1
}

func (c *Config) readPolicy(root map[string]any) {
	exec := object(root, "tools", "exec")
	sandbox := object(root, "agents", "defaults", "sandbox")["mode"]
	policy := fmt.Sprint(exec["mode"])
	if exec["mode"] == nil {
		policy = fmt.Sprint(exec["security"])
	}
	c.NoCommands = policy == "deny" || policy == "allowlist" || sandbox != nil && sandbox != "off"

	tools := object(root, "tools")
	switch mode := tools["codeMode"].(type) {
	case map[string]any:
		c.codeMode = mode
	case nil:
		// An included file may say otherwise.
		if root["$include"] == nil && tools["$include"] == nil {
			c.codeMode = map[string]any{"enabled": "auto"}
		}
	default:
		c.codeMode = map[string]any{"enabled": mode}
	}
}

// UnisolatedCode reports whether OpenClaw may run a model's JavaScript with its own rights, which the plugin refuses.
func (c *Config) UnisolatedCode() bool {
	enabled := c.codeMode["enabled"]
	return (enabled == true || enabled == "auto") && c.codeMode["executor"] != "quickjs"
}

func (c *Config) readPlugin(plugins map[string]any, elsewhere bool) {
	entry := object(plugins, "entries", Channel)
	_, err := os.Stat(filepath.Join(c.home.State, "extensions", Channel))
	c.Installed = err == nil || entry != nil || elsewhere || plugins["$include"] != nil
	allow, _ := plugins["allow"].([]any)
	deny, _ := plugins["deny"].([]any)
	c.Enabled = plugins["enabled"] != false && entry["enabled"] != false &&
		!slices.Contains(deny, Channel) && (len(allow) == 0 || slices.Contains(allow, Channel))
}

// Configured reports whether the file mentions the gateway.
func (c *Config) Configured() bool { return c.Installed || c.channel != nil }

// Accounts are the names under accounts, in order. There are none where the channel is one radio.
func (c *Config) Accounts() []string { return slices.Sorted(maps.Keys(object(c.channel, "accounts"))) }

// Block is what the plugin hands an account's gateway: the channel's settings, then the account's.
func (c *Config) Block(account string) map[string]any {
	block := map[string]any{}
	maps.Copy(block, c.channel)
	delete(block, "accounts")
	maps.Copy(block, object(c.channel, "accounts", account))
	return block
}

// SwitchedOff reports whether the channel or that account is disabled.
func (c *Config) SwitchedOff(account string) bool {
	return c.channel["enabled"] == false || c.Block(account)["enabled"] == false
}

// Getenv reads a variable as the gateway would. With accounts it gets none, as none says which radio it is for.
func (c *Config) Getenv(name string) string {
	if len(c.Accounts()) > 0 {
		return ""
	}
	if value, set := c.variables[name]; set {
		return cmp.Or(settings.Getenv(name), value, " ") // blank, as in settings.Getenv
	}
	return settings.Getenv(name)
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(content) > largestFile {
		return nil, fmt.Errorf("%s is larger than the limit of 2 MiB", path)
	}
	return bytes.TrimPrefix(content, []byte("\ufeff")), err
}

func decode(source []byte) (root map[string]any, _ error) {
	// The parser sets no limit of its own. Brackets in strings count too, which this much room makes harmless.
	depth := 0
	for _, c := range source {
		switch c {
		case ']', '}':
			depth = max(depth-1, 0)
		case '[', '{':
			if depth++; depth > deepest {
				return nil, fmt.Errorf("it is nested more than %d deep", deepest)
			}
		}
	}
	// The line break ends a comment that stands last.
	err := json5.Unmarshal(append(source[:len(source):len(source)], '\n'), &root)
	if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not JSON5: %w", 1+bytes.Count(source[:min(int(syntax.Offset), len(source))], []byte("\n")), err)
	}
	return root, err
}

// object is the object at path, or nil.
func object(value map[string]any, path ...string) map[string]any {
	for _, key := range path {
		value, _ = value[key].(map[string]any)
	}
	return value
}
