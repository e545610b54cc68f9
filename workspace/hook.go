package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/prompt"
)

const maxNameBytes = 255

// A Hook changes the bootstrap files before they are injected, as OpenClaw's
// agent:bootstrap hooks do.
type Hook struct {
	Name string
	// Run returns the files to use, and may change those it is given. A file
	// needs a Name or a Path, which is relative if it lies in the workspace.
	Run func(files []prompt.File) ([]prompt.File, error)
}

// A HookError says that a hook failed.
type HookError struct {
	Hook string
	Err  error
}

func (e *HookError) Error() string { return "hook " + e.Hook + ": " + e.Err.Error() }
func (e *HookError) Unwrap() error { return e.Err }

// A Change is what a hook did to one file.
type Change struct {
	Hook string `json:"hook"`
	File string `json:"file"`
	Kind string `json:"kind"` // "added", "changed" or "removed"
	// The lengths of the trimmed text, in code points.
	CharsBefore int `json:"charsBefore"`
	CharsAfter  int `json:"charsAfter"`
}

func (l *loader) runHooks() {
	withheld := l.withheld()
	for _, hook := range l.Hooks {
		returned, err := hook.Run(slices.Clone(l.Files))
		if err != nil {
			l.Files, l.Err = nil, &HookError{hook.Name, err}
			return
		}
		before := l.Files
		l.Files = nil
		for _, f := range returned {
			if f, err := l.admit(f, before, withheld); err != nil {
				l.report(fmt.Sprintf("%.255s", cmp.Or(f.Name, "a file")), "skipped: hook "+hook.Name+" gave it, but "+err.Error())
			} else {
				l.Files = append(l.Files, f)
			}
		}
		l.Changes = append(l.Changes, compare(hook.Name, before, l.Files)...)
	}
	l.Files = distinctlyNamed(l.Files)
}

// admit checks a file that a hook returned, and brings it into the form of one that was read.
func (l *loader) admit(f prompt.File, before []prompt.File, withheld *withheld) (prompt.File, error) {
	if i := slices.IndexFunc(before, func(old prompt.File) bool { return same(old, f) }); i >= 0 {
		return before[i], nil
	}
	if f.Path != "" {
		f.Path = path.Clean(filepath.ToSlash(f.Path))
		f.Name = cmp.Or(f.Name, path.Base(f.Path))
	}
	f.Path = cmp.Or(f.Path, f.Name)
	if f.Name == "" || len(f.Name) > maxNameBytes || strings.ContainsFunc(f.Name, unicode.IsControl) {
		return f, fmt.Errorf("it needs a name of one line and at most %d bytes", maxNameBytes)
	}
	text, err := textfile.Decode([]byte(f.Content))
	if err != nil {
		return f, errors.New("it is not text")
	}
	f.Content = text.Content
	if err := withheld.check(f); err != nil {
		return f, err
	}
	if f.Missing {
		return prompt.File{Name: f.Name, Missing: true}, nil
	}
	saved, err := textfile.Read(l.fsys, f.Path, MaxFileBytes)
	f.Virtual = !fs.ValidPath(f.Path) || err != nil || saved.Content != f.Content
	return f, nil
}

func same(a, b prompt.File) bool {
	return a.Name == b.Name && a.Missing == b.Missing && (a.Missing || a.Path == b.Path && a.Content == b.Content)
}

func compare(hook string, before, after []prompt.File) (changes []Change) {
	chars := func(f prompt.File) int { return utf8.RuneCountInString(strings.TrimSpace(f.Content)) }
	before, after = distinctlyNamed(before), distinctlyNamed(after)
	gone := slices.DeleteFunc(slices.Clone(before), func(f prompt.File) bool { return slices.Contains(after, f) })
	for _, f := range after {
		if slices.Contains(before, f) {
			continue
		}
		change := Change{Hook: hook, File: f.Name, Kind: "added", CharsAfter: chars(f)}
		if i := slices.IndexFunc(gone, func(old prompt.File) bool { return old.Name == f.Name }); i >= 0 {
			change.Kind, change.CharsBefore = "changed", chars(gone[i])
			gone = slices.Delete(gone, i, i+1)
		}
		changes = append(changes, change)
	}
	for _, f := range gone {
		changes = append(changes, Change{Hook: hook, File: f.Name, Kind: "removed", CharsBefore: chars(f)})
	}
	return changes
}

// distinctlyNamed tells apart files of one name, such as each project's AGENTS.md.
func distinctlyNamed(files []prompt.File) []prompt.File {
	files, taken := slices.Clone(files), map[string]bool{}
	for i := range files {
		f := &files[i]
		if taken[f.Name] && fs.ValidPath(f.Path) {
			f.Name = f.Path
		}
		for name, n := f.Name, 2; taken[f.Name]; n++ {
			f.Name = fmt.Sprintf("%s (%d)", name, n)
		}
		taken[f.Name] = true
	}
	return files
}
