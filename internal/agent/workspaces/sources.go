package workspaces

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/bundled"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/hooks"
	"github.com/chela-agent/chela/internal/store"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/skills"
	"github.com/chela-agent/chela/workspace"
)

// Sources are what a prompt is made from, as read from disk for one turn.
type Sources struct {
	Files  []prompt.File
	Skills []skills.Skill // unusable ones too
	// Starter says that there is no workspace yet, so that Files are those that
	// the first turn will create.
	Starter bool
	// Warnings are for the owner.
	Warnings []string
	// HookRuns and HookChanges say how hooks made Files what they are.
	HookRuns    []hooks.Run
	HookChanges []workspace.Change

	// Docs is the folder of the manual, or "" if it could not be unpacked.
	Docs string
	// Hooks are those that run for the agent.
	Hooks *hooks.Set
	// Instructions finds what private runs obey, and so not every run may change.
	Instructions func() ([]string, error)

	problems []workspace.Problem // These are also among the Warnings.
}

// A Reader describes the run that sources are loaded for.
type Reader struct {
	Audience     policy.Audience
	Conversation *store.Conversation
	// Files narrows the bootstrap files that it gets.
	Files FileSet
}

// A FileSet says which bootstrap files a kind of run gets.
type FileSet int

// The sets. A sub-agent has its own, whichever is asked for.
const (
	AllFiles FileSet = iota
	JobFiles
	HeartbeatFiles
)

func (r Reader) fileNames() []string {
	switch {
	case r.Audience.Key.Kind == policy.Subagent:
		return []string{workspace.Agents, workspace.Tools}
	case r.Files == JobFiles:
		return []string{workspace.Agents, workspace.Soul, workspace.Tools, workspace.Identity, workspace.User}
	case r.Files == HeartbeatFiles:
		return []string{workspace.Agents, workspace.Soul, workspace.Heartbeat}
	}
	return nil
}

// Gets reports whether such a run is given the bootstrap file with a name, if that exists and no hook has a say.
func (r Reader) Gets(name string) bool {
	only := r.fileNames()
	return (only == nil || slices.Contains(only, name)) && (!r.Audience.Shared || !workspace.IsPrivatePath(name))
}

func (r Reader) chat() hooks.Chat {
	return hooks.Chat{Audience: r.Audience, SessionID: r.Conversation.SessionID, Entries: r.Conversation.Window.Entries}
}

// Load reads the workspace and the skills. A fault in them is a warning. It fails,
// with an [Error], only where going on could show the model more than the owner meant to.
func (w Workspace) Load(ctx context.Context, reader Reader) (Sources, error) {
	if err := w.set.Check(ctx, w.Agent.Workspace); err != nil {
		return Sources{}, Error{err}
	}
	src := Sources{Starter: w.needsStarter(), Warnings: slices.Clone(w.Agent.Warnings)}
	dirs, err := bundled.Unpack(w.Config.StateDir)
	if err != nil {
		src.warnf("the manual and the bundled skills are left out, since they cannot be unpacked: %v", err)
	}
	src.Docs = dirs.Docs

	host := hookHost(w)
	if err := src.loadFiles(ctx, w, reader, host); err != nil {
		return Sources{}, Error{errors.New(w.Mask(err.Error()))}
	}
	var began time.Time
	src.Skills, began = w.takeSkills(reader.Audience, dirs.Skills)
	withholdLinkedSkills(src.Skills, host.Files, reader.Audience.Shared, began)
	if reader.Audience.Shared {
		src.maskKeys(w.Mask)
	}
	lasting := context.WithoutCancel(ctx) // Instructions is also called after the turn's end has stopped a command.
	src.Instructions = func() ([]string, error) { return privateInstructions(lasting, w) }
	for _, skill := range src.Skills {
		if skill.Broken {
			src.warnf("%s: skipped: %s", skill.Path, skill.Reason)
		} else if skill.Warning != "" {
			src.warnf("%s: %s", skill.Path, skill.Warning)
		}
	}
	return src, nil
}

