package adapter

import (
	"context"
	"errors"
	"fmt"

	"radio-dm-gateway/radio"
)

// advertiser is a radio that others learn of only when it announces itself.
type advertiser interface {
	Advertise(ctx context.Context, flood bool, position *radio.Position) (contactLink string, err error)
}

// Advertise announces the radio at its owner's request, and returns its contact link.
func (g *Gateway) Advertise(ctx context.Context, flood bool, position *radio.Position) (string, error) {
	g.mu.Lock()
	conn := g.conn
	g.mu.Unlock()
	switch conn := conn.(type) {
	case nil:
		return "", errors.New("the radio is not connected")
	case advertiser:
		return conn.Advertise(ctx, flood, position)
	}
	return "", fmt.Errorf("a %s radio announces itself: advert is for MeshCore", g.config.Driver.Name)
}
