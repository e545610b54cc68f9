package outsider

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/subpath"
)

const (
	// SetAsideDir is the folder that gets what a [Snapshot] takes back, so that nothing is lost.
	SetAsideDir = "set-aside"
	// These bound what a snapshot copies. A file beyond them is known by its size and time, and only undo can bring it back.
	maxCopyBytes, maxSnapshotBytes = 4 << 20, 64 << 20
)

// dependencyDirs hold what a package manager or an interpreter makes again.
var dependencyDirs = []string{"node_modules", "__pycache__", ".venv", "venv", ".git"}

// A Snapshot is a copy of some files and folders, to which a command's changes can be taken back. It follows no link.
type Snapshot struct {
	// Workspace, which has no link in its path, confines the work on all that lies in it.
	Workspace string

	roots []string
	nodes map[string]node
	bytes int
}

// A node is a file, a folder or a link. The zero value is nothing.
type node struct {
	info   fs.FileInfo
	data   []byte // a file's content, or a link's target
	copied bool
	root   string // It was found under this one.
}

func (n node) sameAs(other node) bool {
	switch {
	case n.info == nil || other.info == nil:
		return n.info == nil && other.info == nil
	case n.info.Mode().Type() != other.info.Mode().Type():
		return false
	case n.info.IsDir():
		return true
	case n.copied && other.copied:
		return bytes.Equal(n.data, other.data)
	}
	return n.info.Size() == other.info.Size() && n.info.ModTime().Equal(other.info.ModTime())
}

// Add copies what is at a path, which need not exist. What an earlier call has covered stays as it was copied then.
func (s *Snapshot) Add(path string) {
	if s.covers(path) {
		return
	}
	if s.nodes == nil {
		s.nodes = map[string]node{}
	}
	for name, n := range s.read(path, &s.bytes) {
		if !s.covers(name) {
			s.nodes[name] = n
		}
	}
	s.roots = append(s.roots, path)
}

func (s *Snapshot) covers(path string) bool {
	return slices.ContainsFunc(s.roots, func(root string) bool { return subpath.WithinFold(path, root) })
}

// open returns the folder that confines the work on a root.
func (s *Snapshot) open(root string) (*os.Root, error) {
	if subpath.WithinFold(root, s.Workspace) {
		return os.OpenRoot(s.Workspace)
	}
	return os.OpenRoot(filepath.Dir(root))
}

// read returns all that is at a root, with its last part in any letter case. What cannot be read counts as missing.
func (s *Snapshot) read(root string, total *int) map[string]node {
	nodes := map[string]node{}
	base, err := s.open(root)
	if err != nil {
		return nodes
	}
	defer base.Close()
	var visit func(dir string, wanted func(name string) bool)
	visit = func(dir string, wanted func(string) bool) {
		entries, _ := fs.ReadDir(base.FS(), filepath.ToSlash(dir))
		for _, entry := range entries {
			if !wanted(entry.Name()) {
				continue
			}
			name := filepath.Join(dir, entry.Name())
			if n := readNode(base, name, total); n.info != nil {
				n.root = root
				nodes[filepath.Join(base.Name(), name)] = n
			}
			if entry.IsDir() {
				visit(name, func(name string) bool { return !slices.Contains(dependencyDirs, name) })
			}
		}
	}
	parent, _ := filepath.Rel(base.Name(), filepath.Dir(root)) // The root lies under the base.
	visit(parent, func(name string) bool { return strings.EqualFold(name, filepath.Base(root)) })
	return nodes
}

func readNode(base *os.Root, name string, total *int) node {
	info, err := base.Lstat(name)
	if err != nil {
		return node{}
	}
	n := node{info: info}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := base.Readlink(name)
		n.data, n.copied = []byte(target), err == nil
	case info.Mode().IsRegular() && info.Size() <= maxCopyBytes && *total < maxSnapshotBytes:
		n.data, err = base.ReadFile(name)
		n.copied, *total = err == nil, *total+len(n.data)
	}
	return n
}

// A Difference is a path that is not as it was copied.
type Difference struct {
	Path          string
	root          string
	before, after node
}