func (src *Sources) loadFiles(ctx context.Context, w Workspace, reader Reader, host hooks.Host) error {
	names, skipped, err := w.fileList(host.Files)
	if err != nil {
		return err
	}
	for _, name := range skipped {
		src.warnf("%s: skipped: bootstrapFiles names it, but it is outside the workspace, or holds chela's keys or state", name)
	}
	src.Hooks, err = hooks.Load(host)
	if err != nil {
		return err
	}
	opts := workspace.Options{Names: names, Shared: reader.Audience.Shared, Only: reader.fileNames()}
	loaded := src.Hooks.Bootstrap(ctx, reader.chat(), bootstrapFolder(host.Files, src.Starter), opts)
	if loaded.Err != nil {
		return fmt.Errorf("%w\nThere is no prompt without this hook, since it may be hiding something; "+
			"mend it, or switch it off in hooks.internal", loaded.Err)
	}
	src.Files, src.HookRuns, src.HookChanges = loaded.Files, loaded.Runs, loaded.Changes
	src.Warnings = slices.Concat(src.Warnings, src.Hooks.Warnings, loaded.Warnings)
	src.problems = loaded.Problems
	for _, problem := range loaded.Problems {
		src.warnf("%s", problem)
	}
	return nil
}

// fileList returns the agent's bootstrapFiles, or nil for the usual ones. Only those may be links to elsewhere, so any
// other that leads out of the workspace is skipped.
func (w Workspace) fileList(files *fileaccess.Rules) (names, skipped []string, err error) {
	names, err = w.Agent.BootstrapFiles.Get()
	if err != nil {
		return nil, nil, err
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		outside := !workspace.IsBootstrapName(name) && !files.Holds(files.HostPath(name))
		if outside {
			skipped = append(skipped, name)
		}
		return outside
	})
	return names, skipped, nil
}

// bootstrapFolder returns where the bootstrap files are read from.
func bootstrapFolder(files *fileaccess.Rules, starter bool) fs.FS {
	if starter {
		return bundled.Starter()
	}
	return files.FS()
}

func (src *Sources) warnf(format string, args ...any) {
	src.Warnings = append(src.Warnings, fmt.Sprintf(format, args...))
}

// Suppose puts unsaved texts in the place of the files of their names, unless a hook has the last word on those.
func (src *Sources) Suppose(unsaved []prompt.File) {
	for _, edit := range unsaved {
		hooked := slices.ContainsFunc(src.HookChanges, func(c workspace.Change) bool { return c.File == edit.Name })
		i := slices.IndexFunc(src.Files, func(f prompt.File) bool { return f.Name == edit.Name })
		if i >= 0 && !hooked {
			src.Files[i] = prompt.File{Name: edit.Name, Path: cmp.Or(src.Files[i].Path, edit.Name), Content: edit.Content}
		}
	}
}

// FileFaults returns, for each injected file, why a prompt does not have all of it, or "".
func (src *Sources) FileFaults(built prompt.Prompt) map[string]string {
	faults := map[string]string{}
	for _, f := range built.Files {
		faults[f.Name] = DescribeCut(f)
	}
	for _, problem := range src.problems {
		name := problem.Path
		if i := slices.IndexFunc(src.Files, func(f prompt.File) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
			name = src.Files[i].Name
		}
		faults[name] = problem.String()
	}
	return faults
}

// DescribeCut says how a bootstrap file was truncated for the prompt, or returns "" for one that is whole.
func DescribeCut(f prompt.InjectedFile) string {
	if f.Cut == nil {
		return ""
	}
	headings := ""
	if len(f.Cut.Headings) > 0 {
		headings = " (" + strings.Join(f.Cut.Headings, "; ") + strings.Repeat("; …", min(f.Cut.MoreHeadings, 1)) + ")"
	}
	return fmt.Sprintf("%s: truncated by %s from %d to %d characters; lines %d-%d are left out%s",
		f.Name, f.Cut.Cap, f.RawChars, f.Chars, f.Cut.FirstLine, f.Cut.LastLine, headings)
}

// HasFiles reports whether the workspace holds any bootstrap file.
func (src *Sources) HasFiles() bool {
	return slices.ContainsFunc(src.Files, func(f prompt.File) bool { return !f.Missing && !f.Virtual })
}
