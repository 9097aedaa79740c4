package hermesconfig

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do: a new file inherits its folder's permissions.
func keepOwner(*os.File, fs.FileInfo) error { return nil }
