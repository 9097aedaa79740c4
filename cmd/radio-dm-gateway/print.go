package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"radio-dm-gateway/radio"
)

// printTable aligns the tab-separated rows that fill writes. The buffer saves a system call for each cell.
func printTable(out io.Writer, fill func(table io.Writer)) error {
	buffer := bufio.NewWriter(out)
	table := tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0)
	fill(table)
	return cmp.Or(table.Flush(), buffer.Flush())
}

func printJSON(value any) error {
	encoded, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		_, err = fmt.Println(escapeControls(string(encoded)))
	}
	return err
}

// escapeControls escapes what JSON lets through and a terminal would obey.
func escapeControls(encoded string) string {
	var out strings.Builder
	for _, r := range encoded {
		if r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// cell keeps text from the air inside its cell of a table, and out of the terminal's controls.
func cell(text string) string { return cmp.Or(radio.Printable(text), "-") }
