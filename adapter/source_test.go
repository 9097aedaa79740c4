package adapter

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter/words"
	"radio-dm-gateway/internal/text/command"
)

// sources visits every node of the files that match, tests left out.
func sources(t *testing.T, pattern string, visit func(path string, node ast.Node)) {
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			visit(path, node)
		}
	}
}

func TestTheShellOpensNoSocketAndNoFile(t *testing.T) {
	sources(t, "*.go", func(path string, node ast.Node) {
		if spec, ok := node.(*ast.ImportSpec); ok {
			root, rest, _ := strings.Cut(strings.Trim(spec.Path.Value, `"`), "/")
			ours := rest == "radio" || strings.HasPrefix(rest, "adapter/") || strings.HasPrefix(rest, "internal/text/")
			if !ours && slices.Contains([]string{"net", "os", "syscall", "radio-dm-gateway"}, root) || strings.Contains(root, ".") {
				t.Errorf("%s imports %s", path, spec.Path.Value)
			}
		}
	})
}

func TestTheMachinesHaveNoLockClockGoroutineRandomnessOrIO(t *testing.T) {
	pure := strings.Fields(`cmp crypto/subtle encoding/base64 encoding/binary errors fmt hash/fnv maps math regexp slices strconv strings sync time unicode
		radio adapter/event adapter/words adapter/delivery adapter/people internal/text/command internal/text/parts`)
	allowed := map[string][]string{
		"time": {"Time", "Duration", "Millisecond", "Second", "Minute", "Hour"},
		"sync": {"OnceValue"}, // for a pattern that is compiled on first use
		"fmt":  {"Sprint", "Sprintf", "Errorf"},
	}
	sources(t, "*/*.go", func(path string, node ast.Node) {
		switch node := node.(type) {
		case *ast.ImportSpec:
			if !slices.Contains(pure, strings.TrimPrefix(strings.Trim(node.Path.Value, `"`), "radio-dm-gateway/")) {
				t.Errorf("%s imports %s", path, node.Path.Value)
			}
		case *ast.SelectorExpr:
			if pkg, ok := node.X.(*ast.Ident); ok && allowed[pkg.Name] != nil && !slices.Contains(allowed[pkg.Name], node.Sel.Name) {
				t.Errorf("%s uses %s.%s", path, pkg.Name, node.Sel.Name)
			}
		case *ast.GoStmt, *ast.ChanType:
			t.Errorf("%s has a goroutine or a channel", path)
		}
	})
}

// It reads the source, so that a new line is checked without being listed here.
func TestEachOfTheGatewaysOwnLinesFitsTheSmallestPart(t *testing.T) {
	long := 119 * time.Minute
	lines := []string{
		words.UsedUp(time.Hour, true), words.Stop(69, 160), words.TurnStatus(true, long, 5),
		words.Age(long) + words.Re(strings.Repeat("x", 99)) + words.Follows,
		// A confirmation that its code makes too long is refused instead.
		words.Confirmation("", 0), words.Confirmation("", 1), words.Confirmation("", 9),
	}
	for _, pattern := range []string{"words/*.go", "../internal/text/command/*.go"} {
		sources(t, pattern, func(_ string, node ast.Node) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) == 0 || !strings.HasPrefix(strings.ToLower(spec.Names[0].Name), "line") {
				return
			}
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
				line, _ := strconv.Unquote(literal.Value)
				lines = append(lines, strings.NewReplacer("%s", "119 min", "%d", "8").Replace(line))
			}
		})
	}
	if !slices.Contains(lines, words.LineTurnRunning) || !slices.Contains(lines, command.LineRefused) {
		t.Fatalf("found only %q", lines)
	}
	for _, line := range lines {
		if len(line) > 64 {
			t.Errorf("%q has %d bytes", line, len(line))
		}
	}
}
