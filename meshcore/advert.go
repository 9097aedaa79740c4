package meshcore

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"

	"radio-dm-gateway/radio"
)

// Advertise announces the radio to its neighbours or, with flood, to the whole
// mesh, and returns the link by which an app adds it as a contact. A position
// is stored on the radio, but does not turn on sharing for later adverts.
func (c *Conn) Advertise(ctx context.Context, flood bool, position *radio.Position) (contactLink string, err error) {
	if position != nil {
		if onEarth := math.Abs(position.Latitude) <= 90 && math.Abs(position.Longitude) <= 180; !onEarth {
			return "", fmt.Errorf("%g, %g is not a position: latitude runs from -90 to 90, and longitude from -180 to 180",
				position.Latitude, position.Longitude)
		}
	}
	if err := c.do(ctx, func() error { return c.announce(flood, position) }); err != nil {
		return "", fmt.Errorf("sending the advert: %w", err)
	}
	return fmt.Sprintf("meshcore://contact/add?name=%s&public_key=%s&type=%d", url.QueryEscape(c.info.Name), c.info.Self, kindPerson), nil
}

func (c *Conn) announce(flood bool, position *radio.Position) (err error) {
	const private, shared = 0, 1
	order := func(command []byte) error {
		_, err := c.ask(command, ansOK)
		return err
	}
	if err := c.setClockIfBehind(); err != nil {
		return err
	}
	if position != nil {
		if err := order(setPosition(*position)); err != nil {
			return err
		}
		if c.self.locationPolicy == private {
			if err := order(setLocationPolicy(c.self, shared)); err != nil {
				return err
			}
			// Left on, it would publish where a board with GPS really is.
			defer func() { err = errors.Join(err, order(setLocationPolicy(c.self, private))) }()
		}
	}
	return order(advertise(flood))
}
