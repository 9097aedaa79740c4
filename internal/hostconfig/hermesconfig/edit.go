package hermesconfig

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
)

// Change sets one key of config.yaml.
type Change struct {
	// Path is the keys from the top, joined by dots: "approvals.mode".
	Path string
	// Value is a string, bool, int or float64, or a slice of them.
	Value any
}

// Setting is the change that sets one of the gateway's own settings.
func Setting(name string, value any) Change {
	return Change{"platforms." + Plugin + ".extra." + name, value}
}

// Set makes all the changes or none, and brings c up to date. It also quotes
// any bare node id, without which Hermes could not read the result. The rest
// of the file stays byte for byte.
func (c *Config) Set(changes ...Change) error {
	edited, err := c.document.edit(changes)
	if err == nil && edited.source != c.document.source {
		err = replaceFile(c.path, c.document.source, edited.source)
	}
	if err != nil {
		return fmt.Errorf("%s was left as it is: %w", c.path, err)
	}
	*c = *newConfig(c.path, edited, c.Variables)
	return nil
}

func (d *document) edit(changes []Change) (*document, error) {
	d, ok := d.checked(d.quoteIDs(), d.data)
	if !ok {
		return nil, errors.New("put quotes around its node ids first")
	}
	for _, change := range changes {
		path := strings.Split(change.Path, ".")
		value, err := asData(reflect.ValueOf(change.Value))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", change.Path, err)
		}
		want, err := with(d.data, path, value)
		if err != nil {
			return nil, fmt.Errorf("%s cannot be set: %w", change.Path, err)
		}
		if reflect.DeepEqual(want, d.data) {
			continue
		}
		if d, ok = d.checked(d.rewrite(path, want), want); !ok {
			return nil, fmt.Errorf("%s cannot be set without changing something else, such as what shares its anchor: set it to %s by hand", change.Path, inline(value))
		}
	}
	if len(d.source) > largestFile {
		return nil, errors.New("it would grow past the limit of 1 MiB")
	}
	return d, nil
}

// checked makes the splices, and reports whether Hermes would read exactly want from the result.
func (d *document) checked(splices []splice, want map[string]any) (*document, bool) {
	if len(splices) == 0 {
		return d, reflect.DeepEqual(d.data, want)
	}
	edited, err := parse(d.apply(splices))
	return edited, err == nil && len(edited.unquoted) == 0 && reflect.DeepEqual(edited.data, want)
}

// with is a copy of data that has value at path.
func with(data map[string]any, path []string, value any) (map[string]any, error) {
	if len(path) > 1 {
		inner, ok := data[path[0]].(map[string]any)
		if !ok && data[path[0]] != nil {
			return nil, fmt.Errorf("%s is not a mapping", path[0])
		}
		var err error
		if value, err = with(inner, path[1:], value); err != nil {
			return nil, err
		}
	}
	changed := map[string]any{}
	maps.Copy(changed, data)
	changed[path[0]] = value
	return changed, nil
}

// asData gives a value the types that parse does.
func asData(value reflect.Value) (any, error) {
	switch value.Kind() {
	case reflect.String:
		return value.String(), nil
	case reflect.Bool:
		return value.Bool(), nil
	case reflect.Int, reflect.Int64:
		return value.Int(), nil
	case reflect.Float64:
		return value.Float(), nil
	case reflect.Interface:
		return asData(value.Elem())
	case reflect.Slice:
		items := make([]any, value.Len())
		for i := range items {
			var err error
			if items[i], err = asData(value.Index(i)); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	return nil, fmt.Errorf("a value of kind %s cannot be written", value.Kind())
}
