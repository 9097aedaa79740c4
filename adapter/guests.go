package adapter

import (
	"slices"

	"radio-dm-gateway/adapter/conversation"
	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/radio"
)

// Guest is all that a guest's turn may have. The host gives the model nothing else.
type Guest struct {
	// Prompt is the whole system prompt.
	Prompt  string
	History []conversation.Said
	Tools   []string
}

// guestOf is nil for an owner's turn.
func (s *shell) guestOf(offer conversation.Offer) *Guest {
	if !offer.Guest {
		return nil
	}
	return &Guest{Prompt: words.GuestPrompt, History: offer.History, Tools: s.config.GuestTools}
}

func (s *shell) guestFaults() []radio.Finding {
	isGuest := func(id radio.NodeID) bool { return s.roster.Allows(id) && !s.roster.IsOwner(id) }
	if s.talkConfig.ServesGuests || s.whyNoRoles == "" || !slices.ContainsFunc(s.roster.IDs(), isGuest) {
		return nil
	}
	return []radio.Finding{{
		Code: "guests-not-isolated", Severity: radio.Warning,
		Problem: "Guests have only the gateway's own commands, and cannot chat: " + s.whyNoRoles,
		Fix:     "Update the plugin, or change what it names. Do not move a guest to allowed_nodes unless you trust them with the agent.",
	}}
}
