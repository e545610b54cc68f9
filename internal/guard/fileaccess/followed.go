package fileaccess

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/workspace"
)

// WithoutDailyNotes returns [InstructionFiles.Paths] less the folders of daily notes, which a run reads but is not given as orders.
func WithoutDailyNotes(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return filepath.Base(path) == "memory" })
}

// IsFollowed reports whether a path of the host leads to an injected file or into a skill, under any name, or would if it were made.
func (in InstructionFiles) IsFollowed(path string) (bool, error) {
	paths, err := in.cachedPaths()
	return err == nil && in.isAmong(WithoutDailyNotes(paths), path, RealPath(path)), err
}

// IsLongTermMemory reports whether a path of the host leads to the workspace's MEMORY.md.
func (in InstructionFiles) IsLongTermMemory(path string) bool {
	return strings.EqualFold(followLinks(path), followLinks(filepath.Join(in.rules.Workspace, workspace.Memory)))
}

// isAmong reports whether a file is one of the instructions at paths, or has the name of one.
func (in InstructionFiles) isAmong(paths []string, given, target string) bool {
	// A hook's pattern can pick up a new file with a bootstrap name from any folder, and any folder can be a root of skills.
	for _, name := range in.rules.workspaceNames(given, target) {
		base := filepath.Base(name)
		if workspace.IsBootstrapName(base) || strings.EqualFold(base, skillFile) {
			return true
		}
	}
	search := linkSearch{workspace: RealPath(in.rules.Workspace), target: target, seen: map[string]bool{}}
	search.info, _ = os.Stat(target) // A new file has no other name.
	return slices.ContainsFunc(paths, func(path string) bool {
		return search.leadsToTarget(path) || slices.ContainsFunc(Spellings(path), search.leadsToTarget)
	})
}
