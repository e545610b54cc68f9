package sandbox

import (
	"io/fs"
	"path/filepath"
)

type fileID struct{ device, inode uint64 }

// An aliasSearch gathers every name of the files that are hidden, or of those that are protected.
type aliasSearch struct {
	plan    *plan
	protect bool
	paths   map[string]bool
	linked  map[fileID]bool // the files among them that have hard links
}

// guard returns every name that the mounts have for the paths, which are to be hidden or, with protect, made read-only.
func (p *plan) guard(paths []string, protect bool) (map[string]bool, error) {
	g := aliasSearch{plan: p, protect: protect, paths: map[string]bool{}, linked: map[fileID]bool{}}
	for _, path := range paths {
		if err := g.add(path, true); err != nil {
			return nil, err
		}
	}
	return g.paths, g.addHardLinks()
}

// add guards what a path leads to. A link that was found in a guarded folder, and
// not named, counts only inside the caller's mounts: it may lead to / or to /bin/sh.
func (g *aliasSearch) add(path string, named bool) error {
	r, err := trace(path)
	if err != nil || !r.found && !g.protect {
		return err
	}
	_, shown := g.plan.mounts[g.plan.system:].ToGuest(r.end)
	if g.protect || shown {
		g.plan.pinResolution(r)
	}
	if r.end == "" || g.paths[r.end] {
		return nil
	}
	if r.found {
		g.paths[r.end] = shown || named
		return g.search(r.end, shown || named)
	}
	if !g.plan.canWrite(r.end) {
		return nil
	}
	g.paths[r.end] = true
	held, err := holdPlaceholder(r.end)
	if held != nil {
		g.plan.placeholders = append(g.plan.placeholders, held)
		g.plan.hidden[r.end] = true // the host may put something there meanwhile, such as a first daily note
	}
	return err
}

// search looks at root and, with descend, under it, for files that have other names.
func (g *aliasSearch) search(root string, descend bool) error {
	return walk(root, func(path string, entry fs.DirEntry) error {
		switch {
		case entry.IsDir() && (!descend || path != root && !g.protect && g.plan.isSource(path)):
			return fs.SkipDir
		case entry.IsDir() && entry.Name() == "objects" && filepath.Base(filepath.Dir(path)) == ".git":
			return fs.SkipDir // thousands of files, whose hard links are a local clone's own
		case entry.Type() == fs.ModeSymlink:
			return g.add(path, false)
		case g.protect && g.plan.hidden[root]:
			return nil // its hard links are masked already
		}
		id, linked, err := hardLink(entry)
		if linked {
			g.linked[id] = true
		}
		return err
	})
}

// addHardLinks searches the mounts, which is slow but seldom needed.
func (g *aliasSearch) addHardLinks() error {
	if len(g.linked) == 0 {
		return nil
	}
	for _, m := range g.plan.mounts[g.plan.system:] {
		if g.protect && !m.Writable {
			continue
		}
		err := walk(m.Host, func(path string, entry fs.DirEntry) error {
			id, linked, err := hardLink(entry)
			if linked && g.linked[id] {
				g.paths[path] = true
				g.plan.pin(path)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func hardLink(entry fs.DirEntry) (id fileID, linked bool, err error) {
	if !entry.Type().IsRegular() {
		return id, false, nil
	}
	info, err := entry.Info()
	if err != nil {
		return id, false, unlessMissing(err)
	}
	id, linked = identify(info)
	return id, linked, nil
}

// walk passes over files that vanish meanwhile, and fails on any that it cannot see.
func walk(root string, visit func(path string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return unlessMissing(err)
		}
		return visit(path, entry)
	})
}
