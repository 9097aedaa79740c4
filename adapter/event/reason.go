package event

// Reason is why something was refused, held or ended. Package words has the
// sentence for each. Any radio.Proof but Proved is a Reason too.
type Reason string

// Why a message is not run.
const (
	Unproved      Reason = "unproved"
	Stranger      Reason = "not_allowed"
	KeyChanged    Reason = "key_changed"
	SeenBefore    Reason = "seen_before"
	Reaction      Reason = "reaction"
	Unreadable    Reason = "unreadable_text"
	Delayed       Reason = "delayed"
	Paused        Reason = "paused"
	Repeated      Reason = "repeated_text"
	QueueFull     Reason = "queue_full"
	Stopped       Reason = "stopped"
	PinNotSaved   Reason = "pin_not_saved"
	HostRefused   Reason = "host_refused"
	GuestUnserved Reason = "guest_unserved"
	// QuestionOpen also refuses a second question.
	QuestionOpen Reason = "question_open"
)

// What is likely to lie behind a message that the radio could not decrypt.
const (
	KeyUnknown     Reason = "key_unknown"
	KeyEvicted     Reason = "key_evicted"
	KeyOnItsWay    Reason = "key_on_its_way"
	BaseKeyChanged Reason = "base_key_changed"
)

// Why a turn gives no answer, or none yet.
const (
	AgentSlow   Reason = "agent_slow"
	AgentFailed Reason = "agent_failed"
	NoReply     Reason = "no_reply"
	Interrupted Reason = "interrupted"
)

// Why a text is refused, held or given up.
const (
	Closed       Reason = "closed"
	NoLink       Reason = "link_down"
	HourUsed     Reason = "hour_used"
	DutyCycle    Reason = "duty_cycle"
	NeverFits    Reason = "never_fits"
	RadioBusy    Reason = "radio_busy"
	RadioRefused Reason = "radio_refused"
	TooLarge     Reason = "too_large"
	WriteFailed  Reason = "write_failed"
	Away         Reason = "away"
	PeerWrongKey Reason = "peer_has_wrong_key"
	TooOld       Reason = "too_old"
	// Overtaken is a line or a question that is no longer true.
	Overtaken   Reason = "overtaken"
	Forgotten   Reason = "forgotten"
	NoTurn      Reason = "no_turn"
	Replied     Reason = "replied"
	Empty       Reason = "empty"
	NoNotices   Reason = "no_notices"
	NoKey       Reason = "no_key"
	NoticesFull Reason = "notices_full"
	// Cut is no refusal: the rest waits for /more.
	Cut Reason = "cut"
)

// BetweenPeople is what a text is About that belongs to /tell, /where, an alert or a check-in.
const BetweenPeople Reason = "between_people"

// How a question ends.
const (
	Approved    Reason = "approved"
	Denied      Reason = "denied"
	Expired     Reason = "expired"
	Withdrawn   Reason = "withdrawn"
	NotApprover Reason = "not_approver"
	// TooLong comes with the Bytes that do not fit.
	TooLong     Reason = "too_long"
	NoCommand   Reason = "no_command"
	NotOneLine  Reason = "not_one_line"
	Masked      Reason = "masked"
	Markup      Reason = "markup"
	NotHeld     Reason = "not_held"
	WouldExpire Reason = "would_expire"
	DiskFault   Reason = "disk"
)

// Why a question is not asked in parts.
const (
	TooManyParts Reason = "too_many_parts"
	// ReasonTooLong comes with the Bytes that do not fit.
	ReasonTooLong   Reason = "reason_too_long"
	Invisible       Reason = "invisible"
	Mimics          Reason = "mimics"
	PartUnconfirmed Reason = "part_unconfirmed"
)
