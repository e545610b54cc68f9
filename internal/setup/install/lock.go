package install

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/chela-agent/chela/internal/base/atomicfile"
)

const (
	lockName       = ".clawhub/lock.json"
	legacyLockName = ".clawdhub/lock.json"
)

// A lockFile lists the skills from ClawHub by folder. No other skill is in it,
// or the clawhub program would "update" that one to a stranger's of the same name.
type lockFile struct {
	Format int               `json:"version"`
	Skills map[string]object `json:"skills"`

	dir string
	all object
}

// A lockEntry is the part of an entry that chela understands.
type lockEntry struct {
	Release     string `json:"version"`
	InstalledAt int64  `json:"installedAt"`
	Owner       string `json:"ownerHandle,omitempty"`
	Pinned      bool   `json:"pinned,omitempty"`
}

func readLock(dir string) (*lockFile, error) {
	l := &lockFile{Format: 1, dir: dir}
	if err := readFirst(dir, []string{lockName, legacyLockName}, l, &l.all); err != nil {
		return nil, err
	}
	if l.Format != 1 {
		return nil, fmt.Errorf("the lock file in %s has version %d, and only version 1 is known", dir, l.Format)
	}
	if l.Skills == nil {
		l.Skills = map[string]object{}
	}
	return l, nil
}

func (l *lockFile) entry(name string) (e lockEntry, listed bool) {
	members, listed := l.Skills[name]
	_ = json.Unmarshal(encode(members), &e) // A member of another type counts as absent.
	return e, listed
}

// set records where a folder's skill came from.
func (l *lockFile) set(name string, o origin) error {
	if !o.fromHub() {
		return l.forget(name)
	}
	l.Skills[name] = l.Skills[name].updated(lockEntry{Release: o.Release, InstalledAt: o.InstalledAt, Owner: o.Owner})
	return l.save()
}

func (l *lockFile) forget(names ...string) error {
	before := len(l.Skills)
	for _, name := range names {
		delete(l.Skills, name)
	}
	if len(l.Skills) == before {
		return nil
	}
	return l.save()
}

// save replaces the file whole, and follows no link out of its folder.
func (l *lockFile) save() error {
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = root.MkdirAll(path.Dir(lockName), 0o755)
	if err == nil {
		err = atomicfile.WriteIn(root, lockName, encode(l.all.updated(l)), atomicfile.Mode{Perm: 0o644})
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", filepath.Join(l.dir, lockName), err)
	}
	return nil
}
