package workspaces

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/hooks"
	"github.com/chela-agent/chela/workspace"
)

// maskKeys hides known keys in what a shared prompt is made from, since anyone there can ask for it.
func (src *Sources) maskKeys(mask func(string) string) {
	for i, f := range src.Files {
		src.Files[i].Content = mask(f.Content)
	}
	for i, skill := range src.Skills {
		src.Skills[i].Description = mask(skill.Description)
	}
}

// privateInstructions finds the files and folders that private runs are given, for a shared run
// to leave alone. It covers every agent, since several can have one workspace, or links into it.
func privateInstructions(ctx context.Context, w Workspace) (paths []string, err error) {
	for _, id := range w.Config.Agents.IDs() {
		agent, err := w.Config.Agents.Get(id)
		if err != nil {
			continue // it cannot run
		}
		names := agent.BootstrapFiles.Value // With a fault here, the agent cannot run either.
		for _, name := range slices.Concat(names, workspace.All(), []string{"memory"}) {
			paths = append(paths, filepath.Join(agent.Workspace, name))
		}
		for _, root := range skillFolders(w.Config, agent, w.Home).Roots() {
			paths = append(paths, root.Dir)
		}
	}
	added, err := addedByHooks(ctx, w)
	paths = append(paths, added...)
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// addedByHooks returns the files that the agent:bootstrap hooks give a private run. It runs them as for the main conversation,
// since a hook may give a group other files.
func addedByHooks(ctx context.Context, w Workspace) (paths []string, err error) {
	host := hookHost(w)
	set, err := hooks.Load(host)
	if err != nil || !set.EditsBootstrap() {
		return nil, err
	}
	key, err := policy.LocalKey(w.Agent.ID, "")
	if err != nil {
		return nil, err
	}
	loaded := set.Bootstrap(ctx, hooks.Chat{Audience: policy.NewAudience(w.Config, key, "")}, host.Files.FS(), workspace.Options{})
	for _, f := range loaded.Files {
		if !f.Missing {
			paths = append(paths, host.Files.HostPath(f.Path))
		}
	}
	return paths, loaded.Err
}
