package parts

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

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
	mark.CanOpen = isEdge(before, `([{"'*_|~`) && !unicode.IsSpace(after) && !isPattern(tail, mark, after) &&
		!isOperator(block.Source()[:at.Start], mark, after) && !isDunder(line)
	mark.CanClose = isEdge(after, `)]}"'*_|~.,;:!?-/<%`) && !unicode.IsSpace(before) && before != '(' && before != '/'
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

// isPattern recognises *.go, **/*.md and count(*), but not a path in bold.
func isPattern(tail []byte, mark *parser.Delimiter, after rune) bool {
	return strings.ContainsRune("./,)", after) && (mark.Length != 2 || !bytes.Contains(tail, []byte("**")))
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
