// Package setup takes a new owner from a radio to its first message.
package setup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/ble"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/hostconfig/install"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/plugindata"
	"radio-dm-gateway/radio"
)

// Answers are the flags. A nil answer is asked for.
type Answers struct {
	URL       string
	MDNS      bool
	Bluetooth bool
	Allow     []string
	Pair      bool
	Confirmed *bool
	Approvals *bool
	Notices   *bool
	Position  *bool
	// Share is the setting as typed, or empty.
	Share string
	// Yes takes the usual answer to each question.
	Yes bool
	// Wait is how long to wait for the first message; zero for not at all.
	Wait time.Duration
	// Offline saves the settings without opening the radio.
	Offline bool
}

// Machine is what setup works on.
type Machine struct {
	Install install.Install
	DataDir string
	System  gateway.System
	Console owner.Console
	// Terminal is nil where nobody can be asked.
	Terminal io.Reader
	Ports    func() []string
	Browse   func(context.Context) ([]Found, error)
	BlueZ    ble.BlueZ
	// ScanTime is how long to listen for Bluetooth radios.
	ScanTime time.Duration
}

type setup struct {
	Answers
	Machine
	input  *bufio.Scanner
	config install.Config
	// before is as much of the old settings as could be read.
	before  settings.Settings
	changed map[string]any
	session *owner.Session
	// inEffect says that the host's own gateway runs with all that was saved.
	inEffect bool
	// hostChanged says that the host's own settings were changed, which no gateway can show.
	hostChanged bool
}

// Run asks, tries the radio, saves, and waits for the first message.
func Run(ctx context.Context, machine Machine, answers Answers) (err error) {
	s := &setup{Answers: answers, Machine: machine, changed: map[string]any{}}
	if s.config, err = s.Install.Read(); err != nil {
		return err
	}
	if s.config.Missing {
		return fmt.Errorf("%s has not been set up here: there is no %s. Install and run it first, or name another with --host", s.Install.Name(), s.config.Path)
	}
	s.before, _ = s.config.Settings(nil)
	if err := s.checkFlags(); err != nil {
		return err
	}
	s.Console.Say("Setting up the radio gateway for %s, in %s", s.Install.Name(), s.config.Path)
	s.session, _ = owner.Open(ctx, owner.Request{DataDir: s.DataDir})
	defer func() {
		if s.session != nil {
			s.session.Close(ctx)
		}
	}()
	if err := s.connect(ctx); err != nil {
		return err
	}
	if err := s.askAndSave(ctx); err != nil {
		return err
	}
	err = s.welcome(ctx)
	if !s.inEffect {
		s.Console.Say("\nThe settings are saved, and take effect when the gateway next starts. %s", s.Install.Restart())
	}
	return err
}

func (s *setup) checkFlags() error {
	if s.Terminal != nil || s.Yes {
		return nil
	}
	var missing []string
	lacks := func(is bool, flag string) {
		if is {
			missing = append(missing, flag)
		}
	}
	lacks(s.URL == "" && s.before.Endpoint.Address == "" && !s.MDNS && !s.Bluetooth, "--url")
	lacks(s.Confirmed == nil, "--delivery")
	lacks(s.Approvals == nil && s.config.ApprovalOffer != "", "--[no-]approvals")
	lacks(s.Notices == nil, "--[no-]notices")
	if len(missing) > 0 {
		return fmt.Errorf("there is no terminal to ask on, so give %s (--yes takes the usual answer for all but --url)", strings.Join(missing, ", "))
	}
	return nil
}

// connect settles on a radio that answers. At a terminal, one that does not is asked for again.
func (s *setup) connect(ctx context.Context) error {
	for {
		endpoint, err := s.chooseRadio(ctx)
		if err != nil {
			return err
		}
		if endpoint, err = s.bond(ctx, endpoint); err != nil {
			if !s.asks() || s.URL != "" || ctx.Err() != nil {
				return err
			}
			s.Console.Say("%s", err)
			continue
		}
		read, err := s.propose(endpoint)
		if err != nil {
			return err
		}
		if s.session != nil {
			return nil
		}
		request := owner.Request{
			DataDir: s.DataDir, Fallback: owner.TakeRadio, Command: "setup", System: s.System,
			Settings: func() (settings.Settings, error) { return read, nil },
		}
		if s.Offline {
			request.Fallback = owner.TakeFolder
			s.session, err = owner.Open(ctx, request)
			return err
		}
		s.Console.Say("Opening %s (up to a minute if it is silent).", endpoint)
		s.session, err = owner.Open(ctx, request)
		if err == nil {
			now, err := s.session.Inspect(ctx)
			s.Console.Say("Found %s.", owner.Describe(now.Radio))
			s.Console.Findings(now.Faults)
			return err
		}
		_, held := errors.AsType[*plugindata.HeldError](err)
		radioFailed := gateway.Retryable(err) && !held || errors.Is(err, link.ErrUnsafe)
		if !radioFailed || !s.asks() || s.URL != "" || ctx.Err() != nil {
			return err
		}
		s.Console.Say("%s", err)
	}
}

// propose notes the radio and what the flags add, and returns the settings that result.
func (s *setup) propose(endpoint link.Endpoint) (settings.Settings, error) {
	if clear(s.changed); endpoint.String() != s.before.Endpoint.String() {
		s.changed["url"] = endpoint.String()
	}
	if s.Confirmed != nil {
		s.changed["delivery"] = delivery(*s.Confirmed)
	}
	read, err := s.config.Settings(s.changed)
	if err != nil {
		return read, fmt.Errorf("%w. Correct that in %s, and run setup again", err, s.config.Path)
	}
	if len(s.Allow) == 0 {
		return read, nil
	}
	allowed := spell(read.Driver, read.Allowed)
	for _, text := range s.Allow {
		allowed = append(allowed, text)
	}
	// Read once to check and merge the ids, then written in their one spelling.
	s.changed["allowed_nodes"] = allowed
	if read, err = s.config.Settings(s.changed); err != nil {
		return read, fmt.Errorf("--allow: %w", err)
	}
	s.changed["allowed_nodes"] = spell(read.Driver, read.Allowed)
	return read, nil
}

func spell(driver radio.Driver, contacts []radio.Contact) []any {
	texts := []any{}
	for _, contact := range contacts {
		if bare, _ := driver.ParseNode(string(contact.ID)); bare == contact {
			texts = append(texts, string(contact.ID))
		} else {
			texts = append(texts, fmt.Sprintf("%s=%s", contact.ID, contact.Key))
		}
	}
	return texts
}

func delivery(confirmed bool) string {
	if confirmed {
		return "confirmed"
	}
	return "timed"
}
