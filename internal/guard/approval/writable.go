package approval

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/base/subpath"
)

// folders are absolute paths. They are compared by identity, so that no other
// spelling gets past them.
type folders []string

// lieOnPathTo reports whether resolving an absolute path, through any links, passes one of the folders. A path with too
// many links counts as one that does.
func (f folders) lieOnPathTo(path string) bool {
	w := pathWalk{linksLeft: 64}
	for _, dir := range f {
		if info, err := os.Stat(dir); err == nil {
			w.watched = append(w.watched, info)
		}
	}
	w.follow(filepath.Clean(path))
	return w.passed || slices.ContainsFunc(f, func(dir string) bool { return subpath.Within(path, dir) })
}

// A pathWalk resolves a path one name at a time, and notes whether it passes a watched folder.
type pathWalk struct {
	watched   []os.FileInfo
	linksLeft int
	passed    bool
}

// follow visits each part of path, and returns where it ends.
func (w *pathWalk) follow(path string) string {
	if parent := filepath.Dir(path); parent != path {
		path = filepath.Join(w.follow(parent), filepath.Base(path))
	}
	info, err := os.Lstat(path)
	if err != nil || w.passed {
		return path
	}
	if info.Mode()&os.ModeSymlink == 0 {
		w.passed = slices.ContainsFunc(w.watched, func(dir os.FileInfo) bool { return os.SameFile(dir, info) })
		return path
	}
	target, err := os.Readlink(path)
	w.linksLeft--
	if err != nil || w.linksLeft < 0 {
		w.passed = true
		return path
	}
	return w.follow(join(filepath.Dir(path), target))
}

// areNamedIn reports whether any argument may name a file in the folders.
func (f folders) areNamedIn(dir string, args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return slices.ContainsFunc(pathsIn(arg), func(name string) bool {
			path := join(dir, name)
			_, err := os.Lstat(path)
			return path == "" || err == nil && f.lieOnPathTo(path)
		})
	})
}

// areLeftByLink reports whether an argument of a call leads out of the folders by a link in them.
func (f folders) areLeftByLink(c call) bool {
	var names []string
	for _, arg := range c.args {
		if arg.literal {
			names = append(names, pathsIn(arg.text)...)
		} else if matches, ok := expand(c.dir, arg.text); ok {
			names = append(names, matches...)
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		path := join(c.dir, name)
		target, err := filepath.EvalSymlinks(path)
		return err == nil && target != path && f.lieOnPathTo(path) && !f.lieOnPathTo(target)
	})
}
