package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/chela-agent/chela/internal/config/source"
	"github.com/chela-agent/chela/internal/config/tree"
)

const mainAgent = "main"

// Agents is the list of agents, from agents.list and agents.entries. A config that lists none has the agent "main".
type Agents struct {
	source *source.Source
	models *Models
	global *document

	list []*agentSettings
	byID map[string]*agentSettings
	// flagged is the first that is marked as the default, or else the first.
	flagged    *agentSettings
	workspaces func() []string
	zones      zoneCache
}

// load decodes each agent over the defaults.
func (as *Agents) load() error {
	section := &as.global.Agents
	entries := slices.Concat([]*tree.Node(section.List), section.Entries)
	as.byID = make(map[string]*agentSettings, len(entries))
	for _, n := range entries {
		s := &agentSettings{sharedSettings: section.Defaults, entry: n}
		if err := as.source.Decoder.Decode(n, s); err != nil {
			return err
		}
		if !n.IsItem {
			s.ID = n.Name
		}
		s.ID = source.NormalizeID(s.ID)
		switch {
		case s.ID == "":
			return n.Errorf("expected an id with a letter or a digit in it")
		case as.byID[s.ID] != nil:
			as.source.Warn(fmt.Sprintf("%s: an earlier agent has the id %s; this one is ignored", n.Place, s.ID))
		default:
			as.add(s)
		}
	}
	if len(as.list) == 0 {
		as.add(&agentSettings{sharedSettings: section.Defaults, ID: mainAgent})
	}
	as.workspaces = sync.OnceValue(as.listWorkspaces)
	as.resolveParts()
	return nil
}

func (as *Agents) add(s *agentSettings) {
	as.list, as.byID[s.ID] = append(as.list, s), s
	if as.flagged == nil || s.Default && !as.flagged.Default {
		as.flagged = s
	}
}

// resolveParts checks the values of the parts that need more than decoding.
func (as *Agents) resolveParts() {
	for _, s := range as.list {
		s.subagents = as.resolver().subagents(s.Subagents)
	}
	for _, s := range as.withHeartbeats() {
		s.heartbeat = as.resolver().heartbeat(s.Heartbeat)
	}
}

// withHeartbeats returns the agents that have a heartbeat block of their own or, if there are none, the default agent.
func (as *Agents) withHeartbeats() (chosen []*agentSettings) {
	for _, s := range as.list {
		if s.entry != nil && s.entry.Find("heartbeat") != nil {
			chosen = append(chosen, s)
		}
	}
	s, err := as.findDefault()
	if len(chosen) == 0 && err == nil {
		return []*agentSettings{s}
	}
	return chosen
}

func (as *Agents) resolver() *resolver {
	return &resolver{source: as.source, models: as.models, zones: &as.zones}
}

// Get resolves the agent with this id, or the default agent for "".
func (as *Agents) Get(id string) (Agent, error) {
	s, err := as.findDefault()
	if err != nil {
		return Agent{}, err
	}
	workspace, usualWorkspace := s.Workspace.Or(as.global.Agents.DefaultWorkspace), as.source.Workspace
	if id != "" && source.NormalizeID(id) != s.ID {
		s, err = as.find(id)
		if err != nil {
			return Agent{}, err
		}
		workspace, usualWorkspace = s.Workspace, filepath.Join(as.source.Home, "workspace-"+s.ID)
	}
	r := as.resolver()
	agent := r.agent(s, as.global)
	agent.Workspace = cmp.Or(r.path(workspace), usualWorkspace)
	if r.err != nil {
		return Agent{}, r.err
	}
	return agent, nil
}

// findDefault returns the agent that is named as the system agent, else the first that is flagged, else the first.
func (as *Agents) findDefault() (*agentSettings, error) {
	named := as.global.Agents.DefaultID
	id, err := named.Value()
	if err != nil || id == "" {
		return as.flagged, err
	}
	s, err := as.find(id)
	if err != nil {
		return nil, named.Place().Errorf("%w", err)
	}
	return s, nil
}

func (as *Agents) find(id string) (*agentSettings, error) {
	if s := as.byID[source.NormalizeID(id)]; s != nil {
		return s, nil
	}
	return nil, fmt.Errorf("there is no agent %q; expected one of %.500s", id, strings.Join(as.IDs(), ", "))
}

// IDs lists the agents in the config's order.
func (as *Agents) IDs() (ids []string) {
	for _, s := range as.list {
		ids = append(ids, s.ID)
	}
	return ids
}

// Workspaces returns the workspace of each agent whose settings resolve.
func (as *Agents) Workspaces() []string { return slices.Clone(as.workspaces()) }

func (as *Agents) listWorkspaces() (dirs []string) {
	for _, s := range as.list {
		if agent, err := as.Get(s.ID); err == nil {
			dirs = append(dirs, agent.Workspace)
		}
	}
	return dirs
}

// SettingKey returns the key that changes an agent's setting, given its path under
// agents.defaults. It is that one, unless the agent's own entry overrides it.
func (as *Agents) SettingKey(id, dotPath string) string {
	s := as.byID[id]
	if s != nil && s.entry != nil {
		if n := s.entry.Find(strings.Split(dotPath, ".")...); n != nil {
			return n.Key()
		}
	}
	return "agents.defaults." + dotPath
}

// profileFiles lists the files that may hold the auth profiles of any agent.
func (as *Agents) profileFiles() (files []string) {
	for _, s := range as.list {
		r := as.resolver()
		dir := r.agentDir(s)
		if r.err == nil {
			files = append(files, profileFiles(as.source.Home, dir)...)
		}
	}
	return sortedSet(files)
}
