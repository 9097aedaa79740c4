package meshcore

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"radio-dm-gateway/radio"
)

const (
	makeRoom   = "Delete contacts that you do not need in the MeshCore app, and turn off auto-add there."
	removeTwin = "Delete the one that you do not know in the MeshCore app, and turn off auto-add there."
	// mostContacts is far above any board's table, and stops a listing that never ends.
	mostContacts = 4096
)

var errUnsteadyTable = errors.New("the radio gave no complete list of its contacts")

// Keep implements radio.Conn. The contact becomes a favourite and, for the rest of the session, is put back if it goes missing.
func (c *Conn) Keep(ctx context.Context, contact radio.Contact) error {
	key, err := keyOf(contact)
	if err != nil {
		return err
	}
	return c.do(ctx, func() error {
		if err := c.refresh(); err != nil {
			return err
		}
		if err := c.checkRecipient(key); err != nil {
			return err
		}
		if err := c.storeFavourite(key, shortName(key)); err != nil {
			return err
		}
		if c.table.kept == nil {
			c.table.kept = map[radio.Key]bool{}
		}
		c.table.kept[key] = true
		return nil
	})
}

// checkRecipient refuses a key whose messages could be read by anyone else.
func (c *Conn) checkRecipient(key radio.Key) error {
	if twin, found := c.table.twin(key); found {
		return fmt.Errorf("the radio cannot tell %s from its contact %s. %s", idOf(key), idOf(twin), removeTwin)
	}
	if known, found := c.table.contacts[key]; found && known.kind != kindPerson {
		return fmt.Errorf("%s is a repeater, a room or a sensor, not a person's radio", idOf(key))
	}
	if key == c.self.key {
		return fmt.Errorf("%s is this radio itself", idOf(key))
	}
	return nil
}

func shortName(key radio.Key) string { return string(idOf(key)[:8]) }

// storeFavourite changes nothing else of a contact that is there already.
func (c *Conn) storeFavourite(key radio.Key, nameIfNew string) error {
	known, found := c.table.contacts[key]
	if found {
		if !known.favourite {
			_, _ = c.ask(putFavourite(known.record), ansOK) // if it is refused, the contact still works
			known.favourite = true
			c.table.contacts[key] = known
		}
		return c.Err()
	}
	_, err := c.ask(putFavourite(newRecord(key, nameIfNew)), ansOK)
	if errors.Is(err, errFull) {
		return fmt.Errorf("the radio's contact table is full, so %s can be neither heard nor answered. %s", idOf(key), makeRoom)
	}
	if err != nil {
		return fmt.Errorf("adding %s to the radio's contacts: %w", idOf(key), err)
	}
	return c.mirror()
}

// refresh makes the table what the radio holds now, relying on no push.
func (c *Conn) refresh() error {
	c.table.stale = false
	if err := c.mirror(); err != nil {
		return err
	}
	for key := range c.table.kept {
		if err := c.storeFavourite(key, shortName(key)); err != nil {
			delete(c.table.kept, key) // the next Send reports the key missing, and Keep says why
		}
	}
	return c.Err()
}

// mirror asks only for what has changed, since a whole table takes seconds over
// serial. It reads all of it if the count is off or the radio's clock went back.
func (c *Conn) mirror() error {
	clock, err := c.readClock()
	if err != nil {
		return err
	}
	since := c.table.listedAt
	c.table.listedAt = 0
	current := false
	if since != 0 && clock >= since {
		changes, err := c.list(since - 1)
		if err != nil {
			return err
		}
		maps.Copy(c.table.contacts, changes.contacts)
		current = changes.intact && c.table.size() == changes.total
	}
	if !current {
		if err := c.listAll(); err != nil {
			return err
		}
	}
	c.table.listedAt = clock
	c.nodes.setContacts(c.table.contacts, clock)
	c.updateFindings()
	return nil
}

// listAll believes a listing that is short of its own total only when the next lacks the same contacts.
func (c *Conn) listAll() error {
	var previous listing
	for range 4 {
		all, err := c.list(0)
		if err != nil {
			return err
		}
		missing := all.total - len(all.contacts)
		if all.intact && (missing == 0 || missing > 0 && all.hasSameKeys(previous)) {
			c.table.replace(all.contacts, all.total)
			return nil
		}
		previous = all
	}
	return errUnsteadyTable
}

func (c *Conn) list(since uint32) (listing, error) {
	result := listing{contacts: map[radio.Key]contact{}}
	var started bool
	var newest uint32
	frame, err := c.ask(listContacts(since), ansContactsStart, ansContact, ansContactsEnd)
	for count := 0; err == nil; count++ {
		switch f := fields(frame[1:]); frame[0] {
		case ansContactsStart:
			result.total, started = int(min(f.u32(), mostContacts)), true
		case ansContact:
			listed := parseContact(frame)
			result.contacts[listed.key] = listed
			newest = max(newest, listed.changed)
		case ansContactsEnd:
			result.intact = started && f.u32() <= newest
			return result, nil
		}
		if count > mostContacts {
			c.end(errUnsteadyTable)
		}
		frame, err = c.await(ansContact, ansContactsEnd)
	}
	return listing{}, err
}
