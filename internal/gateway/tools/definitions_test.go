package tools_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"radio-dm-gateway/internal/gateway/tools"
)

var update = flag.Bool("update", false, "rewrite the hosts' files")

// Hosts register tools before any binary runs. Each is installed by itself, so each has its copy.
func TestTheHostsFilesEqualTheSource(t *testing.T) {
	type definition struct {
		Name        string         `json:"name"`
		Title       string         `json:"title"`
		Description string         `json:"description"`
		Parameters  map[string]any `json:"parameters"`
	}
	var all []definition
	for _, tool := range tools.All() {
		all = append(all, definition{tool.Name, tool.Title, tool.Description, tool.InputSchema()})
	}
	want, err := json.MarshalIndent(all, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	want = append(want, '\n')
	for _, path := range []string{"../../../hosts/hermes/tools.json", "../../../hosts/openclaw/tools.json"} {
		if *update {
			if err := os.WriteFile(path, want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := os.ReadFile(path); !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
			t.Errorf("%s is stale (%v). Run: go generate ./internal/gateway/tools", path, err)
		}
	}
}
