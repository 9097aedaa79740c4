package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/internal/owner"
)

// longestPause keeps a slip of the finger from cutting somebody off for a week.
const longestPause = 24 * time.Hour

type pauseCommand struct {
	folderFlag
	For string `arg:"" optional:"" default:"15m" help:"How long, such as 15m or 2h; a day at most. 0 takes the radio back now."`
}

func (*pauseCommand) Help() string {
	return `A radio serves one client at a time. The gateway lets go of it, and takes it back by itself. Messages that the app reads meanwhile never reach the agent.

Examples:

  radio-dm-gateway pause 15m
  radio-dm-gateway pause 0`
}

func (c *pauseCommand) Run(ctx context.Context) error {
	length, err := time.ParseDuration(strings.ToLower(c.For))
	if err != nil || length < 0 || length > longestPause {
		return fmt.Errorf("%q is not a time from 0 to 24h: write it with its unit, like 15m or 2h", c.For)
	}
	p, err := c.place()
	if err != nil {
		return err
	}
	state, err := ask(ctx, p, "pause", owner.TakeNothing, control.Pause, control.PauseFor{Duration: length})
	switch {
	case err != nil:
		return err
	case length > 0:
		p.console().Say("The radio is free until %s, and the agent hears nothing until then. To take it back sooner, run: radio-dm-gateway pause 0", history.Clock(state.PausedUntil, time.Now()))
	case state.Up:
		p.console().Say("The gateway has the radio.")
	default:
		p.console().Say("The gateway is taking the radio back.")
	}
	return nil
}
