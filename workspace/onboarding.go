package workspace

import (
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
)

// stateFile is where OpenClaw records that onboarding is over.
const stateFile = ".openclaw/workspace-state.json"

// isNew reports whether the first-run ritual is still due. The file alone
// proves little: most lived-in workspaces still hold a stale one.
func (l *loader) isNew() bool {
	return len(spellings(l.entries, Bootstrap)) > 0 && len(spellings(l.entries, Memory)) == 0 && !l.hasDailyNote() && !l.onboarded()
}

func (l *loader) hasDailyNote() bool {
	for _, dir := range spellings(l.entries, notesDir) {
		notes, _ := fs.ReadDir(l.fsys, dir) // A folder that cannot be listed counts as empty.
		if slices.ContainsFunc(notes, func(note fs.DirEntry) bool { return strings.EqualFold(path.Ext(note.Name()), ".md") }) {
			return true
		}
	}
	return false
}

func (l *loader) onboarded() bool {
	var state struct{ OnboardingCompletedAt, SetupCompletedAt string }
	text, err := textfile.Read(l.fsys, stateFile, MaxFileBytes)
	return err == nil && json.Unmarshal([]byte(text.Content), &state) == nil && state.OnboardingCompletedAt+state.SetupCompletedAt != ""
}
