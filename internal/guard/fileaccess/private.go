package fileaccess

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/workspace"
)

// A shared run is kept from the private files and from keys, however they are found:
// by their names (here), by being the same file, or by their content (copies.go).

const holdsKey policy.Refusal = "it holds a key, and others can read this chat; the owner can ask in a private chat"

// isPrivate reports whether a shared run must be kept from a path, which leads to target.
func (r *Rules) isPrivate(given, target string) bool {
	if r.isInjected(target) { // the prompt has it already
		return false
	}
	for _, pair := range [][2]string{{r.Workspace, given}, {RealPath(r.Workspace), target}} {
		if name, ok := relative(pair[0], pair[1]); ok && isPrivateInWorkspace(name) {
			return true
		}
	}
	for _, path := range []string{target, filepath.Dir(target)} {
		if info, err := os.Stat(path); err == nil && r.Private().Has(info) {
			return true
		}
	}
	if inGitFolder(target) { // the history holds the private files too
		return true
	}
	area, err := r.areaOf(given, target, false)
	if err != nil || r.isSecret(area, target) {
		return false // it is refused anyway, and must not be opened
	}
	name, _ := relative(area, target)
	onHost := area == filepath.Dir(area) && name != "."
	if isSensitive(name) || onHost && (workspace.IsPrivatePath(name) || strings.Contains("/"+name, "/.")) {
		return true
	}
	return !strings.EqualFold(filepath.Base(target), skillFile) && r.hasPrivateContent(target)
}

// skillFile is what a skill cannot be used without, so a key in it is masked instead.
const skillFile = "SKILL.md"

// isSecret keeps the check of content away from chela's own files. To close a database that this process has open would drop its locks.
func (r *Rules) isSecret(area, target string) bool {
	if r.judged.secrets == nil {
		r.judged.secrets = new(r.findSecrets())
	}
	return r.judged.secrets.include(area, target)
}

// judged is what a shared run has had to look up, kept for the rest of the run.
type judged struct {
	secrets      *secrets
	injected     []string // with links resolved
	privateLines lineSet
	instructions []string
}

func (r *Rules) isInjected(target string) bool {
	if r.judged.injected == nil {
		for _, name := range r.Injected {
			r.judged.injected = append(r.judged.injected, RealPath(filepath.Join(r.Workspace, name)))
		}
	}
	return slices.Contains(r.judged.injected, target)
}

// relative returns the slash-separated name of a path in dir, if it lies there.
func relative(dir, path string) (name string, ok bool) {
	name, err := filepath.Rel(dir, path)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

// openDotNames are the hidden names at the top of a workspace that hold work. The
// others are where programs keep their state, keys and deleted files.
var openDotNames = []string{".", ".agents", ".github", ".gitignore", ".gitattributes", ".editorconfig", ".venv", ".env.example"}

func isPrivateInWorkspace(name string) bool {
	top, _, _ := strings.Cut(name, "/")
	return workspace.IsPrivatePath(name) || isSensitive(name) || top[0] == '.' && !slices.Contains(openDotNames, top)
}

// sensitiveNames are patterns, in lower case, for what holds keys or old versions of any file.
var sensitiveNames = strings.Fields(`
	.env .env[._-]* *.env *.env.* .envrc .netrc .npmrc .pypirc .pgpass .git-credentials .ssh .aws .gnupg .kube .docker
	.secret* .credential* secrets credentials client_secret*.json *.p12 *.pfx *.kdbx
	auth-profiles.json* openclaw.json* chela.json* gateway-token
	.trash* .stversions .history .chela-* .openclaw .chela .*.sw[a-p]`)

// keyStems and dataExtensions make more such names, as in secrets.yaml, but not secrets.go.
var (
	keyStems       = []string{"secret", "secrets", "credentials", "token", "passwords"}
	dataExtensions = []string{"json", "yaml", "yml", "toml", "ini", "txt"}
)

// isSensitive reports whether any part of a slash-separated path has such a name.
func isSensitive(name string) bool {
	for part := range strings.SplitSeq(strings.ToLower(name), "/") {
		stem, rest, _ := strings.Cut(part, ".")
		extension, _, _ := strings.Cut(rest, ".")
		isTemplate := slices.Contains([]string{".example", ".sample", ".template"}, path.Ext(part))
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, part) // the patterns are well formed
			return matched
		}
		isKeyFile := slices.Contains(keyStems, stem) && slices.Contains(dataExtensions, extension)
		if !isTemplate && (isKeyFile || slices.ContainsFunc(sensitiveNames, matches)) {
			return true
		}
	}
	return false
}

// CheckAttach refuses a shared run a file that it may read only because keys are masked in what it reads.
func (r *Rules) CheckAttach(given string) error {
	if !r.Shared {
		return nil
	}
	at, err := r.locate(given, false)
	if err == nil && r.holdsKey(filepath.Join(at.area, at.name)) {
		err = holdsKey
	}
	if err != nil {
		return fmt.Errorf("%s: %w", given, err)
	}
	return nil
}

// maxHiddenInFolder is how many files a sandbox hides one by one before it hides their folder, as each takes a mount.
const maxHiddenInFolder = 100

// FindPrivateIn lists what a shared run's sandbox must hide of a file or folder that has no link in its path.
func (r *Rules) FindPrivateIn(root string) []string {
	info, err := os.Stat(root)
	switch {
	case err != nil:
		return nil
	case info.IsDir():
		return privateFinder{r, RealPath(r.Workspace), root}.search(root)
	case r.holdsKey(root):
		return []string{root}
	}
	return nil
}

type privateFinder struct {
	rules           *Rules
	workspace, root string
}

func (f privateFinder) search(dir string) (found []string) {
	entries, err := os.ReadDir(dir)
	if err != nil && canReopen(dir) {
		return []string{dir}
	}
	var here []string
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.Type()&fs.ModeSymlink != 0: // it leads to what is judged in its own place, or to nothing
		case f.rules.isSecret(f.root, path): // it is hidden from every run
		case f.hides(path, entry):
			here = append(here, path)
		case entry.IsDir() && !slices.Contains([]string{".git", ".venv", "node_modules"}, entry.Name()):
			found = append(found, f.search(path)...)
		}
	}
	if len(here) > maxHiddenInFolder && dir != f.root {
		return []string{dir}
	}
	if slices.ContainsFunc(here, func(path string) bool { return workspace.IsPrivatePath(filepath.Base(path)) }) {
		here = append(here, filepath.Join(dir, ".git")) // this is a copy of a workspace, with its history
	}
	return append(found, here...)
}

func (f privateFinder) hides(path string, entry fs.DirEntry) bool {
	name, inWorkspace := relative(f.workspace, path)
	if inWorkspace && isPrivateInWorkspace(name) || isSensitive(entry.Name()) {
		return !f.rules.isInjected(path) || f.rules.holdsKey(path)
	}
	return entry.Type().IsRegular() && f.rules.hasPrivateContent(path)
}

// canReopen reports whether a folder that cannot be listed is this user's, so that a command could have closed it to open it later.
func canReopen(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && os.Chmod(dir, info.Mode()) == nil
}
