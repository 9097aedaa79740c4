//go:build unix

package hermesconfig

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner lets Hermes's user still read a file that root has edited.
func keepOwner(file *os.File, old fs.FileInfo) error {
	owner := old.Sys().(*syscall.Stat_t)
	return file.Chown(int(owner.Uid), int(owner.Gid))
}
