package fileaccess

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/workspace"
)

// A shared run is kept from the private files and from keys, however they are found:
// by their names (private_names.go), by being the same file, or by their content (content.go).

// isPrivate reports whether a shared run must be kept from a path, which leads to target.
func (r *Rules) isPrivate(given, target string) bool {
	if r.isInjected(target) || r.IsAttachment(target) { // the prompt or the chat has it already
		return false
	}
	if slices.ContainsFunc(r.workspaceNames(given, target), isPrivateInWorkspace) {
		return true
	}
	for _, path := range []string{target, filepath.Dir(target)} {
		if info, err := os.Stat(path); err == nil && r.Private().Has(info) {
			return true
		}
	}
	if inGitFolder(target) { // the history holds the private files too
		return true
	}
	base, err := r.baseOf(given, target, false)
	if err != nil || r.isSecret(base, target) {
		return false // it is refused anyway, and must not be opened
	}
	name, _ := relative(base, target)
	onHost := base == filepath.Dir(base) && name != "."
	if isSensitive(name) || onHost && (workspace.IsPrivatePath(name) || strings.Contains("/"+name, "/.")) {
		return true
	}
	return !strings.EqualFold(filepath.Base(target), skillFile) && r.scanner().isPrivateFile(target)
}

// skillFile is the one file that a skill cannot work without, so a key in it is masked and the file is not refused.
const skillFile = "SKILL.md"

// isSecret reports whether target is one of chela's own files, which the content scanner must not open: closing a
// database that this process has open would drop its locks.
func (r *Rules) isSecret(base, target string) bool {
	if r.cache.secrets == nil {
		r.cache.secrets = new(r.findSecrets())
	}
	return r.cache.secrets.contain(base, target)
}

// IsAttachment reports whether a host path, with its links resolved, lies among the files that were sent to this conversation.
func (r *Rules) IsAttachment(target string) bool {
	return r.Attachments != "" && strings.Contains(target, filepath.Base(r.Attachments)) && subpath.Within(target, RealPath(r.Attachments))
}

func (r *Rules) isInjected(target string) bool {
	if r.cache.injected == nil {
		for _, name := range r.Injected {
			r.cache.injected = append(r.cache.injected, RealPath(filepath.Join(r.Workspace, name)))
		}
	}
	return slices.Contains(r.cache.injected, target)
}

// Private returns the workspace's private files, as they were at the first call.
func (r *Rules) Private() *workspace.PrivateFiles {
	if r.cache.privateFiles == nil {
		r.cache.privateFiles = workspace.FindPrivate(r.FS())
	}
	return r.cache.privateFiles
}

// scanner returns the run's content scanner.
func (r *Rules) scanner() *contentScanner {
	if r.cache.scanner == nil {
		r.cache.scanner = &contentScanner{mask: r.Mask, readPrivate: r.readPrivateFiles}
	}
	return r.cache.scanner
}

// readPrivateFiles yields the start of each of the workspace's private files.
func (r *Rules) readPrivateFiles(yield func([]byte) bool) {
	fsys := r.FS()
	for _, name := range r.Private().Paths() {
		data, _ := readRegular(fsys, name) // A file that cannot be read has no known copy.
		if !yield(data) {
			return
		}
	}
}
