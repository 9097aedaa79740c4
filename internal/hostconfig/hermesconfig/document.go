package hermesconfig

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// These limits count aliases as expanded, so they stop alias bombs and cycles.
const (
	mostValues = 200_000
	deepest    = 64
)

const byteOrderMark = "\ufeff"

// document is a config.yaml as text, as a tree with positions, and as Hermes's data.
type document struct {
	source string
	// root is nil in a file with nothing but comments.
	root *yaml.Node
	data map[string]any
	// unquoted are the node ids that YAML takes for tags, in the file's order.
	unquoted []*yaml.Node
	// misread gives the line of each bare value that Hermes may not take for the text that it is.
	misread map[string]int
	// repeated are the keys that their mapping already has.
	repeated []*yaml.Node

	values int
	lines  []int
}

func parse(source string) (*document, error) {
	if !utf8.ValidString(source) || strings.Contains(source, "\x00") {
		return nil, errors.New("it is not UTF-8 text, which Hermes needs: save it as UTF-8")
	}
	d := &document{source: source, data: map[string]any{}, misread: map[string]int{}}
	decoder := yaml.NewDecoder(strings.NewReader(strings.TrimPrefix(source, byteOrderMark)))
	var first, second yaml.Node
	if err := decoder.Decode(&first); errors.Is(err, io.EOF) {
		return d, nil
	} else if err != nil {
		return nil, syntaxError(source, err)
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, fmt.Errorf("line %d starts a second YAML document, and Hermes reads no such file: remove the ---", second.Line)
	} else if !errors.Is(err, io.EOF) {
		return nil, syntaxError(source, err)
	}
	value, err := d.decode(first.Content[0], 0, false)
	if err != nil || value == nil {
		return d, err
	}
	data, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("its top level is not a mapping of key: value lines")
	}
	d.root, d.data = first.Content[0], data
	return d, nil
}

// syntaxError adds the likely cause, since YAML's own message seldom shows it.
func syntaxError(source string, err error) error {
	for _, cause := range [...][2]string{
		{`(?m)^[^#"'\n]*(?:[\[,][ \t]*![[:xdigit:]]{8}|![[:xdigit:]]{8},?[ \t]+![[:xdigit:]]{8})`, `has node ids without quotes: write ["!aabbccdd", "!11223344"]`},
		{`(?m)^ *\t[ \t]*[^#\s]`, "is indented with a tab: use spaces"},
		{"(?m)^```", "is a Markdown fence: remove it"},
		{`(?m)^[^#"'\n]*\x{a0}`, "has a no-break space, as pasted from a web page: type a plain one"},
	} {
		if at := regexp.MustCompile(cause[0]).FindStringIndex(source); at != nil {
			return fmt.Errorf("%w (line %d %s)", err, 1+strings.Count(source[:at[0]], "\n"), cause[1])
		}
	}
	return err
}

// decode builds a node's data as Hermes's YAML 1.1 reader does. again says
// that the node is reached through an alias, and has been seen before.
func (d *document) decode(node *yaml.Node, depth int, again bool) (any, error) {
	if d.values++; d.values > mostValues {
		return nil, fmt.Errorf("it has more than %d values once its aliases are expanded", mostValues)
	}
	if depth > deepest {
		return nil, fmt.Errorf("line %d is nested more than %d deep, or an alias refers to itself", node.Line, deepest)
	}
	if node.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags[:], node.Tag) {
		if !isUnquotedID(node) {
			return nil, fmt.Errorf("line %d has a value that starts with !, which Hermes cannot read: put it in quotes", node.Line)
		}
		if !again {
			d.unquoted = append(d.unquoted, node)
		}
		return intendedText(node), nil
	}
	switch node.Kind {
	case yaml.AliasNode:
		return d.decode(node.Alias, depth+1, true)
	case yaml.ScalarNode:
		if node.Style == 0 && (isOctal(node.Value) || isAmbiguous(node.Value)) {
			d.misread[node.Value] = node.Line
		}
		return scalar(node), nil
	}
	items := make([]any, len(node.Content))
	for i, child := range node.Content {
		var err error
		if items[i], err = d.decode(child, depth+1, again); err != nil {
			return nil, err
		}
	}
	if node.Kind == yaml.SequenceNode {
		return items, nil
	}
	if !again {
		d.findRepeated(node)
	}
	return pairUp(node, items)
}

func (d *document) findRepeated(mapping *yaml.Node) {
	seen := map[any]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := scalar(pair[0])
		if seen[key] {
			d.repeated = append(d.repeated, pair[0])
		}
		seen[key] = true
	}
}

// pairUp makes a mapping. Its own keys beat merged ones, and of a repeated key the last counts.
func pairUp(node *yaml.Node, items []any) (map[string]any, error) {
	merged, own := map[string]any{}, map[string]any{}
	for i := 0; i < len(items); i += 2 {
		key, value := node.Content[i], items[i+1]
		switch {
		case key.Kind == yaml.MappingNode || key.Kind == yaml.SequenceNode:
			return nil, fmt.Errorf("line %d has a list or mapping as a key, which Hermes cannot read: put it in quotes", key.Line)
		case key.Tag != "!!merge":
			own[fmt.Sprint(items[i])] = value
			continue
		}
		sources, isList := value.([]any)
		if !isList {
			sources = []any{value}
		}
		for _, source := range slices.Backward(sources) {
			mapping, ok := source.(map[string]any)
			if !ok {
				return nil, fmt.Errorf("line %d merges something that is not a mapping", key.Line)
			}
			maps.Copy(merged, mapping)
		}
	}
	maps.Copy(merged, own)
	return merged, nil
}
