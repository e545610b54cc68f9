// Package atomicfile replaces a file in one step, so that neither a reader nor
// a crash meets half of it. A link at the name is replaced, not followed.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Write gives the file at name new content, and the mode 0600. Its folder must exist.
func Write(name string, data []byte) error { return WriteAs(name, data, Mode{Perm: 0o600}) }

// WriteAs is [Write] with any mode.
func WriteAs(name string, data []byte, mode Mode) error {
	root, err := os.OpenRoot(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer root.Close()
	if err := WriteIn(root, filepath.Base(name), data, mode); err != nil {
		return &fs.PathError{Op: "write", Path: name, Err: err}
	}
	return nil
}

// A Mode is the permissions that a file gets.
type Mode struct {
	Perm  fs.FileMode
	Exact bool // whatever the umask
}

// WriteIn is [WriteAs] for a slash-separated name below root.
func WriteIn(root *os.Root, name string, data []byte, mode Mode) error {
	temporary := path.Join(path.Dir(name), temporaryPrefix+rand.Text()[:temporaryRandom])
	err := writeUnnamed(root, temporary, data, mode)
	if err != nil { // Not every system or file system has unnamed files.
		err = writeNamed(root, temporary, data, mode)
	}
	if err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary) // The first failure is the one to report.
	}
	return err
}

func writeNamed(root *os.Root, name string, data []byte, mode Mode) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm)
	if err != nil {
		return err
	}
	return errors.Join(fill(file, data, mode), file.Close())
}

func fill(file *os.File, data []byte, mode Mode) error {
	if mode.Exact {
		_ = file.Chmod(mode.Perm) // Some file systems have no modes.
	}
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Sync()
}

// A temporary file's name is a prefix and some random characters of base 32.
const (
	temporaryPrefix = ".chela-"
	temporaryRandom = 26
)

// IsTemporary reports whether a file's base name is one that a write gives its temporary file.
func IsTemporary(name string) bool {
	random, found := strings.CutPrefix(name, temporaryPrefix)
	return found && len(random) == temporaryRandom && strings.Trim(random, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567") == ""
}
