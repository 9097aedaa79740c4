package parts

import (
	"bytes"
	"sync"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Past these limits markup stays as it was written. They bound the parser's
// quadratic cases.
const (
	deepestList  = 8
	mostEmphases = 1024
	mostLinks    = 256
)

// markdownParser knows only the markup that is worth removing. HTML, entities,
// quotation marks in the margin and link definitions are therefore just text.
var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(underlines{parser.NewSetextHeadingParser()}, 1),
			util.Prioritized(parser.NewThematicBreakParser(), 2),
			util.Prioritized(shallowLists{parser.NewListParser()}, 3),
			util.Prioritized(markedItems{parser.NewListItemParser()}, 4),
			util.Prioritized(parser.NewCodeBlockParser(), 5),
			util.Prioritized(parser.NewATXHeadingParser(), 6),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 7),
			util.Prioritized(parser.NewParagraphParser(), 8),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(bareURLs{}, 2),
			util.Prioritized(links{parser.NewLinkParser(), parser.NewContextKey()}, 3),
			util.Prioritized(emphases{parser.NewEmphasisParser(), parser.NewContextKey()}, 4),
		),
		parser.WithParagraphTransformers(util.Prioritized(tables{}, 1)),
	)
})

// underlines leaves a lone - or = alone: it may be arithmetic.
type underlines struct{ parser.BlockParser }

func (p underlines) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if line, _ := reader.PeekLine(); len(bytes.TrimSpace(line)) < len("---") {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

type shallowLists struct{ parser.BlockParser }

func (p shallowLists) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	if listDepth(parent) >= deepestList {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

func listDepth(node ast.Node) (depth int) {
	for ; node != nil; node = node.Parent() {
		if node.Kind() == ast.KindListItem {
			depth++
		}
	}
	return depth
}

// markedItems keeps each item's own marker, since the tree has only a list's first number.
type markedItems struct{ parser.BlockParser }

const markerAttribute = "marker"

func (p markedItems) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	item, state := p.BlockParser.Open(parent, reader, pc)
	if item != nil {
		line = bytes.TrimSpace(line)
		size := len(line) - len(bytes.TrimLeft(line, "0123456789")) + 1
		marker := string(line[:size])
		if marker == "*" && bytes.ContainsFunc(line, unicode.IsLetter) { // "* 12" may be a product
			marker = "-"
		}
		item.SetAttributeString(markerAttribute, marker)
	}
	return item, state
}

// tables drops a table's ruler and outer bars, and notes where its rows begin.
type tables struct{}

const rowsAttribute = "rows"

func (tables) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	source := reader.Source()
	lines := paragraph.Lines().Sliced(0, paragraph.Lines().Len())
	for i := 1; i < len(lines); i++ {
		ruler := lines[i].Value(source)
		if len(bytes.Trim(ruler, "|-: \t\n")) > 0 || !bytes.Contains(ruler, []byte("|")) || !bytes.Contains(ruler, []byte("-")) {
			continue
		}
		paragraph.SetAttributeString(rowsAttribute, lines[i-1].Start)
		rows := text.NewSegments()
		rows.AppendAll(lines[:i])
		rows.AppendAll(lines[i+1:])
		paragraph.SetLines(rows)
		return
	}
}
