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

// HasTasks reports whether a heartbeat would have anything to do, or why HEARTBEAT.md cannot be read. If that file is missing,
// it has tasks only if the config asks for heartbeats.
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

// holdsTask reports whether Markdown has anything but front matter, comments, headings, rules, code fences and empty bullets.
func holdsTask(markdown string) bool {
	const (
		frontMatter = `\A---\n(?:[\w-]+:.*\n(?:[ \t]+.*\n)*)+---$`
		comment     = `<!--(?s:.*?)-->`
		emptyLine   = `^[ \t]*(?:#+(?:[ \t].*)?|` + "```" + `\w*|\d+[.)][ \t]*)$` // a heading, a code fence or a bare number
		checkbox    = `\[[ xX]\]`
	)
	idle := regexp.MustCompile(`(?m)` + frontMatter + `|` + comment + `|` + emptyLine + `|` + checkbox)
	return strings.Trim(idle.ReplaceAllString(markdown, ""), " \t\r\n-*+_=>") != ""
}
