package approval

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const selfName = "chela"

// A program is what a command's first word stands for.
type program struct {
	name string // the word
	// path is what runs, or "" if nothing was found. Its folder has no links.
	// Its last part is kept, since many programs go by the name they are run as.
	path string
	// aliases are the paths by which an allowlist may name it.
	aliases []string
	// rewritable says that the model could change what path does.
	rewritable bool
	self       bool
}

// find resolves a command's first word. An unknown dir is "".
func (r *Rules) find(name, dir, searchPath string) program {
	p := program{name: name}
	// A relative entry would mean another folder after every cd.
	search := slices.DeleteFunc(filepath.SplitList(searchPath), func(dir string) bool { return !filepath.IsAbs(dir) })
	var candidates []string
	switch {
	case name == selfName && r.options.Self != "":
		candidates = []string{r.options.Self}
	case isPath(name):
		candidates = []string{join(dir, name)}
	default:
		for _, dir := range search {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	found := firstExecutable(candidates)
	if found == "" {
		return p
	}
	folder, target := filepath.Dir(found), withoutLinks(found)
	p.path = filepath.Join(withoutLinks(folder), filepath.Base(found))
	p.aliases = []string{found, p.path}
	p.rewritable = r.writable.lead(found) || r.writable.lead(target)
	if p.self = r.options.Self != "" && target == withoutLinks(r.options.Self); p.self {
		p.path = target
	}
	// A link on PATH is how programs are installed. One elsewhere may be of the
	// model's making, and point to something else by the time it runs.
	if slices.ContainsFunc(search, func(dir string) bool { return filepath.Clean(dir) == folder }) {
		p.aliases = append(p.aliases, target)
	}
	return p
}

func firstExecutable(paths []string) string {
	for _, path := range paths {
		if found, err := exec.LookPath(path); err == nil && filepath.IsAbs(path) {
			return found
		}
	}
	return ""
}

func isPath(name string) bool { return strings.Contains(filepath.ToSlash(name), "/") }

// join makes path absolute, or returns "" if that takes a dir which is unknown.
func join(dir, path string) string {
	switch {
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	case filepath.IsAbs(dir):
		return filepath.Join(dir, path)
	}
	return ""
}

// withoutLinks resolves a path if it exists.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// folders are absolute paths. They are compared by identity, so that no other
// spelling gets past them.
type folders []string

// lead reports whether the way to an absolute path, through any links, passes
// one of the folders. A way with too many links counts as one that does.
func (f folders) lead(path string) bool {
	w := way{linksLeft: 64}
	for _, dir := range f {
		if info, err := os.Stat(dir); err == nil {
			w.watched = append(w.watched, info)
		}
	}
	w.follow(filepath.Clean(path))
	return w.passed || slices.ContainsFunc(f, func(dir string) bool { return isWithin(path, dir) })
}

// isWithin goes by spelling, for a folder that does not exist yet.
func isWithin(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

type way struct {
	watched   []os.FileInfo
	linksLeft int
	passed    bool
}

// follow visits each part of path, and returns where it ends.
func (w *way) follow(path string) string {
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
	if w.linksLeft--; err != nil || w.linksLeft < 0 {
		w.passed = true
		return path
	}
	return w.follow(join(filepath.Dir(path), target))
}
