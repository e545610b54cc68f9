package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/chela-agent/chela/internal/base/bundled"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/hooks"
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

	problems []workspace.Problem // also among the Warnings
	hooks    *hooks.Set
	docs     string // "" if they could not be unpacked
	// instructions, in a shared run, finds what it must not change.
	instructions func() ([]string, error)
}

// Sources reads the workspace and the skills. A fault in them is a warning. It
// fails only where going on could show the model more than the owner meant to.
func (s *Session) Sources(ctx context.Context) (Sources, error) {
	if err := s.CheckWorkspace(ctx, s.Agent.Workspace); err != nil {
		return Sources{}, sourceError{err}
	}
	src := Sources{Starter: s.needsWorkspace() && !s.Agent.SkipBootstrap}
	src.Warnings = append(src.Warnings, s.Agent.Warnings...)
	dirs, err := bundled.Unpack(s.Config.StateDir)
	if err != nil {
		src.warnf("the manual and the bundled skills are left out, since they cannot be unpacked: %v", err)
	}
	src.docs = dirs.Docs

	host := s.hookHost()
	if err := s.loadFiles(ctx, &src, host); err != nil {
		return Sources{}, sourceError{errors.New(s.Mask(err.Error()))}
	}

	src.Skills = s.loadSkills(dirs.Skills)
	s.guard(src.Skills, host.Files)
	if s.Audience.Shared {
		src.maskKeys(s.Mask)
		private := privateInstructions{cfg: s.Config, agent: s.Agent, home: s.Home, host: s.hookHost}
		lasting := context.WithoutCancel(ctx) // it is also asked when the turn's end has stopped a command
		src.instructions = func() ([]string, error) { return private.paths(lasting) }
	}
	for _, skill := range src.Skills {
		if skill.Broken {
			src.warnf("%s: skipped: %s", skill.Path, skill.Reason)
		} else if skill.Warning != "" {
			src.warnf("%s: %s", skill.Path, skill.Warning)
		}
	}
	return src, nil
}

// A sourceError is one that no other model would get past.
type sourceError struct{ error }

func (s *Session) loadFiles(ctx context.Context, src *Sources, host hooks.Host) (err error) {
	folder, opts := host.Files.FS(), workspace.Options{Shared: s.Audience.Shared, Only: s.apart.files}
	if src.Starter {
		folder = bundled.Starter()
	}
	if s.Audience.Key.Kind == policy.Subagent {
		opts.Only = []string{workspace.Agents, workspace.Tools}
	}
	if opts.Names, err = s.fileList(src, host.Files); err != nil {
		return err
	}
	if src.hooks, err = hooks.Load(host); err != nil {
		return err
	}
	loaded := src.hooks.Bootstrap(ctx, s.chat(), folder, opts)
	if loaded.Err != nil {
		return fmt.Errorf("%w\nThere is no prompt without this hook, since it may be hiding something; mend it, or switch it off in hooks.internal", loaded.Err)
	}
	src.Files, src.HookRuns, src.HookChanges = loaded.Files, loaded.Runs, loaded.Changes
	src.Warnings = slices.Concat(src.Warnings, src.hooks.Warnings, loaded.Warnings)
	src.problems = loaded.Problems
	for _, problem := range loaded.Problems {
		src.warnf("%s", problem)
	}
	return nil
}

// fileList returns the agent's bootstrapFiles, or nil for the usual ones. Only those may be links to elsewhere.
func (s *Session) fileList(src *Sources, files *fileaccess.Rules) (names []string, err error) {
	if err := s.Config.AgentSection(s.Agent, "bootstrapFiles", &names); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool {
		out := !workspace.IsBootstrapName(name) && !files.Holds(files.HostPath(name))
		if out {
			src.warnf("%s: skipped: bootstrapFiles names it, but it is outside the workspace, or holds chela's keys or state", name)
		}
		return out
	}), nil
}

func (src *Sources) warnf(format string, args ...any) {
	src.Warnings = append(src.Warnings, fmt.Sprintf(format, args...))
}

func (s *Session) loadSkills(bundledDir string) []skills.Skill {
	settings := s.Config.Skills
	entries := make(map[string]skills.Entry, len(settings.Entries))
	for key, configured := range settings.Entries {
		entry := skills.Entry{Disabled: configured.Enabled != nil && !*configured.Enabled, HasAPIKey: hasValue(configured.APIKey.Value())}
		for name, value := range configured.Env {
			if hasValue(value.Value()) {
				entry.Env = append(entry.Env, name)
			}
		}
		entries[key] = entry
	}
	folders := skillFolders(s.Config, s.Agent, s.Home)
	folders.Bundled = bundledDir
	return skills.Load(folders.Roots(), skills.Options{
		Getenv: s.Config.Getenv, Reserved: s.Config.ReservedVariables(), ConfigOn: s.Config.Truthy, Entries: entries,
		AllowBundled: settings.AllowBundled, Allow: s.Audience.Skills(s.Config, s.Agent),
		MaxFileBytes: int64(settings.Limits.MaxSkillFileBytes),
	})
}

func hasValue(value string, err error) bool { return value != "" && err == nil }

// guard withholds each skill whose file is a link to something that the model must
// not see, as its first lines would become the description.
func (s *Session) guard(all []skills.Skill, rules *fileaccess.Rules) {
	fence := sync.OnceValue(rules.Fence)
	for i, skill := range all {
		dir, inWorkspace := filepath.Dir(skill.Path), skill.Source == skills.Workspace || skill.Source == skills.Project
		withheld := skills.Skill{Name: filepath.Base(dir), Path: skill.Path, Source: skill.Source}
		if rules.DistrustLinks && inWorkspace && (!fence().Holds(skill.Path) || !fence().Holds(dir)) {
			withheld.Reason, withheld.Broken = fileaccess.ErrLeadsOut.Error(), true
			all[i] = withheld
		}
		if rules.LinksToSecret(skill.Path) {
			withheld.Reason, withheld.Broken = fileaccess.ErrLeadsToSecret.Error(), true
			all[i] = withheld
		}
		if !s.Audience.Shared {
			continue
		}
		if info, err := os.Stat(skill.Path); err == nil && rules.Private().Has(info) {
			withheld.Reason = "its file is private, and this run is shared"
			all[i] = withheld
		}
	}
}

// repoRoot returns the git repository that holds the workspace, or "".
func (s *Session) repoRoot() string {
	if s.Agent.RepoRoot != "" {
		return s.Agent.RepoRoot
	}
	for dir := s.Agent.Workspace; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}
