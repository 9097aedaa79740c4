package command

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// What apps put on the air beside a person's own words.
const (
	// mention is MeshCore's @[name] or Meshtastic's @!id.
	mention = `(?:@\[[^\]\n]*\]|@![0-9a-f]{8}\b)`
	// quote is a line after ">". MeshCore One quotes ten characters, line breaks among them, and adds two dots.
	quote = `>(?:(?:\PM\pM*){10}\.\.|.*)(?:\n|$)`
	// emoji is loose, since phones know newer ones than Go does. A keycap starts with ASCII, and ℹ is a letter.
	emoji = `[#*0-9]?(?:[^\pL\x00-\x7f]|ℹ)+`

	// alertCaption is what the Meshtastic apps' alert button adds.
	alertCaption = "🔔 Alert Bell Character!"
)

var (
	replyMarks = lazyRegexp(`^(?:\s|` + mention + `[:,]?|` + quote + `)+|` + mention + `\s*$`)
	// translatedAlert is that caption in another language of the Android app.
	translatedAlert = lazyRegexp(`🔔.{1,40}[!！]\s*$`)
	// meshCoreOneReaction ends in a hash of the message, in Crockford's base 32.
	meshCoreOneReaction = lazyRegexp(`^` + mention + `?` + emoji + mention + `?\n([0-9a-hjkmnp-tv-z]{8})$`)
	// wordOrNumber is what a person could type in the place of that hash: "stranded", or a grid reference.
	wordOrNumber = lazyRegexp(`^(?:\d+|[^\daey]{0,3}(?:[aey][^\daey]{0,3})+)$`)
	// meshCoreOpenReaction is a hash and an emoji's index or, from older versions, a message's id and the emoji.
	meshCoreOpenReaction = lazyRegexp(`^r:(?:[0-9a-f]{4}:[0-9a-f]{2}|[0-9a-f_-]{10,}:` + emoji + `)$`)
	// smazText is MeshCore Open's optional compression, in base 64.
	smazText = lazyRegexp(`^s:(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2}$`)
)

// lazyRegexp compiles on first use, to keep the work out of start-up.
func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Clean is a message as it goes on: trimmed, and with no control character but tab and line feed.
// It is empty if the message is not UTF-8 or has nothing visible.
func Clean(raw string) string {
	if !utf8.ValidString(raw) || !strings.ContainsFunc(raw, visible) {
		return ""
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || !unicode.IsControl(r):
			return r
		case unicode.IsSpace(r):
			return '\n'
		}
		return -1
	}, strings.ReplaceAll(raw, "\r\n", "\n")))
}

func visible(r rune) bool {
	const blankBraille = 0x2800
	return !separates(r) && r != blankBraille && !unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

func isReaction(text string) bool {
	if match := meshCoreOneReaction().FindStringSubmatch(text); match != nil {
		return !wordOrNumber().MatchString(match[1])
	}
	return meshCoreOpenReaction().MatchString(text)
}

// ownWords is text without what a Reply or alert button added. It is unsure
// if it took words after a bell for a translated caption.
func ownWords(text string) (own string, unsure bool) {
	text = replyMarks().ReplaceAllString(strings.ReplaceAll(text, alertCaption, " "), "")
	own = translatedAlert().ReplaceAllString(text, "")
	return own, own != text
}
