package parts

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// The harm that a break does to the reader, as the percentage of a part worth
// leaving empty to avoid it.
const (
	betweenSentences = 0
	betweenClauses   = 12
	betweenWords     = 20
	// Scripts without spaces need a dictionary to show where a word ends.
	betweenSyllables = 30
	// After a list's number, before French punctuation.
	insidePhrase = 40
	// From here on, what fits a part is not broken. Half a code span is Markdown to a phone.
	insideCode = 60
	// Between a number and its sign or unit.
	besideNumber   = 70
	betweenDigits  = 80
	insideWord     = 90
	insideSyllable = 91
	insideURL      = 92
	insideNumber   = 94
	insideGrapheme = 99
)

const (
	sentenceEnds = ".!?…।॥؟۔።։" + wideEnds
	wideEnds     = "。！？｡"
	clauseEnds   = ",;:،؛" + wideCommas
	wideCommas   = "，、；："
	closers      = `"')]»”’」』）`
)

// breakPoint is a place where one part can end and the next begin.
type breakPoint struct {
	end, next int
	harm      int
	// barred says that it is inside something that fits a part whole.
	barred bool
}

// breakScanner visits the places between the graphemes of a text that does not
// end in white space.
type breakScanner struct {
	text string
	// longest is the most bytes between two breaks: a longer grapheme is taken rune by rune.
	longest int
	// The grapheme after the last break is text[at:to].
	at, to  int
	monster bool
	inURL   bool
	// numberEnd is the end of the last number, or 0 once its unit is past.
	numberEnd int
}

func (s *breakScanner) start() breakPoint {
	s.skipSpace()
	return breakPoint{next: s.indented(0)}
}

func (s *breakScanner) advance() breakPoint {
	end := s.to
	if end == len(s.text) {
		return breakPoint{end: end, next: end}
	}
	before, _ := utf8.DecodeRuneInString(s.text[s.at:])
	s.inURL = s.inURL || startsURL(s.text[s.at:])
	wasMonster := s.monster
	s.skipSpace()
	after, _ := utf8.DecodeRuneInString(s.text[s.at:])
	s.inURL = s.inURL && s.at == end && !endsURL(after)

	point := breakPoint{end: end, next: s.indented(end)}
	switch {
	case s.at > end:
		point.harm = harmAtSpace(s.text[:end], s.text[end:s.at], after)
	case wasMonster:
		point.harm = insideGrapheme
	case s.inURL:
		point.harm = max(insideURL, harmWithin(s.text[:end], before, after))
	default:
		point.harm = harmWithin(s.text[:end], before, after)
	}
	if s.inUnit(end, before, after) {
		point.harm = max(point.harm, besideNumber)
	}
	return point
}

// inUnit reports whether the break at end may part a number from its unit. In
// any language that is taken to be the next word or, where no space would end
// it, the next few letters.
func (s *breakScanner) inUnit(end int, before, after rune) bool {
	reach := len(" 千米每")
	if unicode.In(before, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar) {
		reach = len(" กิโลเมตร")
	}
	switch {
	case strings.Contains(s.text[end:s.at], "\n"):
		s.numberEnd = 0
	case isNumeral(before):
		s.numberEnd = end
	case s.at > end, !unicode.IsLetter(before), !unicode.IsLetter(after), end-s.numberEnd > reach:
		s.numberEnd = 0
	}
	return s.numberEnd > 0
}

func isNumeral(r rune) bool {
	return unicode.IsNumber(r) || r >= utf8.RuneSelf && strings.ContainsRune("〇零一二三四五六七八九十百千万萬亿億两半", r)
}

// isSign reports whether r changes a number that follows it.
func isSign(r rune) bool {
	return unicode.In(r, unicode.Sm, unicode.Sc) || strings.ContainsRune("-–下负負", r)
}

