package main

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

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
	position, err := parsePosition(c.Position)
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

func parsePosition(text string) (*radio.Position, error) {
	if text == "" {
		return nil, nil
	}
	north, east, _ := strings.Cut(text, ",")
	latitude, errNorth := strconv.ParseFloat(strings.TrimSpace(north), 64)
	longitude, errEast := strconv.ParseFloat(strings.TrimSpace(east), 64)
	if errNorth == nil && errEast == nil && math.Abs(latitude) <= 90 && math.Abs(longitude) <= 180 {
		return &radio.Position{Latitude: latitude, Longitude: longitude}, nil
	}
	return nil, fmt.Errorf("%q is not a position: write a latitude (-90 to 90) and a longitude (-180 to 180), like 51.5,-0.1", text)
}
