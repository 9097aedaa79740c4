package meshcore_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/sim"
	firmware "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/radio"
)

// try has the base hear an advert, and tries the contact that the driver reports.
func (r *rig) try(node firmware.Contact) (func(context.Context) error, error) {
	r.Helper()
	r.base.HearAdvert(node)
	heard := within[radio.Heard](r, time.Second)
	if len(heard) != 1 || heard[0].Announced != node.Key {
		r.Fatalf("heard %+v", heard)
	}
	return radio.Pairer(r.conn).Try(r.Context(), radio.Contact{ID: heard[0].From, Key: heard[0].Announced})
}

func (r *rig) advert() firmware.Contact {
	return firmware.Contact{Key: r.person.Key, Name: "Anna", Kind: firmware.Person}
}

func (r *rig) expectContacts(want []firmware.Contact) {
	r.Helper()
	got := r.base.Contacts()
	if len(got) != len(want) || slices.ContainsFunc(want, func(c firmware.Contact) bool { return !slices.Contains(got, c) }) {
		r.Errorf("the radio holds %+v, want %+v", got, want)
	}
}

func withAutoAddOff(t *testing.T, test func(r *rig)) {
	t.Helper()
	onMesh(t, sim.Options{Nodes: 3}, func(r *rig) {
		r.base.Forget(r.person.Key)
		r.base.SetAutoAdd(false)
		r.connect()
		test(r)
	})
}

func TestATriedContactIsHeardUntilItIsUndone(t *testing.T) {
	for _, room := range []int{4, 3} {
		withAutoAddOff(t, func(r *rig) {
			r.base.Configure(func(s *firmware.Settings) { s.MaxContacts, s.EvictOldest = room, true })
			before := r.base.Contacts()
			undo, err := r.try(r.advert())
			if err != nil || undo == nil {
				r.Fatalf("got %v, or no undo", err)
			}
			r.person.Say("1234 5678")
			if got := r.oneMessage(); got.Key != r.person.Key || !slices.ContainsFunc(r.base.Contacts(), func(c firmware.Contact) bool { return c.Name == "Anna" }) {
				r.Errorf("got %+v, with the contacts %+v", got, r.base.Contacts())
			}
			if err := undo(r.Context()); err != nil {
				r.Fatal(err)
			}
			r.expectContacts(before)
		})
	}
}

func TestUndoLeavesAContactThatWasAllowedMeanwhile(t *testing.T) {
	withAutoAddOff(t, func(r *rig) {
		undo, _ := r.try(r.advert())
		if err := r.conn.Keep(r.Context(), r.person.Contact); err != nil {
			r.Fatal(err)
		}
		allowed := r.base.Contacts()
		if err := undo(r.Context()); err != nil {
			r.Fatal(err)
		}
		r.expectContacts(allowed)
	})
}

func TestTryStoresOnlyAPersonThatDisplacesNobody(t *testing.T) {
	withAutoAddOff(t, func(r *rig) {
		stored := r.base.Contacts()[0]
		twin := stored
		twin.Key[31]++
		r.base.Configure(func(s *firmware.Settings) { s.MaxContacts = 3 })
		for cause, node := range map[string]firmware.Contact{"cannot tell": twin, "contact table is full": r.advert()} {
			if undo, err := r.try(node); undo != nil || err == nil || !strings.Contains(err.Error(), cause) {
				r.Errorf("got %v, want %q and no undo", err, cause)
			}
		}
		r.base.Configure(func(s *firmware.Settings) { s.MaxContacts = 9 })
		for _, node := range []firmware.Contact{stored, {Key: radio.Key{7}, Kind: firmware.Room}} {
			if undo, err := r.try(node); undo != nil || err != nil {
				r.Errorf("%+v: got %v, or an undo", node, err)
			}
		}
		if contacts := r.base.Contacts(); len(contacts) != 3 || contacts[0].Favourite {
			r.Errorf("the radio holds %+v", contacts)
		}
	})
}
