package plugindata

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/natefinch/atomic"
)

// temporaryName serves every write, since they take turns. So a crash leaves at
// most this one file, and acquire need not search for others.
const temporaryName = "replacement.tmp"

// replace leaves path either as it was or holding all of content, whenever the power fails.
func (f *Folder) replace(path string, content []byte) error {
	temporary := f.path(temporaryName)
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = atomic.ReplaceFile(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

// makeDir makes a folder inside the data folder, durably.
func (f *Folder) makeDir(dir string) error {
	if _, err := os.Stat(dir); dir == f.dir || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(dir)
	if err := f.makeDir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	return syncDir(parent)
}

// syncDir makes a new name durable. Windows cannot sync a folder; ReplaceFile writes through there.
func syncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}
