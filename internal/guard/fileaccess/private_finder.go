package fileaccess

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/workspace"
)

// maxHiddenInFolder is how many files a sandbox hides one by one before it hides their folder, as each takes a mount.
const maxHiddenInFolder = 100

// FindPrivateIn lists what a shared run's sandbox must hide of a file or folder that has no link in its path.
func (r *Rules) FindPrivateIn(root string) []string {
	info, err := os.Stat(root)
	switch {
	case err != nil:
		return nil
	case info.IsDir():
		return privateFinder{r.privacy(), RealPath(r.Workspace), root}.search(root)
	case r.privacy().scanner().fileHasKey(root):
		return []string{root}
	}
	return nil
}

// A privateFinder walks the folder root for what a shared run's sandbox must hide.
type privateFinder struct {
	privacy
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
		case entry.Type()&fs.ModeSymlink != 0: // Its target is judged where it lies, or is not mounted.
		case f.isSecret(f.root, path): // it is hidden from every run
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
		return !f.isInjected(path) || f.scanner().fileHasKey(path)
	}
	return entry.Type().IsRegular() && f.scanner().isPrivateFile(path)
}

// canReopen reports whether this user owns a folder that cannot be listed. A command could have removed its permissions
// to escape the search, and could restore them later.
func canReopen(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && os.Chmod(dir, info.Mode()) == nil
}
