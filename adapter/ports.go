package adapter

import (
	"context"
	"errors"
	"time"

	"radio-dm-gateway/internal/text/command"
	"radio-dm-gateway/radio"
)

// Host is the agent's side. A call may block until its context ends. Its error
// wraps ErrHostRefused if the host answered with an error; after any other, the
// call may have taken effect.
type Host interface {
	// ReadCommand returns the command that the host would run for this plain text, or "".
	ReadCommand(ctx context.Context, text string) (string, error)
	HandleMessage(ctx context.Context, message Message) (busy bool, err error)
	ReadHeldApproval(ctx context.Context, node radio.NodeID, question string) (command string, held bool, err error)
	Answer(ctx context.Context, node radio.NodeID, question, command string, approve bool) (resolved bool, err error)
	Stop(ctx context.Context, node radio.NodeID, turn string) error
	// Delivery and Link are notifications: they must not block or call back.
	Delivery(report Report)
	Link(up bool, reason string)
}

// Message starts a turn.
type Message struct {
	Node       radio.NodeID
	Turn, Text string
	IsCommand  bool
	// Context is one line for the model: the room that its reply has.
	Context string
	// Guest is nil for an owner. Only a host with Roles gets any other.
	Guest *Guest
}

// Traits are what a host says of itself. The zero value suits one that says nothing.
type Traits struct {
	Standing Standing
	// Lacks are the commands that it does not have, without their slash.
	Lacks []string
	// Program is what the owner types to run our commands under it.
	Program string
	// Roles says that it keeps a guest's turn to what Guest holds. If not, WhyNoRoles is for the owner.
	Roles      bool
	WhyNoRoles string
}

// Standing is the host's own words for "always" and "session".
type Standing = command.Standing

// ErrHostRefused marks a call that the host answered with an error.
var ErrHostRefused = errors.New("the host refused")

// Report tells the host what became of a reply or a notice.
type Report struct {
	Node radio.NodeID
	Turn string
	// Status is "sent", "delivered", "kept" or "failed".
	Status string
	Parts  int
	Sent   int
	Reason string
}

// Store is the data folder. Its methods may be slow, and are called one at a time.
type Store interface {
	// Load reads the document of that name, a relative path with slashes and no
	// extension. It leaves into untouched if there is none, and fails if it is
	// damaged or of a later version.
	Load(name string, version int, into any) error
	// List names the documents in a folder, without its path.
	List(folder string) ([]string, error)
	// Save replaces the document, whole and durably.
	Save(name string, version int, document any) error
	// Record adds a row to the traffic record. Direction is "in" or "out".
	Record(node, direction string, bytes int, at time.Time) error
}
