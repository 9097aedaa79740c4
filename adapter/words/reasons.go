package words

import (
	"cmp"
	"fmt"

	"radio-dm-gateway/adapter/event"
	"radio-dm-gateway/radio"
)

// Why explains an event's reason to the agent or the owner, or is "".
func Why(e event.Event) string {
	switch {
	case e.Reason == event.TooLong:
		return fmt.Sprintf("The question is %d bytes too long for one radio packet. Try a shorter one-line command.", e.Bytes)
	case e.Reason == event.ReasonTooLong:
		return fmt.Sprintf("The reason, with any folder that it names, is %d bytes too long for one radio packet.", e.Bytes)
	case e.Reason == event.NoLink && e.Kind == event.Held:
		return "The radio is not connected. It is kept until the link is back."
	case e.Kind == event.Dropped:
		return cmp.Or(whyDropped[e.Reason], why[e.Reason])
	}
	return cmp.Or(why[e.Reason], whyDropped[e.Reason])
}

// Remedy explains a dropped message to the owner. One that a key would mend ends with the command that trusts it.
func Remedy(reason event.Reason, program string, claimed radio.Contact) string {
	if advice, mendable := trustAdvice[reason]; mendable {
		return advice + " " + TrustCommand(program, claimed)
	}
	return Why(event.Event{Kind: event.Dropped, Reason: reason})
}

// TrustCommand is what the owner types to pin a key.
func TrustCommand(program string, claimed radio.Contact) string {
	return fmt.Sprintf("%s nodes trust '%s=%s'", program, claimed.ID, cmp.Or(claimed.Key.String(), "<its public key>"))
}

var trustAdvice = map[event.Reason]string{
	event.Stranger:   "This node is not allowed. To allow it, run:",
	event.KeyEvicted: "Our radio may have dropped its key, which is put back: send it again. If the node was reset, pair it again or run:",
	event.KeyChanged: "It did not use the key that is known for it. If it was reset, pair it again, or compare the key with the one it shows and run:",
	event.KeyUnknown: "Our radio lacks this node's key or holds another. If it is yours, run:",
}

var whyDropped = map[event.Reason]string{
	event.Reason(radio.ChannelKey):    "It was sent under the channel's key, which proves no sender. Update that radio's firmware, switch its ham mode off, and let the two radios exchange keys.",
	event.Reason(radio.Undecryptable): "Our radio could not decrypt it.",
	event.Reason(radio.ViaLAN):        "It came over the local network by UDP, where its sender cannot be proved. Switch UDP off on the base radio.",
	event.Reason(radio.NotAPerson):    "It is a room server's post or administration data, not a person's direct message.",
	event.Reason(radio.Ambiguous):     "Its sender's short prefix does not fit exactly one contact. Remove the contact that you do not know from the base radio.",
	event.Reason(radio.Reflected):     "It is our own message, played back.",
	event.Reason(radio.Damaged):       "The link to the radio lost bytes, so a message may have been lost or forged. If this repeats on USB, try another cable or port.",
	event.Reason(radio.Forgeable):     "It has a form that a stranger can forge on MeshCore, as a few true texts do by chance. Send it again.",

	event.KeyOnItsWay:    "The two radios are still exchanging keys. Send it again in a minute.",
	event.BaseKeyChanged: "The base radio has a new key, and this node still uses the old one. Delete the base from that node's list, let it hear the base again, and send it again.",
	event.KeyChanged:     "It did not use the key that is known for it.",
	event.Unproved:       "It carries no key, or claims to come from our own radio.",
	event.SeenBefore:     "This packet has been taken before.",
	event.Reaction:       "An emoji reaction is not a message.",
	event.Unreadable:     "Its text is empty or not UTF-8.",
	event.Delayed:        "It waited over ten minutes, or for an unknown time. Send it again.",
	event.Paused:         "This node answers faster than a person could, and is paused for ten minutes.",
	event.Repeated:       "The same text is still waiting or running, or its answer is on its way.",
	event.QueueFull:      "Too many of this node's messages or answers are waiting.",
	event.Stopped:        "A /stop came before its turn.",
	event.QuestionOpen:   "It came while a question was open, and did not answer it.",
	event.GuestUnserved:  "It is a guest's, and the host cannot keep a guest apart from the owner's agent.",
	event.PinNotSaved:    "Its key could not be pinned, because the data folder cannot be written.",
	event.HostRefused:    "The agent's host refused it. See the host's log.",
}

var why = map[event.Reason]string{
	event.AgentSlow:   "The agent is slow.",
	event.AgentFailed: "The agent failed. See the host's log.",
	event.NoReply:     "The agent finished with no reply.",
	event.Interrupted: "The gateway or its host stopped during the turn.",

	event.Closed:       "The gateway is disconnected. Nothing was sent.",
	event.NoLink:       "The radio is not connected. Nothing was sent.",
	event.HourUsed:     "The radio's allowance for this hour is used up.",
	event.DutyCycle:    "The radio has used up its region's duty cycle, and refuses to send.",
	event.NeverFits:    "One packet takes more airtime than the hour allows. Raise airtime_percent or use a faster preset.",
	event.RadioBusy:    "The radio's queue stayed full, or it would not take the packet.",
	event.RadioRefused: "The radio refused the packet.",
	event.TooLarge:     "The radio refused the packet (too_large).",
	event.WriteFailed:  "The link to the radio failed during the write.",
	event.Away:         "The node does not answer. It may be out of range.",
	event.PeerWrongKey: "The node holds another key for this radio, and must delete it from its own list.",
	event.TooOld:       "It was kept for 24 hours and could not be delivered.",
	event.Overtaken:    "It was no longer needed.",
	event.Stopped:      "The person stopped it.",
	event.Forgotten:    "The owner no longer allows that node.",
	event.NoTurn:       "That turn is not running.",
	event.Replied:      "That turn has had its one reply.",
	event.Empty:        "There is no text to send.",
	event.NoNotices:    "That node is not both allowed and in notify_nodes, so it gets only replies.",
	event.NoKey:        "That node has no pinned key yet. It must send one message first.",
	event.NoticesFull:  "Too many notices are waiting for that node.",
	event.Cut:          "The reply was cut. The person can ask for the rest with /more.",

	event.Approved:     "The person approved it.",
	event.Denied:       "The person denied it.",
	event.Expired:      "The question expired.",
	event.Withdrawn:    "It was withdrawn.",
	event.NotApprover:  "This node may not approve commands.",
	event.QuestionOpen: "Another question is still open. Run one command at a time.",
	event.NoCommand:    "There is no command to show.",
	event.NotOneLine:   "The command or its reason has a line break, a code fence or an invisible character. Try a short one-line command.",
	event.Masked:       "Part of the command is hidden, so the person cannot see what would run. Try one with no secret in it.",
	event.Markup:       "The person's phone would take part of the command for Markdown, and hide it. Try it with $(...) in place of backticks.",
	event.NotHeld:      "The host does not hold exactly this command.",
	event.WouldExpire:  "The question would expire before the radio may send again.",
	event.DiskFault:    "The gateway cannot write its data folder, so it asks no approval.",

	event.TooManyParts:    "The command is too long for the radio packets that one question may take. Try a shorter one, or several.",
	event.Invisible:       "The command has a code fence, a carriage return or an invisible character, or its reason has a line break. Try it without.",
	event.Mimics:          "The command has /approve, /deny or one of ¶ · », which could pass for the gateway's own. Try it without.",
	event.PartUnconfirmed: "A part of the question was not acknowledged, so the person may not have the whole command. Try a short one-line command.",
}
