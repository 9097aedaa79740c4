package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"radio-dm-gateway/adapter/people"
	"radio-dm-gateway/radio"
)

// entry is a value and where it was found. A nil value means that the setting is not set.
type entry struct {
	// origin is the key or variable, for messages.
	origin string
	value  any
	// rank orders the places of one setting: the lowest wins.
	rank int
}

const (
	plainKey = iota
	prefixedKey
	environment
)

// reader finds each setting's value, and gathers what is wrong on the way.
type reader struct {
	entries  map[string][]entry
	misspelt map[string]bool
	people   people.Directory
	notes    []Note
	errors   []error
}

func newReader(block map[string]any, getenv func(string) string) *reader {
	r := &reader{entries: map[string][]entry{}, misspelt: map[string]bool{}}
	for _, key := range slices.Sorted(maps.Keys(block)) {
		if name := Name(key); name != "" {
			found := entry{origin: name, value: block[key]}
			if _, prefixed := spelling(key); prefixed {
				found.origin, found.rank = fmt.Sprintf("%s (key %s)", name, Variable(name)), prefixedKey
			}
			r.entries[name] = append(r.entries[name], found)
		} else if meant := nearMiss(key); meant != "" {
			r.misspelt[meant] = true
			r.note(NearMiss, fmt.Sprintf("%s is not a setting, and is ignored.", quote(key)), fmt.Sprintf("Write %s.", meant))
		}
	}
	for _, name := range names {
		if value := getenv(Variable(name)); value != "" {
			r.entries[name] = append(r.entries[name], entry{fmt.Sprintf("%s (variable %s)", name, Variable(name)), value, environment})
		}
	}
	return r
}

// scalar finds a setting for which blank text says nothing.
func (r *reader) scalar(name string) entry { return r.choose(name, isBlank) }

// list finds a setting for which blank text is an empty list.
func (r *reader) list(name string) entry {
	return r.choose(name, func(value any) bool { return value == nil })
}

func (r *reader) choose(name string, unset func(any) bool) entry {
	given := slices.DeleteFunc(slices.Clone(r.entries[name]), func(e entry) bool { return unset(e.value) })
	if len(given) == 0 {
		return entry{origin: name}
	}
	slices.SortStableFunc(given, func(a, b entry) int { return a.rank - b.rank })
	chosen := given[0]
	for _, other := range given[1:] {
		switch {
		case isBlank(other.value) && other.rank != chosen.rank, same(chosen.value, other.value):
		case other.rank == chosen.rank:
			r.refuse(chosen, fmt.Errorf("it is set twice, in two spellings, to different values: keep only %s", name))
		default:
			r.note(Overridden, fmt.Sprintf("%s is ignored, because the settings also have the key %s.", other.origin, chosen.origin), "Remove one of the two.")
		}
	}
	return chosen
}

func same(a, b any) bool {
	left, errLeft := words(a)
	right, errRight := words(b)
	return reflect.DeepEqual(a, b) || errLeft == nil && errRight == nil && slices.Equal(left, right)
}

// text is an entry's single value, and whether it has one.
func (r *reader) text(e entry) (string, bool) {
	if e.value == nil {
		return "", false
	}
	text, err := asText(e.value)
	if err != nil {
		r.refuse(e, err)
	}
	return text, err == nil
}

func (r *reader) refuse(e entry, err error) {
	r.errors = append(r.errors, fmt.Errorf("%s: %w", e.origin, err))
}

func (r *reader) note(code, problem, fix string) {
	r.notes = append(r.notes, Note{Code: code, Severity: radio.Warning, Problem: problem, Fix: fix})
}

func asText(value any) (string, error) {
	switch value := value.(type) {
	case string:
		return strings.TrimFunc(value, isWrapping), nil
	case json.Number:
		// Spelt out, since 1e5 would pass for a node id in hex.
		if number, err := value.Float64(); err == nil && strings.ContainsAny(value.String(), ".eE") {
			return asText(number)
		}
		return value.String(), nil
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), nil
	case int, int64, uint64:
		return fmt.Sprint(value), nil
	case bool:
		return "", fmt.Errorf("%v is not a value that it takes (YAML reads yes, no, on and off as true or false)", value)
	}
	// Not shown whole: a structure may hold a password.
	if mapping, ok := value.(map[string]any); ok {
		return "", fmt.Errorf("a mapping with the keys %s is not a value that it takes", quote(strings.Join(slices.Sorted(maps.Keys(mapping)), ", ")))
	}
	if list, ok := value.([]any); ok {
		return "", fmt.Errorf("a list of %d stands where one value belongs", len(list))
	}
	return "", fmt.Errorf("%s is not a value that it takes", quote(fmt.Sprint(value)))
}

// isWrapping matches what clings to a pasted value: space, quotes, separators and invisible marks.
func isWrapping(r rune) bool {
	return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("\"'`‘’“”„«»,;，；、", r)
}

func isBlank(value any) bool {
	text, isText := value.(string)
	return value == nil || isText && strings.TrimFunc(text, isWrapping) == ""
}

// quote makes a value safe and short enough for a log.
func quote(text string) string { return fmt.Sprintf("%.80q", text) }
