package hermesconfig

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"radio-dm-gateway/radio"
)

var edits = []struct {
	name, before string
	change       Change
	after        string
}{
	{"empty file", "", Change{"k.l", 1}, "k:\n  l: 1\n"},
	{"only comments", "# note\n", Change{"k", true}, "# note\nk: true\n"},
	{"scalar", "é:   ö   # note\nl: 1\n", Change{"é", "off"}, "é:   \"off\"   # note\nl: 1\n"},
	{"quoted", "k: 'it''s # x' # note\n", Change{"k", 2.0}, "k: 2.0 # note\n"},
	{"escaped", "k: \"x\\\"\n  y\"\nl: 1", Change{"k", "tcp://x"}, "k: \"tcp://x\"\nl: 1"},
	{"folded", "k: >\n  one\n  two\n\n# note\nl: 1\n", Change{"k", 1}, "k: 1\n\n# note\nl: 1\n"},
	{"null", "k:  # note\nl: 1\n", Change{"k", "x"}, "k: x  # note\nl: 1\n"},
	{"null parent", "k:  # note\nl: 1\n", Change{"k.m.n", "x"}, "k:  # note\n  m:\n    \"n\": x\nl: 1\n"},
	{"empty parent", "k: {} # note\n", Change{"k.m", 1}, "k: # note\n  m: 1\n"},
	{"new key", "k:\n    l: 1 # note\n\n# next\nz: 1\n", Change{"k.m.n", 1}, "k:\n    l: 1 # note\n    m:\n        \"n\": 1\n\n# next\nz: 1\n"},
	{"no last newline", "k: 1", Change{"l", 2}, "k: 1\nl: 2"},
	{"end marker", "---\nk:\n- 1\n...\n", Change{"l", 2}, "---\nk:\n- 1\nl: 2\n...\n"},
	{"beside a block of text", "k:\n  l: |+\n    text\n\n", Change{"k.m", 2}, "k:\n  m: 2\n  l: |+\n    text\n\n"},
	{"flow", "k: {l: {m: 1}, n: \"}\"} # }\n", Change{"k.o.p", "a, b"}, "k: {l: {m: 1}, n: \"}\", o: {p: \"a, b\"}} # }\n"},
	{"flow value", "k: {l: {}, n: 1}\n", Change{"k.l.m", 1}, "k: {l: {m: 1}, n: 1}\n"},
	{"repeated key", "k: 1\nk: 2\n", Change{"k", 3}, "k: 1\nk: 3\n"},
	{"ids", "k: x\n", Change{"k", []radio.NodeID{"!aabbccdd", "aabbccdd", "0123"}}, "k: [\"!aabbccdd\", \"aabbccdd\", \"0123\"]\n"},
	{"list", "k:\n  - x # one\n  - y # two\n  # three\n  - z\nl: 1\n", Change{"k", []string{"x", "z", "!w"}}, "k:\n  - x # one\n  # three\n  - z\n  - \"!w\"\nl: 1\n"},
	{"list replaced", "k:\n- x\n", Change{"k", []int{1}}, "k:\n- 1\n"},
	{"list emptied", "k: # note\n- x\n- y\nl: 1\n", Change{"k", []string{}}, "k: [] # note\nl: 1\n"},
	{"flow list grows", "k: [\n  x, # one ]\n]\n", Change{"k", []any{"x", 1}}, "k: [\n  x, 1, # one ]\n]\n"},
	{"flow list shrinks", "k: [x, y] # note\n", Change{"k", []string{"y"}}, "k: [\"y\"] # note\n"},
	{"alias", "k: &k {l: 1}\nm: *k\n", Change{"m.n", 2}, "k: &k {l: 1}\nm:\n  l: 1\n  \"n\": 2\n"},
	{"merge", "k: &k {l: 1}\nm:\n  <<: *k\n", Change{"m.l", 2}, "k: &k {l: 1}\nm:\n  <<: *k\n  l: 2\n"},
	{"bare ids", "k:\n- !aabbccdd # one\nl: &l !11223344, 5\nm: *l\n", Change{"n", 1}, "k:\n- \"!aabbccdd\" # one\nl: &l \"!11223344, 5\"\nm: *l\n\"n\": 1\n"},
	{"already so", "k: 'x'\n", Change{"k", "x"}, "k: 'x'\n"},
}

