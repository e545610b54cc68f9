package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/setup/clawhub"
	"github.com/chela-agent/chela/skills"
)

// A slot is the folder that a skill has or would have, and what is known of the skill in it.
type slot struct {
	name, dir    string // the name is "slug", or "@owner/slug" as the clawhub program lays it out
	exists, link bool
	tracked      bool // it has an origin or is in the lock file
	pinned       bool
	origin       origin
	files        digests // as they are now; nil for a link
}

func (t *transaction) slot(name string) (slot, error) {
	ref, err := clawhub.ParseRef(name)
	if err != nil {
		return slot{}, err
	}
	s := slot{name: ref.String(), dir: filepath.Join(t.dir(), ref.String())}
	info, err := t.root.Lstat(s.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return slot{}, err
	}
	s.exists, s.link = err == nil, err == nil && info.Mode()&fs.ModeSymlink != 0
	if s.exists && info.IsDir() {
		s.origin, err = readOrigin(s.dir)
		if err != nil {
			return slot{}, err
		}
		s.files, err = digestFolder(s.dir)
		if err != nil {
			return slot{}, err
		}
	}
	entry, locked := t.lock.entry(s.name)
	s.tracked, s.pinned = locked || s.origin.Slug != "", entry.Pinned
	if locked && s.origin.fromHub() {
		s.origin.Slug, s.origin.Release = cmp.Or(s.origin.Slug, ref.Slug), cmp.Or(s.origin.Release, entry.Release)
		s.origin.Owner = cmp.Or(s.origin.Owner, entry.Owner, ref.Owner)
	}
	return s, nil
}

// find takes a skill's name in any form that the user may have seen it: its folder's, ClawHub's or its own.
func (t *transaction) find(name string) (slot, error) {
	s, err := t.slot(strings.TrimSuffix(name, "/"))
	if err == nil && (s.exists || s.tracked) {
		return s, nil
	}
	if ref, _ := clawhub.ParseRef(name); ref.Owner != "" {
		if s, err := t.slot(ref.Slug); err == nil && s.origin.Owner == ref.Owner {
			return s, nil
		}
	}
	var folders []string
	for _, skill := range skills.Load([]skills.Root{{Dir: t.dir()}}, skills.Options{}) {
		folder, _ := filepath.Rel(t.dir(), filepath.Dir(skill.Path))
		folder = filepath.ToSlash(folder)
		if skill.Name == name || path.Base(folder) == name {
			folders = append(folders, folder)
		}
	}
	if len(folders) == 0 && err != nil {
		return slot{}, err
	}
	if len(folders) == 0 {
		return slot{}, fmt.Errorf("there is no such skill in %s", t.dir())
	}
	if s, err := t.slot(folders[0]); err == nil && s.exists && len(folders) == 1 {
		return s, nil
	}
	return slot{}, fmt.Errorf("that is no single installed skill; in %s it could be %s", t.dir(), strings.Join(folders, " or "))
}

// lockedAs returns the folder in which the clawhub program has put this skill, or "".
func (t *transaction) lockedAs(o origin) string {
	if _, locked := t.lock.Skills[o.source().Location]; locked && o.fromHub() {
		return o.source().Location
	}
	return ""
}

func (s slot) change(outcome Outcome) Change {
	return Change{Name: s.name, Outcome: outcome, Dir: s.dir, Source: s.origin.source().Location, Version: s.origin.version()}
}

func (s slot) updateSource(hub clawhub.Client) (Source, error) {
	switch o := s.origin; {
	case s.link:
		return Source{}, fmt.Errorf("%s is a link, so update what it leads to", s.dir)
	case !s.tracked:
		return Source{}, fmt.Errorf("%s has no record of an install, so there is nothing to update it from", s.dir)
	case o.Catalog != "":
		return Source{}, fmt.Errorf("it is from %s, which only the clawhub program can update", o.Catalog)
	case o.Registry != "" && !clawhub.IsPublic(o.Registry) && clawhub.IsPublic(hub.URL):
		return Source{}, fmt.Errorf("it is from the registry at %s; set CLAWHUB_URL to that to update it", o.Registry)
	}
	return s.origin.source(), nil
}

// baseline returns the files as they were installed, or nil if the record does not tell.
func (s slot) baseline() digests {
	if s.origin.Files == nil && s.origin.Fingerprint == s.files.fingerprint() {
		return s.files.visible()
	}
	return s.origin.Files
}

// edits names the files that are known to differ from the installed ones.
func (s slot) edits() []string {
	if baseline := s.baseline(); baseline != nil {
		return s.files.changed(baseline)
	}
	return nil
}

// disposable reports whether nothing of the user's would go with the folder.
func (s slot) disposable() bool { return s.link || s.baseline() != nil && len(s.edits()) == 0 }

// checkUnedited fetches the installed version again, if the record alone cannot show that the folder is unedited.
func (s *slot) checkUnedited(ctx context.Context, f Fetcher) error {
	if s.origin.Files == nil && !s.disposable() && s.origin.fromHub() && s.origin.Release != "" {
		files, _, err := f.download(ctx, clawhub.Ref{Owner: s.origin.Owner, Slug: s.origin.Slug}, s.origin.Release, "")
		if err == nil {
			s.origin.Files = digestFiles(files)
		}
	}
	const hint = "--force updates it, and keeps a copy"
	switch {
	case s.disposable():
		return nil
	case s.baseline() == nil:
		return errors.New("its record cannot show whether it has local edits; " + hint)
	}
	return fmt.Errorf("it has local edits (%.300s); %s", strings.Join(s.edits(), ", "), hint)
}

// Origin returns where the skill in a folder was installed from, and its version; both are empty if it was not.
func Origin(dir string) (source, version string) {
	o, _ := readOrigin(dir) // A broken record is reported by the command that needs it.
	return o.source().Location, o.version()
}
