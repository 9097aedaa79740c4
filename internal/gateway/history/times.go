package history

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"radio-dm-gateway/adapter/words"
)

// Clock is a local time, with its day unless that is today.
func Clock(at, now time.Time) string {
	if at = at.Local(); at.Format(time.DateOnly) == now.Local().Format(time.DateOnly) {
		return at.Format("15:04")
	}
	return at.Format("Mon 2 Jan 15:04")
}

// Span is a length of time, with tenths only where they matter.
func Span(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.1f s", seconds)
	} else if seconds < 120 {
		return fmt.Sprintf("%.0f s", seconds)
	}
	return words.Span(time.Duration(seconds * float64(time.Second)))
}

// ParseSince reads a length of time before now, a day's name, a date or a time of day, in now's zone.
func ParseSince(typed string, now time.Time) (time.Time, error) {
	text := strings.Join(strings.Fields(strings.ToLower(strings.Trim(typed, "\"' \t\r\n\ufeff"))), " ")
	text = strings.TrimSuffix(strings.TrimPrefix(text, "last "), " ago")
	at, ok := parseDay(text, now)
	if length, isLength := parseLength(text); !ok && isLength {
		at, ok = now.Add(-length), true
	}
	switch {
	case !ok:
		return at, fmt.Errorf("%.40q is not a time: write it like 2h, 3 days, yesterday, monday, 14:30 or %s", typed, now.Format(time.DateOnly))
	case at.After(now):
		return at, fmt.Errorf("%.40q is in the future", typed)
	}
	return at, nil
}

func parseDay(text string, now time.Time) (time.Time, bool) {
	if text == "all" {
		return now.Add(-MaxAge - segmentAge), true
	}
	midnight := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	name, clock, _ := strings.Cut(text, " ")
	for back := range 7 {
		day := midnight.AddDate(0, 0, -back)
		weekday := strings.ToLower(day.Weekday().String())
		if name == weekday || name == weekday[:3] || name == "today" || name == "yesterday" && back == 1 {
			text = strings.TrimSpace(day.Format(time.DateOnly) + " " + clock)
			break
		}
	}
	text = strings.ToUpper(strings.NewReplacer("/", "-", ",", "").Replace(text))
	for _, layout := range []string{
		time.RFC3339, "2006-1-2", "2006-1-2 15:04", "2006-1-2 15:04:05", "2006-1-2T15:04", "2006-1-2T15:04:05", "2006-1-2 3PM", "2 Jan 2006", "Jan 2 2006", "2 January 2006", "January 2 2006",
	} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, true
		}
	}
	// With no year or no day, it is the latest such.
	for _, layout := range []string{"2 Jan", "Jan 2", "2 January", "January 2"} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			if at = at.AddDate(now.Year(), 0, 0); at.After(now) {
				at = at.AddDate(-1, 0, 0)
			}
			return at, true
		}
	}
	for _, layout := range []string{"15:04", "15:04:05", "3PM", "3 PM", "3:04PM", "3:04 PM"} {
		if at, err := time.Parse(layout, text); err == nil {
			if at = time.Date(now.Year(), now.Month(), now.Day(), at.Hour(), at.Minute(), at.Second(), 0, now.Location()); at.After(now) {
				at = at.AddDate(0, 0, -1)
			}
			return at, true
		}
	}
	return time.Time{}, false
}

func parseLength(text string) (length time.Duration, ok bool) {
	const day, century = 24 * time.Hour, 100 * 365 * 24 * time.Hour
	units := map[string]time.Duration{
		"s": time.Second, "sec": time.Second, "second": time.Second, "m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour, "d": day, "day": day, "w": 7 * day, "week": 7 * day, "month": 30 * day,
	}
	term := regexp.MustCompile(`^(\d+(?:\.\d+)? ?|an? |)([a-z]+?)s?\b ?|^(\d+)([a-z])`)
	for ok = text != ""; ok && text != ""; {
		match := term.FindStringSubmatch(text)
		if match == nil {
			return 0, false
		}
		count, err := strconv.ParseFloat(strings.TrimSpace(match[1]+match[3]), 64)
		if err != nil {
			count = 1
		}
		unit, known := units[match[2]+match[4]]
		length, ok, text = time.Duration(min(float64(length)+count*float64(unit), float64(century))), known, text[len(match[0]):]
	}
	return length, ok
}
