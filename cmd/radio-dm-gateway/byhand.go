package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"time"
	"unicode"

	"radio-dm-gateway/internal/control"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/hermesconfig"
	"radio-dm-gateway/internal/settings"
	"radio-dm-gateway/rpc"
)

// folderFlag is embedded in each command that is run by hand.
type folderFlag struct {
	DataDir string `type:"path" placeholder:"DIR" help:"The data folder. By default, the plugin's in the Hermes home."`
}

func (f folderFlag) dir() (string, error) {
	if f.DataDir != "" {
		return f.DataDir, nil
	}
	home, err := hermesconfig.FindHome()
	return home.DataDir(), err
}

// hermesSettings are those that a gateway would get from Hermes.
func hermesSettings() (settings.Settings, error) {
	home, err := hermesconfig.FindHome()
	if err != nil {
		return settings.Settings{}, err
	}
	config, err := home.Load()
	if err != nil {
		return settings.Settings{}, err
	}
	return config.Settings()
}

// askPatience is how long a command waits for the gateway's answer.
const askPatience = 30 * time.Second

// askFolder calls the gateway that serves the folder or, if none does, opens
// the folder and answers the call itself.
func askFolder[P, R any](ctx context.Context, folder folderFlag, method control.Method[P, R], params P) (none R, _ error) {
	dir, err := folder.dir()
	if err != nil {
		return none, err
	}
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	conn, err := control.Dial(ctx, dir)
	if err != nil {
		read, err := hermesSettings()
		if err != nil && !errors.Is(err, settings.ErrNoURL) {
			return none, err
		}
		log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
		offline, err := gateway.Offline(string(method), dir, read, log)
		if err != nil {
			return none, err
		}
		defer offline.Close()
		near, far := net.Pipe()
		defer rpc.Open(far, offline.Methods(), log).Close()
		conn = rpc.Open(near, nil, log)
	}
	defer conn.Close()
	result, err := method.Call(ctx, conn, params)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("the gateway for %s did not answer in %v", dir, askPatience)
	}
	return result, err
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// cell keeps text from the air inside its cell of a table, and out of the terminal's controls.
func cell(text string) string {
	return cmp.Or(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text), "-")
}
