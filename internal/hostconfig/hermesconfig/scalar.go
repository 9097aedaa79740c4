package hermesconfig

import (
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

const digits = "0123456789"

// standardTags are those that Hermes's reader accepts.
var standardTags = [...]string{
	"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq", "!!merge",
	"!!binary", "!!timestamp", "!!set", "!!omap", "!!pairs",
}

func scalar(node *yaml.Node) any {
	if node.Style == 0 || node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str" {
		return plain(node.Value)
	}
	return node.Value
}

// plain reads unquoted text by YAML 1.1, as Hermes does and the library does
// not: off is false. What Hermes may misread stays the text that the owner
// meant: the node id 12345e67, and digits after a leading zero.
func plain(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false
	}
	unsigned := strings.TrimLeft(text, "+-")
	if unsigned == "" || !strings.Contains(digits+".", unsigned[:1]) {
		return text
	}
	number := strings.ReplaceAll(text, "_", "")
	if unsigned == "0" || unsigned[0] != '0' || strings.HasPrefix(unsigned, "0x") || strings.HasPrefix(unsigned, "0b") {
		if whole, err := strconv.ParseInt(number, 0, 64); err == nil {
			return whole
		}
	}
	if fraction, err := strconv.ParseFloat(number, 64); err == nil && strings.Trim(unsigned, digits+"_") == "." {
		return fraction
	}
	return text
}

// isOctal reports whether Hermes would read the digits as another number than the decimal one.
func isOctal(text string) bool {
	return strings.HasPrefix(text, "0") && strings.Trim(text, "01234567") == "" && len(strings.TrimLeft(text, "0")) > 1
}

// isAmbiguous reports whether bare text is a number or a boolean only to Hermes 0.22 and later, which has another reader.
func isAmbiguous(text string) bool {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if exponent == "" {
		return len(text) == 1 && (mantissa == "y" || mantissa == "n")
	}
	return mantissa != "" && strings.Trim(mantissa+exponent, digits) == ""
}

// isUnquotedID recognises !aabbccdd, which YAML takes for a tag, with whatever follows it.
func isUnquotedID(node *yaml.Node) bool {
	const size = len("!aabbccdd")
	return node.Kind == yaml.ScalarNode && node.Style == yaml.TaggedStyle &&
		len(node.Tag) >= size && strings.TrimRight(node.Tag[:size], digits+"abcdefABCDEF") == "!"
}

func intendedText(id *yaml.Node) string { return strings.TrimSpace(id.Tag + " " + id.Value) }
