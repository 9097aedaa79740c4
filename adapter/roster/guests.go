package roster

import (
	"cmp"

	"radio-dm-gateway/radio"
)

// How a stored node became a guest.
const guestByPairing, guestBySetting = "paired", "listed"

func (n *node) guest() bool { return n.listedGuest || n.pin.Guest != "" }

// stored marks a guest as revoked too. A release that knows no guests then refuses it, where it would have made it an owner.
func (n *node) stored() Pin {
	pin := n.pin
	if n.guest() && !pin.Revoked {
		pin.Guest, pin.Revoked = cmp.Or(pin.Guest, guestBySetting), true
	}
	return pin
}

// restored undoes stored. Whether the settings still list a guest is for them to say.
func (pin Pin) restored() Pin {
	if pin.Revoked = pin.Revoked && pin.Guest == ""; pin.Guest == guestBySetting {
		pin.Guest = ""
	}
	return pin
}

// ListGuests allows the settings' guests, as no more than that even if they are allowed otherwise.
func (r *Roster) ListGuests(guests []radio.Contact) {
	for _, contact := range guests {
		n := r.node(contact.ID)
		n.listed, n.listedGuest, n.listedKey = true, true, cmp.Or(contact.Key, n.listedKey)
		r.setPin(n, n.pin)
	}
}

// IsOwner reports whether a node is allowed, and no guest.
func (r *Roster) IsOwner(id radio.NodeID) bool { return r.Allows(id) && !r.nodes[id].guest() }

// MakeGuest follows Trust, before the pin is saved. Only Forget undoes it.
func (r *Roster) MakeGuest(id radio.NodeID) { r.nodes[id].pin.Guest = guestByPairing }
