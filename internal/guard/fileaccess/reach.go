// Package fileaccess confines the file tools. It judges a path by where it really
// leads, and then opens it through an [os.Root], so that a link swapped in
// meanwhile cannot lead out.
package fileaccess

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/guard/sandbox"
	"github.com/chela-agent/chela/workspace"
)

// Rules say which files one run can reach. Paths are absolute unless noted.
type Rules struct {
	Workspace string
	Home      string // what "~" means
	// Injected are the bootstrap files' names in the workspace. Where one is a
	// link, its target is in reach too, as is that of the memory folder.
	Injected []string
	// Readable are the folders and files of skills and docs.
	Readable []string
	// Closed folders are out of reach even if they lie inside the workspace.
	Closed []string
	// Secrets are files and folders that are out of reach wherever they lie,
	// as are backups of them, such as openclaw.json.bak.1.
	Secrets []string
	// Code are more of [Rules.CodePaths].
	Code []string
	// Instructions, if set, returns more files and folders that a private run obeys, whether or
	// not they exist: see [Rules.InstructionPaths]. It is called only when a shared run writes.
	Instructions func() ([]string, error)
	// Mask, if set, hides the keys that chela knows. A shared run is kept from a file that holds one.
	Mask func(string) string

	// Mounts, in a sandbox, are all that is in reach, and the model's paths are
	// theirs, starting from Workdir.
	Mounts  sandbox.Mounts
	Workdir string

	Shared   bool // private files are out of reach, and instructions are read-only
	Guest    bool // only Injected and Readable are in reach, to read
	Anywhere bool // outside a sandbox, the rest of the host is in reach too
	// DistrustLinks is for a workspace that a sandbox can write to. A command
	// could link SOUL.md to any file of the host, and read it in the next prompt.
	DistrustLinks bool

	// Lock, if set, keeps other runs from changing a file between its reading and its writing.
	Lock func() (unlock func(), err error)

	private *workspace.PrivateFiles
	judged  judged
}

const (
	outside    policy.Refusal = "outside the workspace; only the workspace, skills and docs are in reach"
	unmounted  policy.Refusal = "not among the sandbox's folders that file tools reach; use the working directory"
	readOnly   policy.Refusal = "read-only; write in the working directory instead"
	secret     policy.Refusal = "part of chela's config, keys or state, which no tool can reach; ask the owner"
	runsAsCode policy.Refusal = "a place for hooks, which run as code, so no tool can write there; ask the owner"
	isPrivate  policy.Refusal = "private to the owner, and others can read this chat; the owner can ask in a private chat"
	obeyed     policy.Refusal = "part of what the assistant follows in private, which a shared chat cannot change; " +
		"write to another file, or the owner can ask in a private chat"
	notShown policy.Refusal = "out of reach for this sender, who is not an owner; only injected files, skills and docs can be read"
)

// A place is a file as an area and a name in it.
type place struct{ area, name string }

// locate returns where a path leads, if it may be read or, with write, changed.
func (r *Rules) locate(path string, write bool) (place, error) {
	given := r.hostPath(path)
	if given == "" {
		return place{}, unmounted
	}
	target := RealPath(given)
	area, err := r.areaOf(given, target, write)
	switch {
	case r.Shared && r.isPrivate(given, target):
		return place{}, isPrivate
	case err != nil:
		return place{}, err
	case r.findSecrets().include(area, target):
		return place{}, secret
	case r.Guest && (write || strings.Contains(target[len(area):], string(filepath.Separator)+".")): // a skill may keep a key in its .env
		return place{}, notShown
	case write && r.runsAsCode(target):
		return place{}, runsAsCode
	}
	if write && r.Shared {
		if err := r.checkNotObeyed(given, target); err != nil {
			return place{}, err
		}
	}
	if info, err := os.Stat(area); err != nil || !info.IsDir() {
		area = filepath.Dir(area)
	}
	name, err := filepath.Rel(area, target)
	return place{area, filepath.ToSlash(name)}, err
}

// hostPath reads a path as the prompt writes them, or returns "" if a sandbox
// has nothing there. A bootstrap file answers to any letter case, but for
// MEMORY.md and memory.md, which are two files.
func (r *Rules) hostPath(path string) string {
	if r.Mounts != nil {
		path, _ = r.Mounts.ToHost(r.GuestPath(path))
		return path
	}
	path = r.HostPath(path)
	for _, name := range r.Injected {
		if saved := filepath.Join(r.Workspace, name); saved != path && strings.EqualFold(saved, path) && !strings.EqualFold(name, workspace.Memory) {
			if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
				return saved
			}
		}
	}
	return path
}

// areaOf returns the folder or file, with links resolved, that brings target into reach.
func (r *Rules) areaOf(given, target string, write bool) (string, error) {
	if r.Mounts != nil && !r.Guest {
		return r.mountOf(target, write)
	}
	refusal := outside
	for _, readable := range r.Readable {
		if !within(given, readable) {
			continue
		}
		if area := RealPath(readable); within(target, area) {
			if !write {
				return area, nil
			}
			refusal = readOnly
		}
	}
	own := slices.Concat([]string{".", "memory"}, r.Injected)
	if r.Guest {
		own, refusal = r.Injected, notShown
	} else if r.DistrustLinks {
		own = own[:1]
	}
	for _, name := range own {
		if area := RealPath(filepath.Join(r.Workspace, name)); within(target, area) {
			return area, nil
		}
	}
	if r.Anywhere && !r.Guest {
		return filepath.VolumeName(target) + string(filepath.Separator), nil
	}
	return "", refusal
}

// mountOf returns the nearest mount that holds target.
func (r *Rules) mountOf(target string, write bool) (string, error) {
	var nearest sandbox.Mount
	for _, m := range r.Mounts {
		if within(target, m.Host) && len(m.Host) > len(nearest.Host) {
			nearest = m
		}
	}
	switch {
	case nearest.Host == "":
		return "", unmounted
	case write && !nearest.Writable:
		return "", readOnly
	}
	return nearest.Host, nil
}

// CodePaths are the places whose content the host runs:
// OpenClaw's hooks, and git's folder, whose hooks and config name programs.
func (r *Rules) CodePaths() []string {
	return append([]string{filepath.Join(r.Workspace, "hooks"), filepath.Join(r.Workspace, ".git")}, r.Code...)
}

func (r *Rules) runsAsCode(target string) bool {
	return inGitFolder(target) || slices.ContainsFunc(r.CodePaths(), func(dir string) bool { return withinFold(target, RealPath(dir)) })
}
