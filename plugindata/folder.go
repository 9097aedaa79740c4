// Package plugindata keeps the gateway's data folder: owner-only, held by one
// process at a time, with every file replaced whole.
package plugindata

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const (
	// lockName is never replaced or removed, or two processes could each lock a file of that name.
	lockName = "gateway.lock"
	// holderName is a file of its own because Windows lets nobody read a locked one.
	holderName = "gateway.holder"
)

// HeldError says that another process has the folder. It may let go later.
type HeldError struct {
	Dir    string
	Holder string
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("the data folder %s is in use by %s; stop that one, or give this one a folder of its own", e.Dir, e.Holder)
}

// Folder is an open data folder. It is safe for concurrent use.
type Folder struct {
	dir    string
	holder string
	log    *slog.Logger

	mu           sync.Mutex
	lock         *flock.Flock
	closed       bool
	damageLogged bool
}

// Open makes dir if need be and holds it until Close. Whoever tries meanwhile
// gets a *HeldError that names holder. A folder on a full or read-only disk
// opens too: Load works, and writing fails until the disk is mended.
func Open(dir, holder string, log *slog.Logger) (*Folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{dir: dir, holder: holder, log: log, lock: flock.New(filepath.Join(dir, lockName), flock.SetPermissions(0o600))}
	if err := f.acquire(); err != nil {
		if !f.onlyUnwritable(err) {
			return nil, err
		}
		log.Warn("the data folder cannot be written", "error", err)
	}
	return f, nil
}

// Dir is the folder's absolute path.
func (f *Folder) Dir() string { return f.dir }

// Close lets go of the folder, after any write in progress. Later writes fail.
func (f *Folder) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.closed = true
	if f.lock.Locked() {
		_ = os.Remove(f.path(holderName))
	}
	return f.lock.Unlock()
}

func (f *Folder) path(name string) string { return filepath.Join(f.dir, name) }

// acquire takes the folder, unless that is done. Every write starts with it,
// because Open goes on without the lock where the disk has no room for it.
func (f *Folder) acquire() error {
	if f.closed {
		return fmt.Errorf("the data folder %s: %w", f.dir, fs.ErrClosed)
	}
	if f.lock.Locked() {
		return nil
	}
	if err := f.makePrivate(); err != nil {
		return fmt.Errorf("cannot use the data folder %s: %w", f.dir, err)
	}
	locked, err := f.lock.TryLock()
	if err != nil {
		return fmt.Errorf("cannot lock the data folder: %w", err)
	}
	if !locked {
		return &HeldError{Dir: f.dir, Holder: f.readHolder()}
	}
	// Neither matters enough to refuse a full disk for.
	_ = os.Remove(f.path(temporaryName))
	note := fmt.Sprintf("%s (process %d, since %s)\n", f.holder, os.Getpid(), time.Now().Format(time.DateTime))
	_ = os.WriteFile(f.path(holderName), []byte(note), 0o600)
	return nil
}

// makePrivate also closes a folder that the host made open to others.
func (f *Folder) makePrivate() error {
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return err
	}
	info, err := os.Stat(f.dir)
	switch {
	case err != nil:
		return err
	case info.Mode()&fs.ModeSticky != 0:
		return errors.New("all users share it; name a folder of the gateway's own")
	case info.Mode()&0o077 != 0:
		if err := os.Chmod(f.dir, info.Mode()&^0o077); err != nil {
			f.log.Warn("the data folder is open to other users", "error", err)
		}
	}
	return nil
}

// onlyUnwritable reports whether acquire failed for the disk's sake, with no lock file that another could hold.
func (f *Folder) onlyUnwritable(err error) bool {
	if _, statErr := os.Stat(f.lock.Path()); !errors.Is(statErr, fs.ErrNotExist) {
		return false
	}
	_, dirErr := os.Stat(f.dir)
	return errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		dirErr == nil && errors.Is(err, fs.ErrPermission)
}

func (f *Folder) readHolder() string {
	note, _ := os.ReadFile(f.path(holderName))
	if len(note) == 0 {
		return "another process"
	}
	return fmt.Sprintf("%.200s", strings.TrimSpace(string(note)))
}
