package people

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"unicode"

	"radio-dm-gateway/radio"
)

// longestName, in bytes, leaves room for a text after it in the smallest part.
const longestName = 24

// Entry is what the owner has said of a node at the machine.
type Entry struct {
	Name string `json:"name,omitempty"`
	// Notices lets the agent write to it unasked.
	Notices bool `json:"notices,omitempty"`
}

// Directory holds the names. They come from the owner, never from the air.
type Directory struct {
	// Listed are the setting's, which win over the Stored.
	Listed map[radio.NodeID]string
	Stored map[radio.NodeID]Entry
}

// CheckName refuses what could not be typed after /tell, or could be taken for an id or a command.
func CheckName(name string) error {
	for i, r := range name {
		if !unicode.IsLetter(r) && (i == 0 || !unicode.IsMark(r) && !unicode.IsDigit(r) && r != '-') {
			return fmt.Errorf("%.40q is not a name: write one word of letters, digits and hyphens, like Sam or Mary-Ann", name)
		}
	}
	switch {
	case name == "" || len(name) > longestName:
		return fmt.Errorf("%.40q is not a name: it must have 1 to %d bytes", name, longestName)
	case len(name) >= 8 && strings.Trim(name, "0123456789abcdefABCDEF") == "":
		return fmt.Errorf("%q is not a name: it reads as a node's id", name)
	}
	return nil
}

// Name is empty if the node has none.
func (d Directory) Name(id radio.NodeID) string {
	name := cmp.Or(d.Listed[id], d.Stored[id].Name)
	if holder := d.listedAs(name); holder != "" && holder != id {
		return ""
	}
	return name
}

// Label is a node's name, or else as much of its id as is worth the airtime.
func (d Directory) Label(id radio.NodeID) string {
	return cmp.Or(d.Name(id), string(id[:min(len(id), len("!aabbccdd"))]))
}

// Find returns the node of that name, in any case, or "".
func (d Directory) Find(name string) radio.NodeID {
	for id, entry := range d.Stored {
		if name != "" && strings.EqualFold(entry.Name, name) && d.Name(id) == entry.Name {
			return id
		}
	}
	return d.listedAs(name)
}

// Resolve puts the id in the place of a name, alone or before "=key". A name wins: Ada is also a number in hex.
func (d Directory) Resolve(text string) string {
	name, _, _ := strings.Cut(text, "=")
	if id := d.Find(strings.TrimSpace(name)); id != "" {
		return string(id) + text[len(name):]
	}
	return text
}

func (d Directory) listedAs(name string) radio.NodeID {
	for id, listed := range d.Listed {
		if strings.EqualFold(listed, name) {
			return id
		}
	}
	return ""
}

// With returns the directory with that entry, or says why it cannot have it.
func (d Directory) With(id radio.NodeID, entry Entry) (Directory, error) {
	if name := entry.Name; name != "" && name != d.Stored[id].Name {
		if listed := d.Listed[id]; listed != "" && listed != name {
			return d, fmt.Errorf("the setting names calls %s %s: change it there", id, listed)
		}
		if holder := d.Find(name); holder != "" && holder != id {
			return d, fmt.Errorf("%s is the name of %s already", name, holder)
		}
		if err := CheckName(name); err != nil {
			return d, err
		}
	}
	stored := map[radio.NodeID]Entry{}
	maps.Copy(stored, d.Stored)
	if stored[id] = entry; entry == (Entry{}) {
		delete(stored, id)
	}
	return Directory{d.Listed, stored}, nil
}
