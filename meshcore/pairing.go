package meshcore

import (
	"context"
	"errors"
	"maps"

	"radio-dm-gateway/radio"
)

// Try implements radio.Pairer for a person whose advert the radio did not store,
// as when auto-add is off. A full table makes room only if its owner has set it to.
func (c *Conn) Try(ctx context.Context, announced radio.Contact) (func(context.Context) error, error) {
	key, err := keyOf(announced)
	if err != nil {
		return nil, err
	}
	// Once the contact may have been written the caller needs the undo, so it waits for the outcome.
	var undo func(context.Context) error
	err = c.do(context.WithoutCancel(ctx), func() error {
		if err := errors.Join(c.refresh(), ctx.Err()); err != nil {
			return err
		}
		name, isPerson := c.nodes.strangerName(key)
		if _, stored := c.table.contacts[key]; stored || !isPerson {
			return nil
		}
		if err := c.checkRecipient(key); err != nil {
			return err
		}
		evicted := maps.Clone(c.table.contacts)
		if err := c.storeFavourite(key, name); err != nil {
			return err
		}
		for key := range c.table.contacts {
			delete(evicted, key)
		}
		undo = func(ctx context.Context) error {
			return c.do(ctx, func() error { return c.undoTry(key, evicted) })
		}
		return nil
	})
	if c.Err() != nil {
		return nil, c.Err()
	}
	return undo, err
}

// undoTry leaves a contact that has been allowed meanwhile.
func (c *Conn) undoTry(key radio.Key, evicted map[radio.Key]contact) error {
	if c.table.kept[key] {
		return nil
	}
	if _, err := c.ask(removeContact(key), ansOK); err != nil && !errors.Is(err, errNotFound) {
		return err
	}
	c.table.remove(key)
	for _, displaced := range evicted {
		if _, err := c.ask(putContact(displaced.record), ansOK); err != nil {
			return err
		}
	}
	return c.mirror()
}
