package command

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Standing is the host's own words for an approval that outlasts one command.
type Standing struct {
	Words []string
	// Unreadable says that the host has such words and could not list them.
	Unreadable bool
}

// longestStandingWord bounds what is taken for such a word when the list is unreadable.
const longestStandingWord = 40

var (
	wideningWords = []string{"always", "session", "all", "permanent", "permanently", "ses", "forever"}
	standingAlone = []string{"always", "session", "approve always", "always approve", "approve session", "session approve"}
	unclearWords  = []string{
		"ok", "okay", "k", "y", "n", "yep", "yeah", "yup", "nope", "sure", "fine", "go", "go ahead", "do it",
		"yes please", "no thanks", "confirm", "approved", "once", "reject", "nevermind",
	}

	reference     = lazyRegexp(`(?i)(^|\W)@((file|folder|git|url|image):|(diff|staged)\b)`)
	restartPhrase = lazyRegexp(`(?i)^(please )?restart (the )?(gateway|hermes|hermes gateway)$`)
	// stopPhrase has no object: "stop it" may mean the pump.
	stopPhrase = lazyRegexp(`^(please )?stop([ \pP]*(stop|now|please))*[ \p{So}\p{Sk}]*$`)
)

func expandsReference(text string) bool {
	return strings.Contains(text, "@") && reference().MatchString(text)
}

func readPlain(text string, situation Situation) Command {
	words := bareWords(text)
	phrase := strings.Join(words, " ")
	if slices.Contains(standingAlone, phrase) || situation.Standing.has(phrase) {
		return refuse(LineMoreWords)
	}
	// A keyboard may put a space after the slash. "/ status of the disk" is about the root folder.
	if len(words) > 1 && words[0] == "/" && (len(words) == 2 || isDigits(words[2])) {
		if read := readNamed(words[1], words[2:], situation); read.Text != LineRefused {
			return read
		}
	}
	if len(words) > 0 && words[0] == "resend" {
		if resend := readResend(words[1:]); resend.Kind == Resend {
			return resend
		}
	}
	// Not "help", "status", "retry" or "abort": from a hillside those may be meant for the agent.
	var read Command
	switch {
	case stopPhrase().MatchString(phrase):
		return Command{Kind: Stop}
	case phrase == "ping":
		return Command{Kind: Ping}
	case phrase == "more" && situation.CutKept:
		return Command{Kind: More}
	case restartPhrase().MatchString(phrase):
		return refuse(LineRefused)
	case situation.Standing.Unreadable && utf8.RuneCountInString(text) <= longestStandingWord:
		read = refuse(LineMoreWords)
	}
	read.Answer, read.Code = readAnswer(words)
	return read
}

func readAnswer(words []string) (answer Kind, code string) {
	if len(words) == 0 {
		return Chat, ""
	}
	if words[0] == "yes" || words[0] == "approve" {
		if read := readApprove(words[1:], Standing{}); read.Text != LineRefused {
			return read.Kind, read.Code
		}
	}
	if isDigits(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	switch phrase := strings.Join(words, " "); {
	case phrase == "no" || phrase == "deny" || phrase == "cancel":
		return Deny, ""
	case phrase == "" || strings.HasPrefix(phrase, "👍") || strings.HasPrefix(phrase, "👎") || slices.Contains(unclearWords, phrase):
		return Unclear, ""
	}
	return Chat, ""
}

func (s Standing) has(phrase string) bool {
	return phrase != "" && slices.ContainsFunc(s.Words, func(word string) bool {
		return strings.Join(bareWords(word), " ") == phrase
	})
}

func (s Standing) widens(arguments []string) bool {
	return s.Unreadable || s.has(strings.Join(arguments, " ")) || slices.ContainsFunc(arguments, func(word string) bool {
		return slices.Contains(wideningWords, word) || s.has(word)
	})
}
