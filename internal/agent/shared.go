package agent

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/internal/hooks"
	"github.com/chela-agent/chela/skills"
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

// privateInstructions finds the files and folders that private runs are given, for a shared
// run to leave alone. It holds nothing of the conversation, so any goroutine can use it.
type privateInstructions struct {
	agent config.Agent
	home  string
	host  func() hooks.Host
	cfg   *config.Config
}

// paths covers every agent, since several can have one workspace, or links into it.
func (p privateInstructions) paths(ctx context.Context) (paths []string, err error) {
	for _, id := range p.cfg.AgentIDs() {
		agent, err := p.cfg.Agent(id)
		if err != nil {
			continue // it cannot run
		}
		var names []string
		_ = p.cfg.AgentSection(agent, "bootstrapFiles", &names) // nor can it with a fault here
		for _, name := range slices.Concat(names, workspace.All(), []string{"memory"}) {
			paths = append(paths, filepath.Join(agent.Workspace, name))
		}
		for _, root := range skillFolders(p.cfg, agent, p.home).Roots() {
			paths = append(paths, root.Dir)
		}
	}
	added, err := p.addedByHooks(ctx)
	paths = append(paths, added...)
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// addedByHooks runs the agent:bootstrap hooks as a preview of the main conversation does, since a hook may give a group other files.
func (p privateInstructions) addedByHooks(ctx context.Context) (paths []string, err error) {
	host := p.host()
	set, err := hooks.Load(host)
	if err != nil || !set.EditsBootstrap() {
		return nil, err
	}
	key, err := policy.LocalKey(p.agent.ID, "")
	if err != nil {
		return nil, err
	}
	loaded := set.Bootstrap(ctx, hooks.Chat{Audience: policy.NewAudience(p.cfg, key, "")}, host.Files.FS(), workspace.Options{})
	for _, f := range loaded.Files {
		if !f.Missing {
			paths = append(paths, host.Files.HostPath(f.Path))
		}
	}
	return paths, loaded.Err
}

func skillFolders(cfg *config.Config, agent config.Agent, home string) skills.Folders {
	return skills.Folders{Workspace: agent.Workspace, Home: home, State: cfg.Home, Agent: agent.AgentDir, Extra: cfg.Skills.ExtraDirs}
}
