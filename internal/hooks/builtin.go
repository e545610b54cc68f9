package hooks

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
	"github.com/chela-agent/chela/workspace"
)

const (
	extraFilesName    = "bootstrap-extra-files"
	sessionMemoryName = "session-memory"
)

// builtins returns chela's own hooks, and those of OpenClaw's others that the config names.
func (s *Set) builtins() []Hook {
	hooks := []Hook{
		bootHook(),
		{
			Name: extraFilesName, Events: []string{bootstrap}, builtin: addExtraFiles,
			Description: "Injects more bootstrap files from the workspace's folders",
		},
		{
			Name: sessionMemoryName, Events: []string{commandNew, commandReset}, builtin: saveSession,
			Description: "Saves the end of a conversation as a daily note",
		},
	}
	for _, name := range []string{"command-logger", "compaction-notifier"} {
		if _, named := s.settings.Entries[name]; named {
			hooks = append(hooks, Hook{Name: name})
		}
	}
	return hooks
}

func addExtraFiles(d *dispatch, e *event) error {
	options, err := d.Config.Hooks.ExtraFiles.Get()
	if err != nil {
		return err
	}
	tried := map[string]bool{}
	for _, pattern := range slices.Concat(options.Paths, options.Patterns, options.Files) {
		for _, name := range d.bootstrapFilesMatching(pattern) {
			err := d.addExtraFile(e, name)
			if err != nil && !tried[name] {
				d.warnf("%s: skipped: %v", name, err)
			}
			tried[name] = true
		}
	}
	return nil
}

func (d *dispatch) bootstrapFilesMatching(pattern string) []string {
	inside := d.relative(pattern)
	if !fs.ValidPath(inside) || !doublestar.ValidatePattern(inside) {
		d.warnf("hook %s: %q is skipped, as it is not a pattern inside the workspace", extraFilesName, pattern)
		return nil
	}
	matches, _ := doublestar.Glob(d.Files.FS(), inside, doublestar.WithNoFollow()) // It passes over what it cannot list.
	matches = slices.DeleteFunc(matches, func(name string) bool { return !workspace.IsBootstrapName(path.Base(name)) })
	if len(matches) == 0 {
		d.warnf("hook %s: %q matches no file with a bootstrap name, such as AGENTS.md", extraFilesName, pattern)
	}
	slices.Sort(matches)
	return matches
}

func (d *dispatch) addExtraFile(e *event, name string) error {
	full := filepath.Join(d.Files.Workspace, name)
	// The files at the top of the workspace are left to the loader, which may have had a reason to leave one out.
	if path.Dir(name) == "." || slices.ContainsFunc(e.Context.BootstrapFiles, func(f entry) bool { return f.Path == full }) {
		return nil
	}
	if !d.Files.Holds(full) {
		return errors.New("it leads out of the workspace")
	}
	text, err := textfile.Read(d.Files.FS(), name, workspace.MaxFileBytes)
	if err != nil {
		return err
	}
	if text.BadLine > 0 {
		d.warnf("%s: %s", name, text.Warning())
	}
	e.Context.BootstrapFiles = append(e.Context.BootstrapFiles, entry{Name: path.Base(name), Path: full, Content: &text.Content})
	return nil
}

// saveSession writes the end of a conversation to a note. It keeps nothing of a shared chat, where others could plant
// memories, and no sub-agent's report, which would be remembered as the user's words.
func saveSession(d *dispatch, e *event) error {
	options, err := d.Config.Hooks.SessionMemory.Get()
	if err != nil {
		return err
	}
	messages := slices.DeleteFunc(slices.Clone(d.chat.Entries), func(m window.Entry) bool {
		return m.Role == llm.ToolResult || m.Tag != "" || strings.TrimSpace(m.Text) == ""
	})
	if d.chat.Shared || len(messages) == 0 {
		return nil
	}
	var note strings.Builder
	fmt.Fprintf(&note, "# Conversation ended %s\n", e.Timestamp.Format("Mon 2006-01-02 15:04"))
	for _, m := range messages[max(0, len(messages)-options.Messages):] {
		fmt.Fprintf(&note, "\n%s: %s\n", m.Role, strings.TrimSpace(d.Mask(m.Text)))
	}
	return d.createNote("memory/"+e.Timestamp.Format("2006-01-02-1504"), note.String())
}

// createNote writes a new note under the first free name of stem.md, stem-2.md and so forth.
func (d *dispatch) createNote(stem, text string) error {
	name := stem
	for n := 2; ; n++ {
		err := d.Files.Update(name+".md", func(old []byte) ([]byte, error) {
			if old != nil {
				return nil, fs.ErrExist
			}
			return []byte(text), nil
		})
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		name = fmt.Sprintf("%s-%d", stem, n)
	}
}
