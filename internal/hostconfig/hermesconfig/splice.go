package hermesconfig

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// splice replaces source[from:to].
type splice struct {
	from, to int
	text     string
}

// apply makes the splices, which are in the file's order.
func (d *document) apply(splices []splice) string {
	var out strings.Builder
	at, newline := 0, d.newline()
	for _, s := range splices {
		out.WriteString(d.source[at:max(at, s.from)])
		out.WriteString(strings.ReplaceAll(s.text, "\n", newline))
		at = max(at, s.to)
	}
	return out.String() + d.source[at:]
}

func (d *document) quoteIDs() (splices []splice) {
	for _, id := range d.unquoted {
		splices = append(splices, splice{d.past(d.start(id), "!") - 1, d.end(id), inline(intendedText(id))})
	}
	return splices
}

// rewrite gives the least change after which the file holds at path what want does.
func (d *document) rewrite(path []string, want map[string]any) []splice {
	if d.root == nil {
		text := d.block(path[0], want[path[0]], 0) + "\n"
		if last := d.source[d.lineStart(len(d.source)):]; last == "" || last == byteOrderMark {
			text = text[1:]
		}
		return []splice{{len(d.source), len(d.source), text}}
	}
	for mapping := d.root; ; path = path[1:] {
		key, value := ownEntry(mapping, path[0])
		switch {
		case key == nil:
			return d.add(mapping, path[0], want[path[0]])
		case len(path) == 1 || value.Kind != yaml.MappingNode || len(value.Content) == 0:
			return d.replace(mapping, key, value, want[path[0]])
		}
		mapping, want = value, want[path[0]].(map[string]any)
	}
}

// ownEntry finds the entry that counts, unless the key is missing or only merged in.
func ownEntry(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := len(mapping.Content) - 2; i >= 0; i -= 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

func (d *document) add(mapping *yaml.Node, name string, want any) []splice {
	if isFlow(mapping) {
		return d.appendInline(mapping, inline(name)+": "+inline(want))
	}
	last := mapping.Content[len(mapping.Content)-1]
	for last.Kind != yaml.ScalarNode && len(last.Content) > 0 {
		last = last.Content[len(last.Content)-1]
	}
	entry := d.block(name, want, mapping.Content[0].Column-1)
	if last.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		// What follows a block of text can change its last line break, so go first.
		at := d.start(mapping.Content[0])
		indent := entry[:mapping.Content[0].Column]
		return []splice{{at, at, entry[len(indent):] + indent}}
	}
	at := d.lineEnd(d.end(mapping))
	return []splice{{at, at, entry}}
}

func (d *document) appendInline(flow *yaml.Node, text string) []splice {
	at := d.end(flow) - 1
	if count := len(flow.Content); count > 0 {
		at, text = d.end(flow.Content[count-1]), ", "+text
	}
	return []splice{{at, at, text}}
}

func (d *document) replace(mapping, key, value *yaml.Node, want any) []splice {
	if items, ok := want.([]any); ok && len(items) > 0 && value.Kind == yaml.SequenceNode && len(value.Content) > 0 {
		if splices := d.editList(value, items); splices != nil {
			return splices
		}
	}
	colon := d.past(d.end(key), ":")
	from, to := d.start(value), max(colon, d.end(value))
	// A value on lines of its own goes with them, and the key's line keeps its comment.
	keyLineEnd := d.lineEnd(colon)
	var below splice
	if from > keyLineEnd && !isFlow(mapping) {
		below = splice{from: keyLineEnd, to: d.lineEnd(to)}
		from, to = colon, colon
	}
	if nested, ok := want.(map[string]any); ok && !isFlow(mapping) {
		end := d.lineEnd(to)
		return []splice{{colon, to, ""}, {end, max(end, below.to), d.entries(nested, key.Column-1+d.indentStep())}}
	}
	if from <= colon {
		return []splice{{colon, to, " " + inline(want)}, below}
	}
	return []splice{{from, to, inline(want)}}
}

// editList keeps the items that stay, with their comments. It gives nil for
// a list in brackets that loses an item.
func (d *document) editList(list *yaml.Node, want []any) (splices []splice) {
	for _, item := range list.Content {
		if len(want) > 0 && item.Kind == yaml.ScalarNode && reflect.DeepEqual(scalar(item), want[0]) {
			want = want[1:]
			continue
		}
		if isFlow(list) {
			return nil
		}
		before := strings.TrimSuffix(strings.TrimSuffix(d.source[:d.lineStart(d.start(item))], "\n"), "\r")
		splices = append(splices, splice{from: len(before), to: d.lineEnd(d.end(item))})
	}
	if isFlow(list) {
		return d.appendInline(list, inlineItems(want))
	}
	first := d.start(list.Content[0])
	dash, _, _ := strings.Cut(d.source[d.lineStart(first):first], "-")
	end := d.lineEnd(d.end(list))
	for _, item := range want {
		splices = append(splices, splice{end, end, "\n" + dash + "- " + inline(item)})
	}
	return splices
}

// block writes an entry on lines of its own, each after a line break.
func (d *document) block(name string, value any, indent int) string {
	line := "\n" + strings.Repeat(" ", indent) + inline(name) + ":"
	if nested, ok := value.(map[string]any); ok && len(nested) > 0 {
		return line + d.entries(nested, indent+d.indentStep())
	}
	return line + " " + inline(value)
}

func (d *document) entries(mapping map[string]any, indent int) string {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(mapping)) {
		lines.WriteString(d.block(name, mapping[name], indent))
	}
	return lines.String()
}

// inline writes a value on one line. Any text but a plain word is quoted.
func inline(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		if strings.Trim(value, "abcdefghijklmnopqrstuvwxyz_-") == "" && strings.Trim(value, "abcdef") != "" && value[0] != '-' && plain(value) == value && !isAmbiguous(value) {
			return value
		}
		return strconv.Quote(value)
	case float64:
		text := strconv.FormatFloat(value, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return text
	case []any:
		return "[" + inlineItems(value) + "]"
	case map[string]any:
		var entries []string
		for _, name := range slices.Sorted(maps.Keys(value)) {
			entries = append(entries, inline(name)+": "+inline(value[name]))
		}
		return "{" + strings.Join(entries, ", ") + "}"
	}
	return fmt.Sprint(value)
}

func inlineItems(items []any) string {
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = inline(item)
	}
	return strings.Join(written, ", ")
}
