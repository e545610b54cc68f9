// Package blob keeps files and pictures in a folder, each once, under the hash of
// its content. It does not know who refers to them: the store does.
package blob

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// An ID names content: "sha256:" and 64 hex digits. Its form is stored.
type ID string

const (
	idPrefix    = "sha256:"
	draftPrefix = "draft-"
)

func (id ID) valid() bool {
	digits, ok := strings.CutPrefix(string(id), idPrefix)
	return ok && len(digits) == 2*sha256.Size && strings.Trim(digits, "0123456789abcdef") == ""
}

// A Dir is the path of a folder of blobs. It is made on the first write, readable by its owner alone.
type Dir string

func (d Dir) path(id ID) (string, error) {
	if !id.valid() {
		return "", fmt.Errorf("%.80q is not the id of stored content", id)
	}
	return filepath.Join(string(d), strings.TrimPrefix(string(id), idPrefix)), nil
}

// Open returns a blob's content.
func (d Dir) Open(id ID) (*os.File, error) {
	path, err := d.path(id)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// A Draft is content that is on disk, but cannot be opened by its id until [Draft.Commit].
type Draft struct {
	ID   ID
	Size int64

	dir  Dir
	path string
}

// Write copies content to a draft, in constant memory. The caller discards it, whether or not it was committed.
func (d Dir) Write(content io.Reader) (*Draft, error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(string(d), draftPrefix)
	if err != nil {
		return nil, err
	}
	draft, hash := &Draft{dir: d, path: file.Name()}, sha256.New()
	draft.Size, err = io.Copy(io.MultiWriter(file, hash), content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		draft.Discard()
		return nil, err
	}
	draft.ID = ID(idPrefix + hex.EncodeToString(hash.Sum(nil)))
	return draft, nil
}

// Commit gives the draft its id. Once it returns, the blob survives a power cut.
func (d *Draft) Commit() error {
	if d.dir.has(d.ID, d.Size) { // Windows cannot replace a file that is being read
		return nil
	}
	path, err := d.dir.path(d.ID)
	if err != nil {
		return err
	}
	if err := os.Rename(d.path, path); err != nil {
		return err
	}
	if folder, err := os.Open(string(d.dir)); err == nil {
		_ = folder.Sync() // not every system can sync a folder
		_ = folder.Close()
	}
	return nil
}

// Discard removes what is left of the draft.
func (d *Draft) Discard() { _ = os.Remove(d.path) }

func (d Dir) has(id ID, size int64) bool {
	path, err := d.path(id)
	if err != nil {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Size() == size
}
