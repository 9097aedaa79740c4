package command

import (
	"regexp"
	"slices"
	"strings"
	"sync"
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
		"yes please", "no thanks", "confirm", "approved", "once", "reject", "cancel", "nevermind",
	}

	// Compiled on first use, to keep them out of start-up.
	reference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|\W)@((file|folder|git|url|image):|(diff|staged)\b)`)
	})
	restartPhrase = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(please )?restart (the )?(gateway|hermes|hermes gateway)[ .!?]*$`)
	})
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
	read := readChat(text, words, phrase, situation)
	if answer, ok := readAnswer(words, phrase); ok {
		read.Answer, read.Code = answer.Kind, answer.Code
	}
	return read
}

func readChat(text string, words []string, phrase string, situation Situation) Command {
	if len(words) > 0 && words[0] == "resend" {
		if resend := readResend(words[1:]); resend.Kind == Resend {
			return resend
		}
	}
	switch {
	case phrase == "more" && situation.CutKept:
		return Command{Kind: More}
	case restartPhrase().MatchString(phrase):
		return refuse(LineRefused)
	case situation.Standing.Unreadable && utf8.RuneCountInString(text) <= longestStandingWord:
		return refuse(LineMoreWords)
	}
	return Command{Kind: Chat, Text: text}
}

func readAnswer(words []string, phrase string) (Command, bool) {
	if len(words) == 0 {
		return Command{}, false
	}
	switch words[0] {
	case "yes", "approve":
		if answer := readApprove(words[1:], Standing{}); answer.Text != LineRefused {
			return answer, true
		}
	case "no", "deny":
		if len(words) == 1 || len(words) == 2 && isDigits(words[1]) {
			return Command{Kind: Deny}, true
		}
	}
	thumb := strings.HasPrefix(phrase, "👍") || strings.HasPrefix(phrase, "👎")
	code := words[len(words)-1]
	if isDigits(code) {
		phrase = strings.Join(words[:len(words)-1], " ")
	}
	// A question mark makes "yes?" a question, so it is kept until here.
	phrase = strings.TrimRight(phrase, "?")
	return Command{Kind: Unclear}, thumb || phrase == "" || phrase == "yes" || phrase == "approve" || slices.Contains(unclearWords, phrase)
}

// bareWords drops case and the closing punctuation that keyboards add.
func bareWords(text string) []string {
	text = strings.TrimRightFunc(strings.ToLower(text), func(r rune) bool {
		return separates(r) || strings.ContainsRune(".!。！", r)
	})
	return strings.FieldsFunc(text, separates)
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
