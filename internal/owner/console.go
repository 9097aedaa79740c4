// Package owner is what the owner's commands share: reaching the gateway or
// standing in for it, waiting for a node, and writing to the terminal.
package owner

import (
	"fmt"
	"io"
	"strings"
	"time"

	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/radio"
)

// Console is the owner's terminal.
type Console struct {
	Out io.Writer
	// Program is what the owner types to run this binary.
	Program string
}

// Say prints a line. Only format can break it or steer the terminal.
func (c Console) Say(format string, args ...any) {
	for i, arg := range args {
		if _, isNumber := arg.(int); !isNumber {
			args[i] = radio.Printable(fmt.Sprint(arg))
		}
	}
	fmt.Fprintln(c.Out, c.WithProgram(fmt.Sprintf(format, args...)))
}

// WithProgram makes each command that text recommends one that works on this machine.
func (c Console) WithProgram(text string) string {
	for _, lead := range []string{"un: ", "`"} {
		text = strings.ReplaceAll(text, lead+"radio-dm-gateway ", lead+c.Program+" ")
	}
	return text
}

// Findings prints each with its fix.
func (c Console) Findings(findings []radio.Finding) {
	for _, finding := range findings {
		c.Say("\n%s (%s): %s\n  Fix: %s", strings.ToUpper(string(finding.Severity)), finding.Code, finding.Problem, finding.Fix)
	}
}

// Describe is a radio in one line. Its name comes last, as anyone may have written it.
func Describe(info radio.Info) string {
	return fmt.Sprintf("%s %s, firmware %s, %s, %s, named %q", info.Family, info.Self, info.Firmware, info.Region, info.Modem, info.Name)
}

// DescribeLink is a gateway's link in one line.
func DescribeLink(now control.Inspection) string {
	url, state := now.Process.Settings["url"], now.Link
	switch {
	case !state.PausedUntil.IsZero():
		return fmt.Sprintf("paused until %s, %s", history.Clock(state.PausedUntil, time.Now()), url)
	case !now.Up:
		// The error of a failed try starts with the URL, and that of a lost link does not.
		return strings.TrimSuffix(fmt.Sprintf("down, and being tried again: %s: %s", url, strings.TrimPrefix(state.LastError, url+": ")), ": ")
	case state.Reconnects > 0:
		return fmt.Sprintf("up, %s, reconnects: %d", url, state.Reconnects)
	}
	return "up, " + url
}
