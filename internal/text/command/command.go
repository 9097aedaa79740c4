// Package command says what a message from the radio asks for.
package command

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Kind is what a message asks for.
type Kind int

// The kinds. Anything that looks like a command and is not listed is Refused.
const (
	Chat Kind = iota
	Refused
	Approve
	Deny
	// Unclear is only an Answer: a word such as "ok", which might or might not be meant as one.
	Unclear
	Stop
	New
	Undo
	Status
	// Relay is a command that only the host can answer.
	Relay
	Help
	Ping
	More
	Resend
	Urgent
	// Reaction is an app's way of sending an emoji for an earlier message.
	Reaction
	// Tell to Safe go between people.
	Tell
	Where
	SOS
	CheckIn
	Safe
)

// The lines with which a message is refused.
const (
	LineRefused     = "That command is refused on the radio."
	LineOnceOnly    = "Once only. always and session are refused."
	LineMoreWords   = "Add more words. always and session are refused."
	LineUndoUnclear = "Undo count is unclear. Command not run."
	LineWhichPart   = "Say /resend, or /resend and a part's number."
	lineNotApproved = "Not run. Approve with no question mark or bell."
	lineCompressed  = "Not run. Turn off SMAZ compression for this contact."
	lineLacked      = "This agent has no /%s."
)

// Command is a message, understood.
type Command struct {
	Kind Kind
	// Text is what the host may be given: chat as typed, a command in our own spelling.
	// For Refused it is the line to answer with.
	Text string
	// Number is Undo's count or Resend's part; zero if none was given.
	Number int
	// Answer is what plain words would mean while a question is open: Approve,
	// Deny, Unclear, or Refused for an approval that is widened. Else it is Chat.
	Answer Kind
	// Code is what an approval quoted from its question.
	Code string
	// Unread says that words followed Help or Urgent, which pass none on.
	Unread bool
}

// Approves reports whether it would approve an open question, given the right code.
func (c Command) Approves() bool { return c.Kind == Approve || c.Answer == Approve }

// Situation is what gives a bare word its meaning.
type Situation struct {
	Standing Standing
	// Lacks are the commands that the host does not have, without their slash.
	Lacks   []string
	CutKept bool
}

// Read says what a cleaned text asks for. Only the person's own words count, but chat goes on whole.
func Read(text string, situation Situation) Command {
	switch {
	case isReaction(text):
		return Command{Kind: Reaction}
	case smazText().MatchString(text):
		return refuse(lineCompressed)
	}
	if read, ok := readForPeople(text); ok {
		return read
	}
	own, unsure := ownWords(text)
	if expandsReference(own) {
		return refuse(LineRefused)
	}
	var read Command
	if name, arguments, ok := splitCommand(own); ok {
		read = readNamed(name, arguments, situation)
	} else {
		read = readPlain(own, situation)
	}
	if read.Approves() && (unsure || strings.ContainsAny(own, questionMarks)) {
		if read.Kind == Approve {
			read = refuse(lineNotApproved)
		}
		read.Answer, read.Code = Unclear, ""
	}
	if read.Kind != Chat {
		return read
	}
	// The host reads the whole text, quote and all.
	if _, _, ok := splitCommand(text); ok || expandsReference(text) {
		return refuse(LineRefused)
	}
	read.Text = text
	return read
}

// splitCommand reports whether text starts as a command does, known or not.
func splitCommand(text string) (name string, arguments []string, ok bool) {
	first, rest := strings.TrimLeftFunc(text, separates), ""
	if end := strings.IndexFunc(first, separates); end >= 0 {
		first, rest = first[:end], first[end:]
	}
	name = strings.TrimLeft(first, "/!／")
	marked := name != first
	// The suffix goes first: a host reads "/yolo@a/b" as /yolo, not as a path.
	name, _, _ = strings.Cut(name, "@")
	return strings.Join(bareWords(name), ""), bareWords(rest), marked && name != "" && !strings.Contains(name, "/")
}

// Lacked reports whether a command that only a host can run is one that this host lacks.
func Lacked(name string, lacks []string) bool {
	if name == "reset" {
		name = "new"
	}
	return slices.Contains([]string{"new", "undo", "retry", "status", "whoami"}, name) && slices.Contains(lacks, name)
}

func readNamed(name string, arguments []string, situation Situation) Command {
	if Lacked(name, situation.Lacks) {
		return refuse(fmt.Sprintf(lineLacked, name))
	}
	switch name {
	case "approve":
		return readApprove(arguments, situation.Standing)
	case "deny", "cancel":
		return Command{Kind: Deny}
	case "stop":
		return Command{Kind: Stop}
	case "new", "reset":
		return Command{Kind: New, Text: "/new"}
	case "undo":
		return readUndo(arguments)
	case "status":
		return Command{Kind: Status, Text: "/status"}
	case "whoami", "retry":
		return Command{Kind: Relay, Text: "/" + name}
	case "help":
		return Command{Kind: Help, Unread: len(arguments) > 0}
	case "ping":
		return Command{Kind: Ping}
	case "urgent":
		return Command{Kind: Urgent, Unread: len(arguments) > 0}
	case "more":
		return Command{Kind: More}
	case "resend":
		return readResend(arguments)
	}
	return refuse(LineRefused)
}

func readApprove(arguments []string, standing Standing) Command {
	arguments = slices.DeleteFunc(slices.Clone(arguments), func(word string) bool { return word == "once" })
	switch {
	case len(arguments) == 0:
		return Command{Kind: Approve}
	case len(arguments) == 1 && isDigits(arguments[0]):
		return Command{Kind: Approve, Code: arguments[0]}
	case standing.widens(arguments):
		return refuse(LineOnceOnly)
	}
	return refuse(LineRefused)
}

func readUndo(arguments []string) Command {
	count, ok := readCount(arguments)
	switch {
	case !ok:
		return refuse(LineUndoUnclear)
	case count <= 1:
		return Command{Kind: Undo, Text: "/undo"}
	}
	return Command{Kind: Undo, Text: "/undo " + strconv.Itoa(count), Number: count}
}

func readResend(arguments []string) Command {
	if len(arguments) == 1 {
		// People copy the label: "2/4".
		number, _, _ := strings.Cut(arguments[0], "/")
		arguments = []string{number}
	}
	part, ok := readCount(arguments)
	if !ok {
		return refuse(LineWhichPart)
	}
	return Command{Kind: Resend, Number: part}
}

// readCount accepts no argument, as zero, or one positive number.
func readCount(arguments []string) (count int, ok bool) {
	if len(arguments) == 0 {
		return 0, true
	}
	number, err := strconv.ParseInt(arguments[0], 10, 32)
	return int(number), len(arguments) == 1 && isDigits(arguments[0]) && err == nil && number > 0
}

func refuse(line string) Command { return Command{Kind: Refused, Text: line} }
