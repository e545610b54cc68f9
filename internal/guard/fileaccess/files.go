package fileaccess

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/workspace"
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
		if child := r.hostPath(filepath.Join(given, name)); r.Shared && r.isPrivate(child, RealPath(child)) {
			continue
		}
		if entry.IsDir() {
			name += "/"
		}
		names = append(names, name)
	}
	return names, err
}

// Update is [Editor.Update] for a change that is no turn's, and so is not kept for undo.
func (r *Rules) Update(given string, change func(old []byte) ([]byte, error)) error {
	return Editor{Rules: r}.Update(given, change)
}

// Current returns what [Editor.Update] would start from, and fails where it would.
func (r *Rules) Current(given string) (data []byte, mode fs.FileMode, err error) {
	err = r.open(given, true, func(root *os.Root, name string) error {
		data, mode, err = current(root, name)
		return err
	})
	return data, mode, err
}

func current(root *os.Root, name string) ([]byte, fs.FileMode, error) {
	info, err := statWritable(root, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, newFileMode, nil
	} else if err != nil {
		return nil, 0, err
	}
	data, err := textfile.Bytes(root.FS(), name, workspace.MaxFileBytes)
	return data, info.Mode().Perm(), err
}

func statWritable(root *os.Root, name string) (fs.FileInfo, error) {
	info, err := textfile.Stat(root.FS(), name)
	if err == nil && info.Mode()&0o200 == 0 { // a rename would get round the owner's protection
		return nil, errors.New("the file is marked read-only")
	}
	return info, err
}

// CheckRemove refuses a link, since it is the link's target that [Editor.Remove] would delete.
func (r *Rules) CheckRemove(given string) error {
	if _, err := os.Readlink(r.hostPath(given)); err == nil {
		return fmt.Errorf("%s: a link, which cannot be deleted or moved this way", given)
	}
	return nil
}

// open runs use on the place that a path leads to, and names the path in any error.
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
	root, err := os.OpenRoot(at.area)
	if err != nil {
		return err
	}
	defer root.Close()
	return use(root, at.name)
}
