package main

import (
	"context"

	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/radio"
)

type advertCommand struct {
	folderFlag
	Flood    bool   `help:"Have MeshCore repeaters carry it across the mesh. On Meshtastic it always is."`
	Position string `placeholder:"LAT,LON" help:"On MeshCore, publish this position, in degrees. Write --position=-33.9,18.4 if it starts with a minus."`
}

func (*advertCommand) Help() string {
	return `An app can write only to a radio whose advert it has heard, or whose contact link it was given. A position is public, and is stored on the radio.

Examples:

  radio-dm-gateway advert
  radio-dm-gateway advert --flood --position 51.5,-0.1`
}

func (c *advertCommand) Run(ctx context.Context) error {
	position, err := radio.ParsePosition(c.Position)
	if err != nil {
		return err
	}
	p, err := c.place()
	if err != nil {
		return err
	}
	return p.withGateway(ctx, "advert", owner.TakeRadio, func(session *owner.Session) error {
		link, err := owner.Ask(ctx, session, control.Advertise, control.Advert{Flood: c.Flood, Position: position})
		if err == nil {
			p.console().Say("The advert is sent. An app that did not hear it can add this link as a contact:\n%s", link)
		}
		return err
	})
}
