// Package rpc is the protocol between the gateway and its host: JSON-RPC 2.0,
// one object a line. A Go program hosts the gateway's binary with Start.
package rpc

import (
	"encoding/json"
	"slices"
)

// Protocol is the version that connect names.
const Protocol = 1

// The host's calls.
const (
	MethodConnect     = "connect"
	MethodSend        = "send"
	MethodAskApproval = "ask_approval"
	MethodWithdraw    = "withdraw"
	MethodEndTurn     = "end_turn"
	MethodStatus      = "status"
	MethodDisconnect  = "disconnect"
)

// The gateway's calls. The last two are notifications.
const (
	MethodReadCommand      = "read_command"
	MethodHandleMessage    = "handle_message"
	MethodReadHeldApproval = "read-held-approval"
	MethodAnswer           = "answer"
	MethodStop             = "stop"
	MethodAlert            = "alert"
	MethodDelivery         = "delivery"
	MethodLink             = "link"
)

// Empty stands for params or a result with no fields.
type Empty struct{}

// Connect opens the radio.
type Connect struct {
	Protocol int    `json:"protocol"`
	DataDir  string `json:"data_dir"`
	// Settings is the host's block of settings as it stands.
	Settings      map[string]any `json:"settings"`
	StandingWords StandingWords  `json:"standing_words,omitzero"`
	// LacksCommands names those of new, undo, retry, status and whoami that the host does not have.
	LacksCommands []string `json:"lacks_commands,omitempty"`
	// Program is what the owner types to run the binary's commands, if that is not its bare name.
	Program string `json:"program,omitempty"`
	// Roles promises to keep a guest's turn to what its Guest holds. Without it no guest's message is handed over,
	// and WhyNoRoles is a sentence for the owner.
	Roles      bool   `json:"roles,omitempty"`
	WhyNoRoles string `json:"why_no_roles,omitempty"`
}

// StandingWords are the host's own words for "always" and "session". The zero
// value says that it has none.
type StandingWords struct {
	Words []string
	// Unreadable says that the host has such words and could not read them.
	Unreadable bool
}

// MarshalJSON writes a list, or null if the words are unreadable.
func (s StandingWords) MarshalJSON() ([]byte, error) {
	if s.Unreadable {
		return []byte("null"), nil
	}
	return json.Marshal(append([]string{}, s.Words...))
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *StandingWords) UnmarshalJSON(data []byte) error {
	*s = StandingWords{Unreadable: string(data) == "null"}
	return json.Unmarshal(data, &s.Words)
}

// Connected is the result of Connect.
type Connected struct {
	// Node is the radio's own id.
	Node string `json:"node"`
	// Hint is for the agent's prompt.
	Hint string `json:"hint"`
}

// Send is a turn's one reply or, with no Turn, a notice.
type Send struct {
	Node string `json:"node"`
	Turn string `json:"turn,omitempty"`
	Text string `json:"text"`
}

// Queued is the result of Send. A Delivery says later what became of the parts.
type Queued struct {
	Queued bool `json:"queued"`
	Parts  int  `json:"parts"`
	// Cut says that the text was longer than its parts.
	Cut    bool   `json:"cut"`
	Reason string `json:"reason"`
}

// AskApproval asks a turn's node whether a command may run.
type AskApproval struct {
	Node string `json:"node"`
	Turn string `json:"turn"`
	// Question is an id that the host makes.
	Question string `json:"question"`
	Command  string `json:"command"`
	Reason   string `json:"reason"`
	// ExpiresIn is how many seconds the host will hold the approval.
	ExpiresIn float64 `json:"expires_in,omitempty"`
	// Altered says that Command shows less than would run.
	Altered bool `json:"altered,omitempty"`
}

// Asked is the result of AskApproval. Unless Sent, the host denies the command.
type Asked struct {
	Sent   bool   `json:"sent"`
	Reason string `json:"reason"`
}

// Question names an approval, for withdraw and read-held-approval.
type Question struct {
	Node     string `json:"node"`
	Question string `json:"question"`
}

// Turn names a turn, for stop.
type Turn struct {
	Node string `json:"node"`
	Turn string `json:"turn"`
}

// EndTurn closes a turn. Parts already queued still go.
type EndTurn struct {
	Node   string `json:"node"`
	Turn   string `json:"turn"`
	Failed bool   `json:"failed"`
}

// StatusResult is the result of status.
type StatusResult struct {
	Up bool `json:"up"`
	// JSON is the whole result: the radio, budget, queues and drops too.
	JSON json.RawMessage `json:"-"`
}

// UnmarshalJSON reads Up and keeps the rest as it came.
func (s *StatusResult) UnmarshalJSON(data []byte) error {
	type fields StatusResult
	s.JSON = slices.Clone(data)
	return json.Unmarshal(data, (*fields)(s))
}

// PlainText is what read_command asks about.
type PlainText struct {
	Text string `json:"text"`
}

// Command is the result of read_command: what the host would run, or "".
type Command struct {
	Command string `json:"command"`
}

// Message is an allowed node's text, which starts a turn.
type Message struct {
	Node string `json:"node"`
	// Turn is the right to send one reply and to ask approvals, until EndTurn.
	Turn string `json:"turn"`
	Text string `json:"text"`
	// Command is true only for a command that the gateway allowed. Otherwise
	// the host must take Text as chat.
	Command bool `json:"command"`
	// Context is one line from the gateway, to put before the model for this turn: the room that its reply has.
	Context string `json:"context,omitempty"`
	// Role is "owner", or "guest" with a Guest.
	Role  string `json:"role"`
	Guest *Guest `json:"guest,omitempty"`
}

// Guest is all that the model may have in a guest's turn, but for the message's Text and Context.
type Guest struct {
	// Prompt is the whole system prompt.
	Prompt  string `json:"prompt"`
	History []Said `json:"history"`
	// Tools are the only ones that may run.
	Tools []string `json:"tools"`
}

// Said is an earlier message of a guest's, and its reply.
type Said struct {
	Text  string `json:"text"`
	Reply string `json:"reply"`
}

// Taken is the result of handle_message.
type Taken struct {
	// Busy asks the gateway to offer the message again shortly.
	Busy bool `json:"busy,omitempty"`
}

// Held is the result of read-held-approval.
type Held struct {
	Held    bool   `json:"held"`
	Command string `json:"command"`
}

// Answer is a node's decision on the command that it was shown.
type Answer struct {
	Node     string `json:"node"`
	Question string `json:"question"`
	Command  string `json:"command"`
	Approve  bool   `json:"approve"`
}

// Resolved is the result of answer. The host resolves an approval only if it
// holds exactly that question and command.
type Resolved struct {
	Resolved bool `json:"resolved"`
}

// Alert is a call for help, or its all-clear, for the host to put in a chat as it stands, with no model.
type Alert struct {
	// To is an entry of the setting alert_to: a platform, a colon and a chat.
	To   string `json:"to"`
	Text string `json:"text"`
}

// Alerted is the result of alert. Unless Delivered, the gateway tries again.
type Alerted struct {
	Delivered bool `json:"delivered"`
}

// Delivery says what became of a reply or a notice.
type Delivery struct {
	Node string `json:"node"`
	Turn string `json:"turn"`
	// Status is "sent", "delivered", "kept" or "failed".
	Status string `json:"status"`
	Parts  int    `json:"parts"`
	Sent   int    `json:"sent"`
	Reason string `json:"reason"`
}

// Link says that the link to the radio came up or went down.
type Link struct {
	Up     bool   `json:"up"`
	Reason string `json:"reason"`
}
