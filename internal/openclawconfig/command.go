package openclawconfig

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"time"
)

// commandPatience allows for Node starting on a small computer.
const commandPatience = 3 * time.Minute

// ErrChanged says that the channel's settings are no longer those that were read.
var ErrChanged = errors.New("something else changed it after it was read, so try again")

// Set has OpenClaw store values for an account and switch it on. OpenClaw
// validates the whole file, and writes all or nothing.
func (c *Config) Set(ctx context.Context, account string, values map[string]any) error {
	if err := c.set(ctx, account, values); err != nil {
		return fmt.Errorf("%s was left as it is: %w", c.home.ConfigPath, err)
	}
	return nil
}

func (c *Config) set(ctx context.Context, account string, values map[string]any) error {
	// Any write restarts every radio, so there is none without a change.
	values, block := maps.Clone(values), c.Block(account)
	maps.DeleteFunc(values, func(key string, value any) bool { return reflect.DeepEqual(block[key], value) })
	channel := map[string]any{}
	own := channel
	if account != OnlyAccount || len(c.Accounts()) > 0 {
		own = map[string]any{}
		channel["accounts"] = map[string]any{account: own}
	}
	maps.Copy(own, values)
	if c.SwitchedOff(account) {
		channel["enabled"], own["enabled"] = true, true
	}
	if len(own) == 0 {
		return nil
	}
	if now, err := c.home.Load(); err != nil || !reflect.DeepEqual(now.channel, c.channel) {
		return cmp.Or(err, ErrChanged)
	}
	if info, err := os.Stat(c.home.ConfigPath); err == nil && info.Mode()&0o222 == 0 {
		return errors.New("it is read-only")
	}
	patch, err := json.Marshal(map[string]any{"channels": map[string]any{Channel: channel}})
	if err == nil {
		_, err = c.home.run(ctx, patch, "config", "patch", "--stdin")
	}
	return err
}

func (h Home) resolvedChannel() (channel map[string]any, _ error) {
	printed, err := h.run(context.Background(), nil, "config", "get", "channels", "--json")
	if err != nil {
		return nil, fmt.Errorf("%s includes other files or variables, which only OpenClaw can resolve: %w", h.ConfigPath, err)
	}
	err = json.Unmarshal(printed, &channel)
	return object(channel, Channel), err
}

func (h Home) run(ctx context.Context, input []byte, arguments ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, commandPatience)
	defer cancel()
	var said bytes.Buffer
	command := exec.CommandContext(ctx, "openclaw", arguments...)
	command.Env = append(os.Environ(), "OPENCLAW_STATE_DIR="+h.State, "OPENCLAW_CONFIG_PATH="+h.ConfigPath, "NO_COLOR=1")
	command.Stdin, command.Stderr, command.WaitDelay = bytes.NewReader(input), &said, time.Second
	printed, err := command.Output()
	if err != nil {
		reason := cmp.Or(strings.TrimSpace(said.String()), strings.TrimSpace(string(printed)), err.Error())
		return nil, fmt.Errorf("openclaw %s failed: %.600s", strings.Join(arguments[:2], " "), reason)
	}
	return printed, nil
}

// Version is that of the openclaw on the path; empty if it cannot be told without running it.
func Version() string {
	program, err := exec.LookPath("openclaw")
	if err != nil {
		return ""
	}
	program, _ = filepath.EvalSymlinks(program)
	var manifest struct{ Name, Version string }
	content, _ := readFile(filepath.Join(filepath.Dir(program), "package.json"))
	if json.Unmarshal(content, &manifest) != nil || manifest.Name != "openclaw" {
		return ""
	}
	return manifest.Version
}
