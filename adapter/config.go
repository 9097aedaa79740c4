package adapter

import (
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/radio"
)

// Config is the owner's settings, already read, defaulted and clamped.
type Config struct {
	Driver radio.Driver
	// Serial says that the radio is on a serial line, where it cannot tell that we have gone.
	Serial bool
	// Allowed are the nodes of the allowlist, each with its key if the list pins one.
	Allowed []radio.Contact
	// Guests are allowed too, but only to chat apart from the owner's agent, with GuestTools, and to use the gateway's commands.
	Guests     []radio.Contact
	GuestTools []string
	// Approvers may approve a command. Nil means every allowed node; empty means none.
	Approvers []radio.NodeID
	// Notify are the nodes that may be sent a notice, if they are allowed too.
	Notify []radio.NodeID
	// Names are the owner's own for the nodes.
	Names map[radio.NodeID]string
	// AlertTo are the host's chats that get each alert, as platform:chat.
	AlertTo []string
	// PositionForAgent lets the agent know where the allowed nodes are.
	PositionForAgent bool
	// Pace names the defaults of the Limits: "timed" or "confirmed".
	Pace string
	delivery.Limits
	// Lifted are the most that /urgent may make of them; zero for no more.
	Lifted     delivery.Limits
	ChunkBytes int
	MaxChunks  int
	// ApprovalParts is the most parts of an approval's question. Above 1, a command may have several lines.
	ApprovalParts int
	// Policy is zero for the default.
	Policy delivery.Policy
}
