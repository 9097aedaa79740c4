package main

import (
	"context"
	"time"

	"radio-dm-gateway/internal/owner"
)

type pairCommand struct {
	folderFlag
	Guest bool `help:"Make it a guest, who can chat but has none of the agent's memory or tools."`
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
		_, err := pair(session, ctx, p.console(), 10*time.Minute)
		if err == nil && session.Own() {
			p.console().Say("No gateway is running, so the agent cannot answer yet. %s", p.install.Restart())
		}
		return err
	})
}
