package hermesconfig

import (
	"strings"
	"testing"

	"radio-dm-gateway/internal/gateway/settings"
)

// Only our variables are picked out, whichever way the lines end.
func FuzzOurVariables(f *testing.F) {
	f.Add("\ufeffexport MESHTASTIC_URL = 'tcp://radio' # hall\nOTHER=\"a\nMESHTASTIC_MAX_CHUNKS=2\"\nMESHTASTIC_DELIVERY=\"con\\\"firmed\"")
	f.Fuzz(func(t *testing.T, dotenv string) {
		dotenv = strings.ReplaceAll(dotenv, "\r", "")
		windows := OurVariables(strings.ReplaceAll(dotenv, "\n", "\r\n"))
		for name, value := range OurVariables(dotenv) {
			if !strings.HasPrefix(name, settings.VariablePrefix) || !strings.Contains(dotenv, name) || windows[name] != value {
				t.Errorf("got %s=%q, and %q with CRLF", name, value, windows[name])
			}
		}
	})
}
