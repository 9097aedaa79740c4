package demo

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// console is where the person types and reads.
type console interface {
	interactive() bool
	// readLine is called from a goroutine of its own.
	readLine() (string, error)
	explain(text string)
	said(text string)
	note(text string)
	answer(text string)
	// await shows what is being waited for, if anything.
	await(what string)
	close()
}

func openConsole() (console, error) {
	in := int(os.Stdin.Fd())
	if !term.IsTerminal(in) || !term.IsTerminal(int(os.Stdout.Fd())) {
		return &piped{lines: bufio.NewReader(os.Stdin)}, nil
	}
	cooked, err := term.MakeRaw(in)
	if err != nil {
		return nil, err
	}
	t := &terminal{cooked: cooked, width: 80, Terminal: term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, prompt)}
	t.fitWindow()
	return t, nil
}

// piped keeps stdout for the answers alone.
type piped struct {
	lines   *bufio.Reader
	awaited string
}

func (*piped) interactive() bool   { return false }
func (*piped) explain(text string) { fmt.Fprint(os.Stderr, text) }
func (*piped) said(text string)    { fmt.Fprintln(os.Stderr, "\n"+prompt+text) }
func (*piped) note(text string)    { fmt.Fprintln(os.Stderr, text) }
func (*piped) answer(text string)  { fmt.Println(text) }
func (*piped) close()              {}

func (p *piped) readLine() (string, error) {
	line, err := p.lines.ReadString('\n')
	if line != "" {
		err = nil
	}
	return strings.TrimRight(strings.TrimPrefix(line, "\ufeff"), "\r\n"), err
}

func (p *piped) await(what string) {
	if what != "" && what != p.awaited {
		p.note("          waiting for " + what)
	}
	p.awaited = what
}

const prompt = "you> "

// terminal keeps the line being typed below whatever arrives.
type terminal struct {
	*term.Terminal
	cooked  *term.State
	width   int
	awaited string
}

func (*terminal) interactive() bool     { return true }
func (t *terminal) explain(text string) { fmt.Fprintln(t, text) }
func (*terminal) said(string)           {}
func (t *terminal) note(text string)    { fmt.Fprintln(t, styled(faint, text)) }
func (t *terminal) answer(text string)  { fmt.Fprintln(t, styled(bold, t.wrap("home> "+text))) }

func (t *terminal) readLine() (string, error) {
	line, err := t.ReadLine()
	if errors.Is(err, term.ErrPasteIndicator) {
		err = nil
	}
	return line, err
}

func (t *terminal) await(what string) {
	t.fitWindow()
	if what == t.awaited {
		return
	}
	t.awaited = what
	if what == "" {
		t.SetPrompt(prompt)
	} else {
		t.SetPrompt(styled(faint, "waiting for "+what+"… ") + prompt)
	}
	_, _ = t.Write(nil) // Redraws the prompt.
}

// wrap breaks lines between words, and hangs them under the first.
func (t *terminal) wrap(text string) string {
	const indent = "      "
	var lines []string
	for paragraph := range strings.Lines(text) {
		line := indent
		if lines == nil {
			line = ""
		}
		for _, word := range strings.Fields(paragraph) {
			if line != indent && uniseg.StringWidth(line+word) >= t.width {
				lines, line = append(lines, line), indent
			}
			line += word + " "
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (t *terminal) fitWindow() {
	if width, height, err := term.GetSize(int(os.Stdout.Fd())); err == nil && width > 0 {
		t.width = width
		_ = t.SetSize(width, height)
	}
}

func (t *terminal) close() {
	_ = term.Restore(int(os.Stdin.Fd()), t.cooked)
	fmt.Println()
}

const (
	bold  = "1"
	faint = "2"
)

func styled(style, text string) string {
	if os.Getenv("NO_COLOR") != "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}
