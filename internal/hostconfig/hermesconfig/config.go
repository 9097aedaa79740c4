package hermesconfig

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/radio"
)

// The codes of findings.
const (
	UnquotedID  = "unquoted-id"
	LeadingZero = "leading-zero"
	Ambiguous   = "ambiguous-value"
	RepeatedKey = "repeated-key"
	BesideExtra = "key-beside-extra"
	NotAMapping = "not-a-mapping"
)

// Config is what a Hermes home says about the gateway.
type Config struct {
	// Extra is the block that Hermes hands the gateway. Where a finding says
	// that Hermes would misread a value, it holds what the owner meant.
	Extra map[string]any
	// Enabled is the platform's own switch; nil if it is not set.
	Enabled                         *bool
	PluginsEnabled, PluginsDisabled []string
	// ApprovalMode is "manual", "smart" or "off". It and ApprovalTimeout are
	// zero if not set, since their defaults depend on Hermes's version.
	ApprovalMode    string
	ApprovalTimeout time.Duration
	// ApprovalTransport names the plugin that gets every approval in place of the chat; empty if none does.
	ApprovalTransport string
	// Toolsets are those that radio sessions get; nil if not set, which means nearly all.
	Toolsets []string
	// Variables are ours from the home's dotenv file.
	Variables map[string]string
	Findings  []radio.Finding

	path     string
	document *document
}

// Load reads the home's config.yaml and dotenv file. Either may be missing.
func (h Home) Load() (*Config, error) {
	dotenv, err := readFile(filepath.Join(string(h), ".env"))
	if err != nil {
		return nil, err
	}
	source, err := readFile(h.ConfigPath())
	if err != nil {
		return nil, err
	}
	doc, err := parse(string(source))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", h.ConfigPath(), err)
	}
	return newConfig(h.ConfigPath(), doc, OurVariables(string(dotenv))), nil
}

// Getenv reads a variable as Hermes would see it: the dotenv file overrides the environment.
func (c *Config) Getenv(name string) string {
	if value, set := c.Variables[name]; set {
		return cmp.Or(value, " ") // blank, as in settings.Getenv
	}
	return settings.Getenv(name)
}

// Settings are those that the gateway would run with under this Hermes.
func (c *Config) Settings() (settings.Settings, error) { return settings.Read(c.Extra, c.Getenv) }

func newConfig(path string, doc *document, variables map[string]string) *Config {
	c := &Config{
		Extra:           map[string]any{},
		PluginsEnabled:  texts(lookup(doc.data, "plugins", "enabled")),
		PluginsDisabled: texts(lookup(doc.data, "plugins", "disabled")),
		ApprovalMode:    approvalMode(lookup(doc.data, "approvals", "mode")),
		Toolsets:        texts(lookup(doc.data, "platform_toolsets", Plugin)),
		Variables:       variables,
		path:            path,
		document:        doc,
	}
	if timeout, err := strconv.ParseFloat(fmt.Sprint(lookup(doc.data, "approvals", "timeout")), 64); err == nil && timeout > 0 {
		c.ApprovalTimeout = time.Duration(min(timeout, 1e9)) * time.Second
	}
	if names := texts(lookup(doc.data, "security", "approval", "transport")); len(names) > 0 && !strings.EqualFold(strings.TrimSpace(names[0]), "builtin") {
		c.ApprovalTransport = strings.TrimSpace(names[0])
	}
	for _, key := range doc.repeated {
		c.fault(RepeatedKey, fmt.Sprintf("Line %d of %s repeats the key %q. Hermes 0.22 and later then ignore the whole file, and earlier releases its first value.", key.Line, path, key.Value),
			"Merge the two into one.")
	}
	c.checkValue(lookup(doc.data, "approvals", "mode"), "Write manual.")
	for _, id := range doc.unquoted {
		c.fault(UnquotedID, fmt.Sprintf("Line %d of %s has a node id without quotes, so Hermes can read none of the file.", id.Line, path),
			fmt.Sprintf("Write %q.", intendedText(id)))
	}
	// Hermes reads both places, and the second wins.
	c.readPlatform("gateway", "platforms", Plugin)
	c.readPlatform("platforms", Plugin)
	c.findMisread()
	return c
}

func (c *Config) readPlatform(path ...string) {
	platform, extra := c.mapping(path), c.mapping(append(path, "extra"))
	maps.Copy(c.Extra, extra)
	if value := platform["enabled"]; value != nil {
		c.Enabled = new(slices.Contains([]string{"true", "1", "yes", "y", "on"}, strings.ToLower(strings.TrimSpace(fmt.Sprint(value)))))
		c.checkValue(value, "Write true or false.")
	}
	for _, key := range slices.Sorted(maps.Keys(platform)) {
		if name := settings.Name(key); name != "" {
			c.fault(BesideExtra, fmt.Sprintf("%s stands beside extra in %s, where Hermes drops it.", name, strings.Join(path, ".")),
				"Indent it under extra.")
		}
	}
}

func (c *Config) mapping(path []string) map[string]any {
	value := lookup(c.document.data, path...)
	mapping, ok := value.(map[string]any)
	if !ok && value != nil {
		c.fault(NotAMapping, strings.Join(path, ".")+" is not a mapping, so Hermes ignores it.",
			"Write each setting under it on a line of its own, as key: value, with a space after the colon.")
	}
	return mapping
}

func (c *Config) findMisread() {
	for _, key := range slices.Sorted(maps.Keys(c.Extra)) {
		if settings.Name(key) == "" {
			continue
		}
		for _, text := range texts(c.Extra[key]) {
			c.checkValue(text, fmt.Sprintf("Write %q.", text))
		}
	}
}

func (c *Config) checkValue(value any, fix string) {
	text, _ := value.(string)
	switch line, misread := c.document.misread[text]; {
	case misread && isOctal(text):
		c.fault(LeadingZero, fmt.Sprintf("Line %d of %s has %s, which Hermes reads as an octal number.", line, c.path, text), fix)
	case misread:
		c.fault(Ambiguous, fmt.Sprintf("Line %d of %s has %s, which is text to some releases of Hermes and a number or a switch to others.", line, c.path, text), fix)
	}
}

func (c *Config) fault(code, problem, fix string) {
	c.Findings = append(c.Findings, radio.Finding{Code: code, Severity: radio.Fault, Problem: problem, Fix: fix})
}

func approvalMode(value any) string {
	switch mode := strings.ToLower(strings.TrimSpace(fmt.Sprint(value))); {
	case value == nil:
		return ""
	case value == false: // YAML's reading of a bare off
		return "off"
	case mode == "smart", mode == "off":
		return mode
	}
	return "manual" // Hermes's choice for any other word too
}

func lookup(value any, path ...string) any {
	for _, key := range path {
		mapping, _ := value.(map[string]any)
		value = mapping[key]
	}
	return value
}

// texts is a list, or one value, as text; nil only if there is no value.
func texts(value any) []string {
	if value == nil {
		return nil
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	found := make([]string, len(items))
	for i, item := range items {
		found[i] = fmt.Sprint(item)
	}
	return found
}
