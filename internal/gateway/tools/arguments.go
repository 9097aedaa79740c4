package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// parameter is a whole number from least to most or, if most is zero, text.
type parameter struct {
	name, about string
	required    bool
	least, most int
}

func (p parameter) schema() map[string]any {
	if p.most == 0 {
		return map[string]any{"type": "string", "description": p.about}
	}
	return map[string]any{"type": "integer", "description": p.about, "minimum": p.least, "maximum": p.most}
}

// arguments are those that a call gave a value.
type arguments struct {
	texts   map[string]string
	numbers map[string]int
}

// read takes arguments as models write them: a number may be in quotes, an id
// may be a number, and null or empty text is no value.
func (t Tool) read(raw json.RawMessage) (arguments, error) {
	given := arguments{map[string]string{}, map[string]int{}}
	var fields map[string]any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if len(raw) > 0 && decoder.Decode(&fields) != nil {
		return given, errors.New("the arguments must be a JSON object")
	}
	var names []string
	for _, p := range t.parameters {
		names = append(names, p.name)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(names, name) {
			return given, fmt.Errorf("%s has no argument %.40q: it takes %v", t.Name, name, names)
		}
	}
	for _, p := range t.parameters {
		if err := given.set(p, fields[p.name]); err != nil {
			return given, fmt.Errorf("%s %w", p.name, err)
		}
	}
	return given, nil
}

func (a arguments) set(p parameter, value any) error {
	var text string
	switch value := value.(type) {
	case nil:
	case string:
		text = strings.TrimSpace(value)
	case json.Number:
		text = value.String()
	default:
		return fmt.Errorf("must be one %s", p.schema()["type"])
	}
	switch {
	case text == "" && p.required:
		return errors.New("is required")
	case text == "":
	case p.most == 0:
		a.texts[p.name] = text
	default:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || number != math.Trunc(number) || number < float64(p.least) || number > float64(p.most) {
			return fmt.Errorf("must be a whole number from %d to %d, not %.40q", p.least, p.most, text)
		}
		a.numbers[p.name] = int(number)
	}
	return nil
}

// recent applies within_minutes.
func (a arguments) recent(at time.Time) bool {
	minutes, given := a.numbers["within_minutes"]
	return !given || time.Since(at) <= time.Duration(minutes)*time.Minute
}

// finder applies search.
func (a arguments) finder() func(text string) bool {
	wanted := strings.ToLower(oneLine(a.texts["search"]))
	return func(text string) bool {
		return wanted == "" || strings.Contains(strings.ToLower(oneLine(text)), wanted)
	}
}
