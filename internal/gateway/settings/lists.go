package settings

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

// MostNodes is the most entries that a list may have.
const MostNodes = 1000

// longestEntry is well above a 64-digit id with its key.
const longestEntry = 256

// words flattens a list, or text with separators, into its entries.
func words(value any) ([]string, error) {
	var items []any
	switch value := value.(type) {
	case []any:
		items = value
	case []string:
		items = []any{strings.Join(value, ",")}
	default:
		items = []any{value}
	}
	var found []string
	for _, item := range items {
		if item == nil {
			continue
		}
		text, err := asText(item)
		if err != nil {
			return nil, err
		}
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return isWrapping(r) || strings.ContainsRune("[]()", r) }) {
			if last := len(found) - 1; last >= 0 && (word[0] == '=' || strings.Index(found[last], "=") == len(found[last])-1) {
				word, found = found[last]+word, found[:last] // id = key
			}
			if len(word) > longestEntry {
				return nil, fmt.Errorf("%s... is too long for an entry", quote(word))
			}
			if found = append(found, word); len(found) > MostNodes {
				return nil, fmt.Errorf("it has more than %d entries", MostNodes)
			}
		}
	}
	if len(found) == 1 && (strings.EqualFold(found[0], "none") || strings.EqualFold(found[0], "nobody")) {
		return nil, nil
	}
	return found, nil
}

func (r *reader) words(e entry) []string {
	found, err := words(e.value)
	if err != nil {
		r.refuse(e, err)
	}
	return found
}

// contacts reads a list of nodes, each once, in the order given.
func (r *reader) contacts(e entry, driver radio.Driver) []radio.Contact {
	var contacts []radio.Contact
	places := map[radio.NodeID]int{}
	for _, word := range r.words(e) {
		contact, err := driver.ParseContact(r.people.Resolve(word))
		if err != nil {
			r.refuse(e, err)
			return nil
		}
		place, seen := places[contact.ID]
		switch {
		case !seen:
			places[contact.ID] = len(contacts)
			contacts = append(contacts, contact)
		case contacts[place].Key.IsZero():
			contacts[place].Key = contact.Key
		case !contact.Key.IsZero() && contact.Key != contacts[place].Key:
			r.refuse(e, fmt.Errorf("%s is listed with two different keys", contact.ID))
			return nil
		}
	}
	return contacts
}

// among reads a list that picks from the allowed nodes. It keeps a node that
// is not among them, since the owner may have admitted it at the machine.
func (r *reader) among(e entry, driver radio.Driver, allowed []radio.Contact) []radio.NodeID {
	keys := make(map[radio.NodeID]radio.Key, len(allowed))
	for _, contact := range allowed {
		keys[contact.ID] = contact.Key
	}
	var ids []radio.NodeID
	for _, contact := range r.contacts(e, driver) {
		key, listed := keys[contact.ID]
		if bare, _ := driver.ParseNode(string(contact.ID)); contact.Key != key && listed && !contact.Key.IsZero() && bare.Key.IsZero() {
			r.refuse(e, fmt.Errorf("%s has a key that allowed_nodes does not give it: keys are pinned only there", contact.ID))
		}
		ids = append(ids, contact.ID)
	}
	return ids
}

// approvers is nil, which lets every allowed node approve, only where the
// owner shows no sign of having meant to narrow it.
func (r *reader) approvers(driver radio.Driver, allowed []radio.Contact) []radio.NodeID {
	const name = "approvers"
	if len(r.entries[name]) == 0 && !r.misspelt[name] {
		return nil
	}
	given := r.list(name)
	if isBlank(given.value) {
		r.note(NoApprovers, given.origin+" is blank or misspelt, so no node may approve a command.",
			"List the nodes that may, write [] for none, or remove it to let every allowed node approve.")
	}
	return append([]radio.NodeID{}, r.among(given, driver, allowed)...)
}

func (r *reader) channels(e entry, driver radio.Driver) []int {
	highest := 255
	if driver.Name == meshtastic.Driver.Name {
		highest = 7
	}
	var channels []int
	for _, word := range r.words(e) {
		index, err := strconv.Atoi(word)
		if err != nil || index < 0 || index > highest {
			// Clamping would open a channel that the owner did not name.
			r.refuse(e, fmt.Errorf("%s is not a channel's index, from 0 to %d", quote(word), highest))
			return nil
		}
		channels = append(channels, index)
	}
	slices.Sort(channels)
	return slices.Compact(channels)
}
