// Package fileaccess confines the file tools. [Rules] judge a path by where it really leads, and then open it
// through an [os.Root], so that a link swapped in meanwhile cannot lead out. An [Editor] changes the files that they allow.
package fileaccess

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/internal/guard/gitguard"
	"github.com/chela-agent/chela/internal/guard/links"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/guard/sandbox"
)

// Rules say which files one run can read and write. Paths are absolute unless noted. Rules cache what they look up, so
// they are not safe for concurrent use.
type Rules struct {
	Workspace string
	Home      string // what "~" means
	// Injected are the bootstrap files' names in the workspace. Where one is a
	// link, its target is accessible too, as is that of the memory folder.
	Injected []string
	// Readable are the folders and files of skills and docs.
	Readable []string
	// Attachments is the folder of the files that were sent to this conversation. Whoever is in it has seen them, so none is private.
	Attachments string
	// Closed folders are refused even if they lie inside the workspace.
	Closed []string
	// Secrets are files and folders that are refused wherever they lie,
	// as are backups of them, such as openclaw.json.bak.1.
	Secrets []string
	// Code adds files and folders to [Rules.CodePaths].
	Code []string
	// Instructions, if set, returns more files and folders that a private run obeys, whether or
	// not they exist: see [InstructionFiles.Paths]. It is called only when a run writes that is
	// shared, or has read outsiders' text.
	Instructions func() ([]string, error)
	// Mask, if set, hides the keys that chela knows. A shared run is kept from a file that holds one.
	Mask func(string) string

	// Scratch, if set, returns the folder that the run's contained commands have at /tmp, or "".
	Scratch func() string

	// Mounts are set only in a sandbox. Nothing outside them is accessible, and the model's paths
	// are then guest paths, relative to Workdir.
	Mounts  sandbox.Mounts
	Workdir string

	// Shared makes private files inaccessible, and instructions read-only.
	Shared bool
	// NonOwner limits the run to reading Injected and Readable, because its sender is not an owner.
	NonOwner bool
	// Anywhere makes the rest of the host accessible too, outside a sandbox.
	Anywhere bool
	// DistrustLinks is for a workspace that a sandbox can write to. A command
	// could link SOUL.md to any file of the host, and read it in the next prompt.
	DistrustLinks bool
	// Links knows the links that contained commands have made: see [Rules.Follow].
	Links links.Ledger

	// Granted, if set, returns the granted folder or file through which a path outside the workspace may be used, or "".
	Granted func(target string, write bool) (base string)

	// Lock, if set, keeps other runs from changing a file between its reading and its writing.
	Lock func() (unlock func(), err error)

	privacyCache     privacyCache
	instructionCache []string
}

// These refusals are shown to the model.
const (
	errOutside      policy.Refusal = "outside the workspace; only the workspace, skills and docs are in reach"
	errUnmounted    policy.Refusal = "not among the sandbox's folders that file tools reach; use the working directory"
	errReadOnly     policy.Refusal = "read-only; write in the working directory instead"
	errSecret       policy.Refusal = "part of chela's config, keys or state, which no tool can reach; ask the owner"
	errRunsAsCode   policy.Refusal = "a place for hooks, which run as code, so no tool can write there; ask the owner"
	errPrivate      policy.Refusal = "private to the owner, and others can read this chat; the owner can ask in a private chat"
	errInstructions policy.Refusal = "part of what the assistant follows in private, which a shared chat cannot change; " +
		"write to another file, or the owner can ask in a private chat"
	errNotOwner policy.Refusal = "out of reach for this sender, who is not an owner; " +
		"only attachments, injected files, skills and docs can be read"
)

// A location is a permitted file: a base folder without links, and a slash-separated name inside it.
type location struct{ base, name string }

