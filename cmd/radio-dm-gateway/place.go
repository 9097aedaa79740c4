package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"strings"

	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/hostconfig/install"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/radio"
)

// folderFlag is embedded in each command that is run by hand.
type folderFlag struct {
	DataDir string  `type:"path" placeholder:"DIR" help:"The data folder. By default, the one that the host gives the gateway."`
	Host    *string `enum:"hermes,openclaw" placeholder:"NAME" help:"hermes or openclaw. By default, the one that has the plugin."`
	Account string  `placeholder:"NAME" help:"In OpenClaw, the radio, if there are several."`
}

// place is where a command that is run by hand works.
type place struct {
	install install.Install
	dir     string
}

func (f folderFlag) place() (place, error) {
	choice := install.Choice{Account: f.Account, DataDir: f.DataDir}
	if f.Host != nil {
		choice.Host = *f.Host
	}
	found, err := install.Find(choice)
	if err != nil {
		return place{}, err
	}
	return place{found, cmp.Or(f.DataDir, found.DataDir())}, nil
}

// settings are those that a gateway would get from the host.
func (p place) settings() (settings.Settings, error) {
	config, err := p.install.Read()
	if err != nil {
		return settings.Settings{}, err
	}
	return config.Settings(nil)
}

func (p place) console() owner.Console {
	program := "radio-dm-gateway"
	if _, err := exec.LookPath(program); err != nil {
		program = p.install.Program()
	}
	return owner.Console{Out: os.Stdout, Program: program}
}

// forTerminal words an error for the terminal. It may hold text from the air, or recommend a command.
func (p place) forTerminal(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted")
	}
	return errors.New(p.console().WithProgram(radio.Printable(strings.ReplaceAll(err.Error(), "\n", "; "))))
}

// newSystem is this machine, for a gateway that logs to log.
func newSystem(log slog.Handler) gateway.System {
	return gateway.System{Getenv: settings.Getenv, Dial: link.Dial, Listen: control.Listen, Log: slog.New(log), Version: version}
}

// ownSystem is for a gateway that a command runs itself. The command says what the log would.
func ownSystem() gateway.System { return newSystem(slog.DiscardHandler) }

// withGateway runs use with the gateway that serves the folder or, if none does, with the fallback.
func (p place) withGateway(ctx context.Context, command string, fallback owner.Fallback, use func(*owner.Session) error) error {
	request := owner.Request{DataDir: p.dir, Fallback: fallback, Command: command, System: ownSystem()}
	if fallback == owner.TakeFolder {
		request.System = newSystem(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
	}
	request.Settings = func() (settings.Settings, error) {
		read, err := p.settings()
		if fallback == owner.TakeFolder && errors.Is(err, settings.ErrNoURL) {
			return read, nil
		}
		return read, err
	}
	session, err := owner.Open(ctx, request)
	switch {
	case errors.Is(err, control.ErrNoGateway):
		err = fmt.Errorf("%w for %s. To see why, run: radio-dm-gateway doctor", control.ErrNoGateway, p.dir)
	case errors.Is(err, settings.ErrNoURL):
		err = errors.New("no radio has been chosen yet. Run: radio-dm-gateway setup")
	case err == nil:
		defer session.Close(ctx)
		err = use(session)
	}
	return p.forTerminal(err)
}

// ask is withGateway for one call.
func ask[P, R any](ctx context.Context, p place, command string, fallback owner.Fallback, method control.Method[P, R], params P) (result R, err error) {
	err = p.withGateway(ctx, command, fallback, func(session *owner.Session) error {
		result, err = owner.Ask(ctx, session, method, params)
		return err
	})
	return result, err
}
