package approval

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const selfName, openClawName = "chela", "openclaw"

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
	// installed says that it lies in a folder on PATH.
	installed bool
	self      bool
	// standIn says that it is chela's stand-in for openclaw.
	standIn bool
}

// A programFinder tells which program a word stands for. Its paths are those of [Options].
type programFinder struct {
	self, openClaw string
	writable       folders
}

// find resolves a command's first word. An unknown dir is "".
func (f programFinder) find(name, dir, searchPath string) program {
	p := program{name: name}
	// A relative entry would mean another folder after every cd.
	search := slices.DeleteFunc(filepath.SplitList(searchPath), func(dir string) bool { return !filepath.IsAbs(dir) })
	var candidates []string
	switch {
	case name == openClawName && f.openClaw != "":
		return program{name: name, path: f.openClaw, standIn: true}
	case name == selfName && f.self != "":
		candidates = []string{f.self}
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
	p.rewritable = f.writable.lieOnPathTo(found) || f.writable.lieOnPathTo(target)
	p.self = f.self != "" && target == withoutLinks(f.self)
	if p.self {
		p.path = target
	}
	// A link on PATH is how programs are installed. One elsewhere may be of the
	// model's making, and point to something else by the time it runs.
	if slices.ContainsFunc(search, func(dir string) bool { return filepath.Clean(dir) == folder }) {
		p.aliases = append(p.aliases, target)
	}
	p.installed = slices.ContainsFunc(search, func(dir string) bool { return withoutLinks(dir) == filepath.Dir(p.path) })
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
