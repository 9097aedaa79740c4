package adapter

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/internal/text/command"
)

func TestTheRulesOpenNoSocketAndNoFile(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	ours := []string{"radio-dm-gateway/radio", "radio-dm-gateway/internal/text/command", "radio-dm-gateway/internal/text/parts"}
	for _, path := range pkg.Imports {
		root, _, _ := strings.Cut(path, "/")
		outside := slices.Contains([]string{"net", "os", "syscall", "radio-dm-gateway"}, root) || strings.Contains(root, ".")
		if outside && !slices.Contains(ours, path) {
			t.Errorf("the adapter imports %s", path)
		}
	}
}

// lineConstants reads the source, so that a new line is checked without being listed here.
func lineConstants(t *testing.T, patterns ...string) (lines []string) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				spec, ok := node.(*ast.ValueSpec)
				if !ok || len(spec.Values) == 0 || !strings.HasPrefix(strings.ToLower(spec.Names[0].Name), "line") {
					continue
				}
				if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
					line, _ := strconv.Unquote(literal.Value)
					lines = append(lines, strings.NewReplacer("%s", "119 min", "%d", "8").Replace(line))
				}
			}
		}
	}
	return lines
}

func TestEachOfTheGatewaysOwnLinesFitsTheSmallestPart(t *testing.T) {
	lines := lineConstants(t, "*.go", "../internal/text/command/*.go")
	if !slices.Contains(lines, lineTurnRunning) || !slices.Contains(lines, command.LineRefused) {
		t.Fatalf("found only %q", lines)
	}

	g, err := open(samples(t))
	if err != nil {
		t.Fatal(err)
	}
	p := g.peers[ada]
	p.signal.SNR, p.signal.Relays = -20.25, 7
	p.question, p.turn = &question{}, &turn{started: time.Now().Add(-119 * time.Minute)}
	g.config.ChunkBytes, g.disk.stuck = 64, true
	lines = append(lines, g.helpLine(), statusLine(p), g.pingLine(p))
	// A confirmation that its code makes too long is refused instead.
	for _, request := range []string{"/new", "/undo", "/undo 9"} {
		lines = append(lines, confirmationLine(command.Read(request, command.Situation{}), ""))
	}
	for _, line := range lines {
		if len(line) > 64 {
			t.Errorf("%q has %d bytes", line, len(line))
		}
	}
}
