package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
)

const (
	fileName = "SKILL.md"
	// maxDepth is how far below its root a skill's folder may lie. The search
	// goes on past it, only so that a deeper skill is told why it is not offered.
	maxDepth = 6
	// maxGroups bounds the folders without a skill file in one root, so that a
	// link to some vast tree cannot stall every turn.
	maxGroups = 10_000
)

// found is a skill's file or, with err, a place where skills may have been lost.
type found struct {
	folder, path string
	err          error
}

// A place is a file or folder that the search has reached.
type place struct {
	path     string // as found
	resolved string // with no links, which makes it the place's identity
	depth    int
}

func (p place) child(name string) place {
	return place{filepath.Join(p.path, name), filepath.Join(p.resolved, name), p.depth + 1}
}

// A finder searches one root, breadth first.
type finder struct {
	seen    map[string]bool // what this root or an earlier one has listed
	visited map[string]bool // this root's folders
	queue   []place
	groups  int
	found   []found
}

// find returns what lies under root, other than what seen holds, and adds it to seen.
func find(root Root, seen map[string]bool) []found {
	dir, err := filepath.Abs(root.Dir)
	if err != nil {
		return []found{{root.Dir, root.Dir, err}}
	}
	// Standard roots are mostly absent, but an extra one was asked for by name.
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) && root.Source != Extra {
		return nil
	}
	f := finder{seen: seen, visited: map[string]bool{}}
	top := place{path: dir, resolved: dir}.followed()
	f.enqueue(top)
	for i := 0; i < len(f.queue); i++ {
		if f.groups > maxGroups {
			f.fail(top, fmt.Errorf("it holds over %d folders that are not skills, so the search stopped", maxGroups))
			break
		}
		f.search(f.queue[i])
	}
	return f.found
}

func (f *finder) enqueue(folder place) {
	if !f.visited[folder.resolved] {
		f.visited[folder.resolved] = true
		f.queue = append(f.queue, folder)
	}
}

// search lists the skill in folder or, failing that, queues the folders in it.
// A root is searched on in any case: a stray file there must not hide the rest.
func (f *finder) search(folder place) {
	isRoot := folder.depth == 0
	// The usual spelling is tried first, which saves listing the folder.
	if info, err := os.Lstat(filepath.Join(folder.path, fileName)); err == nil && !isRoot {
		f.addSkill(folder, fileName, info.Mode())
		return
	}
	entries, err := os.ReadDir(folder.path)
	if err != nil {
		f.fail(folder, whyUnreachable(folder.path, err))
		return
	}
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), fileName) {
			f.addSkill(folder, entry.Name(), entry.Type())
			if !isRoot {
				return
			}
			break
		}
	}
	f.groups++
	for _, entry := range entries {
		f.enter(folder, entry)
	}
}

// enter queues entry if it is a folder that may hold skills, or leads to one.
func (f *finder) enter(parent place, entry fs.DirEntry) {
	name := entry.Name()
	if entry.Type().IsRegular() || name[0] == '.' || name == "node_modules" || strings.EqualFold(name, fileName) {
		return
	}
	child := parent.child(name)
	if !entry.IsDir() {
		info, err := os.Stat(child.path)
		if err != nil {
			f.fail(child, whyUnreachable(child.path, err))
		}
		if err != nil || !info.IsDir() {
			return
		}
		child = child.followed()
	}
	f.enqueue(child)
}

// followed returns p with the identity of its target, if it has one.
func (p place) followed() place {
	if resolved, err := filepath.EvalSymlinks(p.path); err == nil {
		p.resolved = resolved
	}
	return p
}

func (f *finder) addSkill(folder place, name string, mode fs.FileMode) {
	file := folder.child(name)
	if mode&fs.ModeSymlink != 0 {
		file = file.followed()
	}
	switch {
	case f.seen[file.resolved]:
	case folder.depth > maxDepth: // It is not marked as seen, since a later root may be nearer.
		f.found = append(f.found, found{folder.path, file.path, fmt.Errorf("it lies more than %d folders below its root", maxDepth)})
	default:
		f.seen[file.resolved] = true
		f.found = append(f.found, found{folder: folder.path, path: file.path})
	}
}

func (f *finder) fail(p place, err error) {
	if !f.seen[p.resolved] {
		f.seen[p.resolved] = true
		f.found = append(f.found, found{p.path, p.path, err})
	}
}

// whyUnreachable words the error of looking into path, without repeating path.
func whyUnreachable(path string, err error) error {
	if target, linkErr := os.Readlink(path); linkErr == nil && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w to %s", textfile.ErrDanglingLink, target)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot list the folder: %w", err)
}
