package settings

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// quantity is a kind of number, with the units that people write after it.
type quantity struct {
	what  string
	whole bool
	units []unit
}

type unit struct {
	spellings string
	factor    float64
}

var (
	seconds = quantity{"a number of seconds", false, []unit{
		{"s sec secs second seconds", 1}, {"m min mins minute minutes", 60}, {"h hr hour hours", 3600},
	}}
	packetsAnHour = quantity{"a whole number of packets", true, []unit{{"/h /hr /hour perhour packet packets", 1}}}
	byteCount     = quantity{"a whole number of bytes", true, []unit{{"b byte bytes", 1}}}
	partCount     = quantity{"a whole number of parts", true, []unit{{"part parts chunk chunks", 1}}}
	percentage    = quantity{"a percentage", false, []unit{{"% percent", 1}}}
)

// number reads a setting and brings it into range. The default is not clamped.
func (r *reader) number(name string, kind quantity, byDefault, least, most float64) float64 {
	given := r.scalar(name)
	text, ok := r.text(given)
	if !ok {
		return byDefault
	}
	value, err := kind.parse(text)
	if err != nil {
		r.refuse(given, err)
		return byDefault
	}
	clamped := min(max(value, least), most)
	if clamped != value {
		r.note(Clamped, fmt.Sprintf("%s is %s, which is out of range: using %v.", given.origin, quote(text), clamped),
			fmt.Sprintf("Set it from %v to %v.", least, most))
	}
	return clamped
}

func (q quantity) parse(text string) (float64, error) {
	digits := strings.TrimRightFunc(text, func(r rune) bool { return r != '.' && !unicode.IsDigit(r) })
	factor := q.factor(strings.ToLower(strings.Join(strings.Fields(text[len(digits):]), "")))
	if whole, fraction, comma := strings.Cut(digits, ","); comma {
		if len(fraction) == 3 && whole != "0" {
			return 0, fmt.Errorf("%s could have a decimal comma or a thousands separator: write it without a comma", quote(text))
		}
		digits = whole + "." + fraction
	}
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || factor == 0 || q.whole && value != math.Trunc(value) {
		return 0, fmt.Errorf("%s is not %s", quote(text), q.what)
	}
	return value * factor, nil
}

// factor is zero for a unit that the quantity does not have.
func (q quantity) factor(written string) float64 {
	if written == "" {
		return 1
	}
	for _, unit := range q.units {
		if strings.Contains(" "+unit.spellings+" ", " "+written+" ") {
			return unit.factor
		}
	}
	return 0
}
