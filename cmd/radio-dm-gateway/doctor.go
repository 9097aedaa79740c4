package main

import (
	"context"
	"errors"

	"radio-dm-gateway/internal/owner/doctor"
)

type doctorCommand struct {
	folderFlag
	JSON bool `help:"Print JSON."`
}

func (*doctorCommand) Help() string {
	return `It checks the settings, the host, the disk, the link, the radio and each allowed node's key, and exits 1 on a fault. Beside a running gateway it never opens the radio.`
}

func (c *doctorCommand) Run(ctx context.Context) error {
	p, err := c.place()
	if err != nil {
		return err
	}
	report := doctor.Examine(ctx, p.install, p.dir, ownSystem())
	if ctx.Err() != nil {
		return p.forTerminal(ctx.Err())
	}
	if c.JSON {
		err = printJSON(report)
	} else {
		report.Print(p.console())
	}
	if err == nil && !report.OK {
		return errors.New("a fault keeps messages from getting through")
	}
	return err
}
