package fileaccess

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/workspace"
)

// RealPath resolves the links in as much of an absolute path as exists.
func RealPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	dir := filepath.Dir(name)
	if dir == name {
		return name
	}
	return filepath.Join(RealPath(dir), filepath.Base(name))
}

// RealParent is [RealPath] for all but the last part of a path, so that a link there stays the link.
func RealParent(name string) string {
	return filepath.Join(RealPath(filepath.Dir(name)), filepath.Base(name))
}

// hasHiddenPart reports whether any name that follows a separator starts with a dot.
func hasHiddenPart(name string) bool { return strings.Contains(name, string(filepath.Separator)+".") }

func inGitFolder(name string) bool {
	return strings.Contains(strings.ToLower(filepath.ToSlash(name))+"/", "/.git/")
}

// HostPath makes a path that the model gave absolute, as it reads outside a sandbox.
func (r *Rules) HostPath(given string) string {
	if given == "~" || strings.HasPrefix(given, "~/") {
		given = r.Home + given[1:]
	}
	if filepath.IsAbs(given) {
		return filepath.Clean(given)
	}
	return filepath.Join(r.Workspace, given)
}

// GuestPath makes a path that the model gave absolute, as it reads inside a sandbox.
func (r *Rules) GuestPath(given string) string {
	if path.IsAbs(given) {
		return path.Clean(given)
	}
	return path.Join(r.Workdir, given)
}

// Show returns a path of the host as the model should be told it: relative
// inside the working directory, and from "~" inside the home folder.
func (r *Rules) Show(host string) string {
	if r.Mounts != nil {
		guest, _ := r.Mounts.ToGuest(RealPath(host))
		return strings.TrimPrefix(guest, r.Workdir+"/")
	}
	for _, base := range []struct{ dir, prefix string }{{r.Workspace, ""}, {r.Home, "~/"}} {
		if base.dir != "" && host != base.dir && subpath.Within(host, base.dir) {
			return base.prefix + filepath.ToSlash(strings.TrimLeft(host[len(base.dir):], string(filepath.Separator)))
		}
	}
	return host
}

// Target returns the host path, with links resolved, that the model's path leads to, whether or not it is accessible.
func (r *Rules) Target(given string) string { return RealPath(r.toHost(given)) }

// workspaceNames returns the names that a file has inside the workspace: as it was given, and as target, with links resolved.
func (r *Rules) workspaceNames(given, target string) (names []string) {
	if name, ok := relative(r.Workspace, given); ok {
		names = append(names, name)
	}
	if name, ok := relative(RealPath(r.Workspace), target); ok {
		names = append(names, name)
	}
	return names
}

// relative returns the slash-separated name of a path in dir, if it lies there.
func relative(dir, path string) (name string, ok bool) {
	name, err := filepath.Rel(dir, path)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// toHost converts a path as the model writes it to a path of the host, or to "" if a sandbox has nothing there. A
// bootstrap file matches in any letter case, except that MEMORY.md and memory.md are two files.
func (r *Rules) toHost(path string) string {
	if r.Mounts != nil {
		path, _ = r.Mounts.ToHost(r.GuestPath(path))
		return path
	}
	path = r.HostPath(path)
	if inScratch := r.toScratch(path); inScratch != "" {
		return inScratch
	}
	for _, name := range r.Injected {
		saved := filepath.Join(r.Workspace, name)
		if saved == path || !strings.EqualFold(saved, path) || strings.EqualFold(name, workspace.Memory) {
			continue
		}
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
			return saved
		}
	}
	return path
}

// existingParent returns the nearest folder above a path that exists.
func existingParent(name string) string {
	dir := filepath.Dir(name)
	if _, err := os.Stat(dir); err != nil && dir != name {
		return existingParent(dir)
	}
	return dir
}
