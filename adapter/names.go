package adapter

import (
	"fmt"
	"slices"
	"strings"

	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/radio"
)

const namesName = "names"

type namesDocument struct {
	Nodes map[radio.NodeID]people.Entry `json:"nodes"`
}

// Description changes what the owner has said of a node. A nil field stays as it is.
type Description struct {
	// Node is an id or a name.
	Node    string  `json:"node"`
	Name    *string `json:"name,omitempty"`
	Notices *bool   `json:"notices,omitempty"`
}

func (f *files) loadNames() error {
	var document namesDocument
	if err := f.disk.store.Load(namesName, formatVersion, &document); err != nil {
		return fmt.Errorf("cannot read the nodes' names: %w", err)
	}
	f.shell.names = people.Directory{Listed: f.shell.config.Names, Stored: document.Nodes}
	return nil
}

func (f *files) saveNames(then func(error)) {
	f.save(namesName, formatVersion, func() any { return namesDocument{f.shell.names.Stored} }, f.inside(then))
}

// Resolve puts the id in the place of a name, and leaves any other text as it is.
func (g *Gateway) Resolve(text string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.names.Resolve(text)
}

// Describe takes effect at once, and returns when that is on disk.
func (g *Gateway) Describe(d Description) (radio.NodeID, error) {
	contact, err := g.config.Driver.ParseNode(g.Resolve(d.Node))
	if err != nil {
		return "", err
	}
	return contact.ID, g.await(func(done func(error)) {
		if err := g.describe(contact.ID, d); err != nil {
			done(err)
			return
		}
		g.files.saveNames(func(err error) {
			if err != nil {
				err = fmt.Errorf("that holds until the gateway restarts, but could not be saved: %w", err)
			}
			done(err)
		})
	})
}

func (s *shell) describe(id radio.NodeID, d Description) (err error) {
	entry := s.names.Stored[id]
	if d.Name != nil {
		entry.Name = strings.TrimSpace(*d.Name)
	}
	if d.Notices != nil {
		entry.Notices = *d.Notices
	}
	if !s.roster.Allows(id) {
		return fmt.Errorf("%s is not an allowed node. To list them, run: %s nodes", d.Node, s.program)
	}
	if s.names, err = s.names.With(id, entry); err == nil && d.Notices != nil && !entry.Notices && s.notifies(id) {
		err = fmt.Errorf("notify_nodes lists %s: take it out there", id)
		s.files.saveNames(nil)
	}
	return err
}

// notifies reports whether the agent may write to a node unasked, if it is allowed.
func (s *shell) notifies(id radio.NodeID) bool {
	return s.names.Stored[id].Notices || slices.Contains(s.config.Notify, id)
}
