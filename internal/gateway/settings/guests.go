package settings

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"radio-dm-gateway/radio"
)

// guests refuses a misspelt key, since ignoring it could leave a guest an owner.
func (r *reader) guests(driver radio.Driver, allowed []radio.Contact) []radio.Contact {
	given := r.list("guests")
	if r.misspelt["guests"] {
		r.refuse(given, errors.New("another key is nearly spelt so: write guests, or remove it"))
	}
	guests, keys := r.contacts(given, driver), map[radio.NodeID]radio.Key{}
	for _, contact := range allowed {
		keys[contact.ID] = contact.Key
	}
	for _, guest := range guests {
		if key := keys[guest.ID]; !key.IsZero() && !guest.Key.IsZero() && key != guest.Key {
			r.refuse(given, fmt.Errorf("%s has another key in allowed_nodes", guest.ID))
		}
	}
	return guests
}

// ownersTool matches what is no single tool's name, and the hosts' own tools that reach the owner's machine, notes or people.
var ownersTool = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)[^\w-]|^(terminal|process|exec|read|write|edit|patch|apply_patch|search_files|memory|session|skill|` +
		`delegate|cron|tool_|browser|computer|send_message|kanban|radio_|vision|video)`)
})

func (r *reader) guestTools() []string {
	given := r.list("guest_tools")
	tools := r.words(given)
	if i := slices.IndexFunc(tools, ownersTool().MatchString); i >= 0 {
		r.refuse(given, fmt.Errorf("%s could reach what is the owner's: name single tools, such as web_search", quote(tools[i])))
	}
	return tools
}
