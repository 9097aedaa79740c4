package plugindata

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// largestFile is several times what the gateway's own limits let any file reach.
const largestFile = 8 << 20

var errTooLarge = errors.New("it is larger than 8 MiB")

func readFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > largestFile {
		return nil, fmt.Errorf("%s is damaged: %w", path, errTooLarge)
	}
	return os.ReadFile(path)
}

// stored is a document as it lies on disk.
type stored[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Load reads the document of that name, a relative path with slashes and no
// extension. It leaves into untouched if there is none, and fails if the
// document is damaged or later than version.
func (f *Folder) Load(name string, version int, into any) error {
	path, err := f.documentPath(name)
	if err != nil {
		return err
	}
	content, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// Save starts a file so, and then one pass will do: kept answers can be megabytes.
	if bytes.HasPrefix(content, fmt.Appendf(nil, `{"version":%d,"data":{`, version)) {
		if err := json.Unmarshal(content, &stored[any]{Data: into}); err != nil {
			return fmt.Errorf("%s is damaged: %w", path, err)
		}
		return nil
	}
	var document stored[json.RawMessage]
	err = json.Unmarshal(content, &document)
	switch {
	case err != nil:
	case document.Version > version:
		return fmt.Errorf("%s was written by a later release (format %d; this one reads up to %d): update radio-dm-gateway", path, document.Version, version)
	case document.Version < 1 || document.Data == nil:
		err = errors.New(`it lacks "version" or "data"`)
	default:
		err = json.Unmarshal(document.Data, into)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

// List names the documents in a folder of the folder's, without its path.
func (f *Folder) List(folder string) ([]string, error) {
	names, err := fs.Glob(os.DirFS(f.path(folder)), "*.json")
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".json")
	}
	return names, err
}

// Save replaces the document, whole and durably.
func (f *Folder) Save(name string, version int, document any) error {
	path, err := f.documentPath(name)
	if err != nil {
		return err
	}
	content, err := json.Marshal(stored[any]{version, document})
	if err == nil {
		err = f.save(path, append(content, '\n'))
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	return nil
}

func (f *Folder) save(path string, content []byte) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.acquire(); err != nil {
		return err
	}
	if err := f.makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	if err := f.replace(path, content); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path))
}

func (f *Folder) documentPath(name string) (string, error) {
	local, err := filepath.Localize(name + ".json")
	if err != nil || local == trafficName {
		return "", fmt.Errorf("%q cannot name a document", name)
	}
	return f.path(local), nil
}
