package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"radio-dm-gateway/internal/hostconfig/hermesconfig"
	"radio-dm-gateway/internal/hostconfig/openclawconfig"
)

// Choice is what the owner has said about the install. Each field may be empty.
type Choice struct {
	// Host is "hermes" or "openclaw".
	Host    string
	Account string
	DataDir string
}

// Find returns the install that a command run by hand means.
func Find(choice Choice) (Install, error) {
	hermesHome, hermesErr := hermesconfig.FindHome()
	clawHome, clawErr := openclawconfig.FindHome()
	// An account's own data folder names it.
	if name := filepath.Base(choice.DataDir); clawErr == nil && choice.Account == "" && choice.Host != "hermes" && filepath.Clean(choice.DataDir) == clawHome.DataDir(name) {
		choice.Account = name
	}
	switch {
	case choice.Host == "hermes" && choice.Account != "":
		return nil, errors.New("--account is for OpenClaw; Hermes has a profile for each radio")
	case choice.Host == "hermes", choice.Host == "" && choice.Account == "" && (clawErr != nil || !meansOpenClaw(hermesHome, clawHome)):
		return Hermes(hermesHome), hermesErr
	case clawErr != nil:
		return nil, clawErr
	}
	account, err := chooseAccount(clawHome, choice.Account)
	return OpenClaw(clawHome, account), err
}

// meansOpenClaw goes by the hosts' variables, then by which has the plugin, then by which is there.
func meansOpenClaw(hermesHome hermesconfig.Home, clawHome openclawconfig.Home) bool {
	if os.Getenv("HERMES_HOME") != "" {
		return false
	}
	if os.Getenv("OPENCLAW_STATE_DIR")+os.Getenv("OPENCLAW_CONFIG_PATH") != "" {
		return true
	}
	if _, err := os.Stat(string(hermesHome)); err != nil {
		_, err := os.Stat(clawHome.ConfigPath)
		return err == nil
	}
	if config, err := hermesHome.Load(); err != nil || len(config.Extra) > 0 || slices.Contains(config.PluginsEnabled, plugin) {
		return false
	}
	config, err := clawHome.Load()
	return err == nil && config.Configured()
}

func chooseAccount(home openclawconfig.Home, named string) (string, error) {
	if named != "" {
		if len(named) > 64 || strings.Trim(named, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || strings.ContainsAny(named[:1], "_-") {
			return "", fmt.Errorf("%q is not an account's name: use lower-case letters and digits, with - or _ between them", named)
		}
		return named, nil
	}
	// A broken file is for Read to report.
	var accounts []string
	if config, err := home.Load(); err == nil {
		accounts = config.Accounts()
	}
	switch len(accounts) {
	case 0:
		return openclawconfig.OnlyAccount, nil
	case 1:
		return accounts[0], nil
	}
	return "", fmt.Errorf("choose a radio with --account: %s", strings.Join(accounts, ", "))
}
