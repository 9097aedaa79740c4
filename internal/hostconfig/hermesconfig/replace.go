package hermesconfig

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Why Set refuses a sound file.
var (
	ErrChanged  = errors.New("something else changed it after it was read, so try again")
	ErrReadOnly = errors.New("it is read-only")
)

// replaceFile swaps in the new content whole, if the file still has the old.
// A symbolic link, the mode and the owner stay.
func replaceFile(path, old, content string) error {
	info, err := os.Lstat(path)
	if err == nil {
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return fmt.Errorf("it is a link that leads nowhere: %w", err)
		}
		if info, err = writable(path); err != nil {
			return err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	temporary, err := os.CreateTemp(filepath.Dir(path), ".config-*.tmp")
	if err != nil {
		return fmt.Errorf("its folder takes no new file: %w", err)
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.WriteString(content)
	if info != nil {
		err = errors.Join(err, keepOwner(temporary, info), temporary.Chmod(info.Mode()))
	}
	if err := errors.Join(err, temporary.Sync(), temporary.Close()); err != nil {
		return err
	}

	// Hermes takes no lock, so look as late as can be.
	current, err := readFile(path)
	if err != nil {
		return err
	}
	if string(current) != old {
		return ErrChanged
	}
	return atomic.ReplaceFile(temporary.Name(), path)
}

// writable asks the file itself, since a rename would replace even a read-only one.
func writable(path string) (fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrReadOnly, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.Mode()&0o222 == 0 { // root can open anything
		return nil, ErrReadOnly
	}
	return info, err
}
