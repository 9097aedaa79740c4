package parts

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	formulas = []*regexp.Regexp{
		regexp.MustCompile(`(?s)\$\$(.+?)\$\$`),
		regexp.MustCompile(`(?s)\\\[(.+?)\\\]`),
		regexp.MustCompile(`\\\((.+?)\\\)`),
		regexp.MustCompile(`\$([^\s$](?:[^$\n]*[^\s$])?)\$`),
	}
	// Shells, patterns and prices use the same delimiters, so the inside must show that it is TeX.
	isTeX      = regexp.MustCompile(`\\[A-Za-z]{2}|\^\{|^[\w\s+*/^().-]+ = [\w\s+*/^().=-]*\d[\w\s+*/^().=-]*$`)
	texCommand = regexp.MustCompile(`\^\\circ\b|\^\{\\circ\}|\\[A-Za-z]+|\\[,;: %]|\{,\}|~`)
	texGroup   = regexp.MustCompile(`(\\(?:text|textbf|mathrm|mathbf|boxed|sqrt)|\^|_)\{([^{}]*)\}|\\[dt]?frac\{([^{}]+)\}\{([^{}]+)\}`)
	oneTerm    = regexp.MustCompile(`^(?:[\d.]+|\pL)$`)
)

var texSymbols = map[string]string{
	`\times`: "×", `\cdot`: "·", `\div`: "÷", `\pm`: "±", `\approx`: "≈", `\le`: "≤", `\leq`: "≤", `\ge`: "≥", `\geq`: "≥", `\ne`: "≠", `\neq`: "≠",
	`\to`: "→", `\rightarrow`: "→", `\pi`: "π", `\mu`: "µ", `\rho`: "ρ", `\theta`: "θ", `\lambda`: "λ", `\Delta`: "Δ", `\Omega`: "Ω",
	`\sin`: " sin", `\cos`: " cos", `\tan`: " tan", `\log`: " log", `\ln`: " ln", `^\circ`: "°", `^{\circ}`: "°", `\left`: "", `\right`: "",
	`\,`: " ", `\;`: " ", `\:`: " ", `\ `: " ", `\quad`: " ", `~`: " ", `\%`: "%", `{,}`: ",",
}

// withoutTeX writes a formula plainly if it knows all of it, and else not at all.
func withoutTeX(text string) string {
	for _, formula := range formulas {
		text = replaceMatches(formula, text, func(before string, groups []string, after string) string {
			attached := func(r rune) bool { return r < utf8.RuneSelf && isAlphanumeric(r) }
			if !isTeX.MatchString(groups[1]) || attached(lastRune(before)) || attached(firstRune(after)) {
				return groups[0]
			}
			if plain := plainFormula(groups[1]); !strings.ContainsAny(plain, `\{}&$`) {
				return plain
			}
			return groups[0]
		})
	}
	return text
}

func plainFormula(tex string) string {
	tex = texCommand.ReplaceAllStringFunc(tex, func(command string) string {
		if symbol, known := texSymbols[command]; known {
			return symbol
		}
		return command
	})
	const deepest = 4
	for range deepest {
		tex = replaceMatches(texGroup, tex, func(before string, groups []string, _ string) string {
			switch command, inside := groups[1], groups[2]; {
			case command == "" && isNumeral(lastRune(strings.TrimRight(before, " "))): // a sum to a cook, a product to others
				return groups[0]
			case command == "":
				return "(" + operand(groups[3]) + "/" + operand(groups[4]) + ")"
			case command == `\sqrt`:
				return "sqrt(" + inside + ")"
			case command == "^", command == "_":
				return command + operand(inside)
			default:
				return inside
			}
		})
	}
	return strings.Join(strings.Fields(tex), " ")
}

// operand puts all but a single term in parentheses.
func operand(text string) string {
	if text = strings.TrimSpace(text); oneTerm.MatchString(text) {
		return text
	}
	return "(" + text + ")"
}
