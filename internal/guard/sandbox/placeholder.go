package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// placeholderMode tells a placeholder from an empty folder of the user's.
const placeholderMode = fs.ModeDir | fs.ModeSticky | 0o700

// A placeholder is an empty folder in the place of a missing protected path, as
// only what exists can be mounted over. Removing it would lift the protection in
// every running sandbox, so each holds a shared lock, and the last one removes it.
type placeholder struct{ lock *flock.Flock }

func newPlaceholder(path string) *placeholder {
	return &placeholder{flock.New(path, flock.SetFlag(os.O_RDONLY))}
}

func isMarked(info fs.FileInfo) bool { return info.Mode()&^fs.ModeSetgid == placeholderMode }

func isPlaceholder(path string, info fs.FileInfo) bool {
	if !isMarked(info) {
		return false
	}
	entries, err := os.ReadDir(path)
	return len(entries) == 0 && unlessMissing(err) == nil // another sandbox may just have removed it
}

// IsPlaceholder reports whether path is only a sandbox's stand-in for something that is missing.
func IsPlaceholder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && isPlaceholder(path, info)
}

// RemoveStalePlaceholders removes those in dir that a killed process left, since one
// may have the name of a file that is yet to be written. Those in use stay.
func RemoveStalePlaceholders(dir string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed cannot be tidied
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() && IsPlaceholder(path) {
			newPlaceholder(path).release(true)
		}
	}
}

// holdPlaceholder makes sure that something is at path, and stays there. It returns
// nil if that is no placeholder, as on a file system that cannot mark one.
func holdPlaceholder(path string) (*placeholder, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	p := newPlaceholder(path)
	for ctx.Err() == nil { // another sandbox may remove it at any point until it is locked
		if err := os.Mkdir(path, placeholderMode); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if info, err := os.Lstat(path); err == nil && !isMarked(info) {
			return nil, nil
		}
		locked, err := p.lock.TryRLockContext(ctx, time.Millisecond)
		if locked && p.inPlace() {
			return p, nil
		}
		err = errors.Join(unlessMissing(err), p.lock.Unlock())
		if err != nil {
			return nil, fmt.Errorf("cannot lock %s: %w", path, err)
		}
	}
	return nil, fmt.Errorf("%s keeps vanishing", path)
}

func (p *placeholder) inPlace() bool {
	locked, lockedErr := p.lock.Stat()
	current, err := os.Lstat(p.lock.Path())
	return lockedErr == nil && err == nil && os.SameFile(locked, current)
}

// release unlocks the placeholder and, with remove, deletes it unless another sandbox uses it. One that stays does no
// harm, and the next sandbox removes it.
func (p *placeholder) release(remove bool) {
	p.lock.Close()
	if !remove {
		return
	}
	defer p.lock.Close()
	if locked, _ := p.lock.TryLock(); locked && p.inPlace() {
		_ = os.Remove(p.lock.Path()) // it fails if the owner has put something there
	}
}
