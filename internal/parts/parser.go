package parts

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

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
			util.Prioritized(parser.NewSetextHeadingParser(), 1),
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

// bareURLs takes a URL from its "://" on as a string that nothing rewrites.
type bareURLs struct{}

func (bareURLs) Trigger() []byte { return []byte{':', '<', '.'} }

func (bareURLs) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	line, at := block.PeekLine()
	switch {
	case bytes.HasPrefix(line, []byte("<http://")), bytes.HasPrefix(line, []byte("<https://")):
		if end := 1 + bytes.IndexAny(line[1:], "<> "); line[end] == '>' {
			block.Advance(end + 1)
			return ast.NewString(line[1:end])
		}
	case bytes.HasPrefix(line, []byte("://")), line[0] == '.' && bytes.HasSuffix(block.Source()[:at.Start], []byte("www")):
		url := line[:urlBytes(line)]
		block.Advance(len(url))
		return ast.NewString(url)
	}
	return nil
}

// urlBytes measures a URL, leaving out the markup that closes around it.
func urlBytes(line []byte) int {
	end, open := 0, 0
	for end < len(line) {
		r, size := utf8.DecodeRune(line[end:])
		switch r {
		case '[':
			open++
		case ']':
			open--
		}
		if open < 0 || r == '`' || endsURL(r) {
			break
		}
		end += size
	}
	return max(1, len(bytes.TrimRight(line[:end], "*_.,;:!?)|”’")))
}

// links leaves handlers[0](x) alone.
type links struct {
	parser.InlineParser
	count parser.ContextKey
}

func (p links) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	before := block.PrecendingCharacter()
	opens := line[0] == '[' || bytes.HasPrefix(line, []byte("!["))
	if opens && (inSpacedWord(before) || before == ']' || before == ')' || !within(mostLinks, p.count, pc)) {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}

func (p links) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	p.InlineParser.(parser.CloseBlocker).CloseBlock(parent, block, pc)
}

// emphases takes * and _ for markup only at the edges of words, so that 2*3*4,
// x**2, *.go and __init__ stay. In scripts without spaces any place is an edge.
type emphases struct {
	parser.InlineParser
	count parser.ContextKey
}

func (p emphases) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, at := block.PeekLine()
	before := block.PrecendingCharacter()
	if before == rune(line[0]) || !within(mostEmphases, p.count, pc) {
		return nil
	}
	node := p.InlineParser.Parse(parent, block, pc)
	mark, ok := node.(*parser.Delimiter)
	if !ok {
		return node
	}
	tail := line[mark.Length:]
	after := ' '
	if len(tail) > 0 {
		after, _ = utf8.DecodeRune(tail)
	}
	mark.CanOpen = isEdge(before, `([{"'*_|~`) && !unicode.IsSpace(after) && !strings.ContainsRune("./,)", after) &&
		!isOperator(block.Source()[:at.Start], mark, after) && !isDunder(line)
	mark.CanClose = isEdge(after, `)]}"'*_|~.,;:!?-/<`) && !unicode.IsSpace(before) && before != '('
	return mark
}

func isEdge(r rune, punctuation string) bool {
	if r < utf8.RuneSelf {
		return unicode.IsSpace(r) || strings.ContainsRune(punctuation, r)
	}
	return !inSpacedWord(r)
}

// inSpacedWord reports whether r belongs to a word that a space would end.
func inSpacedWord(r rune) bool {
	return unicode.IsNumber(r) || unicode.IsLetter(r) && !unicode.In(r,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Arabic, unicode.Hebrew, unicode.Lm)
}

// isOperator recognises the first star of "2 *3* 4".
func isOperator(before []byte, mark *parser.Delimiter, after rune) bool {
	last, _ := utf8.DecodeLastRune(bytes.TrimRight(before, " "))
	return mark.Length == 1 && unicode.IsDigit(last) && unicode.IsDigit(after)
}

// isDunder recognises a name such as __init__.
func isDunder(line []byte) bool {
	name, ok := bytes.CutPrefix(line, []byte("__"))
	if !ok {
		return false
	}
	end := len(name) - len(bytes.TrimLeft(name, "abcdefghijklmnopqrstuvwxyz_"))
	return bytes.HasSuffix(name[:end], []byte("__")) || bytes.HasPrefix(bytes.TrimLeft(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"), []byte("__"))
}

// within counts one more use of something and reports whether the limit allows it.
func within(limit int, key parser.ContextKey, pc parser.Context) bool {
	used, _ := pc.Get(key).(int)
	if used < limit {
		pc.Set(key, used+1)
	}
	return used < limit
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
