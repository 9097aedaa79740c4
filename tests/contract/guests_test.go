package contract_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/conversation"
	"radio-dm-gateway/radio"
)

const cannotChat = "Not run: this agent cannot chat with guests. Try /help."

func withRoles(w *world) func() { w.traits.Roles = true; return nil }

// bobAGuest goes after withBob, if he is to be on both lists.
func bobAGuest(w *world) func() {
	return func() { w.config.Guests, w.config.GuestTools = []radio.Contact{w.bob.listed()}, []string{"web_search"} }
}

// firstReleaseAllows reads the pins by the rule of a release that knows no guests.
func (w *world) firstReleaseAllows(p *person) bool {
	type pin struct {
		Node           radio.NodeID
		Added, Revoked bool
	}
	var pins struct{ Nodes []pin }
	w.must(json.Unmarshal(w.disk.snapshot().documents["pins"], &pins))
	stored := pins.Nodes[slices.IndexFunc(pins.Nodes, func(pin pin) bool { return pin.Node == p.ID })]
	return (stored.Added || slices.Contains(w.config.Allowed, p.listed())) && !stored.Revoked
}

func TestAGuestChatsApartAndApprovesNothing(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.equal("allowed by an earlier release", w.firstReleaseAllows(w.bob), false)
		w.host.change(func() { w.host.commands = map[string]string{"who am I?": "whoami"} })
		w.equal("the owner's turn", w.ada.starts("a secret").guest, (*adapter.Guest)(nil))
		w.bob.chats("I am Bob")
		turn := w.bob.starts("who am I?")
		w.equal("the history", turn.guest.History, []conversation.Said{{Text: "I am Bob", Reply: "Re: I am Bob"}})
		w.equal("the tools", turn.guest.Tools, []string{"web_search"})
		w.refusesToAsk(turn.holds("rm x"), "may not approve")
		turn.answers("Bob.")
		w.bob.reads("Bob.")
		for _, command := range []string{"/status", "/whoami", "/retry", "/undo"} {
			w.bob.isRefused("This agent has no "+command+".", command)
		}
		w.bob.isRefused("New chat.", "/new")
		w.equal("exchanges after /new", len(w.bob.starts("hello").guest.History), 0)

		w.config.Guests = nil
		w.restart()
		w.equal("off the list of guests", w.bob.status().Guest, false)
		w.equal("allowed", w.bob.status().Allowed, true)
	}, confirmed, withRoles, withBob, bobAGuest)
}

func TestAHostWithoutRolesIsNeverGivenAGuestsMessage(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.bob.isRefused(cannotChat, "hello")
		w.bob.says("/ping")
		w.contains(w.bob.receives(1)[0], "SNR")
		w.finds("guests-not-isolated")
		w.ada.chats("hello")
	}, confirmed, bobAGuest, func(w *world) func() { w.traits.WhyNoRoles = "It is too old."; return nil })
}

func TestAPairedGuestStaysOneUntilItIsForgotten(t *testing.T) {
	onBothRadios(t, func(w *world) {
		running := w.bob.starts("tidy up")
		code, _, err := w.gateway.PairGuest()
		w.must(err)
		w.bob.says(code)
		w.host.has("stopped " + running.token)
		running.ends()
		w.bob.receives(1)
		w.equal("allowed by an earlier release", w.firstReleaseAllows(w.bob), false)
		w.trusts(string(w.bob.ID))
		w.bob.says(w.pairs())
		w.bob.receives(1)
		w.killAndRestart()
		w.bob.isRefused(cannotChat, "hello")

		w.forgets(w.bob)
		w.restart()
		w.bob.isRefusedSilently("hello")
		w.trusts(string(w.bob.ID))
		w.bob.chats("hello again")
	}, confirmed, withBob)
}

func TestAGuestLearnsNobodysPlaceAndCanCallForHelp(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.isAt(46.500011, 8.000011)
		w.bob.isAt(46.509011, 8.013011)
		w.bob.isRefused("You may ask only where you are: /where.", "/where Ada")
		context := w.bob.starts("where is home?").context
		w.equal("a position in the context", strings.Contains(context, "position"), false)
		w.contains(context, "notices to them are off")
		w.bob.says("/sos lost")
		w.contains(w.ada.receives(1)[0], "46.50901")
	}, couple, sharingPositions, withRoles, bobAGuest, func(w *world) func() {
		return func() { w.config.Notify = []radio.NodeID{w.bob.ID} }
	})
}
