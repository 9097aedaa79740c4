package delivery

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

var unbounded = math.Inf(1)

// A figure is one entry of the table, with the range that its target allows.
type figure struct {
	name, format string
	value        float64
	least, most  float64
	// day is the first on which it went wrong, if that is known.
	day int
}

func (f figure) missed() bool { return f.value < f.least-1e-9 || f.value > f.most+1e-9 }

func (f figure) String() string {
	switch {
	case math.IsNaN(f.value):
		return ""
	case f.value == unbounded:
		return "never"
	}
	return fmt.Sprintf(f.format, f.value)
}

// addFigures adds a line to a table, with each missed figure in bold.
func addFigures(table [][]string, header, line []string, figures []figure) [][]string {
	for _, f := range figures {
		text := f.String()
		if f.missed() {
			text = "**" + text + "**"
		}
		header, line = append(header, f.name), append(line, text)
	}
	return addLine(table, header, line)
}

func addLine(table [][]string, header, line []string) [][]string {
	if len(table) == 0 {
		table = [][]string{header, slices.Repeat([]string{"---"}, len(header))}
	}
	return append(table, line)
}

func markdown(table [][]string) string {
	var out strings.Builder
	for _, line := range table {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(line, " | "))
	}
	return out.String()
}