// IsFile reports whether the path has been nothing but a regular file.
func (d Difference) IsFile() bool {
	isFile := func(n node) bool { return n.info == nil || n.info.Mode().IsRegular() }
	return isFile(d.before) && isFile(d.after)
}

// IsExecutable reports whether the path is or was marked as a program.
func (d Difference) IsExecutable() bool {
	return slices.ContainsFunc([]node{d.before, d.after}, func(n node) bool { return n.info != nil && n.info.Mode()&0o111 != 0 })
}

// IsNewFolder reports whether a folder stands where there was nothing. What it holds are differences of their own.
func (d Difference) IsNewFolder() bool { return d.before.info == nil && d.after.info.IsDir() }

// Addition is [Addition] for a file that is still there.
func (d Difference) Addition() (added string, onlyAdds bool) {
	if !d.IsFile() || !d.after.copied || d.before.info != nil && !d.before.copied {
		return "", false
	}
	return Addition(string(d.before.data), string(d.after.data))
}

// IsAmong reports whether the path is one of some others, lies under one, or holds one.
func (d Difference) IsAmong(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return subpath.WithinFold(d.Path, path) || subpath.WithinFold(path, d.Path) })
}

// Differences compares the copies with the disk. A folder comes before what it holds.
func (s *Snapshot) Differences() (all []Difference) {
	now, size := map[string]node{}, 0
	for _, root := range s.roots {
		maps.Copy(now, s.read(root, &size))
	}
	found := map[string]Difference{}
	for _, path := range slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(s.nodes))) {
		if before := s.nodes[path]; !before.sameAs(now[path]) {
			found[path] = Difference{path, cmp.Or(before.root, now[path].root), before, now[path]}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(found)) {
		all = append(all, found[path])
	}
	return all
}

// Accept makes a path's new state the one to which later changes are taken back.
func (s *Snapshot) Accept(d Difference) {
	if d.after.info == nil {
		delete(s.nodes, d.Path)
		return
	}
	s.nodes[d.Path] = d.after
}

// TakeBack makes each path as it was copied, and moves what was there instead to a new folder under
// [SetAsideDir]. It returns that folder, or "" if nothing was moved. After an error it goes on with the other paths.
func (s *Snapshot) TakeBack(differences []Difference) (folder string, err error) {
	aside := filepath.Join(SetAsideDir, strings.ToLower(rand.Text()[:6]))
	for _, d := range differences {
		base, openErr := s.open(d.root)
		if openErr != nil {
			err = errors.Join(err, openErr)
			continue
		}
		name, _ := filepath.Rel(base.Name(), d.Path) // It was found under the base.
		moved, moveErr := moveAside(base, name, aside)
		if moved {
			folder = filepath.Join(base.Name(), aside)
		}
		err = errors.Join(err, moveErr, d.before.restore(base, name), base.Close())
	}
	return folder, err
}

// moveAside gives what it moves another ending, so that no pattern takes it for a bootstrap file. It
// removes what it cannot move, since a command could have put an obstacle in the way to keep its change.
func moveAside(base *os.Root, name, folder string) (moved bool, err error) {
	if _, err := base.Lstat(name); err != nil {
		return false, nil
	}
	to := filepath.Join(folder, name+".new")
	if info, err := base.Lstat(SetAsideDir); err != nil || info.IsDir() {
		if base.MkdirAll(filepath.Dir(to), 0o755) == nil && base.Rename(name, to) == nil {
			return true, nil
		}
	}
	return false, base.RemoveAll(name)
}

func (n node) restore(base *os.Root, name string) error {
	if n.info == nil {
		return nil
	}
	if err := base.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	switch {
	case n.info.IsDir():
		return base.Mkdir(name, n.info.Mode().Perm())
	case !n.copied:
		return errors.New(name + " was too big to copy, so only undo can bring it back")
	case n.info.Mode().IsRegular():
		return base.WriteFile(name, n.data, n.info.Mode().Perm())
	}
	return base.Symlink(string(n.data), name)
}
