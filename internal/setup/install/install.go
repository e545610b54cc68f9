// Package install adds, updates and removes skills, and keeps the records that
// OpenClaw and the clawhub program keep. A change is made whole or not at all,
// and no file that the user may have written is deleted.
package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/setup/clawhub"
)

// A SkillsFolder holds the installed skills of a workspace, or of the state folder.
type SkillsFolder struct {
	Base string // holds the skills folder and the lock file
	Now  func() time.Time
	// Lock waits until no other process holds the name.
	Lock func(ctx context.Context, name string) (unlock func(), err error)
}

// An Outcome is what became of a skill.
type Outcome string

// The outcomes.
const (
	Installed Outcome = "installed"
	Updated   Outcome = "updated"
	Current   Outcome = "current"
	Pinned    Outcome = "pinned"
	Removed   Outcome = "removed"
	Failed    Outcome = "failed"
)

// A Change reports on one skill.
type Change struct {
	Name     string  `json:"name"` // its folder's
	Outcome  Outcome `json:"outcome"`
	Dir      string  `json:"dir,omitempty"`
	Source   string  `json:"source,omitempty"`
	Version  string  `json:"version,omitempty"`
	Previous string  `json:"previousVersion,omitempty"`
	// Kept is where the earlier files went, if any may have been the user's own.
	Kept    string `json:"kept,omitempty"`
	Warning string `json:"warning,omitempty"`
	Error   string `json:"error,omitempty"`
}

// Install puts a skill in the folder called name or, if that is empty, after the skill. Force replaces what is there.
func (s SkillsFolder) Install(ctx context.Context, b Bundle, name string, force bool) (Change, error) {
	if name != "" && b.source.Kind == Hub {
		return Change{}, errors.New("a skill from ClawHub keeps its name, since the lock file goes by it")
	}
	return s.transact(ctx, func(t *transaction) (Change, error) {
		ownName, err := t.stage(b)
		if err != nil {
			return Change{}, err
		}
		name = cmp.Or(name, b.origin.Slug, ownName)
		if !clawhub.IsSlug(name) {
			return Change{}, fmt.Errorf("%q cannot name its folder; choose a name of letters, digits and hyphens with --as", name)
		}
		old, err := t.slot(cmp.Or(t.lockedAs(b.origin), name))
		switch {
		case err != nil:
			return Change{}, err
		case old.exists && !force:
			return Change{}, fmt.Errorf("%s is already there; `chela skills update` renews it, and --force replaces it", old.dir)
		}
		return t.replace(ctx, old, b, Installed)
	})
}

// Update renews a skill from its source, to a version or else the latest. Force
// overrides local edits, a pin and ClawHub's flag for a suspicious skill.
func (s SkillsFolder) Update(ctx context.Context, f Fetcher, name, version string, force bool) (Change, error) {
	return s.transact(ctx, func(t *transaction) (Change, error) {
		old, err := t.find(name)
		if err != nil {
			return Change{}, err
		}
		if old.pinned && !force {
			return old.change(Pinned), nil
		}
		return t.update(ctx, f, old, version, force)
	})
}

func (t *transaction) update(ctx context.Context, f Fetcher, old slot, version string, force bool) (Change, error) {
	source, err := old.updateSource(f.Hub)
	if err != nil {
		return Change{}, err
	}
	source.Version = cmp.Or(version, source.Version)
	protectEdits, installed := old.exists && !force, ""
	if protectEdits {
		installed = old.origin.Release
	}
	b, err := f.fetch(ctx, source, force, installed)
	if err != nil {
		return Change{}, err
	}
	if protectEdits {
		sameRelease := source == old.origin.source() && b.origin.Release == installed
		if b.files == nil || sameRelease && maps.Equal(digestFiles(b.files), old.origin.Files) {
			change := old.change(Current)
			change.Warning = b.warning
			return change, nil
		}
		if err := old.checkUnedited(ctx, f); err != nil {
			return Change{}, err
		}
	}
	if _, err := t.stage(b); err != nil {
		return Change{}, err
	}
	b.origin.all = old.origin.all
	return t.replace(ctx, old, b, Updated)
}

// UpdateAll updates each installed skill that is not pinned, and goes on after one that fails.
func (s SkillsFolder) UpdateAll(ctx context.Context, f Fetcher, force bool) (changes []Change, err error) {
	lock, err := readLock(s.Base)
	if err != nil {
		return nil, err
	}
	folders, err := os.ReadDir(s.dir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := slices.Collect(maps.Keys(lock.Skills))
	for _, folder := range folders {
		// A copy under another name is the user's own.
		o, _ := readOrigin(filepath.Join(s.dir(), folder.Name()))
		if folder.IsDir() && o.Slug == folder.Name() && o.Catalog == "" {
			names = append(names, folder.Name())
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		entry, _ := lock.entry(name)
		change, err := s.Update(ctx, f, name, "", force && !entry.Pinned)
		if ctx.Err() != nil && err != nil {
			return changes, err
		}
		if err != nil {
			change = Change{Name: name, Outcome: Failed, Error: err.Error()}
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// Remove takes away a skill that was installed and not edited. Force also takes
// any other folder, and a link, but not what it leads to.
func (s SkillsFolder) Remove(ctx context.Context, name string, force bool) (Change, error) {
	const hint = "--force removes it, and keeps a copy"
	return s.transact(ctx, func(t *transaction) (Change, error) {
		old, err := t.find(name)
		switch {
		case err != nil:
			return Change{}, err
		case force || !old.exists:
		case old.link:
			return Change{}, fmt.Errorf("%s is a link; --force removes the link, and leaves what it leads to", old.dir)
		case !old.tracked:
			return Change{}, fmt.Errorf("%s has no record of an install, so it may be your own work; %s", old.dir, hint)
		case len(old.edits()) > 0:
			return Change{}, fmt.Errorf("it has local edits (%.300s); %s", strings.Join(old.edits(), ", "), hint)
		}
		change := old.change(Removed)
		change.Kept, err = t.swap(ctx, old, false, func() error { return t.lock.forget(old.name, old.origin.Catalog) })
		return change, err
	})
}

func (s SkillsFolder) dir() string { return filepath.Join(s.Base, "skills") }
