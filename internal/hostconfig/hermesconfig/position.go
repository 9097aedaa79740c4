package hermesconfig

import (
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// The library gives only the line and column at which a node starts. These
// methods find its bytes. They may err on exotic YAML, so every edit is checked.

const lineBreaks = "\n\r\u0085\u2028\u2029"

// start is a node's offset, at its anchor or tag if it has one.
func (d *document) start(node *yaml.Node) int {
	if d.lines == nil {
		d.lines = []int{len(d.source) - len(strings.TrimPrefix(d.source, byteOrderMark))}
		for at, r := range d.source {
			if strings.ContainsRune(lineBreaks, r) && !strings.HasPrefix(d.source[at:], "\r\n") {
				d.lines = append(d.lines, at+utf8.RuneLen(r))
			}
		}
	}
	if node.Line > len(d.lines) {
		return len(d.source)
	}
	at := d.lines[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.source[at:])
		at += size
	}
	return at
}

// end is the offset just after a node's last character.
func (d *document) end(node *yaml.Node) int {
	at := d.start(node)
	if node.Kind == yaml.AliasNode {
		return d.past(at, node.Value)
	}
	if count := len(node.Content); count > 0 {
		at = d.end(node.Content[count-1])
	} else {
		if node.Anchor != "" {
			at = d.past(at, "&"+node.Anchor)
		}
		if node.Style&yaml.TaggedStyle != 0 {
			at = max(at, d.past(d.start(node), node.Tag))
		}
	}
	switch {
	case isFlow(node):
		return d.pastBracket(at)
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return d.pastQuoted(at, '"')
	case node.Style&yaml.SingleQuotedStyle != 0:
		return d.pastQuoted(at, '\'')
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at = d.lineEnd(at)
	}
	for word := range strings.FieldsSeq(node.Value) {
		at = d.past(at, word)
	}
	return at
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

// past is the offset after the next occurrence of text.
func (d *document) past(at int, text string) int {
	_, after, _ := strings.Cut(d.source[at:], text)
	return len(d.source) - len(after)
}

func (d *document) pastBracket(at int) int {
	for ; at < len(d.source); at++ {
		switch d.source[at] {
		case '#':
			at = d.lineEnd(at)
		case ']', '}':
			return at + 1
		}
	}
	return len(d.source)
}

func (d *document) pastQuoted(at int, quote byte) int {
	for at = d.past(at, string(quote)); at < len(d.source); at++ {
		switch rest := d.source[at:]; {
		case quote == '"' && rest[0] == '\\', quote == '\'' && strings.HasPrefix(rest, "''"):
			at++
		case rest[0] == quote:
			return at + 1
		}
	}
	return len(d.source)
}

// lineEnd is the offset of the line break that follows at.
func (d *document) lineEnd(at int) int {
	if size := strings.IndexAny(d.source[at:], "\r\n"); size >= 0 {
		return at + size
	}
	return len(d.source)
}

func (d *document) lineStart(at int) int { return strings.LastIndexAny(d.source[:at], "\r\n") + 1 }

// newline is the file's first line ending.
func (d *document) newline() string {
	switch rest := d.source[d.lineEnd(0):]; {
	case strings.HasPrefix(rest, "\r\n"):
		return "\r\n"
	case strings.HasPrefix(rest, "\r"):
		return "\r"
	}
	return "\n"
}

// indentStep is how much deeper the file's first nested mapping is than its key.
func (d *document) indentStep() int {
	for i := 1; d.root != nil && i < len(d.root.Content); i += 2 {
		if value := d.root.Content[i]; value.Kind == yaml.MappingNode && !isFlow(value) {
			return max(1, value.Content[0].Column-d.root.Content[i-1].Column)
		}
	}
	return 2
}
