//go:build unix

package plugindata

import (
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestEverythingIsOwnerOnly(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o755))
	must(t, os.WriteFile(filepath.Join(dir, trafficName), []byte("[]"), 0o644))
	folder, _ := open(t, dir)
	must(t, folder.Save("a/b/c", 1, 0))
	must(t, folder.Record("!aabbccdd", "in", 1, time.Now()))
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode()&0o077 != 0 {
			t.Errorf("%s is %v", path, info.Mode())
		}
		return err
	}))
}

func TestAFolderThatAllUsersShareIsRefusedAndLeftAsItIs(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o777|fs.ModeSticky))
	_, err := Open(dir, "", slog.Default())
	if info, _ := os.Stat(dir); err == nil || info.Mode().Perm() != 0o777 {
		t.Fatal(err, info.Mode())
	}
}

func TestAnUnwritableFolderIsReadAndLaterWritten(t *testing.T) {
	if os.Geteuid() == 0 { // Permissions do not bind root.
		must(t, syscall.Seteuid(65534))
		t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
	}
	for _, hasLockFile := range []bool{true, false} {
		dir := t.TempDir()
		folder, _ := open(t, dir)
		must(t, folder.Save("pins", 1, "pinned"))
		must(t, folder.Close())
		if !hasLockFile {
			must(t, os.Remove(folder.path(lockName)))
		}
		must(t, os.Chmod(dir, 0o500))

		folder, _ = open(t, dir)
		var got string
		if err := folder.Load("pins", 1, &got); err != nil || got != "pinned" {
			t.Error(got, err)
		}
		if err := folder.Save("pins", 1, "other"); err == nil || !strings.Contains(err.Error(), "permission denied") {
			t.Error(err)
		}
		must(t, os.Chmod(dir, 0o700))
		must(t, folder.Save("pins", 1, "other"))
		if _, err := Open(dir, "", slog.Default()); err == nil {
			t.Error("the folder is written but not held")
		}
	}
}
