// Package hermesconfig reads and edits Hermes's own files, for the commands
// that are run by hand and so get no settings from a host.
package hermesconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Plugin is our name in Hermes, as a plugin and as a platform.
const Plugin = "radio-dm-gateway"

// largestFile is over ten times Hermes's fully commented sample configuration.
const largestFile = 1 << 20

// Home is the folder in which Hermes, or one of its profiles, keeps everything.
type Home string

// FindHome returns the home that the hermes command would use: HERMES_HOME,
// else the default one or the profile chosen there. It need not exist.
func FindHome() (Home, error) {
	if set := strings.TrimSpace(os.Getenv("HERMES_HOME")); set != "" {
		return Home(set), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("cannot find the Hermes home, so set HERMES_HOME: %w", err)
	}
	root := filepath.Join(user, ".hermes")
	if runtime.GOOS == "windows" {
		root = filepath.Join(cmp.Or(os.Getenv("LOCALAPPDATA"), filepath.Join(user, "AppData", "Local")), "hermes")
	}
	chosen, err := readFile(filepath.Join(root, "active_profile"))
	if profile := strings.TrimSpace(string(chosen)); profile != "default" && filepath.IsLocal(profile) {
		return Home(filepath.Join(root, "profiles", profile)), nil
	}
	return Home(root), err
}

// DataDir is the folder that the gateway stores its files in.
func (h Home) DataDir() string { return filepath.Join(string(h), "plugin-data", Plugin) }

// ConfigPath is Hermes's config.yaml.
func (h Home) ConfigPath() string { return filepath.Join(string(h), "config.yaml") }

// readFile takes a missing file for an empty one, as Hermes does.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, largestFile+1))
	if len(content) > largestFile {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", path)
	}
	return content, err
}
