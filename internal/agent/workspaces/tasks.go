package workspaces

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/workspace"
)

// HasTasks reports whether a heartbeat would have anything to do, or why HEARTBEAT.md cannot be
// read. Without that file it has only if the config asks for heartbeats.
func (w Workspace) HasTasks(h config.Heartbeat, shared bool) (bool, error) {
	if w.isMissing() {
		return false, nil
	}
	loaded := workspace.Load(w.access().FS(), workspace.Options{Only: []string{workspace.Heartbeat}, Shared: shared})
	if len(loaded.Problems) > 0 && slices.ContainsFunc(loaded.Files, func(f prompt.File) bool { return f.Unreadable }) {
		return false, errors.New(loaded.Problems[0].String())
	}
	return slices.ContainsFunc(loaded.Files, func(f prompt.File) bool { return f.Missing && h.Asked || holdsTask(f.Content) }), nil
}

// holdsTask looks past front matter, comments, headings, rules, fences, and bullets with nothing after them.
func holdsTask(markdown string) bool {
	idle := regexp.MustCompile(`(?m)\A---\n(?:[\w-]+:.*\n(?:[ \t]+.*\n)*)+---$|<!--(?s:.*?)-->|^[ \t]*(?:#+(?:[ \t].*)?|` + "```" + `\w*|\d+[.)][ \t]*)$|\[[ xX]\]`)
	return strings.Trim(idle.ReplaceAllString(markdown, ""), " \t\r\n-*+_=>") != ""
}
