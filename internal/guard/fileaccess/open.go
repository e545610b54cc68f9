package fileaccess

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/chela-agent/chela/internal/base/textfile"
)

const (
	maxPathBytes = 4096
	newFileMode  = 0o644
)

// A File is what a path holds: an open file, or a folder's listing.
type File struct {
	Content *os.File // nil for a folder; the caller closes it
	Size    int64
	Names   []string // those of folders end in "/"
}

// Read opens the file, or lists the folder, at a path that the model gave.
func (r *Rules) Read(given string) (file File, err error) {
	err = r.open(given, false, func(root *os.Root, name string) error {
		if info, err := root.Stat(name); err == nil && info.IsDir() {
			file.Names, err = r.list(root, name, given)
			return err
		}
		info, err := textfile.Stat(root.FS(), name)
		if err != nil {
			return err
		}
		file.Size = info.Size()
		file.Content, err = root.Open(name)
		return err
	})
	return file, err
}

func (r *Rules) list(root *os.Root, dir, given string) (names []string, err error) {
	entries, err := fs.ReadDir(root.FS(), dir)
	for _, entry := range entries {
		name := entry.Name()
		child := r.toHost(filepath.Join(given, name))
		if r.Shared && r.privacy().isPrivate(child, RealPath(child)) {
			continue
		}
		if entry.IsDir() {
			name += "/"
		}
		names = append(names, name)
	}
	return names, err
}

// open checks a path and calls use with the root that confines it. Any error names the path as the model gave it.
func (r *Rules) open(given string, write bool, use func(root *os.Root, name string) error) (err error) {
	if given == "" || len(given) > maxPathBytes {
		return fmt.Errorf("a path must have 1 to %d bytes", maxPathBytes)
	}
	defer func() {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", given, err)
		}
	}()
	at, err := r.locate(given, write)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(at.base)
	if err != nil {
		return err
	}
	defer root.Close()
	return use(root, at.name)
}
