package delivery

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

type lineKind int

const (
	lineWorking lineKind = iota
	lineApproval
	lineFailed
	lineInterrupted
	lineNotRun
	lineUsedUp
	lineLow
	lineExpired
	lineAge
	linePong
)

const lengthPattern = `(?P<count>\d+) (?P<unit>s|min|h|d)\b`

// linePatterns is all that a reader understands of the gateway's own words.
// A text may hold several, alone or around a part. Any other line is no reason.
var linePatterns = [...]*regexp.Regexp{
	lineWorking:     regexp.MustCompile(`Still working`),
	lineApproval:    regexp.MustCompile(`Reply /approve (?P<code>\d*)`),
	lineFailed:      regexp.MustCompile(`The agent failed`),
	lineInterrupted: regexp.MustCompile(`The agent was interrupted`),
	lineNotRun:      regexp.MustCompile(`Not run: `),
	lineUsedUp:      regexp.MustCompile(`Airtime used up\. More in ` + lengthPattern),
	lineLow:         regexp.MustCompile(`Airtime is low`),
	lineExpired:     regexp.MustCompile(`answers? expired`),
	lineAge:         regexp.MustCompile(`\(` + lengthPattern + ` ago\)`),
	linePong:        regexp.MustCompile(`SNR -?\d`),
}

var units = map[string]time.Duration{"s": time.Second, "min": time.Minute, "h": time.Hour, "d": 24 * time.Hour}

type line struct {
	kind lineKind
	// length is the wait or the age that it names, to the nearest unit.
	length, unit time.Duration
	code         string
}

func readLines(text string) (lines []line) {
	for kind, pattern := range linePatterns {
		match := pattern.FindStringSubmatch(text)
		if match == nil {
			continue
		}
		field := func(name string) string { return append([]string{""}, match...)[1+pattern.SubexpIndex(name)] }
		count, _ := strconv.Atoi(field("count"))
		unit := units[field("unit")]
		lines = append(lines, line{lineKind(kind), time.Duration(count) * unit, unit, field("code")})
	}
	return lines
}

func (s shown) line(kind lineKind) (line, bool) {
	if i := slices.IndexFunc(s.lines, func(l line) bool { return l.kind == kind }); i >= 0 {
		return s.lines[i], true
	}
	return line{}, false
}

// label reads "2/4" or "[2/4]". It is bare if nothing else stands before the answer's words.
func (s shown) label() (part, parts string, bare bool) {
	for field := range strings.FieldsSeq(s.before) {
		if label := strings.Trim(field, "[]"); len(label) == 3 && label[1] == '/' {
			return label[:1], label[2:], field == s.before
		}
	}
	return "", "", false
}
