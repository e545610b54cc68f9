// Package attachments keeps the files that people send, in a folder for each conversation.
//
// A file lies at attachments/FOLDER/ENTRY/NAME in the state folder. The entry's first letter says who the file is from, and the
// rest is a hash of its id, so a path is never used for another file. The folders are the only record: there is no index to repair.
package attachments

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/textfile"
)

// DirName is the folder of the state folder that holds all attachments.
const DirName = "attachments"

// draftsName is the folder of files that are still arriving. No run can reach it.
const draftsName = "drafts"

// An origin is the first letter of an entry's name.
type origin string

const (
	ownMedia  origin = "o" // an owner's own voice or picture
	fromOwner origin = "d" // any other file that an owner sent
	fromGuest origin = "g"
)

// A Folder holds one conversation's files. It is made when the first is saved.
type Folder struct {
	root, name string
	quotas     quotas
}

// Of returns the folder of a conversation. A chat that turns shared gets another, as it gets another history.
func Of(stateDir, key string, shared bool) Folder {
	name := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, shared, " ", key)))
	return Folder{root: filepath.Join(stateDir, DirName), name: name, quotas: defaultQuotas}
}

// Path returns the folder's absolute path.
func (f Folder) Path() string { return filepath.Join(f.root, f.name) }

// Remove deletes the folder with its files.
func (f Folder) Remove() error { return os.RemoveAll(f.Path()) }

// An Incoming is a file to save.
type Incoming struct {
	// ID is the same whenever this file comes, so that it is fetched once. It is empty if the file has none.
	ID string
	// Name may be any text. The saved file's name is made from it.
	Name string
	// Size is what the sender claims, or zero. It only spares the fetch of a file that would be refused.
	Size int64
	// Limit is the most bytes that the file may have.
	Limit int64
	// Guest says that the sender is no owner.
	Guest bool
	// IsOwn reports whether an owner's file that starts with these bytes is their own voice or picture. Nil means that it is not.
	IsOwn func(head []byte) bool
	// Fetch writes the content, and stops at the writer's first error.
	Fetch func(io.Writer) error
}

// A File is a saved attachment.
type File struct {
	Path string // absolute
	Size int64
}

// Head returns the first bytes of the file, from which its type can be told.
func (f File) Head() []byte {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 512)) // What cannot be read has no known type.
	return head
}

// A Refusal says why a file was not kept. Trying again will not help.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Save streams a file into the folder, unless that has it already. It makes room by deleting old files.
// A file that is too large, or over a quota, gets a [Refusal]. A failure leaves nothing behind.
func (f Folder) Save(in Incoming, now time.Time) (File, error) {
	if in.ID == "" {
		in.ID = rand.Text()
	}
	name := SafeName(in.Name)
	hash := fmt.Sprintf("%.4x", sha256.Sum256([]byte(in.ID)))
	pathFor := func(o origin) string { return filepath.Join(f.Path(), string(o)+hash, name) }
	for _, o := range []origin{fromGuest, fromOwner, ownMedia} {
		if info, err := os.Stat(pathFor(o)); err == nil {
			return File{pathFor(o), info.Size()}, os.Chtimes(pathFor(o), now, now)
		}
	}

	pools := f.poolsFor(in.Guest)
	limit := sizeLimit{in.Limit, Refusal("it is larger than the limit of " + textfile.Size(in.Limit))}
	kept := list(f.root)
	for _, p := range pools {
		if room := p.room(kept, now); room < limit.bytes {
			limit = sizeLimit{room, p.full}
		}
	}
	if max(in.Size, 1) > limit.bytes {
		return File{}, limit.refusal
	}
	draft, err := f.writeDraft(in.Fetch, limit)
	defer os.Remove(draft.Path)
	if err != nil {
		return File{}, err
	}
	file := File{pathFor(in.originOf(draft)), draft.Size}
	if err := commit(draft.Path, file.Path, now); err != nil {
		return File{}, err
	}
	evict(kept, pools, file.Size, now)
	return file, nil
}

func (in Incoming) originOf(draft File) origin {
	switch {
	case in.Guest:
		return fromGuest
	case in.IsOwn != nil && in.IsOwn(draft.Head()):
		return ownMedia
	}
	return fromOwner
}

type sizeLimit struct {
	bytes   int64
	refusal Refusal
}

// writeDraft returns the draft's path even if it fails, for the caller to remove.
func (f Folder) writeDraft(fetch func(io.Writer) error, limit sizeLimit) (File, error) {
	drafts := filepath.Join(f.root, draftsName)
	if err := os.MkdirAll(drafts, 0o700); err != nil {
		return File{}, err
	}
	file, err := os.CreateTemp(drafts, "")
	if err != nil {
		return File{}, err
	}
	w := &limitedWriter{to: file, limit: limit}
	err = fetch(w)
	if w.err != nil { // The fetcher may have reworded it.
		err = w.err
	}
	if err == nil {
		err = file.Sync()
	}
	return File{file.Name(), w.written}, errors.Join(err, file.Close())
}

func commit(draft, path string, now time.Time) error {
	if err := os.Chtimes(draft, now, now); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// A limitedWriter refuses what would take it past its limit, and remembers its failure.
type limitedWriter struct {
	to      io.Writer
	limit   sizeLimit
	written int64
	err     error
}

func (w *limitedWriter) Write(p []byte) (n int, err error) {
	if w.written+int64(len(p)) > w.limit.bytes {
		w.err = w.limit.refusal
		return 0, w.err
	}
	n, w.err = w.to.Write(p)
	w.written += int64(n)
	return n, w.err
}

// NamesDocument reports whether a path or a command names anything in the folder other than an owner's own voice or picture.
// If the run's tools see the folder elsewhere than at its own path, mount is that place.
func (f Folder) NamesDocument(text, mount string) bool {
	text = strings.ReplaceAll(text, `\`, "/")
	all := filepath.Base(filepath.Dir(f.root)) + "/" + DirName
	text = strings.ReplaceAll(text, all+"/"+f.name, f.name)
	for _, place := range []string{f.name, all, mount} {
		if place != "" && strings.Count(text, place) > strings.Count(text, place+"/"+string(ownMedia)) {
			return true
		}
	}
	return false
}
