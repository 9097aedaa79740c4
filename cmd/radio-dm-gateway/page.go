package main

import (
	"context"
	"fmt"
	"os"

	"radio-dm-gateway/internal/owner/page"
)

type pageCommand struct {
	folderFlag
	Port uint16 `help:"The port on loopback. By default, any that is free."`
}

func (*pageCommand) Help() string {
	return `It prints an address to open in a browser. Whoever has that address can read the page, and nobody can change anything through it.

Example:

  radio-dm-gateway page --port 8420`
}

func (c *pageCommand) Run(ctx context.Context) error {
	here, err := c.place()
	if err != nil {
		return err
	}
	server, err := page.Listen(c.Port, here.dir)
	if err != nil {
		return err
	}
	server.Program = here.console().Program
	fmt.Println(server.URL)
	fmt.Fprintln(os.Stderr, "Open that address in a browser. It works until you press Ctrl-C.")
	return server.Serve(ctx)
}