// skipSpace moves to the next grapheme that is not white space.
func (s *breakScanner) skipSpace() {
	s.at = len(s.text) - len(strings.TrimLeftFunc(s.text[s.to:], unicode.IsSpace))
	if s.at > s.to && s.text[s.at-1] == ' ' && s.graphemeBytes(s.at-1) > 1 {
		s.at-- // this space carries a combining mark
	}
	size := s.graphemeBytes(s.at)
	if s.monster = size > s.longest; s.monster {
		_, size = utf8.DecodeRuneInString(s.text[s.at:])
	}
	s.to = s.at + size
}

func (s *breakScanner) graphemeBytes(at int) int {
	ahead := s.text[at:min(len(s.text), at+s.longest+utf8.UTFMax)]
	if len(ahead) > 1 && ahead[0]|ahead[1] < utf8.RuneSelf {
		return 1
	}
	grapheme, _, _, _ := uniseg.FirstGraphemeClusterInString(ahead, -1)
	return len(grapheme)
}

// indented is where a part begins after a break at end. A line keeps its
// indentation, which has meaning in code.
func (s *breakScanner) indented(end int) int {
	line := end + strings.LastIndexByte(s.text[end:s.at], '\n') + 1
	if (line > end || end == 0) && s.to-line <= s.longest {
		return line
	}
	return s.at
}

func harmAtSpace(before, space string, after rune) int {
	last := lastOutsideClosers(before)
	switch {
	case strings.Contains(space, "\n"):
		if last == ':' {
			return betweenClauses
		}
		return betweenSentences
	case unicode.IsNumber(lastRune(before)) && unicode.IsNumber(after):
		return betweenDigits
	case isSign(last) && unicode.IsNumber(after):
		return besideNumber
	case endsInListMarker(before), last == '«', strings.ContainsRune("»:;!?%", after):
		return insidePhrase
	case strings.ContainsRune(sentenceEnds, last) && !unicode.IsLower(after):
		return betweenSentences
	case strings.ContainsRune(clauseEnds, last), unicode.In(last, unicode.Thai, unicode.Lao):
		return betweenClauses
	}
	return betweenWords
}

// harmWithin judges a break where there is no space.
func harmWithin(text string, before, after rune) int {
	switch {
	case unicode.IsDigit(before), isNumeral(after) && (before < utf8.RuneSelf || isNumeral(before) || isSign(before) || strings.ContainsRune("٫٬．点", before)):
		return insideNumber
	case before|after < utf8.RuneSelf,
		unicode.In(before, unicode.Ps, unicode.Pi),
		unicode.In(after, unicode.Pe, unicode.Pf, unicode.Po, unicode.Lm):
		return insideWord
	case strings.ContainsRune(wideEnds, lastOutsideClosers(text)):
		return betweenSentences
	case strings.ContainsRune(wideCommas, before):
		return betweenClauses
	case unicode.Is(unicode.Hiragana, before) && !unicode.Is(unicode.Hiragana, after):
		return betweenWords
	case unicode.Is(unicode.Han, before), unicode.In(after, unicode.Han, unicode.So),
		// Thai and Lao write these vowels first in a syllable, and those last.
		strings.ContainsRune("เแโใไເແໂໃໄ", after), strings.ContainsRune("ะๆະ", before):
		return betweenSyllables
	case strings.ContainsRune("เแโใไເແໂໃໄ", before), strings.ContainsRune("ะาະາ", after):
		return insideSyllable
	}
	return insideWord
}

func lastOutsideClosers(text string) rune {
	const enough = 16
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text[max(0, len(text)-enough):], closers))
	return last
}

// endsInListMarker reports whether the last line of text is only "-" or "12.".
func endsInListMarker(text string) bool {
	const enough = 12
	line := text[max(0, len(text)-enough):]
	line = strings.TrimLeft(line[strings.LastIndexByte(line, '\n')+1:], " 0123456789")
	return len(line) == 1 && strings.Contains("-+*.)", line)
}

func startsURL(text string) bool {
	return strings.HasPrefix(text, "http") && strings.Contains(text[:min(len(text), len("https://"))], "://") ||
		strings.HasPrefix(text, "://") || strings.HasPrefix(text, "www.")
}

func endsURL(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && strings.ContainsRune(wideEnds+wideCommas+"（）「」“”", r)
}
