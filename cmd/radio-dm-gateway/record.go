package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/internal/recording"
)

type recordCommand struct {
	folderFlag
	File string `arg:"" type:"path" help:"The file to make. It must not exist."`
}

func (*recordCommand) Help() string {
	return `It records from the running gateway until Ctrl-C. The file has the nodes' ids, names and public keys, and positions blurred to about 6 km. It has no message text, private key, channel key or password.

Example:

  radio-dm-gateway record mesh.jsonl
  radio-dm-gateway sim --replay mesh.jsonl --speed 10`
}

func (c *recordCommand) Run(ctx context.Context) error {
	p, err := c.place()
	if err != nil {
		return err
	}
	return p.withGateway(ctx, "record", owner.TakeNothing, func(session *owner.Session) error {
		file, err := os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists already: choose another name", c.File)
		}
		if err != nil {
			return err
		}
		saved, err := recording.Save(ctx, file, func(poll recording.Poll) (recording.Batch, error) {
			// The last poll follows Ctrl-C.
			batch, err := owner.Ask(context.WithoutCancel(ctx), session, control.Record, poll)
			if err == nil && poll.ID == 0 {
				p.console().Say("Recording. Ctrl-C ends it.")
			}
			return batch, err
		})
		if err = errors.Join(err, file.Close()); saved == 0 {
			return errors.Join(err, os.Remove(c.File))
		}
		p.console().Say("Saved %d lines in %s. They have the nodes' ids, names and public keys, and blurred positions.", saved, c.File)
		return err
	})
}