func TestSetChangesOnlyWhatItMust(t *testing.T) {
	windows := func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") }
	for _, c := range edits {
		t.Run(c.name, func(t *testing.T) {
			forms := map[string]string{c.before: c.after}
			if strings.Contains(c.before, "\n") {
				forms[windows(c.before)] = windows(c.after)
			}
			for before, want := range forms {
				home := homeWith(t, before)
				must(t, load(t, home).Set(c.change))
				if got := contentOf(t, home.ConfigPath()); got != want {
					t.Errorf("\n got %q\nwant %q", got, want)
				}
			}
		})
	}
}

func TestSetCreatesTheFileAndCanBeRepeated(t *testing.T) {
	home := Home(t.TempDir())
	c := load(t, home)
	must(t, c.Set(Setting("url", "tcp://radio.example"), Change{"approvals.mode", "manual"}))
	must(t, c.Set(Setting("allowed_nodes", []string{"!aabbccdd"})))
	for _, c := range []*Config{c, load(t, home)} {
		if s, err := c.Settings(); err != nil || len(s.Allowed) != 1 || c.ApprovalMode != "manual" {
			t.Errorf("got %+v, %v", c, err)
		}
	}
}

func TestSetKeepsALinkAndTheMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links and modes are Unix's")
	}
	target, home := homeWith(t, "k: 1\n").ConfigPath(), Home(t.TempDir())
	must(t, os.Chmod(target, 0o640))
	must(t, os.Symlink(target, home.ConfigPath()))
	must(t, load(t, home).Set(Change{"k", 2}))
	info, err := os.Stat(target)
	must(t, err)
	if link, _ := os.Readlink(home.ConfigPath()); link != target || info.Mode() != 0o640 || contentOf(t, target) != "k: 2\n" {
		t.Errorf("link %q, mode %v, content %q", link, info.Mode(), contentOf(t, target))
	}
	must(t, os.Remove(target))
	if err := load(t, home).Set(Change{"k", 2}); err == nil || !strings.Contains(err.Error(), "leads nowhere") {
		t.Errorf("a dangling link: %v", err)
	}
}

func TestARefusedSetLeavesEverythingAsItWas(t *testing.T) {
	const source = "k: &k {l: 1}\nm: *k\nlist: [1]\n"
	for name, c := range map[string]struct {
		meanwhile func(path string) error
		change    Change
		is        error
		says      string
	}{
		"read-only":     {func(path string) error { return os.Chmod(path, 0o400) }, Change{"n", 1}, ErrReadOnly, "read-only"},
		"changed":       {func(path string) error { return os.WriteFile(path, []byte("k: 2\n"), 0o600) }, Change{"n", 1}, ErrChanged, "changed"},
		"shared anchor": {change: Change{"k.l", 2}, says: "anchor"},
		"not a mapping": {change: Change{"list.l", 2}, says: "list is not a mapping"},
		"no value":      {change: Change{"n", nil}, says: "cannot be written"},
	} {
		t.Run(name, func(t *testing.T) {
			home := homeWith(t, source)
			config := load(t, home)
			if c.meanwhile != nil {
				must(t, c.meanwhile(home.ConfigPath()))
			}
			before := contentOf(t, home.ConfigPath())
			err := config.Set(Change{"first", 1}, c.change)
			if err == nil || c.is != nil && !errors.Is(err, c.is) || !strings.Contains(strings.TrimPrefix(err.Error(), home.ConfigPath()), c.says) {
				t.Errorf("got %v", err)
			}
			if files, _ := filepath.Glob(filepath.Join(string(home), "*")); len(files) != 1 || contentOf(t, files[0]) != before {
				t.Errorf("the folder changed: %v", files)
			}
		})
	}
}

// An edit may be refused, but it never panics, and one that is made holds the value.
func FuzzEdit(f *testing.F) {
	for _, c := range edits {
		f.Add(c.before, c.change.Path, "!aabbccdd")
	}
	f.Fuzz(func(t *testing.T, source, path, text string) {
		doc, err := parse(source)
		if err != nil {
			return
		}
		for _, value := range []any{text, []any{"x", text}} {
			edited, err := doc.edit([]Change{{path, value}})
			if err == nil && inline(lookup(edited.data, strings.Split(path, ".")...)) != inline(value) {
				t.Errorf("got %q", edited.source)
			}
		}
	})
}
