// Package blob keeps files and pictures in a folder, each once, under the hash of
// its content. It does not know who refers to them: the store does.
package blob

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// An ID names content: "sha256:" and 64 hex digits. Its form is stored.
type ID string

// IDPrefix starts every [ID].
const IDPrefix = "sha256:"

const (
	idLength   = len(IDPrefix) + 2*sha256.Size
	draftsName = "drafts"
)

// Sum returns the id of content.
func Sum(content []byte) ID {
	sum := sha256.Sum256(content)
	return ID(IDPrefix + hex.EncodeToString(sum[:]))
}

// Find returns the ids that occur in a text.
func Find(text []byte) []ID {
	var ids []ID
	for {
		at := bytes.Index(text, []byte(IDPrefix))
		if at < 0 || len(text)-at < idLength {
			return ids
		}
		if id := ID(text[at : at+idLength]); id.valid() {
			ids = append(ids, id)
		}
		text = text[at+len(IDPrefix):]
	}
}

func (id ID) valid() bool {
	digits, ok := strings.CutPrefix(string(id), IDPrefix)
	return ok && len(id) == idLength && strings.Trim(digits, "0123456789abcdef") == ""
}

// A Dir is the path of a folder of blobs. It is made on the first write, readable by its owner alone.
type Dir string

func (d Dir) path(id ID) (string, error) {
	if !id.valid() {
		return "", fmt.Errorf("%.80q is not the id of stored content", id)
	}
	return filepath.Join(string(d), strings.TrimPrefix(string(id), IDPrefix)), nil
}

// Open returns a blob's content.
func (d Dir) Open(id ID) (*os.File, error) {
	path, err := d.path(id)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Read returns all of a blob that is small enough to hold.
func (d Dir) Read(id ID) ([]byte, error) {
	path, err := d.path(id)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// Put stores content, whose [Sum] is id, unless it is there already.
func (d Dir) Put(id ID, content []byte) error {
	if d.has(id, int64(len(content))) {
		return nil
	}
	draft, err := d.Write(bytes.NewReader(content))
	if err != nil {
		return err
	}
	defer draft.Discard()
	return draft.Commit()
}

// Remove deletes a blob, if it is there.
func (d Dir) Remove(id ID) error {
	path, err := d.path(id)
	if err != nil {
		return err
	}
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// RemoveDrafts deletes the drafts that were last written before a time, which a crash has left.
func (d Dir) RemoveDrafts(before time.Time) error {
	drafts, err := os.ReadDir(d.drafts())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, draft := range drafts {
		if info, err := draft.Info(); err == nil && info.ModTime().Before(before) {
			_ = os.Remove(filepath.Join(d.drafts(), draft.Name())) // Another process may have removed it.
		}
	}
	return err
}

func (d Dir) drafts() string { return filepath.Join(string(d), draftsName) }

// A Draft is content that is on disk, but cannot be opened by its id until [Draft.Commit].
type Draft struct {
	ID   ID
	Size int64

	dir  Dir
	path string
}

// Write copies content to a draft, in constant memory. The caller discards it, whether or not it was committed.
func (d Dir) Write(content io.Reader) (*Draft, error) {
	if err := os.MkdirAll(d.drafts(), 0o700); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(d.drafts(), "")
	if err != nil {
		return nil, err
	}
	draft, hash := &Draft{dir: d, path: file.Name()}, sha256.New()
	draft.Size, err = io.Copy(io.MultiWriter(file, hash), content)
	err = errors.Join(err, file.Sync(), file.Close())
	if err != nil {
		draft.Discard()
		return nil, err
	}
	draft.ID = ID(IDPrefix + hex.EncodeToString(hash.Sum(nil)))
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
		_ = folder.Sync() // Not every system can sync a folder.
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
