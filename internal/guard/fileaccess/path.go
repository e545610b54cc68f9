package fileaccess

import (
	"path"
	"path/filepath"
	"strings"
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

// within reports whether a clean path is dir, or lies under it.
func within(name, dir string) bool {
	rest, found := strings.CutPrefix(name, strings.TrimSuffix(dir, string(filepath.Separator)))
	return found && (rest == "" || rest[0] == filepath.Separator)
}

// withinFold is for refusals, which must hold where the file system ignores letter case.
func withinFold(name, dir string) bool { return within(strings.ToLower(name), strings.ToLower(dir)) }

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
	for _, base := range [][2]string{{r.Workspace, ""}, {r.Home, "~/"}} {
		if base[0] != "" && host != base[0] && within(host, base[0]) {
			return base[1] + filepath.ToSlash(strings.TrimLeft(host[len(base[0]):], string(filepath.Separator)))
		}
	}
	return host
}

// Target returns the place on the host that a path which the model gave leads to, whether or not it is in reach.
func (r *Rules) Target(given string) string { return RealPath(r.hostPath(given)) }
