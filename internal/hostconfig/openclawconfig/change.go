package openclawconfig

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"radio-dm-gateway/internal/gateway/settings"
)

// ErrChanged says that the channel's settings are no longer those that were read.
var ErrChanged = errors.New("something else changed it after it was read, so try again")

// MakeRoom turns the channel's one radio into the account "default", which keeps
// its data folder and shares nothing with the next. Set saves that.
func (c *Config) MakeRoom() error {
	variables := slices.Concat(slices.Sorted(maps.Keys(c.variables)), os.Environ())
	if i := slices.IndexFunc(variables, func(name string) bool { return strings.HasPrefix(name, settings.VariablePrefix) }); i >= 0 {
		name, _, _ := strings.Cut(variables[i], "=")
		return fmt.Errorf("the first radio reads the variable %s, and with two radios neither would. Move that setting to channels.%s in %s first", name, Channel, c.home.ConfigPath)
	}
	if c.includes {
		return fmt.Errorf("%s includes other files, so move the first radio's settings to channels.%s.accounts.default yourself", c.home.ConfigPath, Channel)
	}
	c.moved = maps.Clone(c.written)
	// The program is the machine's, not the radio's.
	maps.DeleteFunc(c.moved, func(key string, _ any) bool { return key == "binary" || key == "accounts" })
	c.channel = map[string]any{"accounts": map[string]any{OnlyAccount: c.Block(OnlyAccount)}}
	return nil
}

// Set has OpenClaw store values for an account and switch it on, and with isolate
// move Code Mode into QuickJS. OpenClaw validates the whole file, and writes all or nothing.
func (c *Config) Set(ctx context.Context, account string, values map[string]any, isolate bool) error {
	patch := map[string]any{}
	// Any write to the channel restarts every radio, so there is none without a change.
	if channel := c.channelPatch(account, values); channel != nil {
		patch["channels"] = map[string]any{Channel: channel}
	}
	if isolate && c.UnisolatedCode() {
		patch["tools"] = map[string]any{"codeMode": map[string]any{"enabled": c.codeMode["enabled"], "executor": "quickjs"}}
	}
	if len(patch) == 0 {
		return nil
	}
	if err := c.apply(ctx, patch); err != nil {
		return fmt.Errorf("%s was left as it is: %w", c.home.ConfigPath, err)
	}
	return nil
}

func (c *Config) channelPatch(account string, values map[string]any) map[string]any {
	own, block := map[string]any{}, c.Block(account)
	for key, value := range values {
		if !reflect.DeepEqual(block[key], value) {
			own[key] = value
		}
	}
	if c.SwitchedOff(account) {
		own["enabled"] = true
	}
	if len(own) == 0 {
		return nil
	}
	if account == OnlyAccount && len(c.Accounts()) == 0 {
		return own
	}
	accounts := map[string]any{}
	channel := map[string]any{"accounts": accounts}
	if c.channel["enabled"] == false {
		// The other radios stay off.
		channel["enabled"] = true
		for _, other := range c.Accounts() {
			accounts[other] = map[string]any{"enabled": false}
		}
	}
	for key := range c.moved {
		channel[key], accounts[OnlyAccount] = nil, c.moved
	}
	accounts[account] = own
	return channel
}

func (c *Config) apply(ctx context.Context, patch map[string]any) error {
	if now, err := c.home.Load(); err != nil || !reflect.DeepEqual(now.written, c.written) {
		return cmp.Or(err, ErrChanged)
	}
	if info, err := os.Stat(c.home.ConfigPath); err == nil && info.Mode()&0o222 == 0 {
		return errors.New("it is read-only")
	}
	encoded, err := json.Marshal(patch)
	if err == nil {
		_, err = c.home.run(ctx, encoded, "config", "patch", "--stdin")
	}
	return err
}
