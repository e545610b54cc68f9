package bundled

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/workspace"
)

// Starter returns the workspace that a new user begins with.
func Starter() fs.FS { return folder("starter") }

// WriteStarter adds to a workspace those starter files that it lacks in every
// letter case, and returns their names. It overwrites nothing, and gives the
// first-run ritual only to a workspace that had no bootstrap file at all.
func WriteStarter(dir string) (written []string, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) })
	}
	for _, name := range workspace.All() {
		if has(name) || name == workspace.Memory || name == workspace.Bootstrap && slices.ContainsFunc(workspace.All(), has) {
			continue
		}
		switch err := create(dir, name); {
		case err == nil:
			written = append(written, name)
		case !errors.Is(err, fs.ErrExist): // if it does, another process was first
			return written, err
		}
	}
	return written, nil
}

func create(dir, name string) error {
	data, err := fs.ReadFile(Starter(), name)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}
