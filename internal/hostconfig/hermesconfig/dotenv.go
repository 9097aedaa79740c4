package hermesconfig

import (
	"regexp"
	"strings"

	"radio-dm-gateway/internal/gateway/settings"
)

// OurVariables picks our variables from a dotenv file. The others are the
// owner's secrets: they are passed over whole, and can cause no error that quotes them.
func OurVariables(dotenv string) map[string]string {
	assignment := regexp.MustCompile(`(?m)^[ \t\x{feff}]*(?:export[ \t]+)?(\w+)[ \t]*=(?:[ \t]*'([^']*)'|[ \t]*"((?:\\.|[^"\\])*)"|(.*))`)
	comment := regexp.MustCompile(`\s#.*`)
	unescape := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n")
	variables := map[string]string{}
	for _, match := range assignment.FindAllStringSubmatch(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(dotenv), -1) {
		if name := match[1]; strings.HasPrefix(name, settings.VariablePrefix) {
			variables[name] = match[2] + unescape.Replace(match[3]) + strings.TrimSpace(comment.ReplaceAllString(match[4], ""))
		}
	}
	return variables
}
