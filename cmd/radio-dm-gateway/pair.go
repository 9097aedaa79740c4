package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/internal/owner/setup"
	"radio-dm-gateway/radio"
)

type pairCommand struct {
	folderFlag
	Guest   bool    `help:"Make it a guest, who can chat but has none of the agent's memory or tools."`
	Name    *string `placeholder:"NAME" help:"What to call the person: one word."`
	Notices *bool   `negatable:"" help:"Let the agent write to them unasked. At a terminal, pair asks."`
}

func (c *pairCommand) Validate() error {
	if c.Name == nil {
		return nil
	}
	return people.CheckName(*c.Name)
}

func (*pairCommand) Help() string {
	return `It shows a code for ten minutes. The node that sends the code in an encrypted direct message is allowed, and its key is pinned. Wrong codes get no answer, and five of them close the window. It works with or without a running gateway.`
}

func (c *pairCommand) Run(ctx context.Context) error {
	p, err := c.place()
	if err != nil {
		return err
	}
	pair := (*owner.Session).Pair
	if c.Guest {
		pair = (*owner.Session).PairGuest
	}
	return p.withGateway(ctx, "pair", owner.TakeRadio, func(session *owner.Session) error {
		paired, err := pair(session, ctx, p.console(), 10*time.Minute)
		if err == nil {
			err = c.describe(ctx, session, p.console(), paired.ID)
		}
		if err == nil && session.Own() {
			p.console().Say("No gateway is running, so the agent cannot answer yet. %s", p.install.Restart())
		}
		return err
	})
}

// describe saves each answer by itself, so that a name that is taken does not cost the other.
func (c *pairCommand) describe(ctx context.Context, session *owner.Session, console owner.Console, id radio.NodeID) error {
	var notNamed, err error
	if c.Name != nil {
		_, notNamed = owner.Ask(ctx, session, control.Describe, adapter.Description{Node: string(id), Name: c.Name})
	}
	if input := terminal(); c.Notices == nil && input != nil {
		c.Notices, err = setup.AskNotices(ctx, setup.Machine{Console: console, Terminal: input})
	}
	if c.Notices != nil && err == nil {
		_, err = owner.Ask(ctx, session, control.Describe, adapter.Description{Node: string(id), Notices: c.Notices})
	}
	if err = errors.Join(notNamed, err); err != nil {
		return fmt.Errorf("%s is paired, but: %w", id, err)
	}
	return nil
}
