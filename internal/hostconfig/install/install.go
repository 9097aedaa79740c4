// Package install is an agent's host as it stands on this machine, for the
// commands that are run by hand and so get no settings from it.
package install

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/radio"
)

// Install is one radio's place in a host.
type Install interface {
	// Name is the host as people write it.
	Name() string
	DataDir() string
	// Program is what the owner types for our binary where it is not on the path.
	Program() string
	// Restart is the sentence that says how saved settings take effect.
	Restart() string
	// Read reads the host's files as they are now.
	Read() (Config, error)
	// Save switches the gateway on and makes the changes, or leaves the file as it was.
	Save(ctx context.Context, changes Changes) error
}

// Config is what a host's files say about the gateway.
type Config struct {
	Path string
	// Missing says that the host has never been set up here.
	Missing bool
	// Version is the host's; empty if it cannot be told.
	Version string
	Block   map[string]any
	Getenv  func(string) string
	// Findings are about the host's side. The settings have notes of their own.
	Findings []radio.Finding
	// ApprovalOffer says what Changes.Approvals would do; empty if that is so already.
	ApprovalOffer string
	// Tools says which of the agent's tools an allowed node reaches, and how to narrow them.
	Tools string
	// SaveNote is what the owner should know before the file is written, if anything.
	SaveNote string
	// Reloads says that a running host restarts the gateway by itself when its settings change.
	Reloads bool
}

// Changes are what setup has been told.
type Changes struct {
	// Settings are by name: each a string or a list of strings.
	Settings map[string]any
	// Approvals has a person asked before a dangerous command, with time to answer by radio.
	Approvals bool
}

// radioPatience is the least time that an approval needs: the question or its answer may be sent again.
const radioPatience = 300 * time.Second

// Settings are those that the gateway would run with, once changed is saved.
func (c Config) Settings(changed map[string]any) (settings.Settings, error) {
	block := map[string]any{}
	maps.Copy(block, c.Block)
	for name, value := range changed {
		block[keyFor(name, c.Block)] = value
	}
	return settings.Read(block, c.Getenv)
}

// Sets reports whether the owner has given that setting a value.
func (c Config) Sets(name string) bool {
	return c.Block[keyFor(name, c.Block)] != nil || c.Getenv(settings.Variable(name)) != ""
}

// keyFor keeps the owner's spelling of a setting, since two spellings would clash.
func keyFor(name string, block map[string]any) string {
	if _, plain := block[name]; plain {
		return name
	}
	for _, key := range slices.Sorted(maps.Keys(block)) {
		if settings.Name(key) == name && !strings.Contains(key, ".") {
			return key
		}
	}
	return name
}

func (c *Config) find(severity radio.Severity, code, problem, fix string) {
	c.Findings = append(c.Findings, radio.Finding{Code: code, Severity: severity, Problem: problem, Fix: fix})
}
