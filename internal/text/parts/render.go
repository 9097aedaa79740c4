package parts

import (
	"bytes"
	"math"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// renderer writes a Markdown tree as lines, with no blank one outside code.
type renderer struct {
	source []byte
	out    []byte
	// margin holds the list markers that the next line starts with.
	margin string
	// prose is text not yet shortened. The parser cuts it at any punctuation,
	// and shortening needs whole words.
	prose []byte
	// line is where the current line's own text starts in out.
	line int
	// rows is where the current paragraph's table starts in source.
	rows  int
	inRow bool
	// topLevel says that the current paragraph is in no list, and unfenced
	// that it has indented lines, as code in a plain-text reply does.
	topLevel, unfenced bool
}

func render(source []byte) string {
	r := renderer{source: source, out: make([]byte, 0, len(source))}
	r.blocks(markdownParser().Parse(text.NewReader(source)))
	return strings.TrimLeft(strings.TrimRight(string(r.out), " \t\n"), "\n")
}

func (r *renderer) blocks(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.List:
			r.blocks(node)
		case *ast.ListItem:
			r.item(node)
		case *ast.FencedCodeBlock:
			// One word after the fence names the language; more, or nothing else, is content.
			if node.Info != nil && (node.Lines().Len() == 0 || bytes.ContainsRune(node.Info.Value(r.source), ' ')) {
				r.code(node.Info.Value(r.source))
			}
			r.code(node.Lines().Value(r.source))
		case *ast.CodeBlock:
			lines := node.Lines().Value(r.source)
			if r.unfenced && parent.Kind() == ast.KindDocument { // more of the same code, after a blank line
				lines = r.source[r.lineStart(node.Lines().At(0).Start):node.Lines().At(node.Lines().Len()-1).Stop]
			}
			r.code(lines)
		case *ast.ThematicBreak:
		default:
			r.rows = math.MaxInt
			if start, ok := node.AttributeString(rowsAttribute); ok {
				r.rows = start.(int)
			}
			r.topLevel, r.unfenced = parent.Kind() == ast.KindDocument, false
			r.beginLine()
			r.inlines(node)
			r.endLine()
		}
	}
}

func (r *renderer) item(item *ast.ListItem) {
	if r.margin == "" {
		r.margin = strings.Repeat(" ", listDepth(item)-1)
	}
	marker, _ := item.AttributeString(markerAttribute)
	r.margin += marker.(string) + " "
	r.blocks(item)
	r.code(nil)
}

// code writes lines as they are, below any list marker that still waits.
func (r *renderer) code(lines []byte) {
	if r.margin != "" {
		r.out = append(append(r.out, strings.TrimRight(r.margin, " ")...), '\n')
		r.margin = ""
	}
	if lines = bytes.Trim(lines, "\n"); len(lines) > 0 {
		r.out = append(append(r.out, lines...), '\n')
	}
}

// keepIndent carries over the indentation of the line after the one that holds at.
func (r *renderer) keepIndent(at int) {
	_, next, _ := bytes.Cut(r.source[at:], []byte("\n"))
	if indent := next[:len(next)-len(bytes.TrimLeft(next, " \t"))]; r.topLevel && at < r.rows && len(indent) > 0 {
		r.margin, r.unfenced = string(indent), true
	}
}

func (r *renderer) lineStart(at int) int { return bytes.LastIndexByte(r.source[:at], '\n') + 1 }

func (r *renderer) beginLine() {
	r.out = append(r.out, r.margin...)
	r.margin, r.line, r.inRow = "", len(r.out), false
}

func (r *renderer) endLine() {
	r.prose = bytes.TrimRight(r.prose, " \t")
	if r.inRow && !bytes.HasSuffix(r.prose, []byte(`\|`)) {
		r.prose = bytes.TrimSuffix(r.prose, []byte("|"))
	}
	r.verbatim(nil)
	r.out = bytes.TrimRight(r.out, " ")
	if len(r.out) > 0 && r.out[len(r.out)-1] != '\n' {
		r.out = append(r.out, '\n')
	}
}

// verbatim shortens the prose so far, and adds text that must not change.
func (r *renderer) verbatim(text []byte) {
	prose := string(r.prose)
	if len(r.out) == r.line {
		prose = strings.TrimLeft(prose, " \t")
		if r.inRow {
			prose = strings.TrimPrefix(prose, "|")
		}
	}
	prose = shorten(prose, r.inRow)
	if len(r.out) == r.line {
		prose = strings.TrimLeft(prose, " ")
	}
	r.out = append(append(r.out, prose...), text...)
	r.prose = r.prose[:0]
}

func (r *renderer) inlines(parent ast.Node) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			r.inRow = r.inRow || node.Segment.Start >= r.rows
			r.prose = append(r.prose, node.Value(r.source)...)
			if node.SoftLineBreak() || node.HardLineBreak() {
				if bytes.HasPrefix(r.source[node.Segment.Stop:], []byte(`\`)) {
					r.prose = append(r.prose, '\\') // more often a shell's or a path's than Markdown's
				}
				r.endLine()
				r.keepIndent(node.Segment.Stop)
				r.beginLine()
			}
		case *ast.String:
			r.verbatim(node.Value)
		case *ast.CodeSpan:
			for piece := node.FirstChild(); piece != nil; piece = piece.NextSibling() {
				r.verbatim(piece.(*ast.Text).Value(r.source))
			}
		case *ast.Link:
			r.link(node, node.Destination, node.Title)
		case *ast.Image:
			r.link(node, node.Destination, node.Title)
		default:
			r.inlines(node)
		}
	}
}

// link writes "label (url)", or the URL alone where the label only repeats it.
func (r *renderer) link(node ast.Node, url, title []byte) {
	r.verbatim(nil)
	start := len(r.out)
	r.inlines(node)
	r.verbatim(nil)
	start = min(start, len(r.out))
	label := r.out[start:]
	_, address, _ := bytes.Cut(url, []byte("://"))
	switch {
	case len(url) == 0:
	case len(label) == 0, bytes.Equal(label, url), bytes.Equal(label, bytes.TrimSuffix(address, []byte("/"))):
		r.out = append(r.out[:start], url...)
	default:
		r.out = append(append(append(r.out, " ("...), url...), ')')
	}
	if len(title) > 0 {
		r.prose = append(append(append(r.prose, ` "`...), title...), '"')
	}
}
