package main

import (
	"context"
	"fmt"
	"time"

	"radio-dm-gateway/internal/control"
)

// longestPause keeps a slip of the finger from cutting somebody off for a week.
const longestPause = 24 * time.Hour

type pauseCommand struct {
	folderFlag
	For time.Duration `arg:"" optional:"" default:"15m" help:"How long, such as 15m or 2h; a day at most. 0 takes the radio back now."`
}

func (*pauseCommand) Help() string {
	return `A radio serves one client at a time. The gateway lets go of it, and takes it back by itself. Messages that the app reads meanwhile never reach the agent.

Examples:

  radio-dm-gateway pause 15m
  radio-dm-gateway pause 0`
}

func (c *pauseCommand) Run(ctx context.Context) error {
	if c.For < 0 || c.For > longestPause {
		return fmt.Errorf("a pause lasts from 0 to 24h, not %v", c.For)
	}
	p, err := c.place()
	if err != nil {
		return err
	}
	state, err := askRunning(ctx, p, control.Pause, control.PauseFor{Duration: c.For})
	switch {
	case err != nil:
		return err
	case c.For > 0:
		p.console().Say("The radio is free until %s, and the agent hears nothing until then. To take it back sooner, run: radio-dm-gateway pause 0", state.PausedUntil.Local().Format(time.TimeOnly))
	case state.Up:
		p.console().Say("The gateway has the radio.")
	default:
		p.console().Say("The gateway is taking the radio back.")
	}
	return nil
}