// locate returns where a path leads, if it may be read or, with write, changed.
func (r *Rules) locate(path string, write bool) (location, error) {
	given := r.toHost(path)
	if given == "" {
		return location{}, errUnmounted
	}
	target := RealPath(given)
	base, err := r.baseOf(given, target, write)
	switch {
	case r.Shared && r.privacy().isPrivate(given, target):
		return location{}, errPrivate
	case err != nil:
		return location{}, err
	case r.findSecrets().contain(base, target):
		return location{}, errSecret
	case r.NonOwner && (write || hasHiddenPart(target[len(base):])): // A skill may keep a key in its .env.
		return location{}, errNotOwner
	case write && r.runsAsCode(target):
		return location{}, errRunsAsCode
	}
	if write && r.Shared {
		if err := r.InstructionFiles().refuseWrite(given, target); err != nil {
			return location{}, err
		}
	}
	if own := RealPath(r.Workspace); subpath.Within(base, own) { // A running command could put a link in place of a folder inside it.
		base = own
	}
	if info, err := os.Stat(base); err != nil || !info.IsDir() {
		base = existingParent(base)
	}
	name, err := filepath.Rel(base, target)
	return location{base, filepath.ToSlash(name)}, err
}

// baseOf returns the permitted folder or file, with links resolved, that contains target.
func (r *Rules) baseOf(given, target string, write bool) (string, error) {
	if r.Mounts != nil && !r.NonOwner {
		return r.mountOf(target, write)
	}
	if scratch := r.scratchHolding(given); scratch != "" && subpath.Within(target, scratch) {
		return scratch, nil
	}
	refusal := errOutside
	if base := r.readableHolding(given, target); base != "" {
		if !write {
			return base, nil
		}
		refusal = errReadOnly
	}
	own := slices.Concat([]string{".", "memory"}, r.Injected)
	if r.NonOwner {
		own, refusal = r.Injected, errNotOwner
	} else if r.DistrustLinks {
		own = own[:1]
	}
	for _, name := range own {
		if base, ok := r.Follow(filepath.Join(r.Workspace, name)); ok && subpath.Within(target, base) {
			return base, nil
		}
	}
	if r.Anywhere && !r.NonOwner {
		return filepath.VolumeName(target) + string(filepath.Separator), nil
	}
	if r.Granted != nil && !r.NonOwner {
		if base := r.Granted(target, write); base != "" {
			return base, nil
		}
	}
	return "", refusal
}

// readableHolding returns the folder or file of [Rules.Readable] that contains a path both as it was given and as target, or "".
func (r *Rules) readableHolding(given, target string) string {
	if r.IsAttachment(target) {
		return RealPath(r.Attachments)
	}
	for _, readable := range r.Readable {
		if !subpath.Within(given, readable) {
			continue
		}
		if base, ok := r.Follow(readable); ok && subpath.Within(target, base) {
			return base
		}
	}
	return ""
}

// IsOutside reports whether a path that the model gave lies where only a grant could let it be read or, with write, changed.
func (r *Rules) IsOutside(path string, write bool) bool {
	if r.Mounts != nil || path == "" || len(path) > maxPathBytes {
		return false
	}
	given := r.toHost(path)
	_, err := r.baseOf(given, RealPath(given), write)
	return err != nil
}

// mountOf returns the nearest mount that holds target.
func (r *Rules) mountOf(target string, write bool) (string, error) {
	var nearest sandbox.Mount
	for _, m := range r.Mounts {
		if subpath.Within(target, m.Host) && len(m.Host) > len(nearest.Host) {
			nearest = m
		}
	}
	switch {
	case nearest.Host == "":
		return "", errUnmounted
	case write && !nearest.Writable:
		return "", errReadOnly
	}
	return nearest.Host, nil
}

// CodePaths returns the paths whose content the host runs: OpenClaw's hooks, and git's folder, whose hooks and config
// name programs.
func (r *Rules) CodePaths() []string {
	return append([]string{filepath.Join(r.Workspace, "hooks"), filepath.Join(r.Workspace, ".git")}, r.Code...)
}

func (r *Rules) runsAsCode(target string) bool {
	return inGitFolder(target) || inOtherGitFolder(target) ||
		slices.ContainsFunc(r.CodePaths(), func(dir string) bool { return subpath.WithinFold(target, RealPath(dir)) }) ||
		gitguard.Obeys(target, r.Home, RealPath(r.Workspace))
}
