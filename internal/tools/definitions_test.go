package tools_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"testing"

	"radio-dm-gateway/internal/tools"
)

var update = flag.Bool("update", false, "rewrite the hosts' file")

// Hosts register tools before any binary runs, so they read this file.
const hostsFile = "../../hosts/tools.json"

func TestTheHostsFileEqualsTheSource(t *testing.T) {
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
	if want = append(want, '\n'); err == nil && *update {
		err = os.WriteFile(hostsFile, want, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(hostsFile); !bytes.Equal(bytes.ReplaceAll(got, []byte("\r"), nil), want) {
		t.Fatalf("hosts/tools.json is stale (%v). Run: go generate ./internal/tools", err)
	}
}
