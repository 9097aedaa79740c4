package meshtastic

import (
	"fmt"
	"slices"
)

// version is a firmware's major, minor and patch number; all zero if unreadable.
type version [3]int

// The first releases that behave in a way the driver relies on.
var (
	clearsMQTTProof     = version{2, 5, 19}
	addsUDP             = version{2, 6, 0}
	switchesUDP         = version{2, 6, 3}
	addsContacts        = version{2, 6, 8}
	clearsOrMarksUDP    = version{2, 7, 1}
	replacesWeakKeys    = version{2, 7, 4}
	acksAcks            = version{2, 7, 12}
	overridesCodingRate = version{2, 7, 18}
	release28           = version{2, 8, 0}
)

func parseVersion(text string) version {
	var v version
	if _, err := fmt.Sscanf(text, "%d.%d.%d", &v[0], &v[1], &v[2]); err != nil {
		return version{}
	}
	return v
}

func (v version) before(other version) bool { return slices.Compare(v[:], other[:]) < 0 }
