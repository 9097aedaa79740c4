package meshcore

import (
	"maps"

	"radio-dm-gateway/radio"
)

// table mirrors the radio's contacts, so that a prefix can be turned into a key.
type table struct {
	contacts map[radio.Key]contact
	// unlisted counts the contacts whose time of change is zero, which no
	// listing shows. One that sends a message gets a time, and appears.
	unlisted int
	// listedAt is the radio's clock before the last good listing, or zero.
	listedAt uint32
	// stale says that a push or the time calls for a listing.
	stale bool
	// departed left the table since the inbox was last empty, so a message from one may still wait.
	departed map[radio.Key]bool
	// kept are put back if the radio evicts them.
	kept map[radio.Key]bool
}

func (t *table) size() int { return len(t.contacts) + t.unlisted }

func (t *table) remove(key radio.Key) {
	delete(t.contacts, key)
	if t.departed == nil {
		t.departed = map[radio.Key]bool{}
	}
	t.departed[key] = true
}

func (t *table) replace(contacts map[radio.Key]contact, total int) {
	for key := range t.contacts {
		if _, stays := contacts[key]; !stays {
			t.remove(key)
		}
	}
	t.contacts, t.unlisted = contacts, total-len(contacts)
}

// sender returns the one contact that can have sent a message under this prefix.
func (t *table) sender(from prefix) (sender contact, found bool) {
	for key, candidate := range t.contacts {
		if prefixOf(key) == from {
			if found {
				return contact{}, false
			}
			sender, found = candidate, true
		}
	}
	for key := range t.departed {
		if prefixOf(key) == from && key != sender.key {
			return contact{}, false
		}
	}
	return sender, found
}

// twin returns another contact that the radio could take for this key.
func (t *table) twin(of radio.Key) (radio.Key, bool) {
	for key := range t.contacts {
		if prefixOf(key) == prefixOf(of) && key != of {
			return key, true
		}
	}
	return radio.Key{}, false
}

func (t *table) sharedPrefix() (prefix, bool) {
	seen := make(map[prefix]bool, len(t.contacts))
	for key := range t.contacts {
		if seen[prefixOf(key)] {
			return prefixOf(key), true
		}
		seen[prefixOf(key)] = true
	}
	return prefix{}, false
}

// listing is the radio's answer to one request for its contacts.
type listing struct {
	contacts map[radio.Key]contact
	// total is the size of the whole table, however few were asked for.
	total int
	// intact is false if the listing itself shows that a frame of it was lost.
	intact bool
}

func (l listing) hasSameKeys(other listing) bool {
	return l.total == other.total && maps.EqualFunc(l.contacts, other.contacts, func(_, _ contact) bool { return true })
}
