package command

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const closing = `[.,:;!?…。、\p{So}]`

var (
	// peopleCommand lets the words run on after a comma or a colon.
	peopleCommand = lazyRegexp(`(?i)^[/!]+ ?(tell|where|sos|check[- ]?in|safe)(?:@\S*)?(?:(?:\s|` + closing + `)*$|` + closing + `*\s+|` + closing + `+)`)
	// bareSOS needs no slash: alone, or in capitals or with a mark before words that are no question.
	bareSOS = lazyRegexp(`^(?:(?i:sos|s\.o\.s)[\s.!]*$|SOS[\s.,:!]+|(?i:sos|s\.o\.s) ?[.,:!][.,:!]*\s[\s.,:!]*|(?i:sos)!+|(?:🆘\x{FE0F}?[\s.,:!]*)+)`)
	// nearSOS is also a word of Spanish, and the start of a question about the signal.
	nearSOS = lazyRegexp(`(?i)^\W*(?:sos|s\.o\.s|mayday)(?:[\s.,:!?]*$|[.,:!?]*\s)`)

	clockTime  = lazyRegexp(`^(\d\d?)(?:[:.](\d\d))? ?(?:([ap])\.?m\.?)?$`)
	spanOfTime = lazyRegexp(`^(?:(\d{1,3}) ?d(?:ays?)? ?)?(?:(\d{1,3}(?:\.\d\d?)?) ?h(?:ours?|rs?)? ?)?(?:(\d{1,5}) ?(m|mins?|minutes?)?)?$`)
)

// ForPeople reports whether it is one of the commands between people, which need no agent.
func (c Command) ForPeople() bool { return c.Kind >= Tell && c.Kind <= Safe }

// MayBeSOS reports whether chat starts as a call for help does, so that its sender must hear that it raised no alert.
func MayBeSOS(text string) bool { return nearSOS().MatchString(strings.Map(toASCII, text)) }

// readForPeople keeps what follows the command as it was typed, in Text.
func readForPeople(text string) (_ Command, ok bool) {
	text = strings.TrimFunc(replyMarks().ReplaceAllString(strings.ReplaceAll(text, alertCaption, " "), ""), separates)
	plain, asks := strings.Map(toASCII, text), strings.ContainsAny(text, questionMarks)
	match := peopleCommand().FindStringSubmatch(plain)
	if lead := bareSOS().FindString(plain); lead != "" && !asks {
		match = []string{lead, "sos"}
	}
	if match == nil {
		return Command{}, false
	}
	rest := string([]rune(text)[utf8.RuneCountInString(match[0]):])
	switch name := strings.ToLower(match[1]); {
	case name == "tell":
		return Command{Kind: Tell, Text: rest}, true
	case name == "where":
		return Command{Kind: Where, Text: rest}, true
	case name == "sos":
		return Command{Kind: SOS, Text: rest}, true
	case name != "safe":
		return Command{Kind: CheckIn, Text: rest}, true
	case strings.ContainsAny(match[0], "?") && rest == "":
		// A question clears nothing.
		return Command{Kind: CheckIn}, true
	}
	return Command{Kind: Safe}, true
}

// BareName is a name without the punctuation that a sentence puts round it.
func BareName(word string) string {
	return strings.TrimRightFunc(strings.TrimPrefix(word, "@"), punctuates)
}

// ReadDeadline returns how long it is until a span has passed, or until a time of day in now's zone. A bare number could be either.
func ReadDeadline(text string, now time.Time) (span time.Duration, ok bool) {
	words := bareWords(text)
	if len(words) > 1 && (words[0] == "in" || words[0] == "at" || words[0] == "by") {
		words = words[1:]
	}
	text = strings.ReplaceAll(strings.Join(words, " "), ",", ".")
	number := func(digits string) float64 {
		n, _ := strconv.ParseFloat(digits, 64) // zero for a part that was left out
		return n
	}
	if m := spanOfTime().FindStringSubmatch(text); m != nil && m[2]+m[4]+m[1] != "" && (m[3] == "" || m[2]+m[4] != "") {
		return time.Duration((number(m[1])*24*60 + number(m[2])*60 + number(m[3])) * float64(time.Minute)), true
	}
	m := clockTime().FindStringSubmatch(text)
	if m == nil || m[2]+m[3] == "" {
		return 0, false
	}
	hour, minute := int(number(m[1])), int(number(m[2]))
	if minute > 59 || hour > 24 || m[3] != "" && (hour == 0 || hour > 12) {
		return 0, false
	}
	if m[3] != "" {
		hour = hour%12 + 12*strings.Index("ap", m[3])
	}
	year, month, day := now.Date()
	due := time.Date(year, month, day, hour%24, minute, 0, 0, now.Location())
	if !due.After(now) {
		due = due.AddDate(0, 0, 1)
	}
	return due.Sub(now), true
}
