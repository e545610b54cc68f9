package fileaccess

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/subpath"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/workspace"
)

// A privacy keeps a shared run from the private files and from keys, however they are found:
// by their names (private_names.go), by being the same file, or by their content (content.go).
type privacy struct {
	rules *Rules
	cache *privacyCache
}

// A privacyCache keeps what is slow to look up, for the rest of the run.
type privacyCache struct {
	files    *workspace.PrivateFiles
	secrets  *secrets
	injected []string // with links resolved
	scanner  *contentScanner
}

func (r *Rules) privacy() privacy { return privacy{r, &r.privacyCache} }

// isPrivate reports whether a shared run must be kept from a path, which leads to target.
func (p privacy) isPrivate(given, target string) bool {
	if p.isInjected(target) || p.rules.IsAttachment(target) { // the prompt or the chat has it already
		return false
	}
	if slices.ContainsFunc(p.rules.workspaceNames(given, target), isPrivateInWorkspace) {
		return true
	}
	for _, path := range []string{target, filepath.Dir(target)} {
		if info, err := os.Stat(path); err == nil && p.rules.Private().Has(info) {
			return true
		}
	}
	if inGitFolder(target) { // the history holds the private files too
		return true
	}
	base, err := p.rules.baseOf(given, target, false)
	if err != nil || p.isSecret(base, target) {
		return false // it is refused anyway, and must not be opened
	}
	name, _ := relative(base, target)
	onHost := base == filepath.Dir(base) && name != "."
	if isSensitive(name) || onHost && (workspace.IsPrivatePath(name) || strings.Contains("/"+name, "/.")) {
		return true
	}
	return !strings.EqualFold(filepath.Base(target), skillFile) && p.scanner().isPrivateFile(target)
}

// skillFile is the one file that a skill cannot work without, so a key in it is masked and the file is not refused.
const skillFile = "SKILL.md"

// isSecret reports whether target is one of chela's own files, which the content scanner must not open: closing a
// database that this process has open would drop its locks.
func (p privacy) isSecret(base, target string) bool {
	if p.cache.secrets == nil {
		p.cache.secrets = new(p.rules.findSecrets())
	}
	return p.cache.secrets.contain(base, target)
}

// IsAttachment reports whether a host path, with its links resolved, lies among the files that were sent to this conversation.
func (r *Rules) IsAttachment(target string) bool {
	return r.Attachments != "" && strings.Contains(target, filepath.Base(r.Attachments)) && subpath.Within(target, RealPath(r.Attachments))
}

func (p privacy) isInjected(target string) bool {
	if p.cache.injected == nil {
		for _, name := range p.rules.Injected {
			p.cache.injected = append(p.cache.injected, RealPath(filepath.Join(p.rules.Workspace, name)))
		}
	}
	return slices.Contains(p.cache.injected, target)
}

// Private returns the workspace's private files, as they were at the first call.
func (r *Rules) Private() *workspace.PrivateFiles {
	if r.privacyCache.files == nil {
		r.privacyCache.files = workspace.FindPrivate(r.FS())
	}
	return r.privacyCache.files
}

// scanner returns the run's content scanner.
func (p privacy) scanner() *contentScanner {
	if p.cache.scanner == nil {
		p.cache.scanner = &contentScanner{mask: p.rules.Mask, readPrivate: p.readPrivateFiles}
	}
	return p.cache.scanner
}

// readPrivateFiles yields the start of each of the workspace's private files.
func (p privacy) readPrivateFiles(yield func([]byte) bool) {
	fsys := p.rules.FS()
	for _, name := range p.rules.Private().Paths() {
		data, _ := textfile.Head(fsys, name, sourceBytes) // A file that cannot be read has no known copy.
		if !yield(data) {
			return
		}
	}
}
