package settings

import (
	"os"
	"strings"
	"unicode"
)

// VariablePrefix starts the name of every variable of ours, whatever the radio.
const VariablePrefix = "MESHTASTIC_"

var names = [...]string{
	"url", "allowed_nodes", "approvers", "notify_nodes", "delivery", "min_gap_seconds",
	"max_per_hour", "chunk_bytes", "max_chunks", "approval_parts", "airtime_percent", "binary", "digest_channels",
	"guests", "guest_tools", "tool_platforms", "share", "share_admin",
	"names", "alert_to", "position_for_agent",
}

// Variable names the environment variable of a setting.
func Variable(name string) string { return VariablePrefix + strings.ToUpper(name) }

// Getenv is os.Getenv, except that a variable set to nothing comes back as a
// space. Read can then tell blank approvers (nobody) from none (everyone).
func Getenv(name string) string {
	value, set := os.LookupEnv(name)
	if set && value == "" {
		return " "
	}
	return value
}

// Name returns the setting that a key spells, such as allowed_nodes for
// Allowed-Nodes or MESHTASTIC_ALLOWED_NODES, or "" if it is none of ours.
func Name(key string) string {
	letters, _ := spelling(key)
	for _, name := range names {
		if own, _ := spelling(name); own == letters {
			return name
		}
	}
	return ""
}

// spelling is a key's letters and digits in lower case, without the variables' prefix.
func spelling(key string) (letters string, prefixed bool) {
	return strings.CutPrefix(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, key), "meshtastic")
}

// nearMiss returns the setting that an unknown key was probably meant to be, or "".
func nearMiss(key string) string {
	letters, _ := spelling(key)
	if letters == "approvals" || letters == "name" { // the hosts' own words
		return ""
	}
	for _, name := range names {
		own, _ := spelling(name)
		slips := 1
		if len(own) >= 8 {
			slips = 2
		}
		if withinSlips(letters, own, slips) || len(letters) >= 6 && strings.HasPrefix(own, letters) {
			return name
		}
	}
	if strings.HasPrefix(letters, "guest") {
		return "guests"
	}
	return ""
}

// withinSlips reports whether that many wrong, missing, extra or swapped letters turn a into b.
func withinSlips(a, b string, slips int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= slips
	}
	if slips == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return withinSlips(a[1:], b[1:], slips-1) || withinSlips(a[1:], b, slips-1) || withinSlips(a, b[1:], slips-1) ||
		swapped && withinSlips(a[2:], b[2:], slips-1)
}
