package openclawconfig

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// commandTimeout allows for Node starting on a small computer.
const commandTimeout = 3 * time.Minute

func (h Home) resolvedChannel() (channel map[string]any, _ error) {
	printed, err := h.run(context.Background(), nil, "config", "get", "channels", "--json")
	if err != nil {
		return nil, fmt.Errorf("%s includes other files or variables, which only OpenClaw can resolve: %w", h.ConfigPath, err)
	}
	err = json.Unmarshal(printed, &channel)
	return object(channel, Channel), err
}

func (h Home) run(ctx context.Context, input []byte, arguments ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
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
