package plugindata

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func open(t testing.TB, dir string) (*Folder, *bytes.Buffer) {
	t.Helper()
	var log bytes.Buffer
	folder, err := Open(dir, "the test", slog.New(slog.NewTextHandler(&log, nil)))
	must(t, err)
	t.Cleanup(func() { folder.Close() })
	return folder, &log
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func TestADocumentOpensInTheSameAndLaterReleases(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "plugin-data", "gateway")
	folder, _ := open(t, dir)
	got := "untouched"
	if err := folder.Load("seen/!aabbccdd", 1, &got); err != nil || got != "untouched" {
		t.Fatal(got, err)
	}
	must(t, folder.Save("seen/!aabbccdd", 2, "first"))
	must(t, folder.Save("seen/!aabbccdd", 2, "second"))
	must(t, folder.Close())

	folder, _ = open(t, dir)
	if err := folder.Load("seen/!aabbccdd", 3, &got); err != nil || got != "second" {
		t.Fatal(got, err)
	}
	if err := folder.Load("seen/!aabbccdd", 1, &got); err == nil || !strings.Contains(err.Error(), "later release") {
		t.Fatal(err)
	}
}

func TestADamagedDocumentIsAnErrorThatNamesIt(t *testing.T) {
	folder, _ := open(t, t.TempDir())
	path := folder.path("pins.json")
	for _, content := range []string{"", "null", "[]", "{}", `{"version":1}`, `{"data":{}}`, `{"version":1,"data":[]}`, `{"version":1,"da`, "\x00\x00"} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		var pins map[string]string
		if err := folder.Load("pins", 1, &pins); err == nil || !strings.Contains(err.Error(), path+" is damaged") {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestADocumentStaysInsideTheFolder(t *testing.T) {
	folder, _ := open(t, filepath.Join(t.TempDir(), "data"))
	for _, name := range []string{"../out", filepath.ToSlash(filepath.Join(t.TempDir(), "out")), "a/../../out", "nodes"} {
		if folder.Save(name, 1, 0) == nil {
			t.Errorf("%q was saved", name)
		}
	}
}

func TestAFailedSaveKeepsTheOldDocument(t *testing.T) {
	folder, _ := open(t, t.TempDir())
	must(t, folder.Save("pins", 1, "old"))
	must(t, os.Mkdir(folder.path(temporaryName), 0o700))
	if err := folder.Save("pins", 1, "new"); err == nil || !strings.Contains(err.Error(), "pins.json") {
		t.Fatal(err)
	}
	var got string
	if err := folder.Load("pins", 1, &got); err != nil || got != "old" {
		t.Fatal(got, err)
	}
}

func TestTheSecondToOpenIsToldWhoHoldsTheFolder(t *testing.T) {
	dir := t.TempDir()
	first, _ := open(t, dir)
	must(t, os.WriteFile(first.path(temporaryName), []byte("half"), 0o600))
	_, err := Open(dir, "second", slog.Default())
	if held, ok := errors.AsType[*HeldError](err); !ok || !strings.HasPrefix(held.Holder, fmt.Sprintf("the test (process %d,", os.Getpid())) {
		t.Fatal(err)
	}
	read(t, first.path(temporaryName))

	must(t, first.Close())
	if first.Save("late", 1, 0) == nil {
		t.Error("a closed folder was written")
	}
	open(t, dir)
	if _, err := os.Stat(first.path(temporaryName)); err == nil {
		t.Error("the stale temporary file is still there")
	}
}

func TestOpenRefusesAFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, nil, 0o600))
	if _, err := Open(path, "", slog.Default()); err == nil || !strings.Contains(err.Error(), path) {
		t.Fatal(err)
	}
}

func TestTheRecordKeepsAnyListsItemsAndTheLast200(t *testing.T) {
	folder, _ := open(t, t.TempDir())
	path := folder.path(trafficName)
	must(t, os.WriteFile(path, []byte("["+strings.Repeat("0,", 300)+`"<é>", 12345678901234567890.0, null]`), 0o600))
	must(t, folder.Record("!aabbccdd", "in", 12, time.UnixMilli(1767225600500)))
	var rows []json.RawMessage
	must(t, json.Unmarshal([]byte(read(t, path)), &rows))
	want := `["<é>" 12345678901234567890.0 null {"node":"!aabbccdd","direction":"in","bytes":12,"at":1767225600.5}]`
	if len(rows) != 200 || fmt.Sprintf("%s", rows[196:]) != want {
		t.Fatalf("%d rows: %s", len(rows), rows)
	}
}

func TestADamagedRecordIsLeftAloneAndLoggedOnce(t *testing.T) {
	deep := strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000)
	for _, content := range []string{"", "[1,", "{}", "null", "7", "[\"\xff\"]", deep} {
		folder, log := open(t, t.TempDir())
		path := folder.path(trafficName)
		must(t, os.WriteFile(path, []byte(content), 0o600))
		for range 2 {
			must(t, folder.Record("!aabbccdd", "in", 1, time.Now()))
		}
		if read(t, path) != content || strings.Count(log.String(), "\n") != 1 {
			t.Errorf("%.20q became %.80q; log: %s", content, read(t, path), log)
		}
		must(t, os.Remove(path))
		must(t, folder.Record("!aabbccdd", "out", 1, time.Now()))
		if !strings.Contains(read(t, path), `"out"`) {
			t.Error("recording did not resume")
		}
	}
}

func TestTheRecordIsNotWrittenUnderAnothersLock(t *testing.T) {
	folder, _ := open(t, t.TempDir())
	lock := flock.New(folder.path("nodes.json.lock"))
	must(t, lock.Lock())
	if folder.Record("!aabbccdd", "in", 1, time.Now()) == nil {
		t.Error("written under the lock")
	}
	must(t, lock.Unlock())
	must(t, folder.Record("!aabbccdd", "in", 1, time.Now()))
}

func BenchmarkSave(b *testing.B) {
	folder, _ := open(b, b.TempDir())
	seen := make([]uint64, 4096)
	for i := range seen {
		seen[i] = 1<<31 + uint64(i)
	}
	for b.Loop() {
		must(b, folder.Save("seen/!aabbccdd", 1, seen))
	}
}

func BenchmarkRecord(b *testing.B) {
	folder, _ := open(b, b.TempDir())
	for b.Loop() {
		must(b, folder.Record("!aabbccdd", "in", 12, time.Now()))
	}
}
