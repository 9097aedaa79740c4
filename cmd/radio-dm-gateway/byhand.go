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

// plainly words an error for the terminal. It may hold text from the air, or recommend a command.
func (p place) plainly(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted")
	}
	return errors.New(p.console().Spell(radio.Printable(strings.ReplaceAll(err.Error(), "\n", "; "))))
}

// ownSystem is for a gateway that a command runs itself. The command says what the log would.
func ownSystem() gateway.System {
	return gateway.System{Dial: link.Dial, Listen: control.Listen, Log: slog.New(slog.DiscardHandler), Version: version}
}

// withRadio joins the running gateway or, if there is none, opens the radio for as long as use takes.
func (p place) withRadio(ctx context.Context, command string, use func(*owner.Session) error) error {
	session, err := owner.Reach(ctx, p.dir)
	if err != nil {
		read, err := p.settings()
		if errors.Is(err, settings.ErrNoURL) {
			err = errors.New("no radio has been chosen yet. Run: radio-dm-gateway setup")
		}
		if err == nil {
			session, err = owner.Borrow(ctx, ownSystem(), command, p.dir, read)
		}
		if err != nil {
			return p.plainly(err)
		}
	}
	defer session.Close(ctx)
	return p.plainly(use(session))
}

// askRunning calls the gateway that serves the folder, which there must be.
func askRunning[P, R any](ctx context.Context, p place, method control.Method[P, R], params P) (none R, _ error) {
	session, err := owner.Reach(ctx, p.dir)
	if err != nil {
		return none, p.plainly(fmt.Errorf("%w for %s. To see why, run: radio-dm-gateway doctor", control.ErrNoGateway, p.dir))
	}
	defer session.Close(ctx)
	result, err := owner.Ask(ctx, session, method, params)
	return result, p.plainly(err)
}

// askFolder calls the gateway that serves the folder or, if none does, opens
// the folder and answers the call itself.
func askFolder[P, R any](ctx context.Context, folder folderFlag, method control.Method[P, R], params P) (none R, _ error) {
	p, err := folder.place()
	if err != nil {
		return none, err
	}
	session, err := owner.Reach(ctx, p.dir)
	if err != nil {
		read, err := p.settings()
		if err != nil && !errors.Is(err, settings.ErrNoURL) {
			return none, err
		}
		log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))
		if session, err = owner.Offline("nodes", p.dir, read, log); err != nil {
			return none, err
		}
	}
	defer session.Close(ctx)
	result, err := owner.Ask(ctx, session, method, params)
	return result, p.plainly(err)
}
